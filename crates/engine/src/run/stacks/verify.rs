//! Watches a stack's containers until they are well, or one has failed.

use std::collections::HashMap;
use std::time::Duration;

use quaymaster_model::docker::{Container, ContainerState, Health, Listed, SERVICE_LABEL};
use quaymaster_model::stacks::Verify;
use quaymaster_model::{Code, ContainerId, Error, Host, Result};
use tokio::time::{Instant, sleep};

use crate::Exit;

const SETTLE: Duration = Duration::from_secs(Verify::SETTLE_SECONDS);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Many programs exit until their database answers, and are restarted. This long they are given to find it.
const RESTART_GRACE: Duration = Duration::from_secs(10);
const MOST_RESTARTS: i64 = 3;
/// The engine calls a container unhealthy long before this, unless its check hardly ever runs.
const DEADLINE: Duration = Duration::from_secs(1800);
const LOG_BYTES: usize = 1_500;

enum Standing {
    Well(&'static str),
    Waiting,
    Failed(Code, String),
}

struct Watch<'a> {
    wanted: &'a Verify,
    began: Instant,
    /// When some container was last seen starting up.
    last_starting: Instant,
    /// Each container's start, and when that was first seen.
    starts: HashMap<ContainerId, (String, Instant)>,
}

pub async fn verify(host: &dyn Host, wanted: &Verify, exit: &Exit) -> Result<String> {
    let mut watch = Watch { wanted, began: Instant::now(), last_starting: Instant::now(), starts: HashMap::new() };
    loop {
        let containers = members(host, &wanted.stack, Some(&wanted.services)).await?;
        let is_spared = |container: &Container| wanted.spared.contains(&container.id);
        // What was ill before is no reason to take a change back, but must not pass for well either.
        let has_touched_any = !containers.iter().all(is_spared);
        let (mut words, mut is_waiting) = (Vec::new(), false);
        for container in &containers {
            let service = container.label(SERVICE_LABEL).unwrap_or(container.name());
            match watch.standing(container, is_spared(container)) {
                Standing::Failed(_, problem) if is_spared(container) && has_touched_any => {
                    words.push(format!("{service}, which was not touched, {problem}"));
                }
                Standing::Failed(code, problem) => {
                    let next = "Mend the cause, then try again.";
                    return Err(with_evidence(
                        host,
                        container,
                        Error::new(code, format!("{service} {problem}."), next),
                        exit,
                    )
                    .await);
                }
                Standing::Well(state) => words.push(format!("{service} {state}")),
                Standing::Waiting => is_waiting = true,
            }
        }
        if !is_waiting {
            words.dedup();
            return Ok(if words.is_empty() { "no container is to run".to_owned() } else { words.join("; ") });
        }
        sleep((watch.began.elapsed() / 30).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

impl Watch<'_> {
    fn standing(&mut self, container: &Container, is_spared: bool) -> Standing {
        let now = Instant::now();
        let started = container.text("/State/StartedAt").unwrap_or_default();
        let seen = self.starts.entry(container.id.clone()).or_insert((started.to_owned(), now));
        if seen.0 != started {
            *seen = (started.to_owned(), now);
        }
        let (up_for, restarts) = (now - seen.1, container.number("/RestartCount").unwrap_or(0));
        let is_lasting = self
            .wanted
            .lasting
            .iter()
            .any(|service| container.label(SERVICE_LABEL).unwrap_or(container.name()) == service);
        let exited = |problem| Standing::Failed(Code::ContainerExited, problem);
        let has_had_grace = restarts >= MOST_RESTARTS && self.last_starting.elapsed() >= RESTART_GRACE;
        match (container.state(), container.health(), container.exit_code()) {
            (_, Some(Health::Healthy), _) => Standing::Well("is healthy"),
            (_, Some(Health::Unhealthy), _) => Standing::Failed(Code::Unhealthy, "fails its health check".to_owned()),
            (ContainerState::Restarting, _, code) if has_had_grace || is_spared => {
                exited(format!("keeps exiting with code {}{}", code.unwrap_or_default(), out_of_memory(container)))
            }
            (ContainerState::Running, ..) if is_spared => Standing::Well("is running"),
            // One that has had to restart has more to prove.
            (ContainerState::Running, None, _) if up_for >= SETTLE * if restarts > 0 { 3 } else { 1 } => {
                Standing::Well("is running")
            }
            (ContainerState::Running, ..) if has_had_grace && restarts > 2 * MOST_RESTARTS => {
                exited(format!("has restarted {restarts} times"))
            }
            (ContainerState::Paused, ..) => Standing::Well("is paused"),
            (ContainerState::Exited, _, Some(0)) if !is_lasting => Standing::Well("has finished"),
            (ContainerState::Exited | ContainerState::Dead, _, code) => {
                exited(format!("exited with code {}{}", code.unwrap_or_default(), out_of_memory(container)))
            }
            (ContainerState::Created, ..) => exited("did not start".to_owned()),
            _ if self.began.elapsed() > DEADLINE => {
                Standing::Failed(Code::Unhealthy, format!("is not ready after {} minutes", DEADLINE.as_secs() / 60))
            }
            (_, health, _) => {
                if health == Some(Health::Starting) && restarts == 0 {
                    self.last_starting = now;
                }
                Standing::Waiting
            }
        }
    }
}

fn out_of_memory(container: &Container) -> &'static str {
    if container.flag("/State/OOMKilled") { ", out of memory" } else { "" }
}

/// By name.
pub async fn members(host: &dyn Host, stack: &str, services: Option<&[String]>) -> Result<Vec<Container>> {
    let all = host.containers().await?;
    let is_wanted = |one: &&Listed| {
        let service = one.label(SERVICE_LABEL).unwrap_or(one.name());
        one.stack().unwrap_or_default() == stack
            && services.is_none_or(|services| services.iter().any(|name| name == service))
    };
    let mut own: Vec<&Listed> = all.iter().filter(is_wanted).collect();
    own.sort_by_key(|one| one.name());
    host.inspect_all(&own).await
}

/// Compose names the container or the service that another needed in vain.
pub async fn with_culprit(host: &dyn Host, stack: &str, error: Error, exit: &Exit) -> Error {
    let service = |container: &Container| container.label(SERVICE_LABEL).unwrap_or_default().to_owned();
    let is_named = |one: &Container| {
        [format!(" {} ", one.name()), format!("\"{}\"", service(one)), one.id.to_string()]
            .iter()
            .any(|name| error.message.contains(name))
    };
    let Some(container) = members(host, stack, None).await.unwrap_or_default().into_iter().find(is_named) else {
        return error;
    };
    let message = match container.exit_code().filter(|_| error.message.contains(container.id.as_str())) {
        Some(code) => {
            format!("{}, whose network another service shares, exited with code {code}.", service(&container))
        }
        None => error.message.clone(),
    };
    with_evidence(host, &container, Error { message, ..error }, exit).await
}

/// Taken now, as a rollback removes the container and its log.
async fn with_evidence(host: &dyn Host, container: &Container, error: Error, exit: &Exit) -> Error {
    let masker = exit.masker();
    let check = container.last_health_output().map(|output| quaymaster_text::fit::shorten(&masker.mask(output), 500));
    error.with("health_check", check).with("log", host.last_log(container, masker, LOG_BYTES).await.ok())
}
