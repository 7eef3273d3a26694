//! jq filters, which cannot write but can read the environment and modules.

use super::{Output, is_name_character, may_name_secret};

const FORBIDDEN: &[&str] = &["env", "ENV", "import", "include", "modulemeta"];
/// Lists whose items make sense alone.
const LISTS: &[&str] = &["Env", "Mounts", "Binds"];

pub(super) fn check(filter: &str) -> Option<Output> {
    let is_used = |word: &&str| {
        filter.match_indices(word).any(|(at, _)| {
            let is_part =
                filter[..at].ends_with(is_name_character) || filter[at + word.len()..].starts_with(is_name_character);
            !is_part && !filter[..at].ends_with('.')
        })
    };
    if FORBIDDEN.iter().any(is_used) {
        return None;
    }
    let keeps_names = |stage: &str| ["", ".", "keys", "length"].contains(&stage) || is_plain_path(stage);
    Some(if filter.split('|').map(str::trim).all(keeps_names) { Output::Whole } else { Output::Slices })
}

/// A path such as `.[0].State.Status`, which cannot part a secret from its name.
fn is_plain_path(filter: &str) -> bool {
    let mut rest = match filter.strip_prefix(".[0]").or_else(|| filter.strip_prefix(".[]")) {
        Some("") => return false,
        Some(rest) => rest,
        None => filter,
    };
    while let Some(step) = rest.strip_prefix('.') {
        let (name, after) = match step.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or_default(),
            None => step.split_at(step.find(|c| !is_name_character(c)).unwrap_or(step.len())),
        };
        if name.is_empty() || name.contains('\\') || may_name_secret(name) {
            return false;
        }
        rest = after.strip_prefix("[]").filter(|_| LISTS.contains(&name)).unwrap_or(after);
    }
    rest.is_empty()
}
