//! Docker's Go templates, which can cut a value or part it from its name.

use super::{is_name_character, may_name_secret};
use crate::shell::Proof;

const FUNCTIONS: &[&str] = &[
    "json", "range", "end", "if", "else", "with", "println", "print", "printf", "join", "index", "len", "not", "and",
    "or", "eq", "ne", "true", "false", "nil",
];
/// Their items are recognised as secret by a key or by the item before.
const NEEDS_CONTEXT: &[&str] = &["Cmd", "Args", "Entrypoint", "Test", "Labels", "Options", "LogConfig", "Annotations"];

pub(in crate::shell) fn check(template: &str) -> Proof<()> {
    let Some((_, actions)) = template.split_once("{{") else { return Ok(()) };
    if is_harmless(actions) == Some(true) {
        return Ok(());
    }
    Err("its template could cut a secret or part it from its name".into())
}

fn is_harmless(mut rest: &str) -> Option<bool> {
    let (mut names, mut strings) = (Vec::new(), Vec::new());
    let (mut functions, mut sigil) = (Vec::new(), ' ');
    while let Some(c) = rest.chars().next() {
        if let Some(text) = rest.strip_prefix("}}") {
            rest = text.split_once("{{").unwrap_or_default().1;
        } else if c == '"' {
            let (string, after) = rest[1..].split_once('"')?;
            strings.push(string);
            rest = after;
        } else if is_name_character(c) {
            let (name, after) = rest.split_at(rest.find(|c| !is_name_character(c)).unwrap_or(rest.len()));
            match sigil {
                '.' => names.push(name),
                _ if sigil == '$' || c.is_ascii_digit() => {}
                _ => functions.push(name),
            }
            rest = after;
        } else if " \t\n.$()|,:=-".contains(c) {
            rest = &rest[1..];
        } else {
            return None;
        }
        sigil = c;
    }
    let mentions = |fields: &[&str]| names.iter().chain(&strings).any(|name| fields.contains(name));
    let picks_label = !strings.is_empty() && mentions(&["Labels"]) && !mentions(&["Env", "Cmd", "Args", "Entrypoint"]);
    let picks_item = functions.contains(&"index") && (mentions(&["Env"]) || mentions(NEEDS_CONTEXT) && !picks_label);
    let drops_keys = functions.contains(&"range") && mentions(NEEDS_CONTEXT);
    let has_plain_strings = strings.iter().all(|string| is_plain(string));
    Some(
        functions.iter().all(|function| FUNCTIONS.contains(function))
            && !names.iter().chain(&strings).any(|name| may_name_secret(name))
            && has_plain_strings
            && !(picks_item || drops_keys),
    )
}

/// No escape that spells a name, and no format that shortens or recodes.
fn is_plain(string: &str) -> bool {
    let is_whole =
        |verb: &str| verb.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit()).starts_with(['s', 'v', 'd']);
    string.split('\\').skip(1).all(|escape| escape.starts_with(['n', 't'])) && string.split('%').skip(1).all(is_whole)
}
