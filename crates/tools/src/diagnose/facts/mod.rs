//! Reads all that the rules need, once. What is costly is read only of containers that give reason to.

mod examine;
mod machine;

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use quaymaster_model::docker::{ApiPath, Container, STACK_LABEL};
use quaymaster_model::system::Listener;
use quaymaster_model::{ContainerId, HostName};

use super::mentions;
use super::patient::{Mount, Patient, Symptom};
use super::scope::{Links, Scope};
use crate::prelude::*;
use crate::reach::topology::Topology;
use crate::stacks::{self, Checkup, Stack};
use crate::time::seconds_since;
pub use machine::{FailedUnit, FullDisk};

const MOST_AT_ONCE: usize = 8;
/// On a whole host, a container that failed longer ago than this, and is no server, is history.
const LATELY_SECONDS: u64 = 24 * 3600;
/// How far back the log and the events of a container that is well count.
const RECENT_SECONDS: u64 = 600;

pub struct Facts {
    pub scope: Scope,
    /// Present if calls must name the host.
    pub host: Option<HostName>,
    pub now: Timestamp,
    pub architecture: String,
    pub topology: Topology,
    pub links: Links,
    pub patients: Vec<Patient>,
    pub stacks: Vec<Checkup>,
    /// The first Compose file of each stack.
    pub compose_files: HashMap<String, String>,
    pub disks: Vec<FullDisk>,
    pub units: Vec<FailedUnit>,
    pub host_listeners: Vec<Listener>,
    pub unchecked: Vec<String>,
}

impl Facts {
    pub async fn gather(cx: &Context<'_>, name: Option<&str>) -> Result<Self> {
        let host = cx.host()?;
        let (topology, stacks, sees_host) =
            tokio::join!(Topology::read_all(host), Stack::all(cx), host.network().shares_engines_view());
        let (mut topology, mut unchecked) = (topology?, Vec::new());
        let stacks = match (stacks, &topology.no_engine) {
            (Ok((stacks, _)), _) => stacks,
            (Err(error), None) => return Err(error),
            (Err(_), Some(error)) => {
                unchecked.push(format!("containers ({})", error.message.trim_end_matches('.')));
                Vec::new()
            }
        };
        let scope = Scope::find(cx, name, &topology, &stacks)?;
        let links = Links::of(&topology);
        let now = host.engine().await.map_or_else(|_| Timestamp::now(), |link| link.now);
        let mut patients = admit(host, &topology, &links, &scope, now).await;
        let (is_whole, has_engine) = (matches!(scope, Scope::Host), topology.no_engine.is_none());
        let named: HashSet<&str> =
            patients.iter().filter(|it| it.is_named).filter_map(|it| it.container.label(STACK_LABEL)).collect();
        let is_named = |stack: &Stack| {
            named.contains(stack.name.as_str()) || matches!(&scope, Scope::Stack(name) if *name == stack.name)
        };
        let chosen: Vec<(&Stack, bool)> =
            stacks.iter().map(|it| (it, is_named(it))).filter(|(_, is_named)| is_whole || *is_named).collect();

        let listened = async {
            topology.listen_to_all(host).await;
            if sees_host { host.system().listeners().await.unwrap_or_default() } else { Vec::new() }
        };
        let units = async { if is_whole { machine::failed_units(cx, host, has_engine).await } else { Vec::new() } };
        let examined = async {
            let gaps = examine::all(cx, host, &mut patients, sees_host, now).await;
            (gaps, machine::full_disks(cx, host, &patients, is_whole, sees_host).await)
        };
        let (host_listeners, units, checkups, (gaps, disks)) =
            tokio::join!(listened, units, stacks::check_up(cx, &chosen, now), examined);
        unchecked.extend(gaps);
        examine::ports(host, &topology, &mut patients).await;
        let has_programs = patients.iter().any(|it| !it.programs.is_empty() || !it.check_programs.is_empty());
        let version =
            if has_programs { host.json(&ApiPath::new(["version"])).await.unwrap_or_default() } else { Value::Null };
        let files = stacks.iter().filter_map(|it| Some((it.name.clone(), it.project().ok()?.files.first()?.clone())));
        Ok(Self {
            host: (cx.server.hosts().len() > 1).then(|| host.name().clone()),
            architecture: version["Arch"].as_str().unwrap_or_default().to_owned(),
            compose_files: files.collect(),
            stacks: checkups,
            scope,
            now,
            topology,
            links,
            patients,
            disks,
            units,
            host_listeners,
            unchecked,
        })
    }

    /// What was looked at, for the line that says that all is well.
    pub fn extent(&self) -> String {
        let containers = match &self.patients[..] {
            [only] => only.name().to_owned(),
            all => format!("{} containers", all.len()),
        };
        match &self.scope {
            Scope::Host => format!("the host and {containers}"),
            Scope::Stack(name) => format!("stack {name} ({containers})"),
            Scope::Containers(_) => containers,
        }
    }
}

/// Those that were asked about, and all that they need.
async fn admit(host: &dyn Host, topology: &Topology, links: &Links, scope: &Scope, now: Timestamp) -> Vec<Patient> {
    if topology.no_engine.is_some() {
        return Vec::new();
    }
    let (exits, stopped, starved) =
        tokio::join!(host.recent_exits(), host.recently_stopped(), host.recently_out_of_memory());
    let (exits, stopped, starved) =
        (exits.unwrap_or_default(), stopped.unwrap_or_default(), starved.unwrap_or_default());
    let symptom = |one: &Container| Symptom::of(one, exits.get(&one.id).copied(), stopped.contains(&one.id), now);
    let stacks_up: HashSet<&str> =
        topology.inspected.values().filter(|it| it.is_alive()).filter_map(|it| it.label(STACK_LABEL)).collect();
    let matters = |one: &&Container| match (scope, symptom(one)) {
        (Scope::Host, Some(Symptom::Stopped)) => false,
        (Scope::Host, Some(Symptom::Failed(_) | Symptom::StartFailed)) => {
            let last = one.time("/State/FinishedAt").or(one.time("/Created"));
            last.is_some_and(|at| seconds_since(at, now) < LATELY_SECONDS)
                || one.is_server()
                || one.label(STACK_LABEL).is_some_and(|stack| stacks_up.contains(stack))
        }
        (Scope::Host, _) => true,
        (Scope::Stack(_), _) => scope.names(one) && one.label("com.docker.compose.oneoff") != Some("True"),
        (Scope::Containers(_), _) => scope.names(one),
    };
    let direct: Vec<&Container> = topology.inspected.values().filter(matters).collect();
    let ids: HashSet<&ContainerId> =
        direct.iter().flat_map(|one| links.behind(&one.id).into_iter().chain([&one.id])).collect();
    let patient = |container: &Container| {
        let symptom = symptom(container);
        let is_recent = |at: &Timestamp| seconds_since(*at, now) < RECENT_SECONDS;
        let is_flagged = container.flag("/State/OOMKilled") && !stopped.contains(&container.id);
        Patient {
            is_named: scope.names(container),
            is_out_of_memory: is_flagged || starved.get(&container.id).is_some_and(is_recent),
            mentions: links.mentions.get(&container.id).cloned().unwrap_or_default(),
            mounts: Mount::all_of(container),
            container: container.clone(),
            symptom,
            log: Vec::new(),
            log_bytes: None,
            programs: Vec::new(),
            check_programs: Vec::new(),
            account: None,
            taken_port: None,
        }
    };
    topology.containers().into_iter().filter(|one| ids.contains(&one.id)).map(patient).collect()
}

async fn read_logs(cx: &Context<'_>, host: &dyn Host, patients: &mut [Patient], now: Timestamp) {
    let read = patients.iter_mut().map(|patient| async {
        let recent = now.checked_sub(std::time::Duration::from_secs(RECENT_SECONDS)).ok();
        let since = if patient.symptom.is_some() { None } else { recent.max(patient.container.log_start()) };
        patient.log = host.last_lines(&patient.container, since, cx.server.masker()).await.unwrap_or_default();
        let named: Vec<_> = patient.failures().take(10).flat_map(mentions::in_failure).collect();
        patient.mentions.extend(named);
    });
    stream::iter(read.collect::<Vec<_>>()).buffer_unordered(MOST_AT_ONCE).collect::<()>().await;
}
