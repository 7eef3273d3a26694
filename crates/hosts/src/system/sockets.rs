//! Reads sockets from `/proc`, as `ss` and `netstat` may be missing.

use std::collections::HashMap;

use quaymaster_model::docker::Container;
use quaymaster_model::place::{Place, User};
use quaymaster_model::system::{Listener, Protocol, SocketOwner, parse_listeners};
use quaymaster_model::{ContainerId, Result};

use crate::Connection;

/// Picks the sockets that wait, and the lines of `cgroup`, of each process in `$@`. A table takes the kernel
/// milliseconds even if it is empty, so those that `sockstat` counts as empty are left out.
const GREP: &str = r#"exec 2>/dev/null; cd /proc; files=
for p; do
    unused=
    for s in sockstat sockstat6; do while read -r kind _ count _; do [ "$count" = 0 ] && unused="$unused $kind"; done <$p/net/$s; done
    for t in TCP:tcp TCP6:tcp6 UDP:udp UDP6:udp6; do case $unused in *" ${t%:*}:"*) ;; *) files="$files $p/net/${t#*:}" ;; esac; done
    files="$files $p/cgroup"
done
grep -sH -e ' 0A ' -e ' 07 ' -e :/ $files"#;
const OWNERS: &str = r"exec 2>/dev/null; cd /proc
ls -l [0-9]*/fd /dev/null | grep -E '/fd:$|socket:\['; grep -sH '' [0-9]*/comm [0-9]*/cgroup";

/// Takes lines such as `812/net/tcp6: ...`, and gives each process's listeners.
fn by_process(found: &str) -> HashMap<&str, Vec<Listener>> {
    let mut listeners: HashMap<&str, Vec<Listener>> = HashMap::new();
    for (file, line) in found.lines().filter_map(|line| line.split_once(':')) {
        if let Some((process, table)) = file.split_once("/net/") {
            let protocol = if table.starts_with("tcp") { Protocol::Tcp } else { Protocol::Udp };
            listeners.entry(process).or_default().extend(parse_listeners(protocol, line));
        }
    }
    listeners
}

/// Those of a place's own network namespace. None if `grep` is missing there.
pub async fn listeners(host: &Connection, place: &Place) -> Result<Option<Vec<Listener>>> {
    let output = host.query(place, &format!("set -- self\n{GREP}")).await?;
    Ok((output.code <= 2).then(|| by_process(&output.text()).remove("self").unwrap_or_default()))
}

/// Through the host's `/proc`, which any user may read. A process counts only if its cgroup names the container.
pub async fn listeners_from_host(host: &Connection, containers: &[&Container]) -> HashMap<ContainerId, Vec<Listener>> {
    let processes: Vec<(&ContainerId, String)> =
        containers.iter().filter_map(|one| Some((&one.id, one.number("/State/Pid")?.to_string()))).collect();
    if processes.is_empty() {
        return HashMap::new();
    }
    let pids: String = processes.iter().map(|(_, pid)| format!(" {pid}")).collect();
    let Ok(output) = host.query(&Place::host(User::Docker), &format!("set --{pids}\n{GREP}")).await else {
        return HashMap::new();
    };
    let found = output.text();
    let groups: HashMap<&str, String> = file_lines(&found, "/cgroup:");
    let mut listeners = by_process(&found);
    let genuine =
        processes.iter().filter(|(id, pid)| groups.get(pid.as_str()).is_some_and(|it| it.contains(id.as_str())));
    genuine.map(|(id, pid)| ((*id).clone(), listeners.remove(pid.as_str()).unwrap_or_default())).collect()
}

/// What `grep -H` printed of one file of each process.
fn file_lines<'a>(found: &'a str, file: &str) -> HashMap<&'a str, String> {
    let mut texts: HashMap<&str, String> = HashMap::new();
    for (pid, line) in found.lines().filter_map(|line| line.split_once(file)) {
        texts.entry(pid).or_default().push_str(line);
    }
    texts
}

/// Of the processes that share a socket, the oldest owns it, unless that is the init system, which only hands it on.
pub async fn owners(host: &Connection, place: &Place) -> Result<HashMap<u64, SocketOwner>> {
    let output = host.query(place, OWNERS).await?;
    let found = output.text();
    let (programs, groups) = (file_lines(&found, "/comm:"), file_lines(&found, "/cgroup:"));
    let (mut owners, mut process) = (HashMap::<u64, SocketOwner>::new(), "");
    let rank = |pid: u32| (pid == 1, pid);
    for line in found.lines() {
        let inode = || line.rsplit_once("socket:[")?.1.strip_suffix(']')?.parse::<u64>().ok();
        if let Some(pid) = line.strip_suffix("/fd:") {
            process = pid;
        } else if let (Some(inode), Ok(pid)) = (inode(), process.parse())
            && owners.get(&inode).is_none_or(|known| rank(pid) < rank(known.pid))
        {
            let text = |texts: &HashMap<&str, String>| texts.get(process).cloned().unwrap_or_default();
            owners.insert(inode, SocketOwner { pid, program: text(&programs), cgroups: text(&groups) });
        }
    }
    Ok(owners)
}
