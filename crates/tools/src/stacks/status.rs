//! One word for how a stack is doing.

use std::collections::{HashMap, HashSet};

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{Container, ContainerState, Health, Listed};
use quaymaster_model::stacks::{DEPENDS_LABEL, dependencies};

use super::find::{Stack, service_of};
use crate::docker::words::seconds_in_status;
use crate::prelude::*;

/// Between two crashes a container is up for a moment.
const YOUNG_SECONDS: u64 = 10;
/// A container that ends well after longer than this was a server, and was stopped.
const LONGEST_JOB_SECONDS: i64 = 600;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Starting,
    Partial,
    Unhealthy,
    Stopped,
    Error,
    Inactive,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    Running,
    Starting,
    Unhealthy,
    #[strum(to_string = "crash loop")]
    Looping,
    Paused,
    Finished,
    Stopped,
    #[strum(to_string = "exited with {0}")]
    Failed(i64),
    #[strum(to_string = "out of memory")]
    OutOfMemory,
}

/// What the container list leaves open.
pub struct Details {
    inspected: HashMap<ContainerId, Container>,
    signalled: HashSet<ContainerId>,
}

impl Details {
    pub async fn of(host: &dyn Host, stacks: &[Stack]) -> Result<Self> {
        let mut unclear: Vec<&Listed> = Vec::new();
        for members in stacks.iter().map(Stack::members) {
            let is_up = members.iter().any(|one| one.state == ContainerState::Running);
            unclear.extend(members.iter().filter(|one| match (one.state, one.exit_code()) {
                (ContainerState::Running, _) => seconds_in_status(&one.status).is_some_and(|up| up < YOUNG_SECONDS),
                (ContainerState::Exited, Some(0)) => is_up,
                (ContainerState::Exited, Some(137)) | (ContainerState::Created, _) => true,
                _ => false,
            }));
        }
        let has_exits = stacks.iter().flat_map(Stack::members).any(|one| one.state == ContainerState::Exited);
        let signalled =
            async { if has_exits { host.recently_stopped().await.unwrap_or_default() } else { HashSet::new() } };
        let (inspected, signalled) = tokio::join!(host.inspect_all(&unclear), signalled);
        Ok(Self { inspected: inspected?.into_iter().map(|one| (one.id.clone(), one)).collect(), signalled })
    }

    pub fn standing(&self, container: &Listed, members: &[&Listed]) -> Standing {
        let inspected = self.inspected.get(&container.id);
        let number = |pointer| inspected.and_then(|it| it.number(pointer)).unwrap_or(0);
        match (container.state, container.health(), container.exit_code().unwrap_or(0)) {
            (ContainerState::Restarting, ..) => Standing::Looping,
            (ContainerState::Running, Some(Health::Healthy), _) => Standing::Running,
            (ContainerState::Running, ..) if number("/RestartCount") > 1 => Standing::Looping,
            (ContainerState::Running, Some(Health::Unhealthy), _) => Standing::Unhealthy,
            (ContainerState::Running, Some(Health::Starting), _) => Standing::Starting,
            (ContainerState::Running, ..) => Standing::Running,
            (ContainerState::Paused, ..) => Standing::Paused,
            (ContainerState::Created, ..) if number("/State/ExitCode") != 0 => {
                Standing::Failed(number("/State/ExitCode"))
            }
            (_, _, 137) if inspected.is_some_and(|it| it.flag("/State/OOMKilled")) => Standing::OutOfMemory,
            _ if self.signalled.contains(&container.id) => Standing::Stopped,
            (ContainerState::Exited, _, 0) if is_awaited(container, members) || inspected.is_some_and(is_job) => {
                Standing::Finished
            }
            (_, _, 0 | 130 | 137 | 143) => Standing::Stopped,
            (_, _, code) => Standing::Failed(code),
        }
    }

    /// With what is amiss, service by service.
    pub fn status(&self, stack: &Stack) -> (Status, Vec<String>) {
        let (members, outline) = (stack.members(), stack.outline());
        let mut problems: Vec<String> = outline.as_ref().err().cloned().into_iter().collect();
        problems.extend(stack.namesake.iter().map(|folder| format!("Compose gives {folder} the same name")));
        if members.is_empty() {
            return (if problems.is_empty() { Status::Inactive } else { Status::Error }, problems);
        }
        let declared = outline.unwrap_or_default();
        let is_optional = |name: &str| declared.iter().any(|service| service.name == name && service.has_profiles);
        let standings = members.iter().map(|one| (service_of(one), self.standing(one, &members)));
        let standings: Vec<_> = standings.filter(|(name, it)| *it != Standing::Stopped || !is_optional(name)).collect();
        let any = |wanted: fn(Standing) -> bool| standings.iter().any(|(_, standing)| wanted(*standing));
        let is_up = any(|it| matches!(it, Standing::Running | Standing::Starting | Standing::Unhealthy));
        let is_amiss = |standing: Standing| match standing {
            Standing::Running | Standing::Finished => false,
            Standing::Stopped => is_up,
            _ => true,
        };
        problems.extend(
            standings.iter().filter(|(_, it)| is_amiss(*it)).map(|(name, standing)| format!("{name} {standing}")),
        );
        let is_absent = |name: &str| members.iter().all(|one| service_of(one) != name);
        let absent: Vec<_> = declared.iter().filter(|it| is_up && !it.has_profiles && is_absent(&it.name)).collect();
        problems.extend(absent.iter().map(|service| format!("{} not created", service.name)));
        problems.dedup();
        let status = match is_up {
            false if any(|it| matches!(it, Standing::Looping | Standing::Failed(_) | Standing::OutOfMemory)) => {
                Status::Error
            }
            false => Status::Stopped,
            true if any(|it| matches!(it, Standing::Unhealthy | Standing::Looping)) => Status::Unhealthy,
            true if !absent.is_empty()
                || any(|it| !matches!(it, Standing::Running | Standing::Starting | Standing::Finished)) =>
            {
                Status::Partial
            }
            true if any(|it| it == Standing::Starting) => Status::Starting,
            true => Status::Running,
        };
        (status, problems)
    }
}

fn is_awaited(container: &Listed, members: &[&Listed]) -> bool {
    let mut needed = members.iter().flat_map(|one| dependencies(one.label(DEPENDS_LABEL)));
    needed.any(|needed| needed.is_job && needed.service == service_of(container))
}

fn is_job(container: &Container) -> bool {
    let ran_for = container.time("/State/StartedAt").zip(container.time("/State/FinishedAt"));
    !container.is_server()
        && ran_for.is_some_and(|(start, end)| end.duration_since(start).as_secs() < LONGEST_JOB_SECONDS)
}
