//! How two sets of settings differ, in words.

use std::collections::BTreeSet;

use serde_json::Value;

/// Such as `HostConfig.Memory=64` and `Env gets A=2`, or else `nothing`.
pub fn differences(old: &Value, new: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare("", old, new, &mut found);
    if found.is_empty() { vec!["nothing".to_owned()] } else { found }
}

fn compare(at: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let has_fields = |value: &Value| value.as_object().is_some_and(|fields| !fields.is_empty());
    match (old, new) {
        _ if old == new || (is_empty(old) && is_empty(new)) => {}
        _ if has_fields(old) || has_fields(new) => {
            let keys = [new, old].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
            for key in keys.collect::<BTreeSet<_>>() {
                compare(format!("{at}.{key}").trim_start_matches('.'), &old[key], &new[key], found);
            }
        }
        (_, Value::Array(items))
            if !["Cmd", "Entrypoint", "Test", "Args"].iter().any(|ordered| at.ends_with(ordered)) =>
        {
            let before = old.as_array().map_or(&[][..], Vec::as_slice);
            found.extend(before.iter().filter(|it| !items.contains(it)).map(|it| format!("{at} loses {}", plain(it))));
            found.extend(items.iter().filter(|it| !before.contains(it)).map(|it| format!("{at} gets {}", plain(it))));
        }
        (_, Value::Null) => found.push(format!("no {at}")),
        _ => found.push(format!("{at}={}", plain(new))),
    }
}
