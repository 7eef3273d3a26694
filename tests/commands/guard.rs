//! What runs unasked, and what the model gets to see.

use super::{background, run, wait};
use crate::support::lab::IDLE;
use crate::support::places::{Kind, Place, ssh_user};
use crate::support::*;

const SECRET: &str = "plum-Otter-4471";

#[test]
fn reads_run_at_once_and_all_else_asks() {
    let place = Place::new(Kind::Debian);
    place.sh("echo one >notes; echo KEY=1 >.env; ln -s .env harmless; mkdir sub; echo KEY=2 >sub/db.env");
    let mut server = place.user.serve(&[]);
    run(&place, &mut server, "cat notes | wc -l && ls -a").ok().has("1\n").has(".env");
    run(&place, &mut server, "grep -r KEY .").lacks("KEY=");
    for command in
        ["echo a\ntouch marker", "cat .env", "cat harmless", "cat .en*", "cd sub && head *", "wc -c <harmless"]
    {
        run(&place, &mut server, command).previews().has("confirm=true").lacks("KEY=");
    }
    run(&place, &mut server, "rm -rf sub").previews().has("risk: destructive").has("A person must approve");
    assert_eq!(place.sh("ls"), "harmless\nnotes\nsub\n");
}

#[test]
fn a_slow_read_needs_no_approval_even_when_read_only() {
    let place = Place::new(Kind::BusyBox);
    let mut server = place.user.serve(&["--read-only"]);
    let slow = place.aim(json!({"command": "sleep 3; echo done", "max_wait_time": 1}));
    let id = server
        .call("call_read_tool", json!({"tool": "execute_command", "arguments": slow}))
        .ok()
        .has("state: running")
        .operation();
    wait(&mut server, &id).ok().has("done\nExit code: 0");
    let endless = background(&place, &mut server, "sleep 299");
    server.call("cancel_operation", json!({"id": endless})).succeeded();
    assert_eq!(place.sh("ps | grep -c 'sleep [2]99'; true"), "0\n");
    run(&place, &mut server, "touch marker").fails("read_only");
    place.user.run(&["activity"]).ok().lacks("sleep 3").has("touch marker");
}

#[test]
fn input_is_a_change_too() {
    let place = Place::new(Kind::BusyBox);
    let mut server = place.user.serve(&["--approval", "auto"]);
    let id = server
        .confirm("execute_command", place.aim(json!({"command": "sh", "workdir": place.folder, "background": true})))
        .operation();
    server.call("send_input", json!({"process_id": id, "input": "rm -rf *"})).previews().has("risk: destructive");
    server.call("send_input", json!({"process_id": id, "input": "touch marker"})).previews().has("touch marker");
    assert_eq!(place.sh("ls"), "");
    server.call("send_input", json!({"process_id": id, "input": "touch marker", "confirm": true})).ok();
    eventually("the input", || place.sh("ls") == "marker\n");
}

#[test]
fn auto_runs_only_the_commands_that_a_rule_names_and_never_as_root() {
    let place = Place::new(Kind::BusyBox);
    place.user.write(".config/quaymaster/config.toml", "approval = \"auto\"\nallow_commands = [\"touch *\"]\n");
    let mut server = place.user.serve(&[]);
    run(&place, &mut server, "touch a").ok();
    run(&place, &mut server, "touch b; mkdir c").previews();
    place
        .call(&mut server, "execute_command", json!({"command": "touch /tmp/d", "as_root": true}))
        .previews()
        .has("as_root: true");
    assert_eq!(place.sh("ls"), "a\n");
}

#[test]
fn a_preview_for_one_user_does_not_confirm_another() {
    let place = Place::new(Kind::BusyBox);
    let mut server = place.user.serve(&[]);
    place
        .call(&mut server, "execute_command", json!({"command": "id", "user": "nobody"}))
        .previews()
        .has("as user nobody");
    place.call(&mut server, "execute_command", json!({"command": "id", "user": "root", "confirm": true})).previews();
    place
        .call(&mut server, "execute_command", json!({"command": "id", "user": "nobody", "confirm": true}))
        .ok()
        .has("nobody");
}

#[test]
fn a_read_as_root_is_previewed_unless_the_host_allows_it() {
    let user = ssh_user("ops", "QM_LAB_MODERN");
    let (command, file) =
        (json!({"command": "id -u", "as_root": true}), json!({"file_path": "/etc/sudoers", "as_root": true}));
    let mut server = user.serve(&[]);
    server.confirm("execute_command", command.clone()).ok().has("0\nExit code: 0");
    server.call("file_read", file.clone()).previews().lacks("Defaults");
    server.confirm("file_read", file.clone()).ok().has("Defaults");
    user.write(".config/quaymaster/config.toml", "[hosts.lab]\nroot_reads = true\n");
    let mut server = user.serve(&[]);
    server.call("execute_command", command).ok().has("0\nExit code: 0");
    server.call("file_read", file).ok().has("Defaults");
}

#[test]
fn protected_things_are_not_removed_by_a_command_either() {
    let container = Engine::Local.idle();
    let user = User::new()
        .with_settings(&format!("[protected]\ncontainers = [\"{}\"]\nvolumes = [\"photos\"]\n", container.name));
    // Strict, so that a fault here could not remove what other tests use.
    let mut server = user.serve(&["--approval", "strict"]);
    let by_id = format!("docker rm -f {}", &container.field("Id")[..12]);
    for command in [
        by_id.as_str(),
        "docker volume rm photos",
        "docker volume prune --filter label=none",
        "rm -r /nowhere/docker/volumes/photos/_data",
    ] {
        server.call("execute_command", json!({"command": command})).fails("protected");
    }
}

#[test]
fn secrets_are_masked_in_output_however_it_is_cut_and_a_mask_is_refused() {
    let (user, container) = (User::new(), Engine::Local.run(&["--env", &format!("DB_PASSWORD={SECRET}")], IDLE));
    let mut server = user.serve(&["--approval", "off"]);
    let from_host =
        format!("docker exec {} printenv DB_PASSWORD || docker exec {0} sh -c 'echo $DB_PASSWORD'", container.name);
    let shown = server.call("execute_command", json!({"command": from_host})).ok().has("<secret:").lacks("plum").text;
    let mask = &shown[shown.find("<secret:").unwrap()..][..17];
    server.call("execute_command", json!({"command": format!("echo '{mask}' >x")})).fails("mask_misplaced");

    let halves = "printf \"is ${DB_PASSWORD%-4471}\"; read -r _; echo -4471";
    let id =
        server.call("execute_command", json!({"container": container.name, "command": halves, "max_wait_time": 2}));
    let id = id.ok().has("is ").lacks("plum").operation();
    server.call("send_input", json!({"process_id": id, "input": ""})).lacks("plum");
    wait(&mut server, &id);
    server.call("check_process", json!({"process_id": id, "offset": 0})).has(&format!("is {mask}\n"));
}

#[test]
fn a_command_has_neither_quaymasters_secrets_nor_its_command_line() {
    let user = User::new().with("SERVER_MCP_SUDO_PASSWORD", SECRET).with("OTHER", "inherited");
    let mut server = user.serve(&["--approval", "off"]);
    server
        .call("execute_command", json!({"command": "env | cut -d= -f1"}))
        .ok()
        .has("PATH")
        .lacks("SERVER_MCP")
        .lacks("OTHER");
    let inner = format!("{} --approval off call list_hosts", env!("CARGO_BIN_EXE_quaymaster"));
    server.call("execute_command", json!({"command": inner})).ok().has("does not act inside").has("Exit code: 1");
    user.serve(&[]).call("execute_command", json!({"command": "cat .local/state/quaymaster/key"})).previews();
}

#[test]
fn a_command_that_removes_a_volume_names_it_with_its_size_and_needs_a_person() {
    let (engine, volume) = (Engine::Local, lab::unique("old"));
    let mount = format!("--volume={volume}:/d");
    engine.docker(&["run", "--rm", &mount, "lab/busybox", "sh", "-c", "head -c 2000000 /dev/zero >/d/f"]);
    let user = User::new();
    let mut server = user.serve(&[]);
    let call = json!({"command": format!("docker volume rm {volume}"), "confirm": true});
    for _ in 0..2 {
        let plan = server.call("execute_command", call.clone()).previews();
        plan.has(&format!("volume {volume} (1.9MiB)")).has("A person must approve");
    }
    engine.docker(&["volume", "rm", &volume]);
}

#[test]
fn a_command_that_picks_its_own_volumes_needs_a_person_and_points_at_a_fixed_list() {
    let user = User::new();
    // Strict, so that a fault here could not remove what other tests use.
    let mut server = user.serve(&["--approval", "strict"]);
    for command in ["docker compose -p none down -v", "docker system prune -f --volumes", "docker volume prune -f"] {
        let plan = server.call("execute_command", json!({"command": command})).previews();
        plan.has("risk: destructive")
            .has("A person must approve")
            .has("deleted for good")
            .has("what=volumes")
            .has("remove_volumes");
    }
}

#[test]
fn compose_down_names_the_volumes_of_the_stack_that_it_names() {
    let (engine, stack, user) = (Engine::Local, lab::unique("shop"), User::new());
    let (own, other) = (format!("{stack}_data"), lab::unique("other"));
    engine.docker(&["volume", "create", &format!("--label=com.docker.compose.project={stack}"), &own]);
    engine.docker(&["volume", "create", &other]);
    let call = json!({"command": format!("docker compose -p {stack} down -v")});
    user.serve(&[]).call("execute_command", call).previews().has(&format!("volume {own} (")).lacks(&other);
    engine.docker(&["volume", "rm", &own, &other]);
}
