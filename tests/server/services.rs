use crate::support::places::ssh_user;
use crate::support::systemd::Systemd;
use crate::support::*;

const SLEEPER: &str = "ExecStart=/bin/sleep 1000\nExecReload=/bin/true";

#[test]
fn a_service_is_started_stopped_and_enabled_with_undo() {
    let mut host = Systemd::shared();
    let (unit, (_user, mut server)) = (host.service(SLEEPER), host.serve("ops", "ask"));
    let act = |action: &str| json!({"unit": unit, "action": action});
    let shown = |property: &str| host.sh(&format!("systemctl show --value -p {property} {unit}"));

    server.call("server_service", act("reload")).fails("conflict").has("action=start");
    server.call("server_service", act("start")).previews().has("as root").has("undo: possible");
    assert_eq!(shown("ActiveState"), "inactive");
    let start = server.confirm("server_service", act("start")).succeeded().has("is active (running)").operation();
    let status = server.call("server_service", json!({"unit": unit})).ok().has("for: ");
    assert_eq!(status.field("pid"), shown("MainPID"));
    server.call("server_service", act("start")).ok().has("already");
    server.confirm("server_service", act("reload")).succeeded();
    server.confirm("server_service", act("restart")).succeeded();
    assert_ne!(status.field("pid"), shown("MainPID"));

    let stop = server.confirm("server_service", act("stop")).succeeded().operation();
    server.call("undo_operation", json!({"id": start})).fails("changed_since").has("inactive");
    server.confirm("undo_operation", json!({"id": stop})).succeeded();
    assert_eq!(shown("ActiveState"), "active");

    let enable = server.confirm("server_service", act("enable")).succeeded().operation();
    assert_eq!(shown("UnitFileState"), "enabled");
    server.confirm("undo_operation", json!({"id": enable})).succeeded();
    assert_eq!(shown("UnitFileState"), "disabled");
    server.confirm("server_service", json!({"action": "daemon-reload"})).ok();
}

#[test]
fn a_service_that_dies_is_a_failure_with_its_last_words() {
    let mut host = Systemd::shared();
    let dies = "ExecStart=/bin/sh -c 'echo no such database; sleep 0.1; exit 3'";
    let (unit, (_user, mut server)) = (host.service(dies), host.serve("root", "off"));
    let start = server.call("server_service", json!({"unit": unit, "action": "start"}));
    start.fails("command_failed").has("status 3").has("no such database");
    server.call("server_service", json!({"unit": unit})).ok().has("state: failed").has("no such database");
    server.call("server_service", json!({"action": "failed"})).ok().has(&unit).lacks("journald");
    assert_eq!(server.call("server_service", json!({})).ok().has("journald").column("state")[0], "failed");

    let (_user, mut server) = host.serve("ops", "ask");
    server.call("server_service", json!({"unit": unit})).ok().has("as_root").lacks("no such database");
    server.confirm("server_service", json!({"unit": unit, "as_root": true})).ok().has("no such database");
}

#[test]
fn a_one_off_that_ends_well_is_no_failure() {
    let mut host = Systemd::shared();
    let (unit, (_user, mut server)) = (host.service("Type=oneshot\nExecStart=/bin/true"), host.serve("ops", "off"));
    server.call("server_service", json!({"unit": unit, "action": "start"})).succeeded().lacks("undo_operation");
}

#[test]
fn what_cannot_be_done_is_refused_and_what_cuts_the_host_off_needs_a_person() {
    let mut host = Systemd::shared();
    let (unit, (_user, mut server)) = (host.service(SLEEPER), host.serve("plain", "ask"));
    for name in ["--all", "ss*", "a; b", "/etc/passwd"] {
        server.call("server_service", json!({"unit": name, "action": "stop"})).fails("invalid_argument");
    }
    server.call("server_service", json!({"action": "stop"})).fails("invalid_argument");
    server.call("server_service", json!({"unit": "systemd-journal"})).fails("not_found").has("systemd-journald");
    server.call("server_service", json!({"unit": "docker", "action": "start"})).fails("conflict").has("masked");
    server.confirm("server_service", json!({"unit": unit, "action": "start"})).fails("sudo_failed").has("changed: no");
    for (unit, action) in [("ssh", "stop"), ("reboot.target", "start")] {
        server.call("server_service", json!({"unit": unit, "action": action})).previews().has("risk: destructive");
    }
    ssh_user("ops", "QM_LAB_MODERN").run(&["call", "server_service"]).fails("unsupported").has("systemd");
}
