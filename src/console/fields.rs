//! A reply's data as HTML. All text passes `text`, and then maud's escaping.

use std::borrow::Cow;

use maud::{Html, html};
use quaymaster_engine::{Kind, Reply};
use quaymaster_text::render::{cell, columns_of, heading, says_nothing};
use quaymaster_text::terminal::reveal_hidden;
use serde_json::{Map, Value};

/// The fields whose value is one of a few words, which the style sheet colours.
const BADGES: [&str; 6] = ["state", "status", "risk", "outcome", "docker", "cause"];

pub fn text(text: &str) -> Cow<'_, str> {
    reveal_hidden(text)
}

pub fn text_of<'a>(data: &'a Map<String, Value>, field: &str) -> Cow<'a, str> {
    text(data.get(field).and_then(Value::as_str).unwrap_or_default())
}

pub fn reply(reply: &Reply, hidden: &[&str]) -> Html {
    match reply.kind() {
        Kind::Failure => html! {
            p.problem { (text_of(reply.data(), "message")) @if !hidden.contains(&"next") { " " (text_of(reply.data(), "next")) } }
            (fields(reply.data(), &[hidden, &["message", "next"]].concat()))
        },
        _ => fields(reply.data(), hidden),
    }
}

pub fn fields(data: &Map<String, Value>, hidden: &[&str]) -> Html {
    let shown = data.iter().filter(|(name, value)| !hidden.contains(&name.as_str()) && !says_nothing(value));
    let is_wide = |(name, value): &(&String, &Value)| matches!(name.as_str(), "diff" | "text") || value[0].is_object();
    let (wide, narrow): (Vec<_>, Vec<_>) = shown.partition(is_wide);
    html! {
        @if !narrow.is_empty() {
            dl {
                @for (name, value) in narrow {
                    dt { (label(name, value)) }
                    dd.danger[name == "data_at_risk"] { (any(name, value)) }
                }
            }
        }
        @for (name, value) in wide { (any(name, value)) }
    }
}

fn label(name: &str, value: &Value) -> String {
    text(&heading(name, value).replace('_', " ")).into_owned()
}

fn any(name: &str, value: &Value) -> Html {
    match value {
        Value::String(changes) if name == "diff" => diff(changes),
        Value::String(output) if name == "text" => html! { pre.output { (text(output)) } },
        Value::String(id)
            if id.starts_with("op_") && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
        {
            html! { a.id href={ "/operations/" (id) } { (id) } }
        }
        Value::String(nothing) if nothing.is_empty() => html! {},
        Value::String(time) if name == "time" => html! { time { (text(&time.replace('T', " "))) } },
        Value::String(word) if BADGES.contains(&name) => badge(word),
        Value::String(words) => html! { span.words { (text(words)) } },
        Value::Array(rows) if value[0].is_object() => table(rows),
        Value::Array(items) if items.iter().any(|item| item.as_str().is_some_and(|item| item.contains(' '))) => {
            html! { ul.lone[items.len() == 1] { @for item in items { li { (any("", item)) } } } }
        }
        Value::Array(_) => html! { (text(&cell(name, value).replace(',', ", "))) },
        Value::Object(inner) => fields(inner, &[]),
        Value::Null => html! {},
        other => html! { (cell(name, other)) },
    }
}

pub fn badge(word: &str) -> Html {
    html! { span.badge data-word=(text(word.split([':', ' ']).next().unwrap_or_default())) { (text(word)) } }
}

fn table(rows: &[Value]) -> Html {
    let columns = columns_of(rows);
    html! {
        table {
            thead { tr { @for (name, sample) in &columns { th { (label(name, sample)) } } } }
            tbody {
                @for row in rows {
                    tr { @for (name, sample) in &columns { td data-label=(label(name, sample)) { (any(name, &row[name])) } } }
                }
            }
        }
    }
}

fn diff(changes: &str) -> Html {
    let kind = |line: &str| match line.chars().next() {
        Some('+') => "added",
        Some('-') => "removed",
        Some('@') => "hunk",
        _ => "same",
    };
    html! { pre.diff { @for line in changes.split_terminator('\n') { span class=(kind(line)) { (text(line)) "\n" } } } }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_changed_line_that_looks_like_a_header_is_marked_as_changed() {
        let page = super::diff("@@ -1 +1 @@\n--- a comment\n+++ x\n").into_string();
        assert!(page.contains(r#""removed">--- a"#) && page.contains(r#""added">+++ x"#), "{page}");
    }
}
