use std::time::Duration;

use jiff::Timestamp;
use quaymaster_model::answer::BUDGET;
use quaymaster_model::docker::swarm::Service;
use quaymaster_text::logs::{self, Framing, Query, Reader};
use tokio::time::Instant;

use super::{name_of, nodes, service};
use crate::logs::{Level, feed, pattern, route};
use crate::prelude::*;
use crate::time::{moment, seconds_since};

/// The stream does not end while a node that had a task is down.
const LOG_DEADLINE: Duration = Duration::from_secs(10);
/// How many lines of each task a search looks back.
const LOOK_BACK: u32 = 20_000;
const MOST_ENDED_TASKS: usize = 5;

/// The swarm's nodes, with their state and how many tasks run on each.
#[derive(Deserialize, JsonSchema)]
pub struct ListNodes {}

tool!(ListNodes, "list_nodes", Read, OneHost, [Swarm]);

impl ListNodes {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (nodes, services) = tokio::try_join!(nodes(host), host.services())?;
        let rows = nodes.iter().map(|node| {
            let tasks = services.iter().flat_map(|service| &service.tasks);
            let labels = node["Spec"]["Labels"].as_object().into_iter().flatten();
            json!({
                "name": name_of(node),
                "id": text(&node["ID"]).get(..12),
                "role": if node["ManagerStatus"]["Leader"] == true { "leader" } else { text(&node["Spec"]["Role"]) },
                "state": node["Status"]["State"],
                "availability": node["Spec"]["Availability"],
                "address": node["Status"]["Addr"],
                "engine": node["Description"]["Engine"]["EngineVersion"],
                "tasks": tasks.filter(|task| task.0["NodeID"] == node["ID"] && task.state() == "running").count(),
                "labels": labels.map(|(key, value)| format!("{key}={}", text(value))).collect::<Vec<_>>(),
            })
        });
        Ok(Answer::table("nodes", rows.collect::<Vec<_>>()))
    }
}

/// The swarm's services, with their replicas, and why any are missing.
#[derive(Deserialize, JsonSchema)]
pub struct ListSwarmServices {
    stack: Option<String>,
}

tool!(ListSwarmServices, "list_swarm_services", Read, OneHost, [Swarm]);

impl ListSwarmServices {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let services = cx.host()?.services().await?;
        let rows = services.iter().filter(|it| given(&self.stack).is_none_or(|stack| it.stack() == Some(stack))).map(
            |service| {
                let ports = each(&service.spec()["EndpointSpec"]["Ports"])
                    .map(|port| format!("{}:{}", port["PublishedPort"], port["TargetPort"]));
                json!({
                    "name": service.name(),
                    "up": format!("{}/{}", service.running(), service.wanted()),
                    "image": service.image(),
                    "ports": ports.collect::<Vec<_>>(),
                    "stack": service.stack(),
                    "update": service.update_state().filter(|&state| state != "completed"),
                    "problem": service.obstacle().filter(|_| service.running() < service.wanted()),
                })
            },
        );
        Ok(Answer::table("services", rows.collect::<Vec<_>>()).rest("Filter by stack."))
    }
}

/// The tasks of a service or a stack, with their nodes, and why one is pending or has failed.
#[derive(Deserialize, JsonSchema)]
pub struct ListTasks {
    /// A service or a stack. Default: all.
    name: Option<String>,
}

tool!(ListTasks, "list_tasks", Read, OneHost, [Swarm]);

impl ListTasks {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (nodes, all) = tokio::try_join!(nodes(host), host.services())?;
        let is_meant =
            |it: &&Service| given(&self.name).is_none_or(|name| it.name() == name || it.stack() == Some(name));
        if let Some(name) = given(&self.name).filter(|_| !all.iter().any(|service| is_meant(&service))) {
            return Err(super::missing("service or stack", name, all.iter().map(Service::name), "list_swarm_services"));
        }
        let (mut rows, now) = (Vec::new(), Timestamp::now());
        for service in all.iter().filter(is_meant) {
            let failed =
                service.tasks.iter().filter(|task| !task.is_wanted() && task.has_failed()).take(MOST_ENDED_TASKS);
            rows.extend(service.tasks.iter().filter(|task| task.is_wanted()).chain(failed).map(|task| {
                json!({
                    "name": task.0["Slot"].as_u64().map_or(service.name().to_owned(), |slot| format!("{}.{slot}", service.name())),
                    "node": nodes.iter().find(|node| node["ID"] == task.0["NodeID"]).map(name_of),
                    "state": task.state(),
                    "for_seconds": task.text("/Status/Timestamp").parse().ok().map(|since| seconds_since(since, now)),
                    "image": task.text("/Spec/ContainerSpec/Image").split('@').next(),
                    "reason": task.problem(),
                })
            }));
        }
        Ok(Answer::table("tasks", rows).rest("Name a service."))
    }
}

/// The logs of a service's tasks on all nodes, folded.
#[derive(Deserialize, JsonSchema)]
pub struct GetServiceLogs {
    name: String,
    #[serde(default = "number::<200>")]
    #[schemars(range(max = 100_000))]
    tail: u32,
    /// 30m, 2d, or a UTC time.
    since: Option<String>,
    /// A regex; ignores case.
    grep: Option<String>,
    /// This and worse.
    level: Option<Level>,
}

tool!(GetServiceLogs, "get_service_logs", Read, OneHost, [Swarm]);

impl GetServiceLogs {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (service, ()) = tokio::join!(service(host, &self.name), host.learn_secrets());
        let (service, now) = (service?, host.engine().await?.now);
        let since = given(&self.since).map(|since| moment("since", since, now)).transpose()?;
        let (grep, level, tail) =
            (pattern(&self.grep)?, self.level.map(Into::into), Some(self.tail as usize).filter(|&tail| tail > 0));
        let lines =
            if grep.is_some() || level.is_some() || tail.is_none() { LOOK_BACK.max(self.tail) } else { self.tail };
        let query = Query { since, grep, level, tail, ..Query::default() };
        let has_terminal = service.spec()["TaskTemplate"]["ContainerSpec"]["TTY"] == true;
        let mut reader = Reader::new(
            service.name(),
            if has_terminal { Framing::Raw } else { Framing::Multiplexed },
            &query,
            cx.server.masker(),
        );
        let route = route("services", text(&service.raw["ID"]), &query).query("tail", lines);
        let is_cut = feed(host, &route, &mut reader, Instant::now() + LOG_DEADLINE).await?;
        let report = logs::report(vec![reader], &query, BUDGET - 900);
        let lines = if report.text.is_empty() {
            format!("No line matches, of {} read.", report.lines_read)
        } else {
            report.text
        };
        let note = is_cut.then_some("A node did not send all its lines in time.");
        Ok(Answer::new(json!({ "text": lines, "cut": report.cut, "unread": report.engine_errors, "note": note })))
    }
}
