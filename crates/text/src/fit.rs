//! Cuts masked data down to a budget, and says what went.

use serde_json::{Map, Value};

use crate::render::{Columns, render};

/// Room for the sentence that announces the cut.
const ANNOUNCEMENT: usize = 300;
/// A value this small is not worth cutting.
const SMALLEST_CUT: usize = 200;
const MOST_ROUNDS: usize = 40;

/// Shrinks the largest values until the text form fits, and adds a `cut` field that ends in `rest`.
pub fn fit(data: &mut Map<String, Value>, budget: usize, rest: &str) -> String {
    let mut text = render(data, Columns::Tabbed);
    if text.len() <= budget {
        return text;
    }
    let target = budget.saturating_sub(ANNOUNCEMENT + rest.len());
    let original = Value::Object(data.clone());
    let mut whole = Value::Object(std::mem::take(data));
    let mut cuts: Vec<String> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        if text.len() <= target {
            break;
        }
        let pointer = largest(&whole);
        let (Some(value), Some(before)) = (whole.pointer_mut(&pointer), original.pointer(&pointer)) else {
            break;
        };
        shrink(value, before, (target as f64 / text.len() as f64).min(0.95));
        if !cuts.contains(&pointer) {
            cuts.push(pointer);
        }
        text = whole.as_object().map(|fields| render(fields, Columns::Tabbed)).unwrap_or_default();
    }
    let described: Vec<String> = cuts.iter().filter_map(|at| describe(at, &original, &whole)).take(3).collect();
    if let Value::Object(fields) = whole {
        *data = fields;
    }
    let earlier = data.get("cut").and_then(Value::as_str).map(|said| format!("{said} ")).unwrap_or_default();
    data.insert("cut".into(), format!("{earlier}{}. {rest}", described.join("; ")).into());
    render(data, Columns::Tabbed)
}

fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 1,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 4,
    }
}

/// The pointer to the value to cut: the deepest one that outweighs its siblings by far.
fn largest(value: &Value) -> String {
    let mut pointer = String::new();
    let mut current = value;
    loop {
        let children: Vec<(String, &Value)> = match current {
            Value::Object(fields) => fields.iter().map(|(key, child)| (escape(key), child)).collect(),
            Value::Array(items) => items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect(),
            _ => return pointer,
        };
        let Some((key, child)) = children.into_iter().max_by_key(|(_, child)| weight(child)) else {
            return pointer;
        };
        let dominates = weight(child) > SMALLEST_CUT && weight(child) * 5 > weight(current);
        if !dominates && !pointer.is_empty() {
            return pointer;
        }
        pointer = format!("{pointer}/{key}");
        current = child;
    }
}

fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn shrink(value: &mut Value, original: &Value, share: f64) {
    let keep = |length: usize| (length as f64 * share) as usize;
    match (value, original) {
        (Value::String(text), Value::String(original)) => *text = shorten(original, keep(text.len())),
        (Value::Array(items), _) => items.truncate(keep(items.len())),
        (Value::Object(fields), _) => {
            let kept = keep(fields.len());
            *fields = std::mem::take(fields).into_iter().take(kept).collect();
        }
        _ => {}
    }
}

fn describe(pointer: &str, original: &Value, now: &Value) -> Option<String> {
    let name: String = pointer.rsplit('/').find(|part| part.parse::<usize>().is_err())?.chars().take(40).collect();
    Some(match (original.pointer(pointer)?, now.pointer(pointer)?) {
        (Value::Array(all), Value::Array(kept)) => {
            format!("{} of {} {name} shown", kept.len(), all.len())
        }
        (Value::Object(all), Value::Object(kept)) => {
            format!("{} of {} fields of {name} shown", kept.len(), all.len())
        }
        _ => format!("{name} shortened"),
    })
}

/// Keeps both ends of masked text within about `most` bytes, in whole lines where it can, and
/// counts what it leaves out.
pub fn shorten(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let half = most.saturating_sub(40) / 2;
    let mut head = text.floor_char_boundary(half);
    let mut tail = text.ceil_char_boundary(text.len() - half);
    if let Some(line_end) = text[..head].rfind('\n').filter(|&at| at > head / 2) {
        head = line_end + 1;
    }
    if let Some(line_end) = text[tail..].find('\n').filter(|&at| at < half / 2) {
        tail += line_end + 1;
    }
    for (mask, _) in crate::mask::find_masks(text) {
        if mask.contains(&head) {
            head = mask.start;
        }
        if mask.start < tail && tail < mask.end {
            tail = mask.end;
        }
    }
    let line_break = if text[..head].ends_with('\n') { "\n" } else { "" };
    format!("{}[... {} bytes cut ...]{line_break}{}", &text[..head], tail - head, &text[tail..])
}

/// Whether the text has the mark that `shorten` leaves.
pub fn is_shortened(text: &str) -> bool {
    text.contains(" bytes cut ...]")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn fitted(mut data: Value, budget: usize) -> String {
        fit(data.as_object_mut().unwrap(), budget, "Narrow it.")
    }

    #[test]
    fn a_long_table_keeps_its_first_rows_and_states_the_total() {
        let rows: Vec<Value> = (0..5000).map(|n| json!({"name": format!("container-{n}")})).collect();
        let text = fitted(json!({"containers": rows, "host": "nas"}), 2000);
        assert!(text.len() <= 2000 && text.len() > 1400, "{}", text.len());
        assert!(text.contains("container-0\n") && text.contains("host: nas"));
        assert!(text.ends_with("of 5000 containers shown. Narrow it."), "{text}");
    }

    #[test]
    fn one_huge_value_is_shortened_and_its_neighbours_stay() {
        let text = fitted(json!({"env": ["A=1", format!("B=start{}end", "é".repeat(50_000)), "C=3"]}), 2000);
        assert!(text.len() <= 2000);
        for kept in ["A=1", "B=start", "éend", "bytes cut", "C=3"] {
            assert!(text.contains(kept), "{kept} is missing from {text}");
        }
    }

    #[test]
    fn a_mask_is_never_split() {
        let text = "<secret:0a1b2c3d>".repeat(100);
        for most in 60..200 {
            let rest = shorten(&text, most).replace("<secret:0a1b2c3d>", "");
            assert!(rest.starts_with("[...") && rest.ends_with("...]"), "{rest}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]
        #[test]
        fn any_shape_fits(rows in 0..300usize, fields in 0..300usize, width in 0..3000usize) {
            let labels: Map<String, Value> = (0..fields).map(|n| (format!("label/{n}"), json!("v".repeat(width / 10)))).collect();
            let data = json!({"rows": vec![json!({"a": "x".repeat(width)}); rows], "labels": labels, "text": "y\n".repeat(width)});
            prop_assert!(fitted(data, 4000).len() <= 4000);
        }
    }
}
