//! One action on a list of containers or stacks.

use std::collections::BTreeSet;

use quaymaster_model::Plan;
use quaymaster_model::plan::{Subject, Undo};

use crate::prelude::*;

/// A blank list counts as one name, for the look-up to refuse.
pub fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|name| !name.trim().is_empty() || list.trim().is_empty())
}

/// None if there are no parts. `kind` and `start` each go before the names, for the subject and the summary.
pub fn as_one(host: &dyn Host, mut parts: Vec<Plan>, kind: fn(String) -> Subject, start: &str) -> Option<Plan> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let (names, undo) = (listed(parts.iter().map(name)), Undo::Impossible(why_not_as_a_whole(&parts)));
    Some(Plan::together(host.name(), kind(names.clone()), format!("{start} {names}"), undo, parts))
}

fn name(part: &Plan) -> &str {
    if let Subject::Container(name) | Subject::Stack(name) = &part.subject { name } else { "" }
}

fn why_not_as_a_whole(parts: &[Plan]) -> String {
    let (names, reasons): (Vec<&str>, BTreeSet<&str>) = (parts.iter())
        .filter_map(|part| if let Undo::Impossible(why) = &part.undo { Some((name(part), why.as_str())) } else { None })
        .unzip();
    if names.len() == parts.len() {
        return Vec::from_iter(reasons).join("; ");
    }
    let but = if names.is_empty() { String::new() } else { format!(" (but not for {})", listed(names)) };
    format!("undo goes part by part{but}: give undo_operation this id with _1, _2 and so on")
}
