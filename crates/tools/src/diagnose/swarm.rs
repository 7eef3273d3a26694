//! Services that do not converge. Their tasks may be on any node, so Swarm's own record is what there is.

use quaymaster_model::docker::swarm::Service;

use super::finding::{Cause, Finding};
use super::rules::call;
use crate::prelude::*;

pub fn examine(host: Option<&quaymaster_model::HostName>, service: &Service) -> Option<Finding> {
    let (name, is_paused) = (service.name(), matches!(service.update_state(), Some("paused" | "rollback_paused")));
    let mut recent = service.tasks.iter().take(service.wanted() + 2).filter(|task| task.has_failed());
    let is_flapping = recent.nth(1).is_some_and(|task| {
        task.text("/Status/Timestamp")
            .parse()
            .is_ok_and(|at| crate::time::seconds_since(at, jiff::Timestamp::now()) < 20)
    });
    if service.is_job() || (service.running() >= service.wanted() && !is_paused && !is_flapping) {
        return None;
    }
    let (why, call) =
        (service.obstacle().unwrap_or("its tasks are still starting"), |tool, arguments| call(host, tool, arguments));
    let says = |words: &str| why.to_lowercase().contains(words);
    let logs = format!("{} tells more", call("get_service_logs", json!({ "name": name })));
    let (cause, fix) = match () {
        () if says("no suitable node") => (
            Cause::NoSuitableNode,
            format!(
                "{} shows what there is; mend its placement, or {}",
                call("list_nodes", json!({})),
                call("scale_service", json!({ "name": name, "replicas": null }))
            ),
        ),
        () if says("no such image") || says("pull") || says("manifest") => {
            (Cause::MissingImage, call("update_service", json!({ "name": name, "image": null })))
        }
        () if says("mount") => (
            Cause::EmptyBindSource,
            format!("{} on each node that may run it", call("file_mkdir", json!({ "path": null }))),
        ),
        () if says("unhealthy") => (Cause::Unhealthy, logs),
        () if says("non-zero exit") => (Cause::CrashLoop, logs),
        () => (Cause::StartFailed, format!("{} tells more", call("list_tasks", json!({ "name": name })))),
    };
    let back = if is_paused {
        format!("; {} goes back", call("rollback_service", json!({ "name": name })))
    } else {
        String::new()
    };
    let problem = format!(
        "{} of {} tasks run{}.",
        service.running(),
        service.wanted(),
        if is_paused { ", and its update is paused" } else { "" }
    );
    Some(Finding::new(cause, name, problem, fix + &back).shown_by([why]).warning_unless(service.obstacle().is_some()))
}
