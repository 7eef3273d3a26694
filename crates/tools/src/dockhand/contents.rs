//! Whole files that Dockhand reads or writes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quaymaster_model::dockhand::{DockhandStep, Fact, Request, Verb};
use quaymaster_model::fence::Fence;
use quaymaster_model::files::path;
use quaymaster_model::plan::{Condition, Hazard, Undo};
use quaymaster_text::{dotenv, edit};

use super::call::{Call, unread};
use super::changes::Draft;
use super::table::Show;
use super::{masks, stacks};
use crate::prelude::*;

/// Keeps away from the files that the file tools keep away from, and from the key to all of Dockhand's secrets.
pub fn guard(call: &Call<'_>) -> Result<()> {
    if call.row.show == Show::File || call.row.twin().is_some_and(|twin| twin.show == Show::File) {
        guard_path(call.text("path"))
    } else {
        Ok(())
    }
}

pub fn guard_path(at: &str) -> Result<()> {
    let at = path::normal("/", at);
    if path::name(&at).contains("encryption_key") || at.starts_with("/proc/") {
        return Err(Error::new(
            Code::Protected,
            format!("{at} holds secrets that cannot be masked."),
            "Tell the user.",
        ));
    }
    Fence { guards_secrets: true, ..Fence::default() }.check(&at)
}

/// Gives the draft a diff and an undo, and keeps the secrets behind the masks in the new text.
pub fn replace(call: &Call<'_>, stack: &Value, draft: &mut Draft) -> Result<()> {
    let is_env = call.row.name == "update_stack_env_raw";
    if stack["sourceType"] == "git" && is_env {
        return Err(Error::new(
            Code::Conflict,
            "A git stack's deploy does not read this file.",
            "Use update_stack_env.",
        ));
    }
    let before = draft.now["content"].as_str().ok_or_else(|| unread("the present text"))?.to_owned();
    if is_env {
        call.dockhand.learn([&before, call.text("content")].into_iter().flat_map(dotenv::secrets).collect());
    }
    let after = edit::overwrite(before.as_bytes(), call.text("content"), &call.cx.server.masker());
    let after = String::from_utf8_lossy(&after.map_err(|why| crate::files::refusals::explain_for("The text", why))?)
        .into_owned();
    if call.row.name == "update_stack_compose" {
        draft.hazards = stacks::handed_over(&before, &after)?;
        if stack["sourceType"] == "git" {
            draft.note("The next sync with git resets this.");
        }
    }
    if !stack.is_null() && call.arguments["restart"] != true {
        draft.note("It takes effect at the next deploy.");
    }
    let look = Request { verb: Verb::Get, body: None, ..draft.request.clone() };
    let fact = |content: &str| Fact::fields("the text".to_owned(), look.clone(), json!({ "content": content }));
    let mut undo = Draft::new(draft.request.clone(), draft.plan.clone());
    undo.plan.summary = format!("Undo: {}", draft.plan.summary);
    undo.body().as_object_mut().and_then(|fields| fields.remove("secretProviderId"));
    undo.hazards.extend(
        (call.arguments["restart"] == true)
            .then(|| Hazard::Other("an earlier image may run on data that a later one has migrated".to_owned())),
    );
    for (side, from, to) in [(&mut undo, &after, &before), (&mut *draft, &before, &after)] {
        (side.body()["content"], side.text) = (json!(to), Some([from.clone(), to.clone()]));
        side.plan.preconditions.push(Condition::Dockhand(fact(from)));
        side.plan.check.push(DockhandStep::ReadBack(fact(to)).into());
    }
    draft.plan.undo = Undo::By(Box::new(undo.finish()));
    Ok(())
}

pub fn upload(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    let (name, content) = (call.text("filename"), call.text("content"));
    guard_path(&path::join(call.text("path"), name))?;
    let bytes = if call.text("encoding") == "base64" {
        BASE64_STANDARD
            .decode(content.split_whitespace().collect::<String>())
            .map_err(|_| Error::argument("`content` is no Base64.", "Leave `encoding` out for text."))?
    } else if masks::has_mask(content) {
        return Err(masks::misplaced());
    } else {
        draft.text = Some([String::new(), content.to_owned()]);
        content.into()
    };
    draft.note(format!("It has {}.", quaymaster_text::units::bytes(bytes.len() as u64)));
    (draft.request.body, draft.request.is_upload) =
        (Some(json!({ "filename": name, "content": BASE64_STANDARD.encode(bytes) })), true);
    Ok(())
}
