use std::collections::BTreeSet;
use std::time::Duration;

use quaymaster_model::Plan;
use quaymaster_model::docker::{Blueprint, Container, Listed, STACK_LABEL};
use quaymaster_model::files::{Change, Kind, Links, Planner, Removal, path};
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Hazard, Resource, Undo};
use quaymaster_model::stacks::{Project, StackStep};

use super::config::Config;
use super::find::Stack;
use super::lifecycle::Selection;
use super::risks::size;
use super::shape::{Shape, Source};
use super::{file, project};
use crate::prelude::*;
use crate::volumes;

/// Take a stack down and delete its folder, with the data in it. Volumes stay unless remove_volumes.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteStack {
    name: String,
    #[serde(default)]
    remove_volumes: bool,
}

tool!(DeleteStack, "delete_stack", Destructive, OneHost, [Stacks]);

impl DeleteStack {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (host, (stacks, scene)) = (cx.host()?, Stack::all(cx).await?);
        let stack = Stack::among(&stacks, host, &self.name)?;
        crate::swarm::refuse_deployed(host, &stack.name).await?;
        let selection = Selection::new(host, stack, &[]).await?;
        let mut plan =
            selection.plan("Delete", Undo::Impossible("no copy of its containers or their data is kept".to_owned()));
        // Another stack of the same name has the containers and the volumes.
        if stack.namesake.is_none() {
            selection.removal(&mut plan, self.remove_volumes).await?;
        }
        match stack.project.as_ref().map(|project| project.folder.as_str()) {
            // Elsewhere, it could be a home folder or a repository.
            Some(folder) if !scene.survey.folders.iter().any(|known| known == folder) => {
                plan.notes.push(format!("{folder} is not in the stacks folder, so it stays. file_delete removes it."));
            }
            Some(folder) => delete_folder(cx, stack, &stacks, folder, &selection.blueprints(), &mut plan).await?,
            None => plan.notes.push(format!("Its files stay, as {}.", stack.why_out_of_reach())),
        }
        let hazard = Hazard::Removes { resource: Resource::Stack(stack.name.clone()), stack: None, bytes: None };
        plan.steps.first_mut().into_iter().for_each(|first| first.hazards.insert(0, hazard.clone()));
        Ok(plan.into())
    }
}

async fn delete_folder(
    cx: &Context<'_>,
    stack: &Stack,
    stacks: &[Stack],
    folder: &str,
    containers: &[Blueprint],
    plan: &mut Plan,
) -> Result<()> {
    let (host, place) = (cx.host()?, file::place());
    let located = host.files(&place, None).locate(folder, Links::Keep).await?;
    let (real, kind) = (located.path.as_str(), located.kind().unwrap_or(Kind::Folder));
    let is_inside = |at: &str| path::is_within(at, folder) || path::is_within(at, real);
    let volumes = volumes::all(host).await?;
    let devices = volumes
        .iter()
        .filter_map(|(name, it)| Some((name, it, it["Options"]["device"].as_str().filter(|at| is_inside(at))?)));
    let devices: Vec<_> = devices.collect();
    let foreign = devices
        .iter()
        .find(|(_, volume, _)| !volumes::is_of(volume, &stack.name))
        .map(|(name, ..)| format!("volume {name}"));
    if let Some(user) = other_user(host, stack, stacks, &is_inside).await?.or(foreign) {
        let next = "Remove that first, or use stack_action(action=down), which keeps the folder.";
        return Err(Error::new(
            Code::Conflict,
            format!("The folder of stack {} is also used by {user}.", stack.name),
            next,
        ));
    }
    plan.notes.extend(
        devices
            .iter()
            .map(|(name, _, at)| format!("But the data of volume {name} is in {at}, and goes with the folder.")),
    );

    let config = Config::load(host, stack, &[]).await.ok();
    let shapes = config
        .iter()
        .flat_map(Config::services)
        .map(Shape::of_service)
        .chain(containers.iter().map(Shape::of_container));
    let mounts: Vec<_> = shapes.flat_map(|shape| shape.mounts.into_values()).collect();
    let bound = mounts.iter().filter_map(|it| if let Source::Bind(at) = &it.source { Some(at.as_str()) } else { None });
    let (inside, outside): (BTreeSet<&str>, BTreeSet<&str>) =
        bound.chain(devices.iter().map(|(.., at)| *at)).partition(|at| is_inside(at) && kind == Kind::Folder);
    let outside = outside
        .into_iter()
        .filter(|at| mounts.iter().any(|it| it.holds_data() && it.source == Source::Bind((*at).to_owned())));
    plan.notes.extend(
        Some(listed(outside)).filter(|it| !it.is_empty()).map(|paths| format!("Data elsewhere stays: {paths}.")),
    );

    let fence = cx.server.fence(host.name(), &place).await?.for_stacks();
    let mut planner = Planner::new(host, &place, &fence);
    planner.admit_removal(real)?;
    let paths: Vec<&str> = [real].into_iter().chain(inside).collect();
    let sizes = host.compose().disk_use(&paths).await?;
    let mut hazards = Vec::new();
    for (&at, &bytes) in paths.iter().zip(&sizes).skip(1) {
        if !host.files(&place, None).locate(at, Links::Keep).await.is_ok_and(|it| it.metadata.is_none()) {
            let bytes = if bytes.is_some() { bytes } else { size_from_inside(host, containers, at).await };
            hazards.push(Hazard::Deletes { what: format!("bind-mounted data {at}"), extent: size(bytes) });
        }
    }
    // What containers write belongs to their users, and only Docker itself is sure to be able to remove it.
    let needs_helper =
        !hazards.is_empty() && !host.system().docker_cli().await?.needs_sudo && host.system().login().await? != "root";
    if needs_helper {
        plan.steps.push(StackStep::Empty { folder: real.to_owned() }.into());
    }
    let removal = if hazards.is_empty() {
        planner.loss(real, kind).await?
    } else {
        planner.note_volumes(real).await;
        hazards
            .push(Hazard::Deletes { what: format!("folder {real}, of which no copy is kept"), extent: size(sizes[0]) });
        Removal { kind, kept: None }
    };
    let is_kept = removal.kept.is_some();
    planner.push(real, Change::Delete(removal));
    let mut deletion = planner.finish(String::new(), "");
    deletion.steps.last_mut().into_iter().for_each(|last| last.hazards.append(&mut hazards));
    plan.steps.append(&mut deletion.steps);
    plan.preconditions.append(&mut deletion.preconditions);
    if is_kept {
        plan.undo = deletion.undo;
    }
    Ok(())
}

async fn other_user(
    host: &dyn Host,
    stack: &Stack,
    stacks: &[Stack],
    is_inside: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Option<String>> {
    let all = &stack.scene.containers;
    let others: Vec<&Listed> = all.iter().filter(|one| one.label(STACK_LABEL) != Some(&stack.name)).collect();
    let mounts_it =
        |one: &&Container| one.list("/Mounts").iter().any(|mount| mount["Source"].as_str().is_some_and(is_inside));
    let inspected = host.inspect_all(&others).await?;
    if let Some(container) = inspected.iter().find(mounts_it) {
        return Ok(Some(format!("container {}", container.name())));
    }
    let name = format!("/{}", path::name(stack.folder().unwrap_or_default()));
    for other in stacks.iter().filter(|other| other.name != stack.name) {
        let files = other.project.iter().flat_map(Project::all_files).collect::<Vec<_>>();
        let mentions_it =
            files.iter().any(|file| project::text(&other.scene.survey, file).is_some_and(|text| text.contains(&name)));
        let config = if mentions_it { Config::load(host, other, &[]).await.ok() } else { None };
        let mut shapes = config.iter().flat_map(Config::services).map(Shape::of_service);
        if files.iter().any(|file| is_inside(file)) || shapes.any(|shape| shape.binds().any(|(at, _)| is_inside(at))) {
            return Ok(Some(format!("stack {}", other.name)));
        }
    }
    Ok(None)
}

/// A database's folder is closed to the login user, but not to its own container.
async fn size_from_inside(host: &dyn Host, containers: &[Blueprint], source: &str) -> Option<u64> {
    let (id, target) = containers.iter().filter(|one| one.is_running).find_map(|one| {
        let mut mounts = Shape::of_container(one).mounts.into_iter();
        Some((&one.id, mounts.find(|(_, mount)| mount.source == Source::Bind(source.to_owned()))?.0))
    })?;
    let place = Place::container(&host.container_by_id(id).await.ok()??, User::Root);
    let measuring = async { host.files(&place, None).tree(&target, &|_| false).await };
    Some(tokio::time::timeout(Duration::from_secs(10), measuring).await.ok()?.ok()?.bytes)
}
