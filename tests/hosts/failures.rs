//! Engines that are missing, dead or broken.

use std::os::unix::net::UnixListener;

use crate::support::stand_in::{Response, StandIn};
use crate::support::*;

/// What the engine sends, and the code of the error.
type Case = (fn() -> Response, &'static str);

const CUT_SHORT: &str = "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n[";

#[test]
fn the_server_outlives_a_missing_and_a_dead_engine() {
    let user = User::new();
    let socket = user.path("docker.sock");
    let mut server = user.serve(&["--host", &format!("nas=unix://{}", socket.display())]);
    let mut list = || server.call("list_containers", json!({}));
    list().fails("docker_unavailable").has("docker.sock").has("Install or start Docker");
    drop(UnixListener::bind(&socket).unwrap());
    list().fails("docker_unavailable").has("engine is running");

    let engine = StandIn::empty();
    std::fs::rename(engine.socket(), &socket).unwrap();
    list().ok();
}

#[test]
fn garbage_is_a_short_error() {
    let cases: [Case; 7] = [
        (|| Response::Body(200, b"<html>router</html>".into()), "docker_error"),
        (|| Response::Body(502, "<p>Bad gateway</p>\n".repeat(9_000).into()), "docker_error"),
        (|| Response::Body(200, vec![0xff; 99]), "docker_error"),
        (|| Response::Json(json!(7)), "docker_error"),
        (|| Response::Json(Value::Null), "docker_error"),
        (|| Response::Broken("SSH-2.0-OpenSSH\r\n"), "docker_unavailable"),
        (|| Response::Broken(CUT_SHORT), "docker_unavailable"),
    ];
    for (garbage, code) in cases {
        let engine = StandIn::new(move |path| (path != "/_ping").then(garbage));
        let user = engine.user();
        let mut server = user.serve(&[]);
        for (tool, arguments) in [
            ("list_containers", json!({})),
            ("inspect_container", json!({"name": "router"})),
            ("get_logs", json!({"name": "router"})),
            ("container_action", json!({"name": "router", "action": "stop"})),
        ] {
            let reply = server.call(tool, arguments).fails(code);
            assert!(reply.text.len() < 1_000, "{tool}: {}", reply.text);
        }
        assert!(server.call("get_system_info", json!({})).ok().field("problem").len() < 1_000);
        assert_eq!(server.call("list_hosts", json!({})).cell("local", "docker"), "down");
    }
}

#[test]
fn a_change_whose_answer_is_lost_is_unknown_and_is_not_sent_again() {
    let cases: [Case; 3] = [
        (|| Response::Broken(""), "docker_unavailable"),
        (|| Response::Broken(CUT_SHORT), "docker_unavailable"),
        (|| Response::Body(504, b"Gateway Timeout".into()), "docker_error"),
    ];
    for (loss, code) in cases {
        let engine = StandIn::with_app(move |path| path.ends_with("/restart").then(loss));
        let user = engine.user();
        let mut server = user.serve(&["--approval", "off"]);
        let reply = server.call("container_action", json!({"name": "app", "action": "restart"}));
        reply.fails(code).has("changed: unknown").has("before you retry");
        server.call("list_containers", json!({})).ok();
        server.close();
        assert_eq!(engine.count("POST"), 1);
    }
}
