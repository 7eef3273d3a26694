use std::collections::HashMap;

use jiff::Timestamp;
use quaymaster_model::docker::{ApiPath, HELPER_LABEL, STACK_LABEL};

use crate::prelude::*;
use crate::time::moment;

/// What comes with every health check, shell or copy, and says nothing.
const CHATTER: [&str; 9] =
    ["exec_", "top", "attach", "resize", "archive-path", "extract-to-dir", "mount", "unmount", "export"];
/// How many the Engine remembers.
const MEMORY: usize = 256;

/// What happened on an engine in a time window: starts, deaths, health, pulls. Repeats fold into one row.
#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    /// 30m, 2d, or a UTC time. Default 1h.
    since: Option<String>,
    until: Option<String>,
    /// Part of the name of a container, stack, image, volume or network.
    name: Option<String>,
}

#[derive(Serialize)]
struct Row {
    last: String,
    kind: String,
    name: String,
    event: String,
    times: Option<u32>,
    first: Option<String>,
}

tool!(ListEvents, "list_events", Read, Fleet, [Docker]);

impl ListEvents {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let now = host.engine().await?.now;
        let since = moment("since", given(&self.since).unwrap_or("1h"), now)?;
        let until = moment("until", given(&self.until).unwrap_or("now"), now)?.min(now);
        let body = host
            .get(&ApiPath::new(["events"]).time("since", Some(since.min(until))).time("until", Some(until)))
            .await?;
        let events: Vec<Value> =
            serde_json::Deserializer::from_slice(&body).into_iter().map_while(Result::ok).collect();
        let time = |event: &Value| {
            format!("{:.0}", Timestamp::from_second(event["time"].as_i64().unwrap_or(0)).unwrap_or_default())
        };
        let (mut rows, mut places) = (Vec::<Row>::new(), HashMap::new());
        for event in events.iter().rev() {
            let (about, action) = (&event["Actor"]["Attributes"], text(&event["Action"]));
            let name = about["name"].as_str().unwrap_or(text(&event["Actor"]["ID"]));
            let is_wanted = given(&self.name).is_none_or(|part| name.contains(part) || about[STACK_LABEL] == part);
            if !is_wanted || about[HELPER_LABEL].is_string() || CHATTER.iter().any(|start| action.starts_with(start)) {
                continue;
            }
            let detail = [("exitCode", "code"), ("signal", "signal")]
                .iter()
                .find_map(|(field, word)| Some(format!(" ({word} {})", about[field].as_str()?)));
            let (kind, happening) =
                (text(&event["Type"]).to_owned(), format!("{action}{}", detail.unwrap_or_default()));
            match places.get(&(kind.clone(), name, happening.clone())).and_then(|&at| rows.get_mut::<usize>(at)) {
                Some(row) => (row.times, row.first) = (Some(row.times.unwrap_or(1) + 1), Some(time(event))),
                None => {
                    places.insert((kind.clone(), name, happening.clone()), rows.len());
                    rows.push(Row {
                        last: time(event),
                        kind,
                        name: super::words::image(name),
                        event: happening,
                        times: None,
                        first: None,
                    });
                }
            }
        }
        let forgotten = events.first().filter(|_| events.len() >= MEMORY - 8);
        let note = forgotten.map(|oldest| format!("The engine may have forgotten what came before {}.", time(oldest)));
        Ok(Answer::table("events", rows).with("note", note).rest("Narrow it with since, until or name."))
    }
}
