use crate::on_both_sites;
use crate::support::site::{IDLER, QUICKLY, Site};
use crate::support::*;

on_both_sites!(stop_start_restart_and_down, a_profile_is_stopped_alone);

const WELL: &str = "healthcheck: {test: 'true', interval: 200ms}";

fn stop_start_restart_and_down(site: &Site) {
    site.up(&format!("services:\n  web: {{{IDLER}, {WELL}, volumes: ['data:/d', /anon]}}\nvolumes: {{data: {{}}}}\n"));
    site.exec("web", "echo 1 >/d/f; echo 2 >/anon/f");
    let mut server = site.serve();
    site.act(&mut server, "start").ok().has("already");
    let stopped = site.act(&mut server, "stop").succeeded().operation();
    assert_eq!(site.field("web", "State.Status"), "exited");
    server.call("undo_operation", json!({"id": stopped})).succeeded().has("web is healthy");
    let started = site.field("web", "State.StartedAt");
    site.act(&mut server, "restart").succeeded();
    assert_ne!(site.field("web", "State.StartedAt"), started);

    site.act(&mut site.serve_in("auto"), "down").previews().has("Volumes are kept").has("Anonymous volume");
    let down = site.act(&mut server, "down").succeeded().operation();
    assert_eq!([site.owned("container").len(), site.owned("network").len(), site.owned("volume").len()], [0, 0, 1]);
    server.call("undo_operation", json!({"id": down})).succeeded();
    assert_eq!(site.exec("web", "cat /d/f /anon/f"), "1\n2");

    let with_volumes = json!({"action": "down", "remove_volumes": true});
    let preview = site.change(&mut site.serve_in("auto"), "stack_action", with_volumes.clone()).previews();
    preview.has(&format!("volume {}_data (2B)", site.name)).has("undo: not possible");
    site.change(&mut server, "stack_action", with_volumes).succeeded();
    assert_eq!(site.owned("volume").len(), 0);
}

fn a_profile_is_stopped_alone(site: &Site) {
    site.write(
        "compose.yaml",
        format!("services:\n  web: {{{IDLER}, {WELL}}}\n  dbg: {{{IDLER}, {WELL}, profiles: [dbg]}}\n"),
    );
    let mut server = site.serve();
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.field("dbg", "Id"), "gone");
    let only = |action: &str| json!({"action": action, "services": ["dbg"]});
    site.change(&mut server, "stack_action", only("deploy")).succeeded();
    for action in ["stop", "down"] {
        site.change(&mut site.serve_in("ask"), "stack_action", only(action)).previews().has("dbg").lacks("web");
        site.change(&mut server, "stack_action", only(action)).succeeded();
        site.get(&mut server).has("status: running");
    }
    assert_eq!((site.field("dbg", "Id"), site.field("web", "State.Status")), ("gone".into(), "running".into()));
}

#[test]
fn a_list_of_stacks_is_approved_once_and_one_failure_stops_no_other() {
    let sites = [Site::local(), Site::local(), Site::local()];
    let with = |check: &str| format!("services:\n  web: {{{IDLER}, healthcheck: {{test: '{check}', {QUICKLY}}}}}\n");
    for (site, check) in sites.iter().zip(["echo", "false", "echo"]) {
        site.up(&with("true"));
        site.write("compose.yaml", with(check));
    }
    let names = sites.iter().map(|site| site.name.as_str()).collect::<Vec<_>>().join(",");
    let mut server = sites[0].serve_in("ask");
    let reply = server.confirm("stack_action", json!({"name": names, "action": "deploy", "wait_seconds": 120}));
    let reply = reply.fails("unhealthy").has(&format!("1 of 3 failed: {}", sites[1].name)).has("Rolled back");
    let checks = || sites.iter().map(|site| site.field("web", "Config.Healthcheck.Test")).collect::<Vec<_>>();
    assert_eq!(checks(), ["[CMD-SHELL echo]", "[CMD-SHELL true]", "[CMD-SHELL echo]"]);
    server.confirm("undo_operation", json!({"id": format!("{}_3", reply.operation())})).succeeded();
    assert_eq!(checks()[2], "[CMD-SHELL true]");
}

#[test]
fn the_preview_of_a_list_says_what_can_be_undone() {
    let sites = [Site::local(), Site::local()];
    sites[0].up(&format!("services:\n  web: {{{IDLER}}}\n"));
    sites[1].up(&format!("services:\n  web: {{{IDLER}, volumes: ['data:/d']}}\nvolumes: {{data: {{}}}}\n"));
    let (mut server, names) = (sites[0].serve_in("strict"), format!("{},{}", sites[0].name, sites[1].name));
    let mut preview = |action: &str| {
        let arguments = json!({"name": names, "action": action, "remove_volumes": action == "down"});
        server.call("stack_action", arguments).previews()
    };
    preview("stop").has("part by part: give undo_operation this id with _1");
    preview("down").has(&format!("part by part (but not for {})", sites[1].name));
    preview("restart").has("because a restart leaves nothing to put back").lacks("part by part");
}

#[test]
fn a_deploy_does_not_run_on_the_word_that_a_running_container_is_stopped() {
    let (first, second) = (Site::local(), Site::local());
    let waiting = format!("healthcheck: {{test: test -e /tmp/go, {QUICKLY}, start_period: 1h}}");
    first.write("compose.yaml", format!("services:\n  web: {{{IDLER}, {waiting}}}\n"));
    second.up(&format!("services:\n  web: {{{IDLER}}}\n"));
    second.sh("docker compose stop 2>&1");
    let (mut server, names) = (first.serve(), format!("{},{}", first.name, second.name));
    let id =
        server.call("stack_action", json!({"name": names, "action": "deploy", "wait_seconds": 0})).ok().operation();
    eventually("the first to start", || first.field("web", "State.Status") == "running");
    second.sh("docker compose start 2>&1");
    first.exec("web", "touch /tmp/go");
    server.call("get_operation", json!({"id": id, "wait_seconds": 120})).has("is no longer stopped");
    assert_eq!(second.field("web", "State.Status"), "running");
}

/// Such an engine takes no new connection, and on the open ones shows what it has stopped as stopped.
#[test]
fn nothing_is_deployed_on_the_word_of_an_engine_that_is_shutting_down() {
    let mut site = Site::local();
    let compose = format!("services:\n  web: {{{IDLER}}}\n");
    site.up(&compose);
    let door = site.place.user.path("docker.sock");
    std::os::unix::fs::symlink(lab::path("local/docker.sock"), &door).unwrap();
    site.place.user.set("DOCKER_HOST", &format!("unix://{}", door.display()));
    let mut server = site.serve_in("ask");
    let change = site.aim(json!({"compose": format!("# New.\n{compose}"), "deploy": true, "confirm": true}));
    server.call("update_stack_files", change.clone()).previews();
    std::fs::remove_file(door).unwrap();
    server.call("update_stack_files", change).fails("docker_unavailable").has("changed: no").has("state: failed");
    assert_eq!(site.sh("cat compose.yaml"), compose);
}

#[test]
fn two_processes_take_turns() {
    let site = Site::local();
    site.up(&format!("services:\n  web: {{{IDLER}}}\n"));
    let mut servers = [site.serve(), site.serve()];
    let arguments = site.aim(json!({"action": "deploy", "force_recreate": true}));
    let other = site.aim(json!({"service": "web", "action": "recreate"}));
    let calls = [servers[0].begin("stack_action", arguments), servers[1].begin("service_action", other)];
    let ids: Vec<String> =
        servers.iter_mut().zip(calls).map(|(server, call)| server.finish(call).succeeded().operation()).collect();
    let query = "SELECT max(record ->> 'started') >= min(record ->> 'ended') FROM operations WHERE id IN (?, ?)";
    assert!(site.place.user.database().query_row(query, [&ids[0], &ids[1]], |row| row.get::<_, bool>(0)).unwrap());
}
