use crate::support::places::ssh_user;
use crate::support::*;

#[test]
fn it_reaches_the_hosts_daemon_through_the_judge() {
    let through_sudo = ssh_user("admin", "QM_LAB_MODERN")
        .with("SERVER_MCP_SUDO", "true")
        .with("SERVER_MCP_SUDO_PASSWORD", "lab-Heron-2291");
    for (user, engine) in [(User::new(), Engine::Local), (through_sudo, Engine::Modern)] {
        let (container, mut server) = (engine.idle(), user.serve(&[]));
        let args = |verb: &str| json!({"args": format!("{verb} {}", container.name)});
        server.confirm("docker_cli", args("docker pause")).ok().has("Exit code: 0");
        assert_eq!(container.state(), "paused");
        server.call("docker_cli", json!({"args": "ps -a"})).ok().has(&container.name);
        server.call("docker_cli", args("rm -f")).previews().has("risk: destructive");
    }
}

#[test]
fn what_it_cannot_run_is_refused() {
    let user = User::new();
    for args in ["", "docker", "ps 'open", "--context other ps"] {
        user.serve(&[]).call("docker_cli", json!({"args": args})).fails("invalid_argument");
    }
    let mut server = user.serve(&[&format!("--host=engine={}", Engine::Local.address())]);
    server.call("docker_cli", json!({"args": "ps"})).fails("no_shell").has("ssh://");
}
