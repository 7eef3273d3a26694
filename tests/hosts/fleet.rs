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
