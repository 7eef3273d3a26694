//! Docker behind SSH and sudo.

use std::os::unix::fs::PermissionsExt;

use super::rig::*;
use crate::support::stand_in::StandIn;
use crate::support::*;

#[track_caller]
fn assert_tools_work(user: &User, engine: Engine) {
    let container = engine.run(&[], &format!("echo start; {}", lab::IDLE));
    let (mut server, name) = (user.serve(&["--approval", "off"]), &container.name);
    server.call("list_containers", json!({})).ok().has(name);
    server.call("inspect_container", json!({"name": name})).ok().has("lab/busybox");
    server.call("get_logs", json!({"name": name})).ok().has("start");
    server.call("get_stats", json!({"name": name})).ok().has(name);
    server
        .call("execute_command", json!({"command": "hostname", "container": name}))
        .ok()
        .has(&container.field("Config.Hostname"));
    server.call("container_action", json!({"name": name, "action": "stop"})).succeeded();
    assert_eq!(container.state(), "exited");
}

#[test]
fn docker_tools_work_through_a_forward() {
    assert_tools_work(&keyed(&modern("ops", 22), ""), Engine::Modern);
}

#[test]
fn docker_tools_work_where_forwarding_is_off() {
    assert_tools_work(&keyed(&modern("ops", 2222), ""), Engine::Modern);
}

#[test]
fn docker_tools_work_through_sudo() {
    let user = user_of(&modern("admin", 2222), &format!("sudo = true\nssh_password = '{PASSWORD}'"));
    assert_tools_work(&user, Engine::Modern);
    let mut server = user.serve(&["--approval", "ask"]);
    server.call("execute_command", json!({"command": "docker images"})).ok().has("lab/busybox");
    server
        .call("execute_command", json!({"command": "docker images; id -un"}))
        .ok()
        .has("\nadmin\n")
        .lacks("lab/busybox");
    server.call("execute_command", json!({"command": "docker volume create never"})).previews().has("as root");
}

#[test]
fn docker_tools_work_on_this_machine_with_sudo_set() {
    assert_tools_work(&User::new().with("SERVER_MCP_SUDO", "true"), Engine::Local);
}

#[test]
fn docker_host_may_be_an_ssh_address() {
    let config = lab::path("ssh/config").display().to_string();
    let user = User::new().with("DOCKER_HOST", "ssh://ops@modern").with("QUAYMASTER_SSH_CONFIG", &config);
    assert_tools_work(&user, Engine::Modern);
}

#[test]
fn a_missing_or_forbidden_docker_is_explained_and_commands_still_run() {
    let _no_reboot = crate::support::systemd::Systemd::shared();
    let systemd = format!("ssh://ops@{}", lab::variable("QM_LAB_SYSTEMD"));
    for (address, cause) in [(systemd, "not running"), (modern("plain", 22), "`sudo = true`")] {
        let user = keyed(&address, "");
        let mut server = user.serve(&[]);
        for _ in 0..2 {
            server.call("list_containers", json!({})).fails("docker_unavailable").has(cause);
            run(&mut server, "id -un").ok();
        }
    }
}

#[test]
fn the_login_users_daemon_is_used_with_or_without_sudo() {
    let [rootless, context, named, chosen] = [(); 4].map(|()| StandIn::empty());
    let sshd = Sshd::new("");
    let assert_uses = |engine: &StandIn, variables: &str, options: &str| {
        let runtime = rootless.socket().parent().unwrap().display().to_string();
        sshd.configure(&format!("SetEnv HOME=DIR XDG_RUNTIME_DIR={runtime} {variables}"));
        for (round, sudo) in [(1, false), (2, true)] {
            let user = sshd.user(&format!("sudo = {sudo}\n{options}"));
            user.run(&["call", "list_hosts"]).ok().has(&engine.address());
            assert_eq!(engine.count("/containers/json"), round);
        }
    };
    assert_uses(&rootless, "", "");
    let docker = User::new().with("DOCKER_HOST", "").with("DOCKER_CONFIG", sshd.path(".docker").to_str().unwrap());
    let endpoint = format!("host={}", context.address());
    for arguments in [&["context", "create", "mine", "--docker", &endpoint][..], &["context", "use", "mine"]] {
        assert!(docker.program("docker").args(arguments).output().unwrap().status.success());
    }
    assert_uses(&context, "", "");
    let variable = format!("DOCKER_HOST={}", named.address());
    assert_uses(&named, &variable, "");
    assert_uses(&chosen, &variable, &format!("docker_socket = '{}'", chosen.socket().display()));
}

#[test]
fn the_binary_is_found_off_the_path_or_can_be_named() {
    let sshd = Sshd::new("AllowStreamLocalForwarding no\nSetEnv HOME=DIR PATH=/absent");
    let engine = StandIn::empty();
    let list = |options: &str| {
        sshd.user(&format!("docker_socket = '{}'\n{options}", engine.address())).run(&["call", "list_containers"])
    };
    list("").ok();
    let named = format!("docker_path = '{}'", sshd.path("my docker").display());
    list(&named).fails("docker_unavailable").has("docker_path");
    std::fs::write(sshd.path("my docker"), "#!/bin/sh\n: >~/used; exec docker \"$@\"\n").unwrap();
    std::fs::set_permissions(sshd.path("my docker"), PermissionsExt::from_mode(0o755)).unwrap();
    list(&named).ok();
    assert!(sshd.path("used").exists());
}
