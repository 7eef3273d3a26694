//! Reads containers' logs, mounts, programs and ports.

use std::sync::LazyLock;

use futures_util::future::join_all;
use jiff::Timestamp;
use quaymaster_model::docker::{Container, HostPort};
use quaymaster_model::system::Protocol;
use regex::Regex;

use crate::diagnose::patient::{Patient, Symptom};
use crate::diagnose::program;
use crate::diagnose::rules::{IS_DENIED, is_unlimited};
use crate::prelude::*;
use crate::reach::topology::Topology;

/// Each look into a container's files costs the engine a process.
const MOST_EXAMINED: usize = 12;
const MOST_MOUNTS: usize = 8;
const LONGEST_START_SECONDS: i64 = 5;
static IS_IN_USE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)in use|EADDRINUSE|already (bound|allocated|running|listening)|\bbind\b"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[ :=])([0-9]{2,5})\b"));

/// Returns what could not be checked.
pub async fn all(
    cx: &Context<'_>,
    host: &dyn Host,
    patients: &mut [Patient],
    sees_host: bool,
    now: Timestamp,
) -> Vec<String> {
    let unlimited: Vec<Container> =
        patients.iter().map(|it| &it.container).filter(|it| is_unlimited(it)).cloned().collect();
    let unlimited: Vec<&Container> = unlimited.iter().collect();
    let paths: Vec<String> =
        patients.iter().flat_map(|it| &it.mounts).map(|mount| mount.host_path.clone()).filter(|_| sees_host).collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let storage = host.storage();
    let ((), sizes, samples) =
        tokio::join!(super::read_logs(cx, host, patients, now), storage.log_sizes(&unlimited), storage.samples(&paths));
    let mut gaps: Vec<String> =
        sizes.is_err().then(|| "log sizes (they need root, or the helper image)".to_owned()).into_iter().collect();
    let (sizes, samples) = (sizes.unwrap_or_default(), samples.unwrap_or_default());
    for patient in patients.iter_mut() {
        patient.log_bytes = sizes.get(&patient.container.id).copied();
        for mount in &mut patient.mounts {
            mount.is_gone = mount.is_bind && matches!(samples.get(&mount.host_path), Some(None));
            mount.on_host = samples.get(&mount.host_path).cloned().flatten();
        }
    }
    let mut suspects: Vec<&mut Patient> = patients.iter_mut().filter(|it| is_suspect(it, sees_host)).collect();
    suspects.sort_by_key(|it| (!it.is_ailing(), !it.is_named));
    gaps.extend(
        (suspects.len() > MOST_EXAMINED).then(|| format!("the files of {} containers", suspects.len() - MOST_EXAMINED)),
    );
    join_all(suspects.into_iter().take(MOST_EXAMINED).map(|patient| look_inside(host, patient))).await;
    gaps
}

fn stated_user(container: &Container) -> Option<&str> {
    let user = container.text("/Config/User").or(container.variable("PUID"));
    user.filter(|user| !matches!(user.split(':').next(), Some("0" | "root" | "")))
}

fn is_suspect(patient: &Patient, sees_host: bool) -> bool {
    let user = stated_user(&patient.container).and_then(|user| user.split(':').next());
    let may_be_locked_out =
        patient.mounts.iter().filter(|mount| mount.is_writable && user.is_some()).any(|mount| match &mount.on_host {
            Some(sample) => {
                sample.is_empty_folder && sample.mode & 0o002 == 0 && Some(sample.user.to_string().as_str()) != user
            }
            None => patient.is_named,
        });
    let has_unseen_binds = !sees_host && patient.is_named && patient.mounts.iter().any(|mount| mount.is_bind);
    let is_denied = patient.failure_with(|line| IS_DENIED.is_match(line)).is_some();
    let is_due =
        patient.is_ailing() || patient.is_failing_check() || is_denied || may_be_locked_out || has_unseen_binds;
    // To look inside a stopped container the engine mounts its binds, and would make the ones that are missing.
    is_due && (patient.container.is_alive() || patient.mounts.iter().all(|mount| !mount.is_gone))
}

async fn look_inside(host: &dyn Host, patient: &mut Patient) {
    let container = &patient.container;
    let ran = container
        .time("/State/StartedAt")
        .zip(container.time("/State/FinishedAt"))
        .map(|(start, end)| end.duration_since(start));
    let dies_at_once =
        patient.is_dying() && (container.is_alive() || ran.is_none_or(|ran| ran.as_secs() < LONGEST_START_SECONDS));
    if let Some(user) = stated_user(container) {
        patient.account = account(host, container, user).await;
    }
    // With PUID, it starts as root.
    let starter = patient.account.as_ref().filter(|_| container.text("/Config/User").is_some());
    if dies_at_once {
        let command: Vec<&str> = container.text("/Path").into_iter().chain(container.words("/Args")).collect();
        patient.programs = program::examine(host, container, &command, starter).await;
    }
    if patient.is_failing_check() {
        let check = match &container.words("/Config/Healthcheck/Test").collect::<Vec<_>>()[..] {
            ["CMD-SHELL", script] => vec!["/bin/sh", "-c", script],
            [_, command @ ..] => command.to_vec(),
            [] => Vec::new(),
        };
        patient.check_programs = program::examine(host, container, &check, starter).await;
    }
    for mount in patient.mounts.iter_mut().filter(|mount| mount.is_folder()).take(MOST_MOUNTS) {
        mount.inside = host.storage().sample_in(&container.id, &mount.target).await.ok().flatten();
    }
}

async fn account(host: &dyn Host, container: &Container, stated: &str) -> Option<(u64, Vec<u64>)> {
    let table = async |file| {
        let sample = host.storage().sample_in(&container.id, file).await.ok().flatten();
        let text = sample.map(|it| String::from_utf8_lossy(&it.head).into_owned()).unwrap_or_default();
        text.lines()
            .map(|line| line.split(':').map(str::to_owned).collect())
            .filter(|row: &Vec<String>| row.len() >= 4)
            .collect::<Vec<_>>()
    };
    let (user, group) =
        stated.split_once(':').map_or((stated, container.variable("PGID")), |(user, group)| (user, Some(group)));
    let (users, groups) = (table("/etc/passwd").await, table("/etc/group").await);
    let row = users.iter().find(|row| row[0] == user || row[2] == user);
    let number = |name: &str| name.parse().ok().or_else(|| groups.iter().find(|row| row[0] == name)?[2].parse().ok());
    let joined = groups
        .iter()
        .filter(|it| group.is_none() && row.is_some_and(|row| it[3].split(',').any(|member| member == row[0])));
    let names = [group.or(row.map(|row| row[3].as_str())).unwrap_or("0")]
        .into_iter()
        .chain(container.words("/HostConfig/GroupAdd"));
    let id = user.parse().ok().or_else(|| row?[2].parse().ok())?;
    Some((id, names.chain(joined.map(|row| row[2].as_str())).filter_map(number).collect()))
}

/// Finds who holds a port that a container wants.
pub async fn ports(host: &dyn Host, topology: &Topology, patients: &mut [Patient]) {
    for patient in
        patients.iter_mut().filter(|it| it.is_dying() || (it.is_named && it.symptom == Some(Symptom::Stopped)))
    {
        let container = &patient.container;
        let mut wanted = container.host_ports();
        let complaint = patient.failure_with(|line| IS_IN_USE.is_match(line));
        if container.has_host_network() {
            let exposed = container
                .at("/Config/ExposedPorts")
                .as_object()
                .into_iter()
                .flatten()
                .map(|(port, _)| format!(" {port}"));
            let settings = container
                .variables()
                .filter(|(name, _)| name.ends_with("PORT"))
                .map(|(_, port)| port)
                .chain(container.words("/Args"));
            let said =
                complaint.into_iter().chain(settings.filter(|_| complaint.is_some())).map(|text| format!(" {text}"));
            let text: String = said.chain(exposed).collect();
            let numbers = NUMBER.captures_iter(&text).filter_map(|found| found[1].parse().ok());
            let both =
                |number| [Protocol::Tcp, Protocol::Udp].map(|protocol| HostPort { address: None, number, protocol });
            wanted = numbers.flat_map(both).collect();
        } else if container.is_alive() || matches!(patient.symptom, Some(Symptom::Looping { .. } | Symptom::Failed(_)))
        {
            continue;
        }
        let taken = host.taken_port(&wanted, &topology.listed, &|one| one.id == container.id).await;
        let refusal = container.start_error().filter(|error| IS_IN_USE.is_match(error));
        let named = || HostPort::named_in(refusal?, &wanted).first().copied();
        patient.taken_port = taken.or_else(|| Some((named()?, "something that has let go of it since".to_owned())));
    }
}
