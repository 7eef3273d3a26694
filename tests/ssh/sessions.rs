//! One connection is kept, and survives cuts and sshd's limits.

use std::os::unix::net::UnixListener;

use super::rig::*;
use crate::support::stand_in::StandIn;
use crate::support::*;

#[test]
fn one_connection_is_opened_on_first_use_and_shared() {
    let sshd = Sshd::new("");
    let user = sshd.user("");
    let mut server = user.serve(&[]);
    server.tools();
    assert_eq!(sshd.connections(), 0);
    for call in [(); 5].map(|()| server.begin("execute_command", json!({"command": "id -un"}))) {
        server.finish(call).ok().has("root");
    }
    run(&mut server, "echo note >&2; exit 0").ok().has("note").has("Exit code: 0");
    assert_eq!(sshd.connections(), 1);
}

#[test]
fn a_cut_connection_is_opened_again() {
    for options in ["", "AllowStreamLocalForwarding no"] {
        let sshd = Sshd::new(options);
        let user = sshd.user(&format!("docker_socket = '{}'", Engine::Local.address()));
        let container = Engine::Local.idle();
        let mut server = user.serve(&[]);
        for round in 1..=3 {
            server.call("inspect_container", json!({"name": container.name})).ok();
            sshd.cut();
            run(&mut server, "id -un").ok().has("root");
            server.call("execute_command", json!({"command": "id -un", "container": container.name})).ok();
            assert_eq!(sshd.connections(), round + 1);
        }
    }
}

#[test]
fn sessions_do_not_leak_where_two_are_allowed() {
    let user = keyed(&modern("ops", 2222), "");
    let mut server = user.serve(&[]);
    for round in 0..50 {
        if round % 5 == 0 {
            let call = json!({"command": "sleep 5", "as_root": true, "max_wait_time": 1, "wait_seconds": 0});
            server.call("execute_command", call).ok();
        }
        as_root(&mut server, "true").ok().has("Exit code: 0");
    }
}

#[test]
fn calls_beyond_max_sessions_overflow_and_then_queue() {
    let sshd = Sshd::new("MaxSessions 1\nAllowStreamLocalForwarding no");
    let user = sshd.user(&format!("docker_socket = '{}'", Engine::Local.address()));
    let container = Engine::Local.idle();
    let mut server = user.serve(&[]);
    for call in [(); 15].map(|()| server.begin("execute_command", json!({"command": "sleep 0.2; id -un"}))) {
        server.finish(call).ok().has("root");
    }
    // Idle shells now hold every session, and must make way.
    server.call("execute_command", json!({"command": "id -un", "container": container.name})).ok().has("root");
    assert!((2..=5).contains(&sshd.open_connections()));
}

#[test]
fn an_unused_overflow_connection_is_closed() {
    let sshd = Sshd::new("MaxSessions 1\nAllowStreamLocalForwarding no");
    let engine = StandIn::empty();
    let user = sshd.user(&format!("docker_socket = '{}'", engine.address()));
    let mut server = user.serve(&[]);
    // The shell that looks for Docker keeps the main connection's session, and the dialled process fails.
    drop(std::fs::remove_file(engine.socket()).and_then(|()| UnixListener::bind(engine.socket())).unwrap());
    server.call("list_containers", json!({})).fails("docker_unavailable");
    assert!(sshd.connections() > 1);
    eventually("the overflow connection to close", || sshd.open_connections() == 1);
}

#[test]
fn a_silent_command_is_not_a_hang() {
    let sshd = Sshd::new("");
    let (user, gate) = (sshd.user(""), sshd.path("gate"));
    let mut server = user.serve(&[]);
    let command = format!("until [ -e {} ]; do sleep 0.1; done; echo $((6 * 7))", gate.display());
    let id = server.call("execute_command", json!({"command": command, "max_wait_time": 1})).ok().operation();
    sshd.cut();
    std::fs::write(gate, "").unwrap();
    let mut seen = String::new();
    eventually("the command to end", || {
        seen += &server.call("check_process", json!({"process_id": id})).text;
        seen.contains("Exit code: 0")
    });
    assert!(seen.contains("42"), "{seen}");
}

#[test]
fn a_job_survives_a_cut_connection_and_runs_once() {
    let sshd = Sshd::new("");
    let (user, folder) = (sshd.user(""), sshd.path("").display().to_string());
    let mut server = user.serve(&[]);
    let command = "echo ran >>count; echo before; until [ -e go ]; do sleep 0.1; done; echo after";
    let call = json!({"command": command, "workdir": folder, "background": true});
    let id = server.call("execute_command", call).ok().operation();
    sshd.cut();
    std::fs::write(sshd.path("go"), "").unwrap();
    let result = server.call("get_operation", json!({"id": id, "wait_seconds": 100, "offset": 0}));
    result.ok().has("before\nafter\nExit code: 0");
    assert_eq!((sshd.read("count").as_str(), sshd.connections()), ("ran\n", 2));
}
