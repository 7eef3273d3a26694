use std::time::Duration;

use futures_util::{StreamExt, stream};
use quaymaster_model::ContainerId;
use quaymaster_model::docker::{ApiPath, Phase};
use quaymaster_model::system::Usage;

use crate::prelude::*;

/// The time between the two readings that a CPU figure needs.
const WINDOW: Duration = Duration::from_millis(250);
/// Older engines answer once a second, however many are asked.
const MOST_AT_ONCE: usize = 100;

/// Which containers use the most CPU and memory (RAM), with network and disk use.
#[derive(Deserialize, JsonSchema)]
pub struct GetStats {
    /// A container or a stack. Default: all.
    name: Option<String>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    usage: Usage,
}

tool!(GetStats, "get_stats", Read, Fleet, [Core, Docker]);

impl GetStats {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let targets: Vec<(ContainerId, String, Phase)> = match given(&self.name) {
            Some(name) => {
                let containers = host.container_or_stack(name).await?;
                containers.iter().map(|one| (one.id.clone(), one.name().to_owned(), one.state().phase())).collect()
            }
            None => host
                .containers()
                .await?
                .iter()
                .map(|one| (one.id.clone(), one.name().to_owned(), one.state.phase()))
                .collect(),
        };
        let (stopped, running): (Vec<_>, Vec<_>) =
            targets.into_iter().partition(|(.., phase)| *phase == Phase::Stopped);
        let ids: Vec<&ContainerId> = running.iter().map(|(id, ..)| id).collect();
        // Whatever keeps the cgroups from being read, the Engine can still answer.
        let mut usage = host.system().usage(&ids).await.unwrap_or_default();
        let unread = ids.into_iter().filter(|id| !usage.contains_key(id)).cloned().collect();
        usage.extend(ask_engine(host, unread).await?);

        let mut rows: Vec<Row> =
            running.into_iter().filter_map(|(id, name, _)| Some(Row { name, usage: usage.remove(&id)? })).collect();
        rows.sort_by_key(|Row { usage, .. }| {
            std::cmp::Reverse((usage.cpu_percent.unwrap_or(0.0) as u64, usage.memory_bytes))
        });
        let stopped: Vec<String> =
            stopped.into_iter().filter(|_| given(&self.name).is_some()).map(|(_, name, _)| name).collect();
        Ok(Answer::table("containers", rows).with("not_running", stopped).rest("Name a container or a stack.").into())
    }
}

async fn ask_engine(host: &dyn Host, ids: Vec<ContainerId>) -> Result<Vec<(ContainerId, Usage)>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let sampling = stream::iter(ids).map(|id| async { (sample(host, &id).await, id) }).buffer_unordered(MOST_AT_ONCE);
    let info = ApiPath::new(["info"]);
    let (samples, info) = futures_util::future::join(sampling.collect::<Vec<_>>(), host.json::<Value>(&info)).await;
    let host_memory = info.ok().and_then(|info| info["MemTotal"].as_u64());
    let mut found = Vec::new();
    for (sample, id) in samples {
        match sample {
            Ok(usage) => {
                // A container with no limit reports all of the host's memory.
                let limit_bytes = usage.limit_bytes.filter(|&limit| Some(limit) != host_memory);
                found.push((id, Usage { limit_bytes, ..usage }));
            }
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

async fn sample(host: &dyn Host, id: &ContainerId) -> Result<Usage> {
    let path = ApiPath::new(["containers", id.as_str(), "stats"]).query("stream", 0).query("one-shot", 1);
    let first = reading(host, &path).await?;
    // An engine that does not know `one-shot` has taken two readings itself.
    if first["precpu_stats"]["system_cpu_usage"].as_u64().is_some_and(|usage| usage > 0) {
        return Ok(usage(&first["precpu_stats"], &first));
    }
    tokio::time::sleep(WINDOW).await;
    Ok(usage(&first["cpu_stats"], &reading(host, &path).await?))
}

/// The Engine sends nothing for a container that is removed while it is asked.
async fn reading(host: &dyn Host, path: &ApiPath) -> Result<Value> {
    match host.get(path).await? {
        body if body.is_empty() => {
            Err(Error::new(Code::NotFound, "The container is gone.", "list_containers shows the rest."))
        }
        body => quaymaster_model::docker::parse(&body),
    }
}

fn usage(cpu_before: &Value, stats: &Value) -> Usage {
    let (cpu, memory) = (&stats["cpu_stats"], &stats["memory_stats"]);
    let growth = |pointer| cpu.pointer(pointer)?.as_u64()?.checked_sub(cpu_before.pointer(pointer)?.as_u64()?);
    let share = || {
        Some(growth("/cpu_usage/total_usage")? as f64 / growth("/system_cpu_usage").filter(|&time| time > 0)? as f64)
    };
    let cores = cpu["online_cpus"].as_f64().unwrap_or(1.0);
    // As `docker stats` does, leave out the file cache that can be dropped (cgroup v1, then v2).
    let cache = memory["stats"]["total_inactive_file"].as_u64().or(memory["stats"]["inactive_file"].as_u64());
    let network = |field| Some(stats["networks"].as_object()?.values().filter_map(|link| link[field].as_u64()).sum());
    let disk = |direction: &str| {
        let entries = stats["blkio_stats"]["io_service_bytes_recursive"].as_array()?.iter();
        let entries = entries.filter(|entry| entry["op"].as_str().is_some_and(|op| op.eq_ignore_ascii_case(direction)));
        Some(entries.filter_map(|entry| entry["value"].as_u64()).sum()).filter(|&bytes: &u64| bytes > 0)
    };
    Usage {
        cpu_percent: share().map(|share| (share * cores * 1000.0).round() / 10.0),
        memory_bytes: memory["usage"].as_u64().map(|usage| usage.saturating_sub(cache.unwrap_or(0))),
        limit_bytes: memory["limit"].as_u64(),
        processes: stats["pids_stats"]["current"].as_u64(),
        net_in_bytes: network("rx_bytes"),
        net_out_bytes: network("tx_bytes"),
        disk_read_bytes: disk("read"),
        disk_write_bytes: disk("write"),
    }
}
