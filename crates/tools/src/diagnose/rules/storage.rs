//! Mounts that are not what a container needs, and logs that grow without end.

use std::sync::LazyLock;

use quaymaster_model::docker::Container;
use quaymaster_model::files::path;
use quaymaster_text::logs::is_error;
use quaymaster_text::{quote, units};
use regex::Regex;

use crate::diagnose::facts::Facts;
use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::patient::{Mount, Patient};
use crate::prelude::*;
use crate::time::seconds_since;

pub static IS_DENIED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)permission|EACCES|EPERM|EROFS|not permitted|access.{0,4}denied|writ(e|)able|read-?.?only (file|database)",
    )
});
pub static IS_OUT_OF_SPACE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)no space left|ENOSPC|disk (is )?full|quota exceeded"));
const LARGE_LOG_BYTES: u64 = 100 << 20;
/// A smaller log counts if it would be large within a day.
const SMALL_LOG_BYTES: u64 = 4 << 20;
const MOST_LOGS_NAMED: usize = 5;
const MADE_BY_DOCKER: &str = "Docker makes one for a missing source.";

static IS_ABOUT_FILES: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)file|director|folder|path|config|found|missing|empty|open|read|writ|load|creat|permi|denied|/[a-z]")
});
const FILE_EXTENSIONS: &str = "cfg cnf conf config crt csv db env hcl html ini js json key log lua pem php properties py rb \
    rules sh sock sql sqlite sqlite3 toml txt vcl xml yaml yml";

fn looks_like_file(at: &str) -> bool {
    let name = path::name(at);
    let extension = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension);
    FILE_EXTENSIONS.split(' ').any(|known| extension == Some(known)) || name.ends_with("file") || name == ".env"
}

/// `/database` is not in `/data`.
fn names_path(line: &str, path: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || "_-".contains(c);
    line.match_indices(path)
        .any(|(at, _)| !line[..at].ends_with(goes_on) && !line[at + path.len()..].starts_with(goes_on))
}

/// It ails, and says nothing that points elsewhere.
fn may_ail_for_files(patient: &Patient) -> bool {
    let error = patient.last_error().filter(|line| is_error(line));
    patient.is_ailing() && error.is_none_or(|line| IS_ABOUT_FILES.is_match(line))
}

pub fn empty_bind_source(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let restart = facts.act(&patient.container, "restart");
    patient.mounts.iter().filter(|mount| mount.is_bind).find_map(|mount| {
        let (source, target) = (&mount.source, &mount.target);
        let complaint = patient.failure_with(|line| names_path(line, target) || names_path(line, source));
        let is_file = looks_like_file(target)
            || looks_like_file(source)
            || complaint.is_some_and(|it| it.to_lowercase().contains("a directory"));
        let is_missed = complaint.is_some_and(|line| !IS_DENIED.is_match(line) && !IS_OUT_OF_SPACE.is_match(line));
        let is_empty = mount.sample().is_some_and(|it| it.is_empty_folder);
        let (problem, fix) = match (mount.is_gone, is_empty) {
            (true, _) => (
                format!("{source}, which is mounted at {target}, is gone from the host."),
                format!("Put it back, then {restart}"),
            ),
            (_, true) if is_file => {
                let (remove, write) =
                    (json!({ "path": source, "as_root": true }), json!({ "file_path": source, "content": null }));
                let fix = format!(
                    "{}, {}, then {}",
                    facts.call("file_delete", remove),
                    facts.call("file_write", write),
                    facts.recreate(&patient.container)
                );
                (format!("{source} is an empty folder, where {target} should be a file. {MADE_BY_DOCKER}"), fix)
            }
            (_, true) if !mount.is_writable || is_missed => {
                let fix = format!(
                    "Put its files there, then {restart}; or {}",
                    facts.reconfigure(&patient.container, "mend the path")
                );
                (format!("{source}, mounted at {target}, is an empty folder. {MADE_BY_DOCKER}"), fix)
            }
            _ => return None,
        };
        let is_fault = (is_empty && is_file) || complaint.is_some() || (may_ail_for_files(patient) && !mount.is_gone);
        Some(
            Finding::new(Cause::EmptyBindSource, patient.name(), problem, fix)
                .shown_by(complaint)
                .warning_unless(is_fault),
        )
    })
}

/// For a file system that can no longer be measured, such as the memory of a container that has ended.
pub fn out_of_space(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let is_told = facts.disks.iter().any(|disk| disk.is_full && disk.users.iter().any(|user| user == patient.name()));
    let line =
        patient.failure_with(|line| IS_OUT_OF_SPACE.is_match(line)).filter(|_| patient.is_dying() && !is_told)?;
    let in_memory = patient
        .container
        .at("/HostConfig/Tmpfs")
        .as_object()
        .into_iter()
        .flatten()
        .map(|(at, options)| format!("tmpfs {at} {options}"));
    let fix = facts.reconfigure(&patient.container, "give it more room where it writes");
    let problem = "It ran out of space, though no disk is full now.".to_owned();
    Some(Finding::new(Cause::DiskFull, patient.name(), problem, fix).shown_by([line]).shown_by(in_memory))
}

pub fn unwritable_volume(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let denial = patient.failure_with(|line| IS_DENIED.is_match(line));
    let names =
        |mount: &Mount| patient.failure_with(|line| IS_DENIED.is_match(line) && names_path(line, &mount.target));
    let mut mounts: Vec<&Mount> = patient.mounts.iter().collect();
    mounts.sort_by_key(|mount| (names(mount).is_none(), !mount.sample().is_some_and(|it| it.is_empty_folder)));
    mounts.into_iter().find_map(|mount| {
        let (sample, target, named) = (mount.inside.as_ref()?, &mount.target, names(mount));
        if !mount.is_writable {
            let line = named.filter(|line| line.to_lowercase().contains("only") || line.contains("EROFS"))?;
            let fix = facts.reconfigure(&patient.container, &format!("mount {target} writable"));
            return Some(
                Finding::new(Cause::UnwritableVolume, patient.name(), format!("{target} is mounted read-only."), fix)
                    .shown_by([line]),
            );
        }
        let is_locked_out = patient.account.as_ref().map(|account| sample.rights_of(account) & 0o3 != 0o3);
        // Many a folder that is only read is mounted writable, so this alone is no fault.
        let is_felt = may_ail_for_files(patient) || named.is_some() || (denial.is_some() && sample.is_empty_folder);
        let is_found = match is_locked_out {
            Some(true) => is_felt || sample.is_empty_folder,
            Some(false) => named.is_some() && patient.is_ailing(),
            None => named.is_some(),
        };
        if !is_found {
            return None;
        }
        let (who, owner) = match &patient.account {
            Some((user, groups)) => (format!("Its user {user}"), format!("{user}:{}", groups.first().unwrap_or(user))),
            None => ("Its process".to_owned(), "UID:GID".to_owned()),
        };
        let problem = format!("{who} cannot write in {target} ({}).", mount.source);
        let command = format!("chown -R {owner} {}", quote::path(&mount.host_path));
        let fix = match crate::stacks::power_of(&mount.host_path, true) {
            Some(_) => facts.reconfigure(&patient.container, "mount a folder of its own there"),
            None => format!("{}, then {}", facts.as_root(command), facts.act(&patient.container, "restart")),
        };
        let state = format!("the folder belongs to {}:{} with mode {:04o}", sample.user, sample.group, sample.mode);
        let finding = Finding::new(Cause::UnwritableVolume, patient.name(), problem, fix)
            .shown_by([state])
            .shown_by(named.or(denial));
        Some(finding.warning_unless(is_felt))
    })
}

pub fn is_unlimited(container: &Container) -> bool {
    let limit = container.text("/HostConfig/LogConfig/Config/max-size").filter(|&limit| limit != "-1");
    container.text("/HostConfig/LogConfig/Type") == Some("json-file") && limit.is_none()
}

/// No limit is Docker's default, so only a log that is large, or soon will be, is a finding.
pub fn unbounded_logs(facts: &Facts) -> Option<Finding> {
    let is_large = |patient: &&Patient| {
        let age =
            patient.container.time("/Created").map_or(u64::MAX, |created| seconds_since(created, facts.now)).max(1);
        let bytes = patient.log_bytes.unwrap_or(0);
        bytes >= LARGE_LOG_BYTES || (bytes >= SMALL_LOG_BYTES && bytes.saturating_mul(86_400) / age >= LARGE_LOG_BYTES)
    };
    let mut large: Vec<&Patient> = facts.patients.iter().filter(is_large).collect();
    large.sort_by_key(|patient| std::cmp::Reverse(patient.log_bytes));
    let first = large.first()?;
    let sizes = large
        .iter()
        .take(MOST_LOGS_NAMED)
        .map(|it| format!("{} has {}", it.name(), units::bytes(it.log_bytes.unwrap_or(0))));
    let fix = facts.reconfigure(&first.container, "set the log options max-size 10m and max-file 3");
    let problem = "Its log has no size limit, and keeps growing.".to_owned();
    Some(Finding::new(Cause::UnboundedLogs, first.name(), problem, fix).shown_by(sizes).warning_unless(false))
}
