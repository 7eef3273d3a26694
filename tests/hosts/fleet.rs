use crate::support::lab::unique;
use crate::support::*;

/// Hosts `old` and `new`, and `dead`, which has no engine.
fn fleet() -> (User, Server) {
    let (user, [old, new]) = (User::new(), Engine::BOTH.map(Engine::address));
    let hosts = format!("old={old},new={new},dead=unix://{}", user.path("dead.sock").display());
    let user = user.with("QUAYMASTER_HOST", &hosts);
    let server = user.serve(&["--approval", "off"]);
    (user, server)
}

#[test]
fn system_info_agrees_with_docker() {
    for engine in Engine::BOTH {
        let user = User::new();
        let mut server = user.serve(&[&format!("--host=engine={}", engine.address())]);
        let info = server.call("get_system_info", json!({})).ok();
        let shown = ["hostname", "version", "cpus", "storage"].map(|name| info.field(name));
        let format = "--format={{.Name}} {{.ServerVersion}} {{.NCPU}} {{.Driver}}";
        assert_eq!(shown.join(" "), engine.docker(&["info", format]));
        assert_eq!(info.field("api"), engine.docker(&["version", "--format={{.Server.APIVersion}}"]));
        assert_eq!(info.field("address"), engine.address());
    }
}

#[test]
fn list_hosts_says_which_answer() {
    let (_user, mut server) = fleet();
    let hosts = server.call("list_hosts", json!({})).ok();
    assert_eq!(hosts.column("name"), ["old", "new", "dead"]);
    assert_eq!(hosts.column("docker"), ["up", "up", "down"]);
    assert_eq!(hosts.cell("new", "address"), Engine::Modern.address());
    assert!(hosts.cell("dead", "problem").contains("start Docker"));
}

#[test]
fn a_query_asks_several_hosts_and_names_the_dead_one() {
    let ((_user, mut server), stack) = (fleet(), unique("wide"));
    let _members = Engine::BOTH.map(|engine| engine.service(&stack, "app", &[], lab::IDLE));
    let mut list = |host: Value| server.call("list_containers", json!({"host": host, "stack": stack}));
    for all in [json!("*"), Value::Null] {
        let reply = list(all).ok().has("dead\tdocker_unavailable");
        assert_eq!(reply.column("host"), ["old", "new"]);
    }
    assert_eq!(list(json!("new, old,new")).ok().lacks("dead").column("host"), ["new", "old"]);
    list(json!("dead")).fails("docker_unavailable");
    list(json!("old,nwe")).fails("unknown_host").has("`new`");
    server.call("get_system_info", json!({"host": "*"})).ok().has("old:").has("new:").has("dead\t");
}

#[test]
fn a_change_must_name_one_host() {
    let ((_user, mut server), container) = (fleet(), Engine::Modern.idle());
    let mut pause =
        |host: Value| server.call("container_action", json!({"host": host, "name": container.name, "action": "pause"}));
    for several in [Value::Null, json!("*"), json!("old,new")] {
        pause(several).fails("invalid_argument").has("one host").has("new");
    }
    assert_eq!(container.state(), "running");
    pause(json!("new")).succeeded();
    assert_eq!(container.state(), "paused");
}

#[test]
fn lists_stats_logs_updates_and_diagnoses_span_the_fleet_past_a_host_that_hangs() {
    let (spare, other, mute) =
        (spare::Spare::docker(), spare::Spare::docker(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let _talkers =
        [&spare, &other].map(|it| it.engine().run(&["--volume=/data"], &format!("echo needle; {}", lab::IDLE)));
    let hosts = format!(
        "one={},two={},mute=http://{}",
        spare.engine().address(),
        other.engine().address(),
        mute.local_addr().unwrap()
    );
    let user = User::new().with("QUAYMASTER_HOST", &hosts);
    let mut server = user.serve(&["--helper-image=lab/busybox"]);
    for tool in ["list_containers", "get_stats", "list_images", "list_volumes", "list_events", "disk_usage"] {
        server.call(tool, json!({"host": "*"})).ok().has("one\t").has("two\t").has("mute\ttimeout");
    }
    for tool in ["list_stacks", "list_networks", "check_image_updates", "diagnose"] {
        server.call(tool, json!({"host": "*"})).ok().has("mute\ttimeout");
    }
    let found = server.call("get_logs", json!({"host": "*", "name": "*", "grep": "needle"})).ok().has("mute\ttimeout");
    assert_eq!(found.text.matches("needle").count(), 2, "{}", found.text);
}
