//! Engines that are large, old, new or not quite Docker.

use crate::support::stand_in::{Response, StandIn, frame};
use crate::support::*;

fn listing(containers: Value) -> StandIn {
    StandIn::new(move |path| (path == "/containers/json").then(|| Response::Json(containers.clone())))
}

fn list_of(count: usize) -> Reply {
    let labels: Value = (0..30).map(|label| (format!("org.example.l{label}"), "x".repeat(30))).collect();
    let container = |number| {
        json!({
            "Id": format!("{number:064x}"), "Names": [format!("/app-{number}")], "Labels": labels,
            "Image": "example/app:1", "State": "running",
            "Status": if number == count { "Up 3 hours (unhealthy)" } else { "Up 3 hours" },
        })
    };
    listing((1..=count).map(container).collect()).user().run(&["call", "list_containers"]).ok()
}

#[test]
fn a_long_list_has_short_rows_and_states_its_cut() {
    let sixty = list_of(60).has("containers (60):").lacks("org.example").lacks("cut:");
    assert!(sixty.column("name").len() == 60 && sixty.text.len() < 3_000);
    let many = list_of(500).has("app-500").has("Filter by");
    assert!(many.field("cut").starts_with(&format!("{} of 500", many.column("name").len())));
    assert!(many.text.len() <= 10_000);
}

#[test]
fn a_window_holds_where_the_log_driver_ignores_it() {
    let lines = ["09:50:00.000000000Z early", "10:00:00.000000000Z within", "10:10:00.000000000Z late"];
    let log = lines.map(|line| frame(&format!("2026-03-09T{line}\n"))).concat();
    let engine = StandIn::with_app(move |path| path.ends_with("/logs").then(|| Response::Body(200, log.clone())));
    let call = ["call", "get_logs", "name=app", "since=2026-03-09 09:55", "until=2026-03-09 10:05"];
    engine.user().run(&call).ok().has("within").lacks("early").lacks("late");
}

#[test]
fn the_version_is_agreed_with_each_engine_and_again_when_it_is_swapped() {
    let engine = StandIn::empty();
    let user = engine.user();
    let mut lasting = user.serve(&[]);
    for (oldest, newest, agreed) in [(44, 52, "1.52"), (12, 43, "1.43"), (44, 60, "1.52"), (55, 60, "1.55")] {
        engine.speak(oldest, newest);
        for server in [&mut lasting, &mut user.serve(&[])] {
            server.call("list_containers", json!({})).ok();
            assert_eq!(server.call("list_hosts", json!({})).cell("local", "api"), agreed);
        }
    }
}

#[test]
fn podmans_states_and_nulls_are_read() {
    let container = |state: &str| {
        json!({
            "Id": state, "Names": [state], "Image": "docker.io/library/redis:7", "State": state,
            "Status": "", "Ports": null, "Labels": null, "Mounts": null, "NetworkSettings": null,
        })
    };
    let engine = listing(["configured", "novel", "stopped", "stopping"].map(container).into());
    let list = engine.user().run(&["call", "list_containers"]).ok().has("\tredis:7");
    assert_eq!(list.column("state"), ["created", "unknown", "exited", "stopping"]);

    let engine = StandIn::with_app(|path| match path.rsplit('/').next()? {
        "json" if path != "/containers/json" => Some(Response::Json(json!({
            "Id": "f00d", "Name": "app", "Args": null, "Mounts": null, "HostConfig": null,
            "State": {"Status": "running", "Health": {"Status": "", "Log": null}},
            "Config": {"Env": null, "Labels": null, "Entrypoint": "sh", "StopSignal": 15},
        }))),
        "stats" => Some(Response::Json(json!({"networks": null, "memory_stats": {"usage": 5}}))),
        _ => None,
    });
    for tool in ["inspect_container", "get_stats"] {
        engine.user().run(&["call", tool, "name=app"]).ok().has("app").lacks("null");
    }
}

#[test]
fn a_proxy_that_withholds_events_still_lists() {
    let engine =
        StandIn::new(|path| matches!(path, "/events" | "/info").then(|| Response::Body(403, b"Forbidden".into())));
    engine.user().run(&["call", "list_containers"]).ok();
    engine.user().run(&["call", "get_system_info"]).ok().has("problem: ").has("proxy");
}
