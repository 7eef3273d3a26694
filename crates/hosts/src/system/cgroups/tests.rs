//! The real scripts on a folder laid out as a cgroup v2 host is. The lab's engines use v1.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

use super::*;
use crate::system::window::Window;

const NETWORK: &str = "Inter-|   Receive |  Transmit
 face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed
    lo:     999       1    0    0    0     0          0         0      999       1    0    0    0     0       0          0
  eth0:123456789      2    0    0    0     0          0         0       50       1    0    0    0     0       0          0
  eth1:       1       1    0    0    0     0          0         0        7       1    0    0    0     0       0          0
";

fn write(root: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
    std::fs::write(root.join(file), text).unwrap();
}

fn sh(root: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-c", script]).env("LC_ALL", "C").current_dir(root).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn v2_under_every_driver() {
    let folder = tempfile::tempdir().unwrap();
    let (root, id) = (folder.path(), "0123456789abcdef".repeat(4));
    let (container, elsewhere) = (ContainerId::new(&id), ContainerId::new("f".repeat(64)));
    for (path, inside) in [
        (format!("/docker/{id}"), ""),
        (format!("/system.slice/docker-{id}.scope"), "/init.scope"),
        (format!("/user.slice/user-1000.slice/user@1000.service/user.slice/docker-{id}.scope"), ""),
        (format!("/system.slice/containerd.service/my apps.slice:docker:{id}"), ""),
        (format!("/machine.slice/libpod-{id}.scope"), "/container"),
    ] {
        let counter = |name: &str, text: &str| write(root, &format!("sys/fs/cgroup{path}/{name}"), text);
        write(root, "proc/1/cgroup", "0::/init.scope\n");
        write(root, "proc/70/cgroup", &format!("0::/machine.slice/libpod-conmon-{id}.scope\n"));
        write(root, "proc/80/cgroup", &format!("0::{path}{inside}/nested\n"));
        write(root, "proc/812/cgroup", &format!("0::{path}{inside}\n"));
        write(root, "proc/812/net/dev", NETWORK);
        counter("cpu.stat", "usage_usec 1000000\nuser_usec 900000\n");
        counter("memory.current", "5000\n");
        counter("memory.max", if inside.is_empty() { "max\n" } else { "8192\n" });
        counter("memory.stat", "anon 3000\nactive_file 500\ninactive_file 1000\n");
        counter("pids.current", "3\n");
        counter("io.stat", "8:0 rbytes=10 wbytes=20 rios=1 wios=1 dbytes=9\n8:16 rbytes=1 wbytes=2 rios=1 wios=1\n");

        let groups = locate::groups(&sh(root, locate::SCRIPT), &[&container, &elsewhere]);
        let [first, second] = counters::scripts(&groups);
        let first = sh(root, &first);
        counter("cpu.stat", "usage_usec 1125000\nuser_usec 900000\n");
        let usage = counters::usage(&groups, &Window { first, second: sh(root, &second), seconds: 0.25, uptime: 9.0 });
        let expected = Usage {
            cpu_percent: Some(50.0),
            memory_bytes: Some(4000),
            limit_bytes: (!inside.is_empty()).then_some(8192),
            processes: Some(3),
            net_in_bytes: Some(123_456_790),
            net_out_bytes: Some(57),
            disk_read_bytes: Some(11),
            disk_write_bytes: Some(22),
        };
        assert_eq!(usage, HashMap::from([(container.clone(), expected)]), "{path}");
    }
}
