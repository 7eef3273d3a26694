//! Reads the host's disks and units.

use futures_util::future::join_all;
use quaymaster_model::docker::{Container, ContainerState};
use quaymaster_model::files::path;
use quaymaster_model::place::{Place, User};
use quaymaster_model::storage::{FileSystem, Measure, Room};
use quaymaster_model::system::{JournalQuery, Unit, UnitName, UnitState};
use quaymaster_text::logs::is_error;

use crate::diagnose::patient::Patient;
use crate::diagnose::rules::IS_OUT_OF_SPACE;
use crate::prelude::*;

const MOST_DISKS: usize = 4;
const MOST_UNITS: usize = 6;
const JOURNAL_ENTRIES: usize = 20;
/// With more than this free, a disk is not short of room, however large it is.
const AMPLE_BYTES: u64 = 10 << 30;

pub struct FullDisk {
    pub place: Place,
    pub mount: String,
    pub measure: Measure,
    pub room: Room,
    /// Not just nearly so.
    pub is_full: bool,
    pub biggest: Vec<(String, u64)>,
    /// The containers that write to it.
    pub users: Vec<String>,
}

pub struct FailedUnit {
    pub unit: Unit,
    /// Masked.
    pub last_words: Option<String>,
}

fn shortage(system: &FileSystem) -> Option<(Measure, Room, bool)> {
    let (bytes, inodes) = (system.bytes, system.inodes);
    let by_bytes = (bytes.used_percent >= 90 && bytes.free < AMPLE_BYTES).then_some((
        Measure::Bytes,
        bytes,
        (bytes.used_percent >= 99 && bytes.free < 1 << 30) || bytes.free < 16 << 20,
    ));
    let by_inodes = inodes
        .filter(|it| it.used_percent >= 90)
        .map(|it| (Measure::Inodes, it, it.used_percent >= 99 || it.free < 16));
    by_inodes.into_iter().chain(by_bytes).max_by_key(|(.., is_full)| *is_full)
}

/// The paths of the host to which a container writes. The engine keeps its own layer beside its `hostname` file.
fn written_paths(patient: &Patient) -> impl Iterator<Item = &str> {
    let mounts = patient.mounts.iter().filter(|mount| mount.is_writable).map(|mount| mount.host_path.as_str());
    mounts.chain(patient.container.text("/HostnamePath"))
}

/// What only the container itself can see the state of.
fn has_own_disks(patient: &Patient, sees_host: bool) -> bool {
    let container: &Container = &patient.container;
    let has_tmpfs = container.at("/HostConfig/Tmpfs").as_object().is_some_and(|it| !it.is_empty())
        || container.list("/Mounts").iter().any(|mount| mount["Type"] == "tmpfs");
    let has_unseen = patient.mounts.iter().any(|mount| mount.is_writable && mount.on_host.is_none());
    let is_suspect = patient.is_named
        || patient.symptom.is_some()
        || patient.failure_with(|line| IS_OUT_OF_SPACE.is_match(line)).is_some();
    container.state() == ContainerState::Running
        && (has_tmpfs || !sees_host || (is_suspect && (has_unseen || patient.is_ailing())))
}

pub async fn full_disks(
    cx: &Context<'_>,
    host: &dyn Host,
    patients: &[Patient],
    is_whole: bool,
    sees_host: bool,
) -> Vec<FullDisk> {
    let (storage, on_host) = (host.storage(), Place::host(User::Docker));
    let inside: Vec<&Patient> = patients.iter().filter(|it| has_own_disks(it, sees_host)).collect();
    let places: Vec<Place> = inside.iter().map(|it| Place::container(&it.container, User::Default)).collect();
    let of_host =
        async { if sees_host { storage.file_systems(&on_host).await.unwrap_or_default() } else { Vec::new() } };
    let (of_host, of_containers) =
        tokio::join!(of_host, join_all(places.iter().map(|place| storage.file_systems(place))));
    let holder = |at: &str| {
        of_host.iter().filter(|it| path::is_within(at, &it.mount)).map(|it| it.mount.as_str()).max_by_key(|it| it.len())
    };
    let mut disks: Vec<FullDisk> = Vec::new();
    let mut add = |place: &Place, system: &FileSystem, mut users: Vec<String>| {
        let Some((measure, room, is_full)) = shortage(system) else { return };
        // One file system shows in the host and in each container that mounts it.
        match disks.iter_mut().find(|it| {
            place.container.is_some()
                && (it.room.size, it.room.free >> 20, it.measure) == (room.size, room.free >> 20, measure)
                && it.place.container.is_none()
        }) {
            Some(known) => {
                users.retain(|user| !known.users.contains(user));
                known.users.extend(users);
            }
            None => disks.push(FullDisk {
                place: place.clone(),
                mount: system.mount.clone(),
                measure,
                room,
                is_full,
                biggest: Vec::new(),
                users,
            }),
        }
    };
    for system in of_host.iter().filter(|it| shortage(it).is_some()) {
        let users = patients.iter().filter(|it| written_paths(it).any(|at| holder(at) == Some(&system.mount)));
        let users: Vec<String> = users.map(|it| it.name().to_owned()).collect();
        if is_whole || !users.is_empty() {
            add(&on_host, system, users);
        }
    }
    for ((patient, place), systems) in inside.iter().zip(&places).zip(of_containers) {
        let is_engines =
            |it: &&FileSystem| ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf"].contains(&it.mount.as_str());
        systems
            .unwrap_or_default()
            .iter()
            .filter(|it| !is_engines(it))
            .for_each(|it| add(place, it, vec![patient.name().to_owned()]));
    }
    disks.sort_by_key(|disk| !disk.is_full);
    disks.truncate(MOST_DISKS);
    let measure = disks.iter_mut().map(|disk| async {
        let fence = cx.server.fence(host.name(), &disk.place).await.unwrap_or_default();
        disk.biggest = storage.biggest(&disk.place, &disk.mount, disk.measure).await.unwrap_or_default();
        disk.biggest
            .retain(|(at, _)| fence.roots.is_empty() || fence.roots.iter().any(|root| path::is_within(at, root)));
    });
    join_all(measure).await;
    disks
}

/// A host without systemd has none.
pub async fn failed_units(cx: &Context<'_>, host: &dyn Host, has_engine: bool) -> Vec<FailedUnit> {
    let (system, user) = (host.system(), &User::Default);
    let listed = system.units(user).await.unwrap_or_default();
    let failing = listed.iter().filter(|it| it.state == "failed" || it.state.starts_with("auto-restart"));
    let read = failing.take(MOST_UNITS).map(|listed| async {
        let name = UnitName::new(&listed.unit).ok()?;
        let query = JournalQuery { unit: Some(&name), since: None, entries: JOURNAL_ENTRIES };
        let (unit, journal) = tokio::join!(system.unit(user, &name), system.journal(&User::Docker, query));
        let entries = journal.map(|journal| journal.entries).unwrap_or_default();
        let said = entries.iter().filter(|entry| entry.program != "systemd").map(|entry| entry.message.as_str());
        // Masked as one text, since a key spans several entries.
        let said = cx.server.masker().mask(&said.collect::<Vec<_>>().join("\n")).into_owned();
        let last_words = said.lines().rev().find(|line| is_error(line)).or(said.lines().last()).map(str::to_owned);
        Some(FailedUnit { unit: unit.ok().filter(Unit::is_failing)?, last_words })
    });
    let mut failed: Vec<FailedUnit> = join_all(read).await.into_iter().flatten().collect();
    if let Some(name) = UnitName::new("docker.service").ok().filter(|_| !has_engine && !listed.is_empty()) {
        let unit =
            system.unit(user, &name).await.ok().filter(|it| it.is(UnitState::Enabled) && it.active == "inactive");
        failed.extend(unit.map(|unit| FailedUnit { unit, last_words: None }));
    }
    failed
}
