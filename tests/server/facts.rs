use crate::support::lab::unique;
use crate::support::places::ssh_user;
use crate::support::systemd::Systemd;
use crate::support::*;

#[test]
fn a_host_without_docker_is_not_broken() {
    let host = Systemd::shared();
    let user = host.user("plain");
    let info = user.run(&["call", "get_system_info"]).ok().has("Debian GNU/Linux 13").has("disks (").has("problem: ");
    let fields = ["init", "package_manager", "login", "kernel"].map(|name| info.field(name));
    assert_eq!(fields, ["systemd", "apt", "plain", &host.sh("uname -r")]);
    info.has("uptime: ").has("load: ").has("memory_available: ").lacks("reboot_needed");

    let hosts = user.run(&["call", "list_hosts"]).ok();
    assert_eq!([hosts.cell("lab", "docker"), hosts.cell("lab", "shell")], ["down", "up (plain)"]);
    user.run(&["doctor"]).ok().has("Shell as plain").has("Docker tools will not work");
}

#[test]
fn a_host_with_both_shows_both() {
    let user = ssh_user("ops", "QM_LAB_MODERN").with("QUAYMASTER_STACKS_DIR", "/tmp");
    user.run(&["call", "get_system_info"]).ok().has("version: 26.1").has("uptime: ").lacks("runs_on").lacks("problem");
    user.run(&["doctor"]).ok().has("Docker 26.1").has("shell as ops");
}

#[test]
fn processes_come_busiest_first_with_their_secrets_masked() {
    let (mut host, mark, secret) = (Systemd::shared(), unique("mark"), "two Zq7vKp2mXw9");
    let busy = format!("/bin/sh -c 'while :; do :; done' {mark} --password '{secret}'");
    let busy = host.service(&format!("User=plain\nRuntimeMaxSec=90\nExecStart={busy}"));
    let idle = host.service(&format!("ExecStart=/bin/sh -c 'sleep 1000; :' {mark}"));
    host.sh(&format!("systemctl start {idle} {busy}"));
    let (_user, mut server) = host.serve("ops", "ask");
    eventually("a reading of the busy one", || {
        let list = server.call("server_processes", json!({"filter": mark})).ok().lacks("Zq7v");
        list.column("user") == ["plain", "root"] && list.column("cpu")[0] != list.column("cpu")[1]
    });
    server.call("server_processes", json!({"filter": mark})).ok().has("--password <secret:");
    server.call("server_processes", json!({"filter": "Zq7v"})).ok().has("processes: none");
    server.call("server_processes", json!({"limit": 2, "sort": "memory"})).ok().has("processes (2)").has("not_shown");
}
