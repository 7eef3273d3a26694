use super::Rig;
use crate::on_engines;
use crate::support::lab::IDLE;
use crate::support::site::free_port;
use crate::support::*;

on_engines!(
    a_container_is_run_looked_into_renamed_and_undone + podman,
    a_run_that_fails_leaves_nothing_and_says_why + podman,
    limits_change_in_place,
    waiting_ends_with_health_a_line_or_the_reason + podman,
    several_are_acted_on_at_once + podman,
    events_are_folded,
    what_hands_over_the_host_needs_a_person,
);

fn a_container_is_run_looked_into_renamed_and_undone(rig: &mut Rig) {
    let (name, other, port) = (rig.name("container"), rig.name("container"), free_port());
    let arguments = json!({
        "name": name, "image": "lab/busybox", "command": format!("sh -c 'echo $A >/note; {}'", IDLE.replace('\'', "\"")),
        "env": ["A=b c", "DB_PASSWORD=plum-Otter-4471"], "ports": [format!("127.0.0.1:{port}:80")], "memory": "64m", "labels": ["x=y"],
    });
    rig.preview("run_container", arguments.clone()).has("A=b c").lacks("Otter");
    let run = rig.change("run_container", arguments.clone()).succeeded();
    let settings = &rig.inspect("container", &name)["HostConfig"];
    assert_eq!(
        (&settings["Memory"], &settings["PortBindings"]["80/tcp"][0]["HostPort"]),
        (&json!(64 << 20), &json!(port.to_string()))
    );
    assert_eq!(rig.exec(&name, "cat /note"), "b c");
    rig.change("run_container", arguments).fails("container_name_conflict");
    rig.change("run_container", json!({"image": "lab/busybox", "ports": [format!("{port}:80")]}))
        .fails("port_in_use")
        .has(&name);

    rig.read("list_containers", json!({})).ok().has(&name);
    rig.read("inspect_container", json!({"name": name})).ok().lacks("Otter");
    rig.read("execute_command", json!({"container": name, "command": "cat /note"})).has("b c");
    rig.read("file_read", json!({"container": name, "file_path": "/note"})).ok().has("b c");
    rig.read("container_top", json!({"name": name})).ok().has("sleep 1000");
    rig.read("container_changes", json!({"name": name})).ok().has("/note\tadded");

    let renamed = rig.change("rename_container", json!({"name": name, "new_name": other})).succeeded();
    assert!(rig.has("container", &other) && !rig.has("container", &name));
    rig.undo(&renamed).succeeded();
    rig.undo(&run).succeeded();
    assert!(!rig.has("container", &name));
}

fn a_run_that_fails_leaves_nothing_and_says_why(rig: &mut Rig) {
    let name = rig.name("container");
    let mut run = |mut arguments: Value| {
        arguments["name"] = json!(name);
        arguments["image"] = arguments.get("image").cloned().unwrap_or("lab/busybox".into());
        rig.change("run_container", arguments)
    };
    assert!(run(json!({"command": "sh -c 'echo ERROR no config; exit 3'"})).has("ERROR no config").failed);
    assert!(run(json!({"command": "/absent"})).has("/absent").failed);
    run(json!({"networks": ["absent"]})).fails("network_not_found");
    run(json!({"env": ["A=<secret:0123abcd>"]})).fails("mask_misplaced");
    for bad in
        [json!({"ports": ["80:x"]}), json!({"volumes": ["./x:/y"]}), json!({"memory": "lots"}), json!({"env": ["x"]})]
    {
        run(bad).fails("invalid_argument");
    }
    assert!(!rig.has("container", &name));
}

fn limits_change_in_place(rig: &mut Rig) {
    let name = rig.start(&["--memory=64m", "--cpus=1", "lab/busybox", "sh", "-c", IDLE]);
    let before = rig.inspect("container", &name);
    let set = rig
        .change("set_container_limits", json!({"name": name, "memory": "1G", "cpus": 0.5, "restart": "always"}))
        .succeeded();
    let after = rig.inspect("container", &name);
    assert_eq!([&after["HostConfig"]["Memory"], &after["HostConfig"]["NanoCpus"]], [1 << 30, 500_000_000]);
    assert_eq!(after["State"]["StartedAt"], before["State"]["StartedAt"]);
    rig.undo(&set).succeeded();
    assert_eq!(rig.inspect("container", &name)["HostConfig"], before["HostConfig"]);
}

fn waiting_ends_with_health_a_line_or_the_reason(rig: &mut Rig) {
    let script = format!("sleep 1; echo Ready on 80; {IDLE}");
    let name = rig.start(&["--network=none", "lab/busybox", "sh", "-c", &script]);
    rig.read("wait_for_container", json!({"name": name, "log_line": "ready on \\d+"})).ok().has("Ready on 80");
    rig.read("wait_for_container", json!({"name": name})).ok().has("running");
    rig.read("get_logs", json!({"name": name})).ok().has("Ready on 80");
    rig.read("wait_for_container", json!({"name": name, "log_line": "never", "timeout": 1})).fails("timeout");
    let dying = rig.start(&["--network=none", "lab/busybox", "sh", "-c", "sleep 1; echo bye; exit 7"]);
    rig.read("wait_for_container", json!({"name": dying, "log_line": "never"}))
        .fails("container_exited")
        .has("code 7")
        .has("bye");
}

#[test]
fn a_line_from_just_before_the_noted_start_counts_and_one_from_the_run_before_does_not() {
    use crate::support::stand_in::{Response, StandIn, frame};
    let engine = StandIn::new(|path| {
        let state =
            json!({"Status": "running", "FinishedAt": "2026-01-01T00:00:09.5Z", "StartedAt": "2026-01-01T00:00:10Z"});
        let lines = ["2026-01-01T00:00:09.400000000Z earlier\n", "2026-01-01T00:00:09.990000000Z ready\n"];
        match path {
            "/containers/json" => None,
            _ if path.ends_with("/logs") => Some(Response::Body(200, lines.map(frame).concat())),
            _ => path
                .ends_with("/json")
                .then(|| Response::Json(json!({"Id": "f00d".repeat(16), "Name": "/app", "State": state}))),
        }
    });
    let user = engine.user();
    let wait =
        |line: &str| user.run(&["call", "wait_for_container", "name=app", "timeout=0", &format!("log_line={line}")]);
    wait("ready").ok().has("ready");
    wait("earlier").fails("timeout");
}

fn several_are_acted_on_at_once(rig: &mut Rig) {
    let names = [(); 3].map(|()| rig.start(&["--network=none", "lab/busybox", "sh", "-c", IDLE]));
    rig.change("container_action", json!({"name": format!("{},absent", names[0]), "action": "stop"}))
        .fails("not_found");
    rig.change("container_action", json!({"name": names[..2].join(", "), "action": "stop"})).succeeded();
    assert_eq!(names.map(|name| rig.inspect("container", &name)["State"]["Running"].take()), [false, false, true]);
}

fn events_are_folded(rig: &mut Rig) {
    let name = rig.start(&["--network=none", "--restart=on-failure:2", "lab/busybox", "sh", "-c", "exit 4"]);
    eventually("three deaths", || rig.read("list_events", json!({"name": name})).text.contains("die (code 4)\t3\t"));
    rig.read("list_events", json!({"name": name, "since": "3h", "until": "2h"})).ok().has("events: none");
}

fn what_hands_over_the_host_needs_a_person(rig: &mut Rig) {
    for more in
        [json!({"privileged": true}), json!({"volumes": ["/:/host"]}), json!({"volumes": ["/var/run/docker.sock:/s"]})]
    {
        let mut arguments = more;
        arguments["image"] = "lab/busybox".into();
        rig.preview("run_container", arguments).has("risk: destructive");
    }
    let options = ["type=none", "o=bind", "device=/etc"];
    rig.preview("create_volume", json!({"name": "everything", "options": options})).has("risk: destructive");
}

#[test]
fn quaymaster_says_so_before_it_stops_its_own_container() {
    let socket = format!("--volume={}:/var/run/docker.sock", lab::path("local/docker.sock").display());
    let binary = format!("--volume={}:/quaymaster:ro", env!("CARGO_BIN_EXE_quaymaster"));
    let own = Engine::Local.run_image(&[&socket, &binary, "lab/debian", "sh", "-c", IDLE]);
    let call = |words: &str| {
        Engine::Local.docker(&[
            "exec",
            &own.name,
            "sh",
            "-c",
            &format!("/quaymaster call {words} name={} 2>&1; true", own.name),
        ])
    };
    let stop = call("container_action action=stop");
    assert!(stop.contains("Quaymaster runs in this container") && stop.contains("destructive"), "{stop}");
    assert!(call("update_container memory=1g").contains("is where Quaymaster runs"));
}
