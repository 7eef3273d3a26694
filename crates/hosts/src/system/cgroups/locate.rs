//! Finds containers' cgroups by the id that every driver puts in their path, wherever their parent is.

use std::collections::HashMap;

use quaymaster_model::ContainerId;

pub const SCRIPT: &str = "grep -sHE ':(|[^:]*(cpuacct|memory|pids|blkio)[^:]*):/.{64}' proc/[0-9]*/cgroup";
const ID_LENGTH: usize = 64;

pub struct Group {
    pub id: ContainerId,
    /// A process in it, whose network is the container's.
    pub pid: u32,
    /// By v1 controller. The one path of v2 has the empty name.
    paths: HashMap<String, String>,
    depth: usize,
}

impl Group {
    /// A host with both keeps its counters in v1.
    pub fn is_v1(&self) -> bool {
        self.paths.contains_key("cpuacct")
    }

    pub fn file(&self, controller: &str, name: &str) -> Option<String> {
        let controller = if self.is_v1() { controller } else { "" };
        let path = self.paths.get(controller)?;
        Some(format!("{}{path}/{name}", format!("sys/fs/cgroup/{controller}").trim_end_matches('/')))
    }
}

/// Takes lines such as `proc/812/cgroup:0::/system.slice/docker-ID.scope`.
pub fn groups(memberships: &str, containers: &[&ContainerId]) -> Vec<Group> {
    let wanted: HashMap<&str, &ContainerId> = containers.iter().map(|&id| (id.as_str(), id)).collect();
    let mut groups: HashMap<&str, Group> = HashMap::new();
    for (pid, controllers, path) in memberships.lines().filter_map(membership) {
        let mut end = 0;
        for part in path.split('/') {
            end += part.len() + 1;
            let Some(&id) = id_in(part).and_then(|id| wanted.get(id)) else { continue };
            // What lies deeper belongs to an init or an engine inside, and may have another network.
            let (own, depth) = (&path[..end - 1], path.len() + 1 - end);
            let fresh = || Group { id: id.clone(), pid, paths: HashMap::new(), depth };
            let group = groups.entry(id.as_str()).or_insert_with(fresh);
            (group.depth, group.pid) = (group.depth, group.pid).min((depth, pid));
            group.paths.extend(controllers.split(',').map(|controller| (controller.to_owned(), own.to_owned())));
        }
    }
    groups.into_values().collect()
}

fn membership(line: &str) -> Option<(u32, &str, &str)> {
    let (pid, rest) = line.strip_prefix("proc/")?.split_once("/cgroup:")?;
    let (controllers, path) = rest.split_once(':')?.1.split_once(':')?;
    // A path that climbs is outside the cgroups that are mounted here.
    (!path.contains("/..")).then_some((pid.parse().ok()?, controllers, path))
}

/// Podman gives a container's monitor a cgroup with the same id.
fn id_in(part: &str) -> Option<&str> {
    let name = part.trim_end_matches(".scope");
    name.get(name.len().checked_sub(ID_LENGTH)?..).filter(|_| !name.contains("conmon"))
}
