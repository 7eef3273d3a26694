use std::path::Path;

use crate::support::stand_in::StandIn;
use crate::support::*;

fn without_docker_host() -> User {
    assert!(!Path::new("/var/run/docker.sock").exists(), "the lab hides the machine's own engine");
    User::new().with("DOCKER_HOST", "")
}

#[track_caller]
fn assert_uses(user: &User, engine: &StandIn) {
    let hosts = user.run(&["call", "list_hosts"]).ok();
    assert_eq!(hosts.cell("local", "address"), engine.address());
    assert_eq!(hosts.cell("local", "docker"), "up");
    assert_eq!(engine.count("/containers/json"), 1);
}

#[test]
fn each_way_to_name_the_engine_beats_the_one_before() {
    let [rootless, current, chosen, host, socket] = [(); 5].map(|()| StandIn::empty());
    let runtime = rootless.socket().parent().unwrap().display().to_string();
    let user = without_docker_host().with("XDG_RUNTIME_DIR", &runtime);
    assert_uses(&user, &rootless);

    let docker = |arguments: &[&str]| {
        assert!(user.program("docker").args(arguments).output().unwrap().status.success());
    };
    for (name, engine) in [("current", &current), ("chosen", &chosen)] {
        docker(&["context", "create", name, "--docker", &format!("host={}", engine.address())]);
    }
    docker(&["context", "use", "current"]);
    assert_uses(&user, &current);

    let user = user.with("DOCKER_CONTEXT", "chosen");
    assert_uses(&user, &chosen);
    let user = user.with("DOCKER_HOST", &host.address());
    assert_uses(&user, &host);
    let user = user.with("DOCKER_SOCKET", socket.socket().to_str().unwrap());
    assert_uses(&user, &socket);
}

#[test]
fn a_wrong_context_or_address_is_named() {
    for (variable, value, code) in
        [("DOCKER_CONTEXT", "absent", "docker_unavailable"), ("DOCKER_HOST", "unix:/one-slash", "invalid_settings")]
    {
        let user = without_docker_host().with(variable, value);
        user.run(&["call", "list_containers"]).fails(code).has(value).has("DOCKER_HOST");
    }
}
