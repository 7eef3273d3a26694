use quaymaster_model::files::{NewContent, Original};
use quaymaster_text::edit::overwrite;
use quaymaster_text::units;

use super::refusals;
use crate::prelude::*;

/// Create or overwrite a file, and its folders. Keeps line ends and masked secrets.
#[derive(Deserialize, JsonSchema)]
pub struct FileWrite {
    file_path: String,
    content: String,
}

impl Tool for FileWrite {
    const NAME: &'static str = "file_write";
    const EFFECT: Effect = Effect::Change;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        if self.content.len() as u64 > quaymaster_model::files::MOST_BYTES {
            return Err(refusals::too_large(&self.file_path));
        }
        let file = Original::read(cx, &self.file_path).await?;
        let before = file.bytes.as_deref().unwrap_or_default();
        let after =
            overwrite(before, &self.content, &cx.server.masker()).map_err(|why| refusals::explain(&file, why))?;
        if let Some(answer) = unchanged(&file, &after) {
            return Ok(answer.into());
        }
        let size = units::bytes(after.len() as u64);
        let mut plan = file.replace(cx, NewContent::Written(after))?;
        plan.summary += &format!(" ({size})");
        crate::stacks::check_file_change(cx, &mut plan).await?;
        Ok(plan.into())
    }
}

/// Not for a discreet file, where it would confirm a guess at the content.
pub fn unchanged(file: &Original, after: &[u8]) -> Option<Answer> {
    (!file.is_discreet && file.bytes.as_deref() == Some(after)).then(|| {
        let has_crlf = after.windows(2).any(|pair| pair == b"\r\n");
        let hint =
            has_crlf.then_some("CRLF line ends are kept. To drop them, replace all \\r\\n with \\n in file_edit.");
        Answer::new(json!({ "path": file.path, "note": "There is nothing to change.", "hint": hint }))
    })
}
