//! Operations outlive their requests, and their records stay true.

use std::process::Command;

use crate::support::lab::IDLE;
use crate::support::*;

const OFF: &[&str] = &["--approval", "off"];

/// Ignores SIGTERM, so that stopping it takes its whole timeout.
fn stubborn(seconds: u32) -> Container {
    Engine::Local.run(&["--stop-timeout", &seconds.to_string()], "echo start; while :; do sleep 1; done")
}

fn begin(server: &mut Server, container: &Container, action: &str) -> String {
    server
        .call("container_action", json!({"name": container.name, "action": action, "wait_seconds": 0}))
        .ok()
        .operation()
}

fn await_field(server: &mut Server, id: &str, field: &str) {
    eventually(field, || server.call("get_operation", json!({"id": id})).text.contains(field));
}

fn outcome(server: &mut Server, id: &str) -> Reply {
    server.call("get_operation", json!({"id": id, "wait_seconds": 60}))
}

#[test]
fn a_slow_change_returns_its_id_and_reports_progress() {
    let (user, container) = (User::new(), stubborn(3));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "stop");
    assert_eq!(begin(&mut server, &container, "stop"), id);
    await_field(&mut server, &id, "/stop");
    server.progress.clear();
    outcome(&mut server, &id).succeeded().has("exited (code 137)");
    assert!(server.progress.iter().any(|message| message.contains("/stop")), "{:?}", server.progress);
    server.call("list_operations", json!({})).ok().has(&format!("{id}\tsucceeded\tStop container {}", container.name));
}

#[test]
fn changes_to_one_container_take_turns_across_processes_and_a_queued_one_can_be_cancelled() {
    let (user, container) = (User::new(), stubborn(5));
    let (mut one, mut other) = (user.serve(OFF), user.serve(OFF));
    let first = begin(&mut one, &container, "restart");
    await_field(&mut one, &first, "/restart");
    let (cancelled, last) = (begin(&mut other, &container, "kill"), begin(&mut other, &container, "pause"));
    await_field(&mut other, &cancelled, &format!("queued behind {first}"));
    one.call("cancel_operation", json!({"id": cancelled})).succeeded().has("changed nothing");
    outcome(&mut one, &cancelled).fails("cancelled").has("changed: no");
    outcome(&mut other, &first).succeeded();
    outcome(&mut one, &last).succeeded();
    assert_eq!((container.state().as_str(), container.starts()), ("paused", 2));
}

#[test]
fn a_cancel_stops_before_the_next_step() {
    let (user, container) = (User::new(), stubborn(4));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "remove");
    await_field(&mut server, &id, "/stop");
    server.call("cancel_operation", json!({"id": id})).succeeded();
    outcome(&mut server, &id).fails("cancelled").has("changed: yes");
    assert_eq!(container.state(), "exited");
}

#[test]
fn a_cancel_that_comes_too_late_says_so() {
    let (user, container) = (User::new(), stubborn(3));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "stop");
    await_field(&mut server, &id, "/stop");
    server.call("cancel_operation", json!({"id": id})).has("could not be stopped in time");
    outcome(&mut server, &id).succeeded();
}

#[test]
fn a_caller_withdraws_its_own_plan_unasked() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(&[]);
    let id =
        server.call("container_action", json!({"name": container.name, "action": "remove"})).previews().operation();
    server.call("cancel_operation", json!({"id": id})).succeeded();
    user.type_at(&["approve", &id], "y\n").fails("conflict");
}

#[test]
fn a_dropped_request_goes_on_and_its_retry_gets_the_same_operation() {
    let (user, container) = (User::new(), stubborn(3));
    let mut server = user.serve(OFF);
    let call = json!({"name": container.name, "action": "restart"});
    let request = server.begin("container_action", call.clone());
    eventually("the run", || server.call("list_operations", json!({})).text.contains("running"));
    server.write(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request}}).to_string(),
    );
    server.call("container_action", call).succeeded().has("nothing ran twice");
    assert_eq!(container.starts(), 2);
}

#[test]
fn closing_stdin_lets_a_running_operation_end() {
    let (user, container) = (User::new(), stubborn(2));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "remove");
    server.close();
    outcome(&mut user.serve(&[]), &id).succeeded();
    assert_eq!(container.state(), "gone");
}

#[test]
fn kill_9_during_a_step_leaves_a_true_record() {
    let (user, container) = (User::new(), stubborn(4));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "remove");
    await_field(&mut server, &id, "/stop");
    let queued = begin(&mut server, &container, "restart");
    user.serve(OFF).call("get_operation", json!({"id": id})).ok().has("state: running");
    server.kill();

    user.run(&["activity"]).ok().has("interrupted").lacks("running");
    let mut next = user.serve(OFF);
    outcome(&mut next, &id).fails("interrupted").has("changed: unknown").has("/stop");
    outcome(&mut next, &queued).fails("interrupted").has("changed: no");
    eventually("the engine's own stop", || container.state() == "exited");
    assert_eq!(container.starts(), 1);
    next.call("container_action", json!({"name": container.name, "action": "remove"})).succeeded();
}

#[test]
fn kill_9_during_the_check_resumes_without_running_the_step_again() {
    let (user, container) = (User::new(), Engine::Local.run(&[], &format!("echo start; {IDLE}")));
    let mut server = user.serve(OFF);
    let id = begin(&mut server, &container, "restart");
    // The check lasts half a second, so this asks without pause.
    while !server.call("get_operation", json!({"id": id})).lacks("succeeded").text.contains("progress: see that") {}
    server.kill();
    outcome(&mut user.serve(OFF), &id).succeeded();
    assert_eq!(container.starts(), 2);
}

#[test]
fn undo_is_a_new_plan_and_can_itself_be_undone() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(&[]);
    let stop =
        server.confirm("container_action", json!({"name": container.name, "action": "stop"})).succeeded().operation();
    let undo = server.confirm("undo_operation", json!({"id": stop})).succeeded().operation();
    assert_eq!(container.state(), "running");
    server.call("undo_operation", json!({"id": stop})).fails("cannot_undo").has(&undo);
    let redo = server.confirm("undo_operation", json!({"id": undo})).succeeded().operation();
    assert_eq!(container.state(), "exited");

    container.docker("start");
    server.call("undo_operation", json!({"id": redo})).fails("changed_since").has("was stopped and is now running");
    let restart = server.confirm("container_action", json!({"name": container.name, "action": "restart"})).succeeded();
    server.call("undo_operation", json!({"id": restart.operation()})).fails("cannot_undo");
    server.call("undo_operation", json!({"id": "op_nothing"})).fails("not_found");
}

#[test]
fn with_a_locked_database_reads_go_on_and_changes_do_not_run() {
    let (user, container) = (User::new(), Engine::Local.idle());
    user.run(&["doctor"]).ok();
    let mut server = user.serve(OFF);
    let holder = user.database();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let stop = json!({"name": container.name, "action": "stop"});
    server.call("container_action", stop.clone()).fails("state_unavailable").has("locked").has("changed: no");
    server.call("inspect_container", json!({"name": container.name})).ok().has("state: running");
    drop(holder);
    server.call("container_action", stop).succeeded();
}

#[test]
fn an_end_that_the_journal_could_not_take_is_recorded_and_cleared_up_before_the_exit() {
    let user = User::new();
    let mut server = user.serve(OFF);
    let command = json!({"command": "until [ -e ~/go ]; do sleep 0.05; done", "background": true});
    let id = server.call("execute_command", command).ok().operation();
    let folder = std::path::PathBuf::from(format!("/var/tmp/.quaymaster-{id}-0"));
    assert!(folder.exists());
    let holder = user.database();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    user.write("go", "");
    let look = json!({"id": id, "wait_seconds": 60});
    server.call("get_operation", look).ok().has("Exit code: 0");
    drop(holder);
    server.close();
    assert!(!folder.exists());
    let ended = "SELECT ended IS NOT NULL FROM operations WHERE id = ?";
    assert!(user.database().query_row(ended, [&id], |row| row.get::<_, bool>(0)).unwrap());
}

#[test]
fn with_a_full_disk_reads_go_on_and_changes_do_not_run() {
    struct Mounted(std::path::PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
        }
    }
    let (user, container) = (User::new(), Engine::Local.idle());
    let disk = Mounted(user.write("disk/.keep", "").parent().unwrap().to_owned());
    assert!(
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=2m", "tmpfs"]).arg(&disk.0).status().unwrap().success()
    );
    let fill = || std::fs::write(disk.0.join("filler"), vec![1; 4 << 20]).unwrap_err();
    let act = |action| json!({"name": container.name, "action": action});

    fill();
    let mut server = user.serve(&["--approval", "off", "--state-dir", "disk/state"]);
    for (action, state) in [("pause", "running"), ("unpause", "paused")] {
        server.call("container_action", act(action)).fails("state_unavailable").has("changed: no");
        server.call("inspect_container", json!({"name": container.name})).ok().has(&format!("state: {state}"));
        std::fs::remove_file(disk.0.join("filler")).unwrap();
        server.call("container_action", act(action)).succeeded();
        fill();
    }
}

#[test]
fn state_that_is_damaged_or_newer_is_named_and_left_alone() {
    let (user, container) = (User::new(), Engine::Local.idle());
    user.run(&["doctor"]).ok();
    user.database().pragma_update(None, "user_version", 999).unwrap();
    let stop = json!({"name": container.name, "action": "stop"});
    user.serve(OFF).call("container_action", stop.clone()).fails("state_unavailable").has("newer Quaymaster");
    let damaged = user.write(".local/state/quaymaster/state.db", "not a database ".repeat(500));
    user.serve(OFF).call("container_action", stop).fails("state_unavailable").has("move it away");
    assert_eq!(std::fs::read_to_string(damaged).unwrap(), "not a database ".repeat(500));
    assert_eq!(container.state(), "running");
}

#[test]
fn state_is_private_to_its_user() {
    use std::os::unix::fs::PermissionsExt;
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(OFF);
    server.call("container_action", json!({"name": container.name, "action": "pause"})).succeeded();
    let folder = user.path(".local/state/quaymaster");
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn old_records_expire_by_age_and_by_size() {
    let (user, container) = (User::new().with_settings("[retention]\nmegabytes = 1\n"), Engine::Local.idle());
    let act = |action| {
        user.serve(OFF)
            .call("container_action", json!({"name": container.name, "action": action}))
            .succeeded()
            .operation()
    };
    let [aged, crowded_out, large] = ["pause", "unpause", "pause"].map(act);
    let (database, day) = (user.database(), 86_400_000_i64);
    database.execute("UPDATE operations SET ended = ended - ?", [day]).unwrap();
    database.execute("UPDATE operations SET ended = ended - ? WHERE id = ?", (30 * day, &aged)).unwrap();
    act("unpause");
    user.run(&["call", "list_operations"]).ok().lacks(&aged).has(&crowded_out);

    database.execute("UPDATE operations SET bytes = 700000 WHERE id IN (?, ?)", [&crowded_out, &large]).unwrap();
    database.execute("UPDATE activity SET time = time - ? WHERE operation = ?", (366 * day, &aged)).unwrap();
    act("pause");
    user.run(&["call", "list_operations"]).ok().lacks(&crowded_out).has(&large);
    user.run(&["activity"]).ok().lacks(&aged).has(&crowded_out);
    assert_eq!(database.query_row("SELECT count(*) FROM orders", [], |row| row.get::<_, i64>(0)).unwrap(), 3);
}
