use quaymaster_model::files::{Change, Kind, Links, Planner, path};

use crate::prelude::*;

/// Make a folder, and any missing above it.
#[derive(Deserialize, JsonSchema)]
pub struct FileMkdir {
    path: String,
}

impl Tool for FileMkdir {
    const NAME: &'static str = "file_mkdir";
    const EFFECT: Effect = Effect::Change;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let folder = cx.files()?.locate(&self.path, Links::Follow).await?;
        let at = &folder.path;
        cx.fence.check_reach(at)?;
        match folder.kind() {
            Some(Kind::Folder) => return Ok(Answer::new(json!({ "path": at, "note": "It exists already." })).into()),
            Some(kind) => return Err(Error::new(Code::Conflict, format!("{at} is a {kind}."), "Pick another name.")),
            None => {}
        }
        let mut planner = Planner::new(cx.host()?, &cx.place, cx.fence);
        planner.admit_tree(at)?;
        planner.make_parents(&folder.missing_parents);
        planner.push(at, Change::Mkdir { is_parent: false });
        Ok(planner.finish(format!("Make folder {at}"), path::parent(at)).into())
    }
}
