//! What goes on in one container.

use std::collections::BTreeMap;
use std::time::Duration;

use quaymaster_model::docker::{ApiPath, ContainerState, Health, Phase};
use quaymaster_model::files::path;
use quaymaster_text::logs::{self, Query, Reader};
use tokio::time::{Instant, sleep};

use super::sizes;
use crate::logs::{feed, pattern, route};
use crate::prelude::*;

/// More changed files than this are summed up by folder.
const MOST_FILES: usize = 60;
const PAUSE: Duration = Duration::from_millis(200);
const LOG_BYTES: usize = 1_500;

/// The processes in a container.
#[derive(Deserialize, JsonSchema)]
pub struct ContainerTop {
    name: String,
}

tool!(ContainerTop, "container_top", Read, OneHost, [Docker]);

impl ContainerTop {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let container = host.container(&self.name).await?;
        if !container.is_alive() {
            return Err(Error::new(
                Code::NotRunning,
                format!("{} is {}.", container.name(), container.state()),
                "get_logs shows how it ended.",
            ));
        }
        let route = ApiPath::new(["containers", container.id.as_str(), "top"]);
        let (top, ()) = tokio::join!(host.json::<Value>(&route), host.learn_secrets());
        let top = top?;
        let titles: Vec<String> = each(&top["Titles"]).map(|title| text(title).to_lowercase()).collect();
        let row = |cells: &Value| -> Value {
            titles
                .iter()
                .cloned()
                .zip(each(cells).cloned())
                .filter(|(title, _)| !matches!(title.as_str(), "tty" | "c"))
                .collect()
        };
        Ok(Answer::table("processes", each(&top["Processes"]).map(row).collect::<Vec<_>>()))
    }
}

/// The files that a container has added, changed or deleted outside its volumes, which a recreate loses.
#[derive(Deserialize, JsonSchema)]
pub struct ContainerChanges {
    name: String,
    /// Only below this folder.
    path: Option<String>,
}

tool!(ContainerChanges, "container_changes", Read, OneHost, [Docker]);

impl ContainerChanges {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let container = host.container(&self.name).await?;
        let (all, top) = (
            host.json::<Value>(&ApiPath::new(["containers", container.id.as_str(), "changes"])).await?,
            path::normal("/", given(&self.path).unwrap_or("/")),
        );
        let parents: std::collections::HashSet<&str> =
            each(&all).map(|change| path::parent(text(&change["Path"]))).collect();
        let files: Vec<(&str, &str)> = each(&all)
            .map(|it| {
                (text(&it["Path"]), ["changed", "added", "deleted"][it["Kind"].as_u64().unwrap_or(0).min(2) as usize])
            })
            .filter(|(at, _)| path::is_within(at, &top) && !parents.contains(at))
            .collect();
        let fold = |depth: usize| {
            let mut counts: BTreeMap<(String, &str), usize> = BTreeMap::new();
            files.iter().for_each(|(at, kind)| {
                *counts.entry((at.split('/').take(depth).collect::<Vec<_>>().join("/"), kind)).or_default() += 1
            });
            counts
        };
        let shallowest = top.matches('/').count() + if top == "/" { 1 } else { 2 };
        let folded = (shallowest..=shallowest + 8)
            .rev()
            .map(fold)
            .find(|counts| counts.len() <= MOST_FILES)
            .unwrap_or_else(|| fold(shallowest));
        let rows = folded
            .into_iter()
            .map(|((at, kind), count)| json!({ "path": at, "change": kind, "files": (count > 1).then_some(count) }));
        let written = sizes::container(host, &container.id).await;
        Ok(Answer::table("changes", rows.collect::<Vec<_>>()).with("written_bytes", written).rest("Give `path`."))
    }
}

/// Wait until a container is healthy (or running, if it has no check), or until its log has a line.
#[derive(Deserialize, JsonSchema)]
pub struct WaitForContainer {
    name: String,
    /// A regex; ignores case. Lines since its last start count.
    log_line: Option<String>,
    #[serde(default = "number::<45>")]
    #[schemars(range(max = 600))]
    timeout: u32,
}

tool!(WaitForContainer, "wait_for_container", Read, OneHost, [Docker]);

impl WaitForContainer {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, grep, began) = (cx.host()?, pattern(&self.log_line)?, Instant::now());
        let (deadline, mut read_until) = (began + Duration::from_secs(self.timeout.into()), None);
        host.learn_secrets().await;
        loop {
            let container = host.container(&self.name).await?;
            let (name, state, health) = (container.name(), container.state(), container.health());
            let mut line = None;
            if grep.is_some() {
                let since = read_until.max(container.log_start());
                // A line gets its time a moment before it is stored.
                read_until = host.engine().await?.now.checked_sub(Duration::from_secs(2)).ok();
                let query = Query { since, grep: grep.clone(), tail: Some(1), ..Query::default() };
                let mut reader = Reader::new(name, container.framing(), &query, cx.server.masker());
                feed(host, &route("containers", container.id.as_str(), &query), &mut reader, deadline + PAUSE * 10)
                    .await?;
                line = (reader.events_matched() > 0).then(|| logs::report(vec![reader], &query, LOG_BYTES).text);
            }
            let is_well = state == ContainerState::Running && health.is_none_or(|health| health == Health::Healthy);
            if line.is_some() || (grep.is_none() && is_well) {
                return Ok(Answer::new(
                    json!({ "state": state, "health": health, "waited_seconds": began.elapsed().as_secs(), "text": line }),
                ));
            }
            let late = |how: String| Some((Code::Timeout, format!("After {}s, {how}.", self.timeout)));
            let failure = match state.phase() {
                Phase::Stopped if state != ContainerState::Created => Some((
                    Code::ContainerExited,
                    format!("{name} has exited with code {}.", container.exit_code().unwrap_or_default()),
                )),
                _ if Instant::now() < deadline => None,
                _ if grep.is_some() => late(format!("no line of {name} matches")),
                _ => late(format!("{name} is {}", health.map_or(state.to_string(), |it| it.to_string()))),
            };
            if let Some((code, message)) = failure {
                let log = host.last_log(&container, cx.server.masker(), LOG_BYTES).await.ok();
                return Err(Error::new(code, message, "diagnose may say why.")
                    .with("health_check", container.last_health_output())
                    .with("log", log));
            }
            sleep(PAUSE).await;
        }
    }
}
