use quaymaster_model::files::{Change, Kind, Links, Planner, path};

use super::destination::existing;
use crate::prelude::*;

/// Delete a file, a link (not its target) or a folder. Up to 16 MiB is kept for undo.
#[derive(Deserialize, JsonSchema)]
pub struct FileDelete {
    path: String,
    /// Needed for a folder that is not empty.
    #[serde(default)]
    recursive: bool,
}

impl Tool for FileDelete {
    const NAME: &'static str = "file_delete";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let files = cx.files()?;
        let doomed = files.locate(&self.path, Links::Keep).await?;
        let at = &doomed.path;
        let mut planner = Planner::new(cx.host()?, &cx.place, cx.fence);
        planner.admit_removal(at)?;
        let kind = existing(&doomed)?;
        if kind != Kind::Folder {
            planner.admit(at)?;
        } else if !self.recursive && !files.list(at).await?.entries.is_empty() {
            let message = format!("{at} is a folder that is not empty.");
            return Err(Error::new(Code::Conflict, message, "recursive=true deletes it with all that it holds."));
        }
        let removal = planner.loss(at, kind).await?;
        planner.push(at, Change::Delete(removal));
        Ok(planner.finish(format!("Delete {kind} {at}"), path::parent(at)).into())
    }
}
