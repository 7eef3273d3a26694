//! Reads the counters of many cgroups with one `grep`, and works them out as `docker stats` does.

use std::collections::HashMap;

use quaymaster_model::ContainerId;
use quaymaster_model::system::Usage;
use quaymaster_text::quote;

use super::locate::Group;
use crate::system::window::{Window, percent};

const GREP: &str = "grep -sHE '^[0-9]+$|^(usage_usec|(total_)?inactive_file) |rbytes=| (Read|Write) |: *[0-9]+  '";
/// v1 writes "no limit" as nearly the largest number.
const UNLIMITED: u64 = 1 << 62;

/// A controller, its file in v1, and its file in v2.
type Counter = (&'static str, &'static str, &'static str);
const CPU: Counter = ("cpuacct", "cpuacct.usage", "cpu.stat");
const MEMORY: Counter = ("memory", "memory.usage_in_bytes", "memory.current");
const LIMIT: Counter = ("memory", "memory.limit_in_bytes", "memory.max");
const CACHE: Counter = ("memory", "memory.stat", "memory.stat");
const PIDS: Counter = ("pids", "pids.current", "pids.current");
const DISK: Counter = ("blkio", "blkio.throttle.io_service_bytes_recursive", "io.stat");

fn file(group: &Group, (controller, v1, v2): Counter) -> Option<String> {
    group.file(controller, if group.is_v1() { v1 } else { v2 })
}

/// Both begin with the CPU counters, so that each is read at the same point of its script.
pub fn scripts(groups: &[Group]) -> [String; 2] {
    let files = |counters: &[Counter]| {
        let files = counters.iter().flat_map(|&counter| groups.iter().filter_map(move |group| file(group, counter)));
        files.map(|file| format!(" {}", quote::word(&file))).collect::<String>()
    };
    let pids: String = groups.iter().map(|group| format!(" {}", group.pid)).collect();
    // The host's own traffic is not that of a container that shares its network.
    let networks = format!(
        "set --; for pid in{pids}; do [ proc/$pid/net/dev -ef proc/self/net/dev ] || set -- \"$@\" proc/$pid/net/dev; done"
    );
    let cpu = format!("{GREP} /dev/null{}", files(&[CPU]));
    [cpu.clone(), format!("{cpu}\n{networks}\n{GREP} \"$@\" /dev/null{}", files(&[MEMORY, LIMIT, CACHE, PIDS, DISK]))]
}

/// The lines that were read, by file.
struct Reading<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Reading<'a> {
    fn new(text: &'a str) -> Self {
        let mut files: HashMap<&str, Vec<&str>> = HashMap::new();
        for line in text.lines() {
            // A folder's name can hold a colon, but these files' names and lines hold no slash.
            let name = line.rfind('/').unwrap_or(0);
            if let Some(colon) = line[name..].find(':') {
                files.entry(&line[..name + colon]).or_default().push(&line[name + colon + 1..]);
            }
        }
        Self(files)
    }

    fn lines(&self, file: Option<String>) -> &[&'a str] {
        file.and_then(|file| self.0.get(file.as_str())).map_or(&[], Vec::as_slice)
    }

    fn number(&self, group: &Group, counter: Counter, label: &str) -> Option<u64> {
        self.lines(file(group, counter)).iter().find_map(|line| line.strip_prefix(label)?.parse().ok())
    }

    fn cpu_nanoseconds(&self, group: &Group) -> Option<u64> {
        if group.is_v1() {
            self.number(group, CPU, "")
        } else {
            self.number(group, CPU, "usage_usec ")?.checked_mul(1000)
        }
    }

    /// Over all devices.
    fn disk(&self, group: &Group, v1: &str, v2: &str) -> Option<u64> {
        let label = if group.is_v1() { v1 } else { v2 };
        let figures =
            self.lines(file(group, DISK)).iter().filter_map(|line| line.split_once(label)?.1.split(' ').next());
        figures.filter_map(|figure| figure.parse().ok()).reduce(u64::saturating_add).filter(|&bytes| bytes > 0)
    }

    /// Over all links but the loopback.
    fn network(&self, group: &Group, column: usize) -> Option<u64> {
        let links =
            self.lines(Some(format!("proc/{}/net/dev", group.pid))).iter().filter_map(|line| line.split_once(':'));
        let links = links.filter(|(name, _)| name.trim() != "lo");
        links
            .filter_map(|(_, figures)| figures.split_whitespace().nth(column)?.parse().ok())
            .reduce(u64::saturating_add)
    }
}

pub fn usage(groups: &[Group], window: &Window) -> HashMap<ContainerId, Usage> {
    let (before, now) = (Reading::new(&window.first), Reading::new(&window.second));
    let usage = |group: &Group| {
        let spent = now.cpu_nanoseconds(group)?.checked_sub(before.cpu_nanoseconds(group)?)?;
        // The file cache that can be dropped does not count.
        let cache = now.number(group, CACHE, if group.is_v1() { "total_inactive_file " } else { "inactive_file " });
        Some(Usage {
            cpu_percent: Some(percent(spent as f64 / 1e9, window.seconds)),
            memory_bytes: now.number(group, MEMORY, "").map(|used| used.saturating_sub(cache.unwrap_or(0))),
            limit_bytes: now.number(group, LIMIT, "").filter(|&limit| limit < UNLIMITED),
            processes: now.number(group, PIDS, ""),
            net_in_bytes: now.network(group, 0),
            net_out_bytes: now.network(group, 8),
            disk_read_bytes: now.disk(group, " Read ", "rbytes="),
            disk_write_bytes: now.disk(group, " Write ", "wbytes="),
        })
    };
    groups.iter().filter_map(|group| Some((group.id.clone(), usage(group)?))).collect()
}
