//! Asks several hosts at once, and merges their answers into one.

use futures_util::{StreamExt, stream};
use quaymaster_hosts::Connection;
use quaymaster_model::tool::{Arguments, Reach};
use quaymaster_model::{Answer, Code, Definition, Error, Host, HostName, Outcome, Result};
use serde_json::{Map, Value, json};

use crate::invoke::Leave;
use crate::server::View;

const MOST_AT_ONCE: usize = 32;

impl View<'_> {
    /// The hosts that the `host` argument names for this tool.
    pub(crate) fn targets(&self, tool: &Definition, named: Option<&str>) -> Result<Vec<&Connection>> {
        let mut hosts: Vec<&Connection> = Vec::new();
        match named {
            _ if tool.reach == Reach::Server => {}
            None | Some("*") => hosts.extend(self.engine.hosts_for(self.access)),
            Some(list) => {
                for name in list.split(',') {
                    let host = self.engine.connection_for(self.access, &HostName::new(name.trim()))?;
                    if hosts.iter().all(|known| known.name() != host.name()) {
                        hosts.push(host);
                    }
                }
            }
        }
        let known = || self.engine.known_hosts(self.access);
        if tool.reach != Reach::Server && hosts.is_empty() {
            return Err(Error::new(Code::UnknownHost, format!("{} needs a host.", tool.name), known()));
        }
        if tool.reach == Reach::OneHost && hosts.len() > 1 {
            return Err(Error::argument(format!("{} needs `host` to name one host.", tool.name), known()));
        }
        Ok(hosts)
    }
}

pub async fn ask_all(
    tool: &Definition,
    arguments: &Arguments,
    hosts: &[&Connection],
    view: &View<'_>,
) -> Result<Answer> {
    let mut asked = Vec::new();
    for &host in hosts {
        asked.push(async move {
            match view.invoke(tool, Some(host), arguments, Leave::None).await? {
                Outcome::Answer(answer) => Ok(answer),
                _ => Err(Error::argument("A change must name one host.", "Give `host` a single name.")),
            }
        });
    }
    let results: Vec<Result<Answer>> = stream::iter(asked).buffered(MOST_AT_ONCE).collect().await;
    merge(hosts.iter().map(|host| host.name()).zip(results))
}

/// Tables gain a `host` column. Other fields go under the host's name.
fn merge<'a>(results: impl Iterator<Item = (&'a HostName, Result<Answer>)>) -> Result<Answer> {
    let mut merged: Option<Answer> = None;
    let mut failures: Vec<(&HostName, Error)> = Vec::new();
    for (host, result) in results {
        let mut answer = match result {
            Ok(answer) => answer,
            Err(error) => {
                failures.push((host, error));
                continue;
            }
        };
        let fields = std::mem::take(&mut answer.data);
        let data = &mut merged.get_or_insert(answer).data;
        for (position, (name, value)) in fields.into_iter().enumerate() {
            match value {
                Value::Array(rows) if position == 0 && rows.iter().all(Value::is_object) => {
                    if let Value::Array(all) = data.entry(name).or_insert(json!([])) {
                        all.extend(rows.into_iter().map(|row| with_host(host, row)));
                    }
                }
                Value::Null => {}
                value => data.entry("hosts").or_insert(json!({}))[host.as_str()][name] = value,
            }
        }
    }
    // A name that one host has is not missed on the others.
    failures.retain(|(_, error)| merged.is_none() || error.code != Code::NotFound);
    let unanswered: Vec<Value> = failures
        .iter()
        .map(|(host, error)| json!({ "host": host, "error": error.code, "message": error.message }))
        .collect();
    match (merged, failures.pop()) {
        (Some(answer), None) => Ok(answer),
        (Some(answer), Some(_)) => Ok(answer.with("unanswered", unanswered)),
        (None, Some((_, last))) => {
            Err(Error::new(last.code, "No host answered.", last.next).with("unanswered", unanswered))
        }
        (None, None) => Err(Error::internal("no host was asked")),
    }
}

fn with_host(host: &HostName, row: Value) -> Value {
    let mut fields = Map::from_iter([("host".to_owned(), host.as_str().into())]);
    if let Value::Object(row) = row {
        fields.extend(row);
    }
    fields.into()
}
