use quaymaster_model::files::{Change, Links, Planner, path};

use super::destination::{Route, existing, full_path};
use crate::prelude::*;

/// Move or rename a file, a link or a folder.
#[derive(Deserialize, JsonSchema)]
pub struct FileMove {
    source: String,
    /// The new path, or a folder ending in /.
    destination: String,
    #[serde(default)]
    overwrite: bool,
}

impl Tool for FileMove {
    const NAME: &'static str = "file_move";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let files = cx.files()?;
        let from = files.locate(&self.source, Links::Keep).await?;
        let to = files.locate(&full_path(&self.destination, &from), Links::Keep).await?;
        let mut planner = Planner::new(cx.host()?, &cx.place, cx.fence);
        planner.admit_removal(&from.path)?;
        planner.admit(&from.path)?;
        planner.admit(&to.path)?;
        let kind = existing(&from)?;
        let route = Route { from: &from, from_fence: cx.fence, to: &to, to_fence: cx.fence };
        route.refuse_replacing(self.overwrite)?;
        route.refuse_overlap()?;
        planner.leaves(&to.path, route.survey(&*files).await?.digest);
        planner.note_volumes(&from.path).await;
        let replaces = route.clear(&mut planner).await?;
        planner.push(&to.path, Change::Move { from: from.path.clone(), kind, replaces });
        // A yes that was extended to one folder must not cover moves into it, or out of it.
        let folder = path::common_folder(&from.path, &to.path);
        Ok(planner.finish(format!("Move {} to {}", from.path, to.path), folder).into())
    }
}
