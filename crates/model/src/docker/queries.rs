//! Questions that several tools ask of an engine.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use quaymaster_text::logs;
use quaymaster_text::mask::Masker;
use quaymaster_text::nearest::nearest;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{ApiPath, Container, HELPER_LABEL, Listed, STACK_LABEL};
use crate::{Code, ContainerId, Digest, Error, Host, Result};

/// The Engine takes any prefix of an id, so that `db` would find some container at random.
const SHORTEST_ID_PREFIX: usize = 4;
const MOST_AT_ONCE: usize = 8;
const LAST_LINES: usize = 100;

/// The end of a container's main process.
#[derive(Clone, Copy)]
pub struct Exit {
    pub code: i64,
    pub at: Timestamp,
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|cause| {
        // The parser's own message may quote the body.
        let message =
            format!("The engine's reply is not what Docker sends (line {}, column {}).", cause.line(), cause.column());
        Error::new(Code::DockerError, message, "Check that the host's address is a Docker or Podman engine.")
    })
}

/// Not generic, so that the parser is compiled here, for speed, and not in a caller's crate, for size.
#[inline(never)]
fn parse_list(body: &[u8]) -> Result<Vec<Listed>> {
    parse(body)
}

fn log_tail(container: &Container) -> ApiPath {
    let path = ApiPath::new(["containers", container.id.as_str(), "logs"]);
    path.query("stdout", 1).query("stderr", 1).query("timestamps", 1).query("tail", LAST_LINES)
}

impl Listed {
    pub fn has_id_prefix(&self, prefix: &str) -> bool {
        prefix.len() >= SHORTEST_ID_PREFIX && self.id.as_str().starts_with(prefix)
    }
}

impl dyn Host + '_ {
    pub async fn json<T: DeserializeOwned>(&self, path: &ApiPath) -> Result<T> {
        parse(&self.get(path).await?)
    }

    /// Every container, running or not, but for Quaymaster's helpers.
    pub async fn containers(&self) -> Result<Vec<Listed>> {
        let all = parse_list(&self.get(&ApiPath::new(["containers", "json"]).query("all", 1)).await?)?;
        Ok(all.into_iter().filter(|container| container.label(HELPER_LABEL).is_none()).collect())
    }

    /// The container with this id, if it still exists.
    pub async fn container_by_id(&self, id: &ContainerId) -> Result<Option<Container>> {
        match self.inspect(&ApiPath::new(["containers", id.as_str(), "json"])).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// The container with this name or id prefix, if there is one.
    pub async fn find_container(&self, reference: &str) -> Result<Option<Container>> {
        let reference = reference.trim().trim_start_matches('/');
        let is_name = reference.len() <= 255
            && reference.starts_with(|first: char| first.is_ascii_alphanumeric())
            && reference.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        if !is_name {
            return Ok(None);
        }
        let may_be_id = reference.len() >= SHORTEST_ID_PREFIX;
        match self.container_by_id(&ContainerId::new(reference)).await {
            Err(error) if error.code == Code::Ambiguous && !may_be_id => Ok(None),
            found => Ok(found?.filter(|container| may_be_id || container.name() == reference)),
        }
    }

    /// Like `find_container`, but a miss is an error that suggests the nearest names.
    pub async fn container(&self, reference: &str) -> Result<Container> {
        if let Some(container) = self.find_container(reference).await? {
            return Ok(container);
        }
        let all = self.containers().await?;
        Err(self.no_such("container", reference, all.iter().map(Listed::name)))
    }

    /// Leaves out those that have been removed meanwhile.
    pub async fn inspect_all(&self, listed: &[&Listed]) -> Result<Vec<Container>> {
        let inspections: Vec<_> = listed.iter().map(|container| self.container_by_id(&container.id)).collect();
        let inspected: Vec<_> = stream::iter(inspections).buffered(MOST_AT_ONCE).try_collect().await?;
        Ok(inspected.into_iter().flatten().collect())
    }

    pub async fn stack_containers(&self, stack: &str) -> Result<Vec<Container>> {
        self.members(stack, false).await
    }

    /// The container of this name, or else those of the stack.
    pub async fn container_or_stack(&self, name: &str) -> Result<Vec<Container>> {
        match self.find_container(name).await? {
            Some(container) => Ok(vec![container]),
            None => self.members(name, true).await,
        }
    }

    async fn members(&self, stack: &str, may_be_container: bool) -> Result<Vec<Container>> {
        let all = self.containers().await?;
        let mut members: Vec<&Listed> = all.iter().filter(|one| one.label(STACK_LABEL) == Some(stack.trim())).collect();
        if members.is_empty() {
            let stacks = all.iter().filter_map(|one| one.label(STACK_LABEL));
            let containers = all.iter().map(Listed::name).filter(|_| may_be_container);
            return Err(self.no_such(
                if may_be_container { "container or stack" } else { "stack" },
                stack,
                stacks.chain(containers),
            ));
        }
        members.sort_by_key(|one| one.name());
        self.inspect_all(&members).await
    }

    pub fn no_such<'a>(&self, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
        let message = format!("No {kind} on {} is called `{name}`.", self.name());
        Error::new(Code::NotFound, message, nearest(name, known).or("list_containers shows the names."))
    }

    /// The container that Quaymaster runs in, if it is one of this host's.
    pub fn own_container<'a>(&self, all: &'a [Listed]) -> Option<&'a Listed> {
        let own = self.compose().own_container()?;
        all.iter().find(|container| container.id == own)
    }

    /// The image that a name or an id stands for on this host.
    pub async fn image_id(&self, reference: &str) -> Result<Option<Digest>> {
        Ok(self.image(reference).await?.and_then(|image| image["Id"].as_str().map(Digest::new)))
    }

    pub async fn image(&self, reference: &str) -> Result<Option<Value>> {
        match self.json(&ApiPath::new(["images", reference, "json"])).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// The end of a container's log, masked and folded.
    pub async fn last_log(&self, container: &Container, masker: Arc<Masker>, most_bytes: usize) -> Result<String> {
        let query = logs::Query::default();
        let mut reader = logs::Reader::new(container.name(), container.framing(), &query, masker);
        reader.feed(&self.get(&log_tail(container)).await?);
        reader.end(false);
        Ok(logs::report(vec![reader], &query, most_bytes).text)
    }

    /// The last lines of a container's log, masked.
    pub async fn last_lines(
        &self,
        container: &Container,
        since: Option<Timestamp>,
        masker: Arc<Masker>,
    ) -> Result<Vec<String>> {
        let body = self.get(&log_tail(container).time("since", since)).await?;
        Ok(logs::plain_lines(&body, container.framing(), masker))
    }

    /// The containers in which the kernel has lately killed a process for want of memory.
    pub async fn recently_out_of_memory(&self) -> Result<HashMap<ContainerId, Timestamp>> {
        let events = self.recent_events("oom").await?.into_iter();
        Ok(events.filter_map(|(id, event)| Some((id, Timestamp::from_second(event["time"].as_i64()?).ok()?))).collect())
    }

    /// The last exit of each container, as far as the engine's short memory of events goes.
    pub async fn recent_exits(&self) -> Result<HashMap<ContainerId, Exit>> {
        let exits = self.recent_events("die").await?.into_iter().filter_map(|(id, event)| {
            let code = event["Actor"]["Attributes"]["exitCode"].as_str()?.parse().ok()?;
            let at = Timestamp::from_nanosecond(event["timeNano"].as_i64()?.into()).ok()?;
            Some((id, Exit { code, at }))
        });
        Ok(exits.collect())
    }

    /// The containers that were told to stop and have not started since, as far as that memory goes.
    pub async fn recently_stopped(&self) -> Result<HashSet<ContainerId>> {
        let last: HashMap<ContainerId, Value> = self.recent_events("stop start").await?.into_iter().collect();
        Ok(last.into_iter().filter(|(_, event)| event["Action"] == "stop").map(|(id, _)| id).collect())
    }

    /// Oldest first.
    async fn recent_events(&self, kinds: &str) -> Result<Vec<(ContainerId, Value)>> {
        let path = ApiPath::new(["events"])
            .query("since", 1)
            .time("until", Some(self.engine().await?.now))
            .query("filters", json!({ "type": ["container"], "event": kinds.split(' ').collect::<Vec<_>>() }));
        let body = self.get(&path).await?;
        let events = serde_json::Deserializer::from_slice(&body).into_iter::<Value>().map_while(Result::ok);
        Ok(events.filter_map(|event| Some((ContainerId::new(event["Actor"]["ID"].as_str()?), event))).collect())
    }
}
