//! Reads sockets from `/proc`, as `ss` and `netstat` may be missing.

use quaymaster_model::Result;
use quaymaster_model::place::User;
use quaymaster_model::system::{Listener, Protocol, SocketOwner, parse_listeners};

use crate::Connection;

const TABLES: &str = "exec 2>/dev/null; cd /proc/net; cat tcp tcp6; printf '\\000'; cat udp udp6";

pub async fn listeners(host: &Connection) -> Result<Vec<Listener>> {
    let output = host.ask(&User::Default, TABLES).await?;
    let text = output.text();
    let tables = [Protocol::Tcp, Protocol::Udp].into_iter().zip(text.split('\0'));
    Ok(tables.flat_map(|(protocol, table)| parse_listeners(protocol, table)).collect())
}

pub async fn owner(host: &Connection, inode: u64) -> Result<Option<SocketOwner>> {
    let script = format!(
        "exec 2>/dev/null; cd /proc
         pid=$(ls -l [0-9]*/fd | sed -n '/\\/fd:$/h; /socket:\\[{inode}\\]$/{{g; s,/.*,,p; q;}}')
         [ \"$pid\" ] && echo \"$pid\" && cat \"$pid/comm\" \"$pid/cgroup\""
    );
    let output = host.ask(&User::Docker, &script).await?;
    let text = output.text();
    let [pid, program, cgroups] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return Ok(None) };
    Ok(pid.parse().ok().map(|pid| SocketOwner { pid, program: program.to_owned(), cgroups: cgroups.to_owned() }))
}
