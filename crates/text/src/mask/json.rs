//! Walks JSON, and knows which strings are secret because of where they stand.

use serde_json::{Map, Value};

use super::bytes::is_name;
use super::detect::{secret_arguments, secret_under_name};
use super::finding::Finding;

/// Gets each text with the part that its place makes secret, and may return a replacement.
pub(super) type Visitor<'v> = dyn FnMut(&str, Option<Finding>) -> Option<String> + 'v;

/// Visits every key, string and number.
pub(super) fn rewrite(value: &mut Value, visit: &mut Visitor<'_>) {
    rewrite_under("", value, visit);
}

fn rewrite_under(name: &str, value: &mut Value, visit: &mut Visitor<'_>) {
    let replacement = match value {
        Value::String(text) => visit(text, secret_under_name(name.as_bytes(), text.as_bytes())),
        Value::Number(number) => {
            let text = number.to_string();
            secret_under_name(name.as_bytes(), text.as_bytes()).and_then(|placed| visit(&text, Some(placed)))
        }
        Value::Array(items) => return rewrite_list(name, items, visit),
        Value::Object(members) => return rewrite_object(members, visit),
        Value::Null | Value::Bool(_) => None,
    };
    if let Some(replacement) = replacement {
        *value = replacement.into();
    }
}

fn rewrite_object(members: &mut Map<String, Value>, visit: &mut Visitor<'_>) {
    let pair_name = members
        .iter()
        .filter(|(key, _)| key.eq_ignore_ascii_case("key") || key.eq_ignore_ascii_case("name"))
        .find_map(|(_, name)| name.as_str().map(str::to_owned));
    let mut renamed = Vec::new();
    for (position, (key, value)) in members.iter_mut().enumerate() {
        let name = pair_name.as_deref().filter(|_| key.eq_ignore_ascii_case("value")).unwrap_or(key);
        rewrite_under(name, value, visit);
        renamed.extend(visit(key, None).map(|key| (position, key)));
    }
    if !renamed.is_empty() {
        let mut renamed = renamed.into_iter().peekable();
        let rename =
            |(position, (key, value))| (renamed.next_if(|(at, _)| *at == position).map_or(key, |(_, new)| new), value);
        *members = std::mem::take(members).into_iter().enumerate().map(rename).collect();
    }
}

fn rewrite_list(name: &str, items: &mut [Value], visit: &mut Visitor<'_>) {
    let words: Vec<_> = items.iter().map(|item| item.as_str().unwrap_or_default().as_bytes()).collect();
    let mut arguments = secret_arguments(&words).into_iter().peekable();
    let is_environment = ["env", "environment"].iter().any(|list| name.eq_ignore_ascii_case(list));
    for (index, item) in items.iter_mut().enumerate() {
        let argument = arguments.next_if(|(at, _)| *at == index).map(|(_, range)| Finding::plain(range));
        if let Value::String(text) = item
            && let Some(placed) = argument.or_else(|| assigned_secret(text, is_environment))
        {
            if let Some(replacement) = visit(text, Some(placed)) {
                *text = replacement;
            }
        } else {
            rewrite_under(name, item, visit);
        }
    }
}

/// The secret in `NAME=value`. Outside an environment, a string with spaces may be a shell script
/// that only starts with an assignment, so it is left to be read as text.
fn assigned_secret(text: &str, is_environment: bool) -> Option<Finding> {
    let (name, value) = text.split_once('=')?;
    if !is_environment && (!name.bytes().all(is_name) || !name.starts_with('-') && value.contains([' ', ';', '&'])) {
        return None;
    }
    let mut finding = secret_under_name(name.as_bytes(), value.as_bytes())?;
    finding.range = finding.range.start + name.len() + 1..finding.range.end + name.len() + 1;
    Some(finding)
}
