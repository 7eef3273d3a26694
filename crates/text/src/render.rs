//! Typed data as text for a model.
//!
//! - A field that says nothing (null, empty) is left out, and so is a column that does.
//! - A list of objects is a table with one header.
//! - At the top and in `reply`, `text` is printed bare, `json` as JSON, and `exit_code` last, as `Exit code: N`.
//! - A field there that ends in `_text`, and `lines_text` anywhere, is printed between fences, to be copied exactly.
//! - A number in a field ending in `_bytes`, `_seconds` or `_percent` gets its unit instead.
//! - Other values cannot pass for fields: their line breaks are indented or escaped.

use std::fmt::Write;

use serde_json::{Map, Value};

use crate::units;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    /// The fewest tokens.
    Tabbed,
    /// For a person's eye.
    Aligned,
}

pub fn render(data: &Map<String, Value>, columns: Columns) -> String {
    let mut out = String::new();
    write_fields(&mut out, data, "", true, columns);
    if let Some(code) = data.get("exit_code").filter(|code| !code.is_null()) {
        let _ = write!(out, "Exit code: {code}");
    }
    if out.ends_with('\n') {
        out.pop();
    }
    out
}

/// `is_reply`: the names are Quaymaster's. Elsewhere they may be a user's, as those of labels are.
fn write_fields(out: &mut String, fields: &Map<String, Value>, indent: &str, is_reply: bool, columns: Columns) {
    let is_top = indent.is_empty();
    for (position, (key, value)) in fields.iter().enumerate() {
        let name = heading(key, value);
        let _ = match value {
            // A list that is the whole point of the reply must say that it is empty.
            Value::Array(rows) if rows.is_empty() && position == 0 && is_top => {
                writeln!(out, "{name}: none")
            }
            _ if key == "exit_code" && is_top => Ok(()),
            json if is_reply && key == "json" => writeln!(out, "{indent}{json}"),
            value if says_nothing(value) => Ok(()),
            Value::String(text) if is_reply && key == "text" => {
                writeln!(out, "{}", text.trim_suffix('\n'))
            }
            Value::String(text)
                if (is_reply || key == "lines_text")
                    && let Some(name) = name.strip_suffix("_text") =>
            {
                let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(longest_run.max(2) + 1);
                writeln!(out, "{indent}{name}:\n{fence}\n{}\n{fence}", text.trim_suffix('\n'))
            }
            Value::String(text) if text.contains('\n') => {
                let _ = writeln!(out, "{indent}{name}:");
                text.lines().try_for_each(|line| writeln!(out, "{indent}  {line}"))
            }
            Value::Array(rows) if rows.iter().all(Value::is_object) => {
                let _ = writeln!(out, "{indent}{name} ({}):", rows.len());
                write_table(out, rows, indent, columns);
                Ok(())
            }
            Value::Array(items) if items.len() > 1 && items.iter().any(is_phrase) => {
                let _ = writeln!(out, "{indent}{name}:");
                items.iter().try_for_each(|item| writeln!(out, "{indent}  {}", cell(key, item)))
            }
            Value::Object(inner) => {
                let _ = writeln!(out, "{indent}{name}:");
                write_fields(out, inner, &format!("{indent}  "), is_top && key == "reply", columns);
                Ok(())
            }
            value => writeln!(out, "{indent}{name}: {}", cell(key, value)),
        };
    }
}

/// The columns that say something, each with one of its values.
pub fn columns_of(rows: &[Value]) -> Vec<(&str, &Value)> {
    let mut shown: Vec<(&str, Option<&Value>)> = Vec::new();
    for (key, value) in rows.iter().filter_map(Value::as_object).flatten() {
        let known = shown.iter().position(|(known, _)| known == key);
        let column = known.unwrap_or_else(|| {
            shown.push((key, None));
            shown.len() - 1
        });
        if !says_nothing(value) {
            shown[column].1 = Some(value);
        }
    }
    shown.into_iter().filter_map(|(key, sample)| Some((key, sample?))).collect()
}

fn write_table(out: &mut String, rows: &[Value], indent: &str, columns: Columns) {
    let shown = columns_of(rows);
    let header = shown.iter().map(|(key, sample)| heading(key, sample)).collect();
    let body = rows.iter().map(|row| shown.iter().map(|(key, _)| cell(key, &row[key])).collect());
    let lines: Vec<Vec<String>> = std::iter::once(header).chain(body).collect();

    let widest = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = if columns == Columns::Aligned { (0..shown.len()).map(widest).collect() } else { vec![] };
    for line in &lines {
        out.push_str(indent);
        for (column, text) in line.iter().enumerate() {
            out.push_str(text);
            match widths.get(column) {
                _ if column + 1 == line.len() => {}
                Some(width) => out.push_str(&" ".repeat(width - text.chars().count() + 2)),
                None => out.push('\t'),
            }
        }
        out.push('\n');
    }
}

pub fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(says_nothing),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_phrase(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains([' ', ',', '=']))
}

pub fn heading(key: &str, value: &Value) -> String {
    let unit = ["_bytes", "_seconds", "_percent"].iter().find_map(|unit| key.strip_suffix(unit));
    one_line(unit.filter(|_| value.is_number()).unwrap_or(key))
}

pub fn cell(key: &str, value: &Value) -> String {
    match value {
        value if says_nothing(value) => "-".to_owned(),
        Value::String(text) => one_line(text),
        Value::Array(items) => items.iter().map(|item| cell(key, item)).collect::<Vec<_>>().join(","),
        Value::Number(number) => match number.as_u64() {
            Some(count) if key.ends_with("_bytes") => units::bytes(count),
            Some(count) if key.ends_with("_seconds") => units::duration(count),
            _ if key.ends_with("_percent") => format!("{number}%"),
            _ => number.to_string(),
        },
        other => other.to_string(),
    }
}

fn one_line(text: &str) -> String {
    if text.contains(['\n', '\r', '\t']) {
        text.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn text(data: Value, columns: Columns) -> String {
        render(data.as_object().unwrap(), columns)
    }

    #[test]
    fn tables_drop_empty_columns_and_show_units() {
        let data = json!({"containers": [
            {"name": "web", "health": null, "memory_bytes": 1536, "ports": ["80", "443"]},
            {"name": "database", "health": null, "memory_bytes": null, "ports": []},
        ]});
        assert_eq!(
            text(data.clone(), Columns::Tabbed),
            "containers (2):\nname\tmemory\tports\nweb\t1.5KiB\t80,443\ndatabase\t-\t-"
        );
        assert!(text(data, Columns::Aligned).ends_with("web       1.5KiB  80,443\ndatabase  -       -"));
    }

    #[test]
    fn an_empty_result_says_so_and_other_empty_fields_go() {
        assert_eq!(text(json!({"containers": [], "notes": [], "user": ""}), Columns::Tabbed), "containers: none");
    }

    #[test]
    fn a_label_with_a_special_name_is_an_ordinary_field() {
        let data = json!({"labels": {"text": "a\nstate: succeeded", "json": "b", "alt_text": "c"}});
        assert_eq!(
            text(data, Columns::Tabbed),
            "labels:\n  text:\n    a\n    state: succeeded\n  json: b\n  alt_text: c"
        );
    }

    #[test]
    fn a_value_cannot_pass_for_a_field_or_a_row() {
        let data = json!({"rationale": "x\nrisk: ordinary", "rows": [{"a": "1\n2\t3"}]});
        assert_eq!(text(data, Columns::Tabbed), "rationale:\n  x\n  risk: ordinary\nrows (1):\na\n1\\n2\\t3");
    }
}
