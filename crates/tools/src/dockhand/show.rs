//! Dockhand's replies, cut down to what a model needs.

use jiff::Timestamp;
use quaymaster_model::ContainerId;
use quaymaster_model::answer::{BUDGET, LARGE_BUDGET};
use quaymaster_model::docker::Container;
use quaymaster_model::dockhand::concealed;
use quaymaster_text::fit::shorten;
use quaymaster_text::logs::{self, Framing, Query, Reader};
use quaymaster_text::render::says_nothing;

use super::table::Show;
use crate::prelude::*;

const NOISE: [&str; 7] = ["createdAt", "updatedAt", "actorAttributes", "avatar", "icon", "tlsCa", "tlsCert"];
const LONGEST_CELL: usize = 200;
const REST: &str = "full=true gives more.";

pub fn answer(cx: &Context<'_>, tool: &str, show: Show, reply: Value, is_whole: bool) -> Answer {
    let masker = cx.server.masker();
    match show {
        _ if is_whole => Answer::new(json!({ "json": concealed(reply, &masker) })).budget(LARGE_BUDGET),
        Show::Log => {
            let (query, streamed) = (Query::default(), each(&reply["events"]).filter_map(line_of));
            let mut reader = Reader::new("log", Framing::Raw, &query, masker);
            streamed.chain([text(&reply["logs"]).to_owned()]).for_each(|lines| reader.feed(lines.as_bytes()));
            reader.end(false);
            let report = logs::report(vec![reader], &query, BUDGET - 500);
            Answer::new(
                json!({ "text": if report.text.is_empty() { "The log is empty." } else { &report.text }, "cut": report.cut }),
            )
        }
        Show::Container if reply["Config"].is_object() => {
            let container = Container { id: ContainerId::new(text(&reply["Id"])), raw: reply };
            Answer::new(crate::docker::summary(&container, None, Timestamp::now(), &masker)).rest(REST)
        }
        Show::File if reply["content"].is_string() => {
            let content = if reply["content"] == "" {
                json!({ "note": "It is empty." })
            } else {
                json!({ "content_text": reply["content"] })
            };
            Answer::new(content).with("path", reply["composePath"].clone()).budget(LARGE_BUDGET)
        }
        _ => {
            let columns = if let Show::Columns(columns) = show { columns } else { "" };
            match trimmed(concealed(reply, &masker), columns, false) {
                Value::Array(rows) => Answer::table(tool.split_once('_').map_or(tool, |(_, noun)| noun), rows),
                nothing if says_nothing(&nothing) => Answer::new(json!({ "note": "Dockhand has nothing there." })),
                other => Answer::new(other),
            }
            .rest(REST)
        }
    }
}

/// An event of a log's stream, with its container's name after its time.
fn line_of(event: &Value) -> Option<String> {
    let (data, line) = (&event["data"], event["data"]["text"].as_str()?.trim_end_matches('\n'));
    let timed = line.split_once(' ').filter(|(time, _)| time.parse::<Timestamp>().is_ok());
    Some(match (data["containerName"].as_str(), timed) {
        (Some(name), Some((time, rest))) => format!("{time} {name}: {rest}\n"),
        (Some(name), None) => format!("{name}: {line}\n"),
        (None, _) => format!("{line}\n"),
    })
}

/// `columns` are the fields to keep, in the objects that have any of them. The value must be masked already.
pub fn trimmed(value: Value, columns: &str, is_in_row: bool) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| trimmed(item, columns, true)).collect(),
        Value::Object(port) if port.contains_key("PrivatePort") || port.contains_key("privatePort") => {
            let numbers = ["PublicPort", "publicPort", "PrivatePort", "privatePort"]
                .iter()
                .filter_map(|side| port.get(*side)?.as_u64());
            let protocol = port.get("Type").or(port.get("type")).and_then(Value::as_str).filter(|kind| *kind != "tcp");
            format!(
                "{}{}",
                numbers.map(|it| it.to_string()).collect::<Vec<_>>().join(":"),
                protocol.map(|it| format!("/{it}")).unwrap_or_default()
            )
            .into()
        }
        Value::Object(mut fields) => {
            let picked: serde_json::Map<_, _> =
                columns.split(' ').filter_map(|name| fields.remove_entry(name)).collect();
            let (fields, columns) = if picked.is_empty() { (fields, columns) } else { (picked, "") };
            let kept = fields
                .into_iter()
                .filter(|(name, _)| !NOISE.contains(&name.as_str()) && !name.starts_with("com.docker.compose."));
            let kept = kept.map(|(name, value)| match trimmed(value, columns, is_in_row) {
                Value::Array(mut items) if name == "ports" => {
                    items.dedup();
                    (name, items.into())
                }
                Value::String(id) if matches!(name.as_str(), "id" | "containerId") && id.len() == 64 => {
                    (name, json!(id.get(..12)))
                }
                size @ Value::Number(_) if name == "size" => ("size_bytes".to_owned(), size),
                value => (name, value),
            });
            kept.filter(|(_, value)| !says_nothing(value)).collect()
        }
        Value::String(ref id) if let Some(short) = short_id(id) => short.into(),
        Value::String(long) if is_in_row => shorten(&long, LONGEST_CELL).into(),
        other => other,
    }
}

/// Bare digits may be an anonymous volume's name, which works only whole.
fn short_id(text: &str) -> Option<&str> {
    text.strip_prefix("sha256:").filter(|digits| digits.len() == 64)?.get(..12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_only_looks_like_an_id_does_no_harm() {
        let shown = |text: String| trimmed(text.into(), "", false);
        assert_eq!(shown(format!("sha256:{}", "ab".repeat(32))), "ab".repeat(6));
        assert!(shown("sha256:".repeat(10) + "x").is_string());
    }
}
