use quaymaster_text::compose::{RetagError, retag};
use quaymaster_text::nearest::nearest;

use super::edit::Edit;
use super::file::StackFile;
use super::find::Stack;
use super::variables::read_stack;
use crate::prelude::*;

const LONGEST_TAG: usize = 128;

/// Move a stack's service to another image tag, in its Compose file or the variable that holds it.
#[derive(Deserialize, JsonSchema)]
pub struct SetServiceImage {
    name: String,
    service: String,
    /// Such as 1.28-alpine
    tag: String,
    #[serde(default)]
    deploy: bool,
    /// With deploy: archive its volumes first, so that a failure rolls back data too.
    #[serde(default)]
    backup: bool,
}

tool!(SetServiceImage, "set_service_image", Destructive, OneHost, [Stacks], OPEN_WORLD);

impl SetServiceImage {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let (service, tag) = (self.service.trim(), checked(self.tag.trim())?);
        let stack = Stack::find(cx, &self.name).await?;
        let (mut env, mut files) = read_stack(cx, &stack).await?;
        let bytes: Vec<_> = files.iter().map(StackFile::content).collect();
        let moved = retag(&bytes, &mut env.variables, service, tag).map_err(|why| explain(why, service, &files))?;

        let mut edit = Edit::new(&stack);
        if let Some((index, bytes)) = moved.file {
            edit.write(files.swap_remove(index), bytes);
        }
        env.write(&mut edit);
        let shared = moved.variable.as_deref().unwrap_or("the same value");
        for (other, image) in &moved.moved {
            edit.note(format!("{other} uses {shared} too, and moves to {image}."));
        }
        if !moved.also_changed.is_empty() {
            edit.note(format!("Other settings of {} use {shared}, and change too.", moved.also_changed.join(", ")));
        }
        if moved.from.contains('@') && !moved.to.contains('@') {
            edit.note("The image is no longer pinned to a digest.".to_owned());
        }
        let summary = format!("Move {service} of stack {} from {} to {}", stack.name, moved.from, moved.to);
        if self.backup && !self.deploy {
            return Err(Error::argument("`backup` goes with `deploy`.", "Give both, or back up when you deploy."));
        }
        edit.backup = self.backup;
        edit.plan(cx, summary, self.deploy).await
    }
}

fn checked(given: &str) -> Result<&str> {
    let (tag, digest) = given.split_once('@').map_or((given, None), |(tag, digest)| (tag, Some(digest)));
    let is_tag = (1..=LONGEST_TAG).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let is_digest = |digest: &str| {
        digest.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && hex.chars().all(|c| c.is_ascii_hexdigit()))
    };
    if is_tag && digest.is_none_or(is_digest) {
        return Ok(given);
    }
    let next = "Give only the part after the colon, such as 1.28 or 1.28@sha256:<digest>. file_edit changes the rest.";
    Err(Error::argument(format!("`{given}` is not an image tag."), next))
}

fn explain(why: RetagError, service: &str, files: &[StackFile]) -> Error {
    match why {
        RetagError::Yaml(index, error) => Error::new(
            Code::ComposeYaml,
            format!("{}, {error}.", files[index].named),
            "Mend it with update_stack_files.",
        ),
        RetagError::NoService(known) => {
            let next = nearest(service, known.iter().map(String::as_str)).or("For an included one, use file_edit.");
            let message = format!("The stack's own files have no service {service}, only: {}.", known.join(", "));
            Error::new(Code::NotFound, message, next)
        }
        RetagError::NoImage => Error::new(
            Code::Unsupported,
            format!("The stack's own files name no image for {service}: it is built, or set elsewhere or not at all."),
            "Use file_edit on the file that has it, or update_stack_env.",
        ),
        RetagError::Scattered => Error::new(
            Code::Unsupported,
            format!("No single value gives {service} that tag: its image is put together from several parts."),
            "Use file_edit or update_stack_env on them.",
        ),
    }
}
