//! Asks several hosts at once, and merges their answers into one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use quaymaster_hosts::Connection;
use quaymaster_model::docker::ApiPath;
use quaymaster_model::tool::{Arguments, Reach};
use quaymaster_model::{Answer, Code, Definition, Error, Host, HostName, Outcome, Result};
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use crate::invoke::Leave;
use crate::server::View;
use crate::{Engine, lock};

const MOST_AT_ONCE: usize = 32;
const PING_AFTER: Duration = Duration::from_secs(1);
const PING_DEADLINE: Duration = Duration::from_secs(3);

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

/// The hosts that did not answer when they were last asked. The flag is set while one is being tried again.
#[derive(Default)]
pub struct Absentees(Mutex<HashMap<HostName, bool>>);

pub async fn ask_all(
    tool: &Definition,
    arguments: &Arguments,
    hosts: &[&Connection],
    view: &View<'_>,
) -> Result<Answer> {
    let ask = async |host: &Connection| match view.invoke(tool, Some(host), arguments, Leave::None).await? {
        Outcome::Answer(answer) => Ok(answer),
        _ => Err(Error::argument("A change must name one host.", "Give `host` a single name.")),
    };
    let absent: Vec<bool> = hosts.iter().map(|host| lock(&view.engine.absentees.0).contains_key(host.name())).collect();
    let (turns, present) = (Semaphore::new(MOST_AT_ONCE), TaskTracker::new());
    let mut asked = Vec::new();
    for (&host, &was_absent) in hosts.iter().zip(&absent) {
        // One that was absent is asked too, but for no longer than the others take.
        let awaited = (!was_absent || !absent.contains(&false)).then(|| present.token());
        let (ask, turns, present) = (&ask, &turns, &present);
        asked.push(
            async move {
                let _turn = if awaited.is_some() { turns.acquire().await.ok() } else { None };
                let result = tokio::select! {
                    biased;
                    result = ask(host) => result,
                    () = present.wait(), if awaited.is_none() => Err(silent(host)),
                    () = silence(host) => Err(silent(host)),
                };
                view.engine.note_presence(host, result.as_ref().is_err_and(|error| error.code.is_lost_contact()));
                drop(awaited);
                result
            }
            .boxed(),
        );
    }
    present.close();
    merge(hosts.iter().map(|host| host.name()).zip(join_all(asked).await))
}

/// Returns only if a host that is slow to answer does not answer a ping either.
async fn silence(host: &Connection) {
    loop {
        tokio::time::sleep(PING_AFTER).await;
        if tokio::time::timeout(PING_DEADLINE, host.get(&ApiPath::new(["_ping"]))).await.is_err() {
            return;
        }
    }
}

fn silent(host: &Connection) -> Error {
    let message = format!("{} has not answered yet.", host.address());
    Error::new(Code::Timeout, message, "Name it alone as `host`, to wait for it.")
}

impl Engine {
    /// An absent host is tried in the background, since logging in may take longer than it is ever given.
    fn note_presence(self: &Arc<Self>, host: &Connection, is_absent: bool) {
        let (name, mut absentees) = (host.name().clone(), lock(&self.absentees.0));
        if !is_absent {
            absentees.remove(&name);
        } else if absentees.insert(name.clone(), true) != Some(true) {
            let engine = self.clone();
            tokio::spawn(async move {
                let Ok(host) = engine.connection(&name) else { return };
                let answer = host.get(&ApiPath::new(["_ping"])).await;
                let mut absentees = lock(&engine.absentees.0);
                match answer {
                    Err(error)
                        if matches!(error.code, Code::Timeout | Code::HostUnreachable)
                            || error.message.contains("timed out") =>
                    {
                        absentees.entry(name).and_modify(|is_tried| *is_tried = false);
                    }
                    _ => drop(absentees.remove(&name)),
                }
            });
        }
    }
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
                // Bare, it could not be told from the next host's.
                value if name == "text" => {
                    data.entry("hosts").or_insert(json!({}))[host.as_str()]["lines_text"] = value
                }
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
