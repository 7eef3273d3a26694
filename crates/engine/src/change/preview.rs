//! What a plan looks like to whoever approves it, and what their approval is bound to.

use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::files::{Change, FileChange, Hash};
use quaymaster_model::operation::{Digest, Operation};
use quaymaster_model::plan::{Action, Step, Undo};
use quaymaster_model::{Answer, Plan};
use quaymaster_text::mask::Masker;
use serde_json::{Map, Value, json};

use crate::state::Keys;

pub fn preview(operation: &Operation, plan: &Plan, masker: &Masker) -> Map<String, Value> {
    let words = |steps: &[Step]| steps.iter().flat_map(|step| in_words(step, masker)).collect::<Vec<_>>();
    Answer::new(json!({
        "operation": operation.id,
        "action": plan.summary,
        "undoes": plan.undoes,
        "host": plan.host,
        "address": operation.address,
        "risk": plan.risk(),
        "as_root": plan.all_steps().any(|step| step.action.runs_as_root()).then_some(true),
        "data_at_risk": plan.hazards().map(ToString::to_string).collect::<Vec<_>>(),
        "steps": words(&plan.steps),
        "check": words(&plan.check),
        "on_failure": words(&plan.on_failure),
        "clean_up": words(&plan.cleanup),
        "notes": plan.notes,
        "undo": match &plan.undo {
            Undo::By(undo) => format!("possible ({})", undo.summary),
            Undo::Reverse { .. } if plan.steps.len() > plan.file_changes().count() => "possible for the files alone".to_owned(),
            Undo::Reverse { .. } | Undo::Return(_) | Undo::Replace(_) => "possible".to_owned(),
            Undo::Impossible(reason) => format!("not possible, because {reason}"),
        },
        "rationale": operation.rationale,
        "diff": plan.steps.iter().filter_map(|step| step.action.diff(masker)).collect::<Vec<_>>().join("\n"),
    }))
    .data
}

pub fn as_answer(preview: Map<String, Value>) -> Answer {
    Answer::new(preview).budget(LARGE_BUDGET).rest("`quaymaster approve` shows the whole plan.")
}

fn in_words(step: &Step, masker: &Masker) -> Vec<String> {
    let Action::Each(parts) = &step.action else { return vec![step.action.describe(masker)] };
    let describe = |part: &Plan| {
        let stages = [
            ("", &part.steps),
            ("then ", &part.check),
            ("on failure: ", &part.on_failure),
            ("clean up: ", &part.cleanup),
        ];
        let lines = stages.into_iter().flat_map(|(when, steps)| {
            steps.iter().map(move |step| format!("- {when}{}", step.action.describe(masker)))
        });
        [format!("{}:", part.summary)].into_iter().chain(lines).collect::<Vec<_>>()
    };
    parts.iter().flat_map(describe).collect()
}

/// Covers the call (caller, host, tool, arguments) and all that the plan rests on and would do.
pub fn fingerprint(keys: &Keys, call: &Digest, plan: &Plan) -> Digest {
    let mut covered = vec![json!(call)];
    covered.extend(essence(plan));
    keys.digest(covered.into())
}

fn essence(plan: &Plan) -> [Value; 4] {
    let action = |step: &Step| match &step.action {
        Action::Each(parts) => json!(parts.iter().map(essence).collect::<Vec<_>>()),
        // Encoding whole files would cost more than all the rest of an edit.
        Action::File(step @ FileChange { change: Change::Write { before, after }, .. }) => {
            let hashes = [before, after].map(|side| side.as_ref().map(|it| (Hash::of(&it.bytes), it.is_hidden)));
            json!([FileChange { change: Change::Write { before: None, after: None }, ..step.clone() }, hashes])
        }
        action => json!(action),
    };
    let stages = [&plan.steps, &plan.check, &plan.on_failure, &plan.cleanup];
    [
        json!(plan.host),
        json!(plan.preconditions),
        json!(stages.map(|steps| steps.iter().map(action).collect::<Vec<_>>())),
        json!(plan.hazards().map(|hazard| hazard.identity()).collect::<Vec<_>>()),
    ]
}
