//! What a plan looks like to whoever approves it, and what their approval is bound to.

use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::operation::{Digest, Operation};
use quaymaster_model::place::User;
use quaymaster_model::plan::{Step, Undo};
use quaymaster_model::{Answer, Plan};
use quaymaster_text::mask::Masker;
use serde_json::{Map, Value, json};

use crate::state::Keys;

pub fn preview(operation: &Operation, plan: &Plan, masker: &Masker) -> Map<String, Value> {
    let words = |steps: &[Step]| steps.iter().map(|step| step.action.describe(masker)).collect::<Vec<_>>();
    Answer::new(json!({
        "operation": operation.id,
        "action": plan.summary,
        "undoes": plan.undoes,
        "host": plan.host,
        "address": operation.address,
        "risk": plan.risk(),
        "as_root": plan.all_steps().filter_map(|step| step.action.place()).any(|place| place.user == User::Root).then_some(true),
        "data_at_risk": plan.hazards().map(ToString::to_string).collect::<Vec<_>>(),
        "steps": words(&plan.steps),
        "check": words(&plan.check),
        "on_failure": words(&plan.on_failure),
        "clean_up": words(&plan.cleanup),
        "notes": plan.notes,
        "undo": match &plan.undo {
            Undo::By(undo) => format!("possible ({})", undo.summary),
            Undo::Reverse { .. } => "possible".to_owned(),
            Undo::Impossible(reason) => format!("not possible, because {reason}"),
        },
        "rationale": operation.rationale,
        "diff": plan.file_changes().filter_map(|change| change.diff(masker)).collect::<Vec<_>>().join("\n"),
    }))
    .data
}

pub fn as_answer(preview: Map<String, Value>) -> Answer {
    Answer::new(preview).budget(LARGE_BUDGET).rest("`quaymaster approve` shows the whole plan.")
}

/// Covers the call (caller, host, tool, arguments) and all that the plan rests on and would do.
pub fn fingerprint(keys: &Keys, call: &Digest, plan: &Plan) -> Digest {
    let actions = |steps: &[Step]| json!(steps.iter().map(|step| &step.action).collect::<Vec<_>>());
    keys.digest(json!([
        call,
        plan.host,
        plan.preconditions,
        [actions(&plan.steps), actions(&plan.check), actions(&plan.on_failure), actions(&plan.cleanup)],
        plan.hazards().map(|hazard| hazard.identity()).collect::<Vec<_>>(),
    ]))
}
