use quaymaster_model::files::{NewContent, Original};
use quaymaster_text::edit::{Matches, View};

use super::refusals;
use super::write::unchanged;
use crate::prelude::*;

/// Replace exact text in a file, as file_read shows it. It must be unique unless replace_all.
#[derive(Deserialize, JsonSchema)]
pub struct FileEdit {
    file_path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl Tool for FileEdit {
    const NAME: &'static str = "file_edit";
    const EFFECT: Effect = Effect::Change;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let file = Original::read(cx, &self.file_path).await?;
        let before = file.bytes.as_deref().ok_or_else(|| refusals::missing(&file.path))?;
        let masker = cx.server.masker();
        let view = View::of(before, &masker).map_err(|binary| {
            if file.is_discreet {
                refusals::discreet(&file.path)
            } else {
                refusals::binary(&file.path, binary, before.len() as u64)
            }
        })?;
        let matches = if self.replace_all { Matches::All } else { Matches::One };
        let edited = view.replace(&self.old_string, &self.new_string, matches);
        let edited = edited.map_err(|why| refusals::explain(&file, why))?;
        if let Some(answer) = unchanged(&file, &edited.bytes) {
            return Ok(answer.into());
        }
        let tells_count = self.replace_all && !file.is_discreet;
        let mut plan = file.replace(cx, NewContent::Edited(edited.bytes))?;
        if tells_count {
            plan.summary += &format!(" ({} replaced)", edited.replacements);
        }
        crate::stacks::check_file_change(cx, &mut plan).await?;
        Ok(plan.into())
    }
}
