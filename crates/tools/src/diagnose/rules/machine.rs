//! Full disks and failed units.

use quaymaster_model::storage::Measure;
use quaymaster_text::units::bytes;

use crate::diagnose::facts::{Facts, FullDisk};
use crate::diagnose::finding::{Cause, Finding};
use crate::prelude::*;

const MOST_USERS_NAMED: usize = 4;

pub fn disks(facts: &Facts) -> Vec<Finding> {
    facts.disks.iter().map(|disk| full_disk(facts, disk)).collect()
}

fn full_disk(facts: &Facts, disk: &FullDisk) -> Finding {
    let (room, container) = (disk.room, disk.place.container_name());
    let (cause, what, amount): (_, _, fn(u64) -> String) = match disk.measure {
        Measure::Bytes => (Cause::DiskFull, "space", bytes),
        Measure::Inodes => (Cause::InodesFull, "inodes", |count| count.to_string()),
    };
    let problem = format!(
        "{} has used {}% of its {what}: {} of {} free.",
        disk.mount,
        room.used_percent,
        amount(room.free),
        amount(room.size)
    );
    // The engine's folders go by ids.
    let owner = |at: &str| {
        facts
            .topology
            .listed
            .iter()
            .find(|one| at.contains(one.id.as_str()))
            .map(|one| format!("the log of {}", one.name()))
    };
    let biggest = disk
        .biggest
        .iter()
        .map(|(at, count)| format!("{} holds {}", owner(at).unwrap_or_else(|| at.clone()), amount(*count)));
    let users = disk.users.iter().take(MOST_USERS_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
    let mut arguments = json!({ "path": disk.biggest.first().map_or(&disk.mount, |(at, _)| at) });
    if let Some(container) = container {
        arguments["container"] = json!(container);
    }
    let fix = format!("{} shows what is there; file_delete what the user can spare", facts.call("file_ls", arguments));
    let finding = Finding::new(cause, container.unwrap_or(&disk.mount), problem, fix).shown_by(biggest);
    finding
        .shown_by((!users.is_empty() && container.is_none()).then(|| format!("written by {users}")))
        .warning_unless(disk.is_full)
}

pub fn units(facts: &Facts) -> Vec<Finding> {
    let findings = facts.units.iter().map(|failed| {
        let unit = &failed.unit;
        let status = unit.exit_status.map(|status| format!(", status {status}")).unwrap_or_default();
        let problem = match unit.active.as_str() {
            "failed" => format!("The unit has failed ({}{status}).", unit.result),
            "inactive" => "Docker is enabled, but not running.".to_owned(),
            _ => format!("The unit keeps failing ({}{status}; {} restarts).", unit.result, unit.restarts),
        };
        let (journal, restart) =
            (json!({ "unit": unit.name }), json!({ "unit": unit.name, "action": "restart", "as_root": true }));
        let fix = format!(
            "{} tells more; then {}",
            facts.call("server_journal", journal),
            facts.call("server_service", restart)
        );
        let cause = if unit.is_failing() { Cause::UnitFailed } else { Cause::DockerDown };
        Finding::new(cause, unit.name.as_str(), problem, fix).shown_by(&failed.last_words)
    });
    findings.collect()
}
