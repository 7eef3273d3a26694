use quaymaster_model::HostName;
use quaymaster_model::files::{
    Change, Content, Files, Kind, Links, MOST_BYTES, Origin, Planner, check_tree, learn_secrets, path,
};
use quaymaster_model::place::Place;

use super::destination::{Route, existing, full_path};
use crate::prelude::*;

/// Copy a file or folder, also between hosts and containers, without reading it into the conversation. To move a stack to another host, copy its folder.
#[derive(Deserialize, JsonSchema)]
pub struct FileCopy {
    source: String,
    /// The new path, or a folder ending in /.
    destination: String,
    /// Alone, it means that host itself.
    to_host: Option<String>,
    to_container: Option<String>,
    #[serde(default)]
    overwrite: bool,
}

impl Tool for FileCopy {
    const NAME: &'static str = "file_copy";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let (from_host, source) = (cx.host()?, cx.files()?);
        let (host, place, folder) = self.target(cx).await?;
        let (fence, target) = (cx.server.fence(host.name(), &place).await?, host.files(&place, folder.as_deref()));
        let from = source.locate(&self.source, Links::Follow).await?;
        check_tree(cx.fence, &from.path)?;
        let kind = existing(&from)?;
        if kind == Kind::Special || from.path == "/" {
            return Err(Error::argument(
                format!("{} cannot be copied.", from.path),
                "Name a regular file or a folder.",
            ));
        }
        let to = target.locate(&full_path(&self.destination, &from), Links::Follow).await?;
        let mut planner = Planner::new(host, &place, &fence);
        planner.admit_tree(&to.path)?;
        let route = Route { from: &from, from_fence: cx.fence, to: &to, to_fence: &fence };
        route.refuse_replacing(self.overwrite)?;
        let is_same_host = host.name() == from_host.name();
        if is_same_host && place == cx.place {
            route.refuse_overlap()?;
        }
        let tree = route.survey(&*source).await?;
        match tree.protected.as_slice() {
            [] => {}
            [only] => planner.warn(format!("copies the protected file {only}")),
            [first, rest @ ..] => planner.warn(format!("copies {first} and {} more protected files", rest.len())),
        }
        if !cx.may_read_unasked && !is_same_host {
            planner.warn(format!("takes what it reads as root on {} to another host", from_host.name()));
        }
        let is_hidden = !tree.protected.is_empty() || place.needs_root();
        if let Some([before, after]) = small_files(&route, &*source, &*target, is_hidden).await? {
            tokio::join!(learn_secrets(from_host, &cx.place), learn_secrets(host, &place));
            planner.push(&to.path, Change::Write { before: Some(before), after: Some(after) });
        } else {
            planner.note(format!("The source is a {kind} ({}).", tree.extent(kind)));
            // A file that is overwritten keeps its own mode and gets a new time, so it is no faithful copy.
            if (kind, to.kind()) != (Kind::File, Some(Kind::File)) {
                planner.leaves(&to.path, tree.digest);
            }
            let replaces = route.clear(&mut planner).await?;
            let from = Origin { host: from_host.name().clone(), place: cx.place.clone(), path: from.path.clone() };
            planner.push(&to.path, Change::Copy { from, replaces });
        }
        let origin = match cx.place.container_name() {
            _ if is_same_host && place == cx.place => String::new(),
            Some(container) => format!(" from container {container} on {}", from_host.name()),
            None => format!(" from {}", from_host.name()),
        };
        Ok(planner.finish(format!("Copy {}{origin} to {}", from.path, to.path), path::parent(&to.path)).into())
    }
}

impl FileCopy {
    /// The destination's host and place, and where its relative paths start.
    async fn target<'a>(&self, cx: &'a Context<'_>) -> Result<(&'a dyn Host, Place, Option<String>)> {
        let (to_host, to_container) = (given(&self.to_host), given(&self.to_container));
        if to_host.is_none() && to_container.is_none() {
            return Ok((cx.host()?, cx.place.clone(), cx.folder.map(str::to_owned)));
        }
        if cx.server.is_sandboxed() {
            let message = "The sandbox is the only place that can be reached.";
            return Err(Error::argument(message, "Leave out to_host and to_container."));
        }
        let host = to_host.map_or_else(|| cx.host(), |name| cx.server.host(&HostName::new(name)))?;
        let user = cx.place.user.clone();
        let Some(name) = to_container else { return Ok((host, Place::host(user), None)) };
        let container = host.container(name).await?;
        Ok((host, Place::container(&container, user), container.text("/Config/WorkingDir").map(str::to_owned)))
    }
}

/// The old and the new content, if one small file replaces another. That is a write in place, as with `cp`,
/// which a bind mount survives and which has a diff.
async fn small_files(
    route: &Route<'_>,
    source: &dyn Files,
    target: &dyn Files,
    is_hidden: bool,
) -> Result<Option<[Content; 2]>> {
    let mut ends = [route.from, route.to].into_iter().map(|end| end.metadata.as_ref());
    if !ends.all(|end| end.is_some_and(|end| end.kind == Kind::File && end.size <= MOST_BYTES)) {
        return Ok(None);
    }
    let (old, new) =
        tokio::try_join!(target.read(&route.to.path, MOST_BYTES), source.read(&route.from.path, MOST_BYTES))?;
    let is_as_located = [(&old, route.to), (&new, route.from)]
        .iter()
        .all(|(head, end)| head.path == end.path && head.kind == Some(Kind::File) && !head.is_cut);
    Ok(is_as_located.then(|| [old, new].map(|head| Content { bytes: head.bytes.into(), is_hidden })))
}
