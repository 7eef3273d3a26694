//! The host at a glance.

use std::collections::{HashMap, HashSet};

use quaymaster_model::Result;
use quaymaster_model::place::User;
use quaymaster_model::system::{Disk, Facts};

use super::packages::DETECT;
use crate::Connection;

/// Prints `name value` lines, then the disks. `df` hangs on a dead network mount.
const SCRIPT: &str = r#"exec 2>/dev/null
for file in /etc/os-release /usr/lib/os-release; do
    [ -r $file ] && while IFS== read -r name value; do [ "$name" = PRETTY_NAME ] && echo "os $value"; done <$file && break
done
uname -snrm | { read -r system name kernel machine; printf '%s\n' "system $system" "hostname $name" "kernel $kernel" "architecture $machine"; }
echo "login $(id -un)"
read -r one five fifteen _ </proc/loadavg && echo "load $one $five $fifteen"
read -r up _ </proc/uptime && echo "uptime ${up%.*}"
echo "cpus $(grep -c '^cpu[0-9]' /proc/stat)"
grep -E '^(Mem|Swap)' /proc/meminfo
if [ -d /run/systemd/system ]; then echo init systemd
elif [ -d /run/openrc ]; then echo init openrc
else read -r init </proc/1/comm && echo "init $init"; fi
read -r kernel </proc/sys/kernel/osrelease
if [ -e /run/reboot-required ] || [ -e /run/reboot-needed ]; then echo 'reboot yes, an update asks for it'
elif [ ! -e /.dockerenv ] && [ ! -d "/lib/modules/$kernel" ]; then
    for other in /lib/modules/*/kernel; do [ -d "$other" ] && echo 'reboot probably, the running kernel is no longer installed' && break; done
fi
echo disks
if timeout 1 true; then timeout 3 df -Pk || timeout 3 df -Pkl; else df -Pk; fi"#;

pub async fn read(host: &Connection) -> Result<Facts> {
    let script = format!("printf 'packages '; {DETECT}; echo\n{SCRIPT}");
    Ok(parse(&host.ask(&User::Default, &script).await?.text()))
}

fn parse(text: &str) -> Facts {
    let (fields, df) = text.split_once("\ndisks\n").unwrap_or((text, ""));
    let fields: HashMap<&str, &str> = fields.lines().filter_map(|line| line.split_once(' ')).collect();
    let text =
        |name| Some(fields.get(name)?.trim().trim_matches(['"', '\'']).to_owned()).filter(|text| !text.is_empty());
    let number = |name| text(name)?.trim_end_matches(" kB").parse::<u64>().ok();
    let bytes = |name| number(name)?.checked_mul(1024);
    let swap_bytes = bytes("SwapTotal:");
    Facts {
        hostname: text("hostname"),
        os: text("os").or_else(|| text("system")),
        kernel: text("kernel"),
        architecture: text("architecture"),
        cpus: number("cpus"),
        load: text("load"),
        uptime_seconds: number("uptime"),
        memory_bytes: bytes("MemTotal:"),
        memory_available_bytes: bytes("MemAvailable:"),
        swap_bytes,
        swap_used_bytes: swap_bytes.filter(|&all| all > 0).and_then(|all| all.checked_sub(bytes("SwapFree:")?)),
        init: text("init"),
        package_manager: text("packages").and_then(|name| name.parse().ok()),
        reboot_needed: text("reboot"),
        login: text("login"),
        disks: disks(df),
    }
}

/// Each real file system once, at its shortest path.
fn disks(df: &str) -> Vec<Disk> {
    let mut disks: Vec<(&str, Disk)> = df.lines().filter_map(disk).collect();
    disks.sort_by_key(|(_, disk)| disk.mount.len());
    let mut seen = HashSet::new();
    disks.retain(|(source, disk)| {
        let is_virtual = ["tmpfs", "devtmpfs", "udev", "shm", "overlay", "efivarfs", "none"].contains(source);
        // A snap is always full.
        let is_snap = source.starts_with("/dev/loop") && disk.mount.contains("/snap/");
        (disk.mount == "/" || !(is_virtual || is_snap)) && seen.insert(*source)
    });
    disks.into_iter().map(|(_, disk)| disk).collect()
}

/// The source and the mount point may both hold spaces.
pub fn disk(line: &str) -> Option<(&str, Disk)> {
    let (figures, mount) = line.split_once("% ")?;
    let mut numbers = figures.split_whitespace().rev().map(|word| word.parse::<u64>().ok());
    let (used_percent, free, size) = (numbers.next()??, numbers.next()??, numbers.nth(1)??);
    let (size_bytes, free_bytes) = (size.checked_mul(1024)?, free.checked_mul(1024)?);
    let source = figures.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ').len();
    let source = &figures[..figures[source..].find(' ').map_or(source, |rest| source + rest)];
    Some((source, Disk { mount: mount.trim().to_owned(), size_bytes, free_bytes, used_percent }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_real_disk_shows_once() {
        let df = "Filesystem 1024-blocks Used Available Capacity Mounted on
tmpfs 100 0 100 0% /run
/dev/sda1 1000 400 550 43% /srv/bound
/dev/sda1 1000 400 550 43% /
/dev/sda2 1000 1000 0 100% /data
overlay 1000 400 550 43% /var/lib/docker/overlay2/abc/merged
/dev/loop3 64 64 0 100% /snap/core/1
//nas/My Share 2000 500 1500 25% /mnt/My Share";
        let disks = super::disks(df);
        let disks: Vec<_> = disks.iter().map(|disk| (disk.mount.as_str(), disk.free_bytes / 1024)).collect();
        assert_eq!(disks, [("/", 550), ("/data", 0), ("/mnt/My Share", 1500)]);
    }
}
