//! A model sends back what it has read, masks and all.

use quaymaster_model::dockhand::{Variable, concealed};
use quaymaster_text::mask::find_masks;

use super::call::Call;
use super::changes::Draft;
use crate::prelude::*;

/// Puts each mask's secret back, but only in the field that it came from.
pub fn restore(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    refuse_stand_ins(call)?;
    let Some(body) = draft.request.body.as_mut().filter(|body| has_mask(&body.to_string())) else { return Ok(()) };
    unmask(body, &draft.now, &concealed(draft.now.clone(), &call.cx.server.masker()))
}

/// Dockhand would store its own stars, and our mark of a cut, as they are.
pub fn refuse_stand_ins(call: &Call<'_>) -> Result<()> {
    let is_starred = each(&call.arguments["env"]).any(|entry| text(entry).ends_with("=***"))
        || each(&call.arguments["envVars"]).any(|variable| variable["value"] == Variable::HIDDEN);
    if is_starred {
        let message = "*** is how Dockhand hides a value, and here the stars themselves would be stored.";
        return Err(Error::new(
            Code::MaskMisplaced,
            message,
            "Leave `env` out, or change a stack's variables with update_stack_env.",
        ));
    }
    if quaymaster_text::fit::is_shortened(&call.arguments.to_string()) {
        return Err(Error::argument(
            "A value has been cut short in a reply, and would be stored so.",
            "Read it with full=true.",
        ));
    }
    Ok(())
}

pub fn has_mask(text: &str) -> bool {
    find_masks(text).next().is_some()
}

pub fn misplaced() -> Error {
    Error::new(
        Code::MaskMisplaced,
        "A mask stands for a secret, and can only stay where it was read.",
        "Leave that field out, or give its real value.",
    )
}

fn unmask(sent: &mut Value, raw: &Value, shown: &Value) -> Result<()> {
    match sent {
        Value::Object(fields) => {
            fields.iter_mut().try_for_each(|(name, value)| unmask(value, &raw[name], &shown[name]))
        }
        Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(at, item)| {
            let at = each(shown).position(|known| known == item).unwrap_or(at);
            unmask(item, &raw[at], &shown[at])
        }),
        Value::String(text) if has_mask(text) && shown != text.as_str() => Err(misplaced()),
        Value::String(text) if has_mask(text) => {
            *sent = raw.clone();
            Ok(())
        }
        _ => Ok(()),
    }
}
