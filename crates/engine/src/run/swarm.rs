//! Runs the steps on Swarm's services and nodes.

use std::collections::HashSet;
use std::time::Duration;

use quaymaster_hosts::Connection;
use quaymaster_model::docker::ApiPath;
use quaymaster_model::docker::swarm::{Kind, Service, SwarmStep, Task, image_of};
use quaymaster_model::plan::{EngineCall, Stage};
use quaymaster_model::stacks::Verify;
use quaymaster_model::{Code, Error, Host, Result};
use quaymaster_text::quote;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::cancelled;
use super::runner::Runner;

const PAUSE: Duration = Duration::from_millis(300);
const SETTLE: Duration = Duration::from_secs(Verify::SETTLE_SECONDS);
/// Longer than Swarm's own wait before it restarts a task.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(15);
const DEADLINE: Duration = Duration::from_secs(1800);
const MOST_FAILURES: usize = 3;
/// Swarm's own writes to an object make a version out of date.
const MOST_TRIES: usize = 5;

impl Runner<'_> {
    pub(super) async fn swarm_step(
        &mut self,
        host: &Connection,
        step: &SwarmStep,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let (view, progress): (&dyn Host, _) = (host, self.progress());
        match step {
            SwarmStep::Apply { kind, name, spec, .. } => apply(host, *kind, name, spec).await.map(|()| None),
            SwarmStep::Deploy { command, variables } => {
                let exports = variables
                    .iter()
                    .map(|(name, value)| format!("export {}\n", quote::word(&format!("{name}={value}"))));
                let mut command = command.clone();
                command.text = exports.chain([command.text.clone()]).collect();
                let ran = self.run_job(host, &command, resumed, cancel).await;
                // It goes service by service, so some may have changed.
                ran.map(|()| None).map_err(|error| error.changed(quaymaster_model::Changed::Yes))
            }
            SwarmStep::Converge(names) => {
                let standing =
                    cancel.run_until_cancelled(converge(view, names, &progress)).await.ok_or_else(cancelled)??;
                let is_rollback = self.operation.position.is_some_and(|at| at.stage == Stage::OnFailure);
                Ok(Some(if is_rollback { format!("Rolled back: {standing}") } else { standing }))
            }
            SwarmStep::Vacate(node) => {
                cancel.run_until_cancelled(vacate(view, node)).await.ok_or_else(cancelled)?.map(Some)
            }
            SwarmStep::KeepIfMigrated(images) => {
                let has_run_another = |service: &&Service| {
                    let has_run = |task: &&Task| !task.text("/Status/ContainerStatus/ContainerID").is_empty();
                    let is_new = |task: &Task| task.text("/Spec/ContainerSpec/Image").starts_with(service.image());
                    images.get(service.name()).is_some_and(|earlier| earlier != service.image())
                        && service.tasks.iter().filter(has_run).any(is_new)
                };
                let services = view.services().await?;
                self.keep(&services.iter().filter(has_run_another).map(|it| it.name().to_owned()).collect::<Vec<_>>())
            }
            SwarmStep::RemoveServices(names) => {
                for name in names {
                    match host.send(&EngineCall::delete(Kind::Service.route(name))).await {
                        Err(error) if error.code != Code::NotFound => return Err(error),
                        _ => {}
                    }
                }
                Ok(Some(format!("Removed: {}", names.join(", "))))
            }
        }
    }
}

async fn apply(host: &Connection, kind: Kind, name: &str, spec: &Value) -> Result<()> {
    let mut tries = 0;
    loop {
        let now: Value = (host as &dyn Host).of_swarm(&kind.route(name)).await?;
        if now["Spec"] == *spec {
            return Ok(());
        }
        let route = ApiPath::new([format!("{kind}s").as_str(), now["ID"].as_str().unwrap_or(name), "update"]);
        let call = EngineCall::post(route.query("version", &now["Version"]["Index"])).with_body(spec.clone());
        let sent = match image_of(spec).parse() {
            Ok(image) => host.send_with_login(&call, &image).await,
            Err(_) => host.send(&call).await.map(drop),
        };
        tries += 1;
        match sent {
            Err(error) if error.message.contains("out of sequence") && tries < MOST_TRIES => sleep(PAUSE).await,
            sent => return sent,
        }
    }
}

async fn converge(host: &dyn Host, names: &[String], progress: &(dyn Fn(String) + Sync)) -> Result<String> {
    let (began, mut old_failures) = (Instant::now(), None);
    let (mut unsettled, mut moving, mut last_running) = (began, began, Vec::new());
    loop {
        let mut services = host.services().await?;
        services.retain(|service| names.iter().any(|name| name == service.name()) && !service.is_job());
        let tasks = || services.iter().flat_map(|service| &service.tasks);
        let id = |task: &Task| task.text("/ID").to_owned();
        let old: &HashSet<String> =
            old_failures.get_or_insert_with(|| tasks().filter(|it| it.has_failed()).map(id).collect());
        let running: Vec<String> = tasks().filter(|task| task.state() == "running").map(id).collect();
        let is_well = |it: &Service| {
            it.running() == it.wanted() && !matches!(it.update_state(), Some("updating" | "rollback_started"))
        };
        if running != last_running || !services.iter().all(is_well) {
            unsettled = Instant::now();
        }
        let is_under_way = |task: &Task| task.is_wanted() && task.state() != "running" && task.problem().is_none();
        if running != last_running || tasks().any(is_under_way) || services.iter().all(|it| it.running() == it.wanted())
        {
            moving = Instant::now();
        }
        last_running = running;
        for service in &services {
            let failures =
                service.tasks.iter().filter(|task| task.has_failed() && !old.contains(task.text("/ID"))).count();
            let has_given_up =
                matches!(service.update_state(), Some("paused" | "rollback_paused" | "rollback_completed"));
            let is_stuck = !is_well(service) && (moving.elapsed() > LONGEST_STANDSTILL || began.elapsed() > DEADLINE);
            if is_stuck || failures >= MOST_FAILURES || (has_given_up && (failures > 0 || is_news(service))) {
                let why = service.obstacle().unwrap_or("no task says why");
                let message = format!("{} does not converge: {why}.", service.name());
                return Err(Error::new(Code::Unhealthy, message, "list_tasks and get_service_logs tell more."));
            }
        }
        let standing = services.iter().map(|it| format!("{} {}/{}", it.name(), it.running(), it.wanted()));
        let standing = standing.collect::<Vec<_>>().join(", ");
        if unsettled.elapsed() >= SETTLE {
            return Ok(standing);
        }
        progress(standing);
        sleep(PAUSE).await;
    }
}

/// Whether the state of its update is about its last change. A deploy that changes nothing leaves an old one.
fn is_news(service: &Service) -> bool {
    let changed = service.raw["UpdatedAt"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
    changed.is_some_and(|changed| changed.duration_until(jiff::Timestamp::now()).as_secs() < 30)
}

async fn vacate(host: &dyn Host, node: &str) -> Result<String> {
    let began = Instant::now();
    loop {
        let services = host.services().await?;
        let mut tasks = services.iter().flat_map(|service| &service.tasks);
        if !tasks.any(|task| task.text("/NodeID") == node && task.state() == "running") {
            return Ok("no task runs on it".to_owned());
        }
        if began.elapsed() > DEADLINE / 10 {
            return Err(Error::new(
                Code::Timeout,
                "Tasks still run on it after three minutes.",
                "list_tasks shows them.",
            ));
        }
        sleep(PAUSE).await;
    }
}
