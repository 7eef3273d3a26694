//! One suite for every kind of place.

use super::{background, run, wait};
use crate::support::places::Place;
use crate::support::*;

crate::in_every_place!(
    a_command_gives_its_output_and_exit_code,
    no_command_leaves_anything_to_the_next,
    a_job_outlives_a_signal_to_its_own_group,
    a_silent_command_goes_on_as_a_job,
    a_process_takes_input,
    a_cancel_ends_all_that_was_started,
    a_job_survives_kill_9_of_the_server,
    long_output_keeps_its_ends_and_can_be_paged,
);

/// Without the fields that any command gets when the machine is slow.
fn printed(reply: Reply) -> String {
    let is_field = |line: &str| line.starts_with("operation: ") || line.starts_with("runtime: ");
    reply.ok().text.lines().filter(|line| !is_field(line)).collect::<Vec<_>>().join("\n")
}

fn a_command_gives_its_output_and_exit_code(place: &Place) {
    let mut server = place.serve();
    assert_eq!(printed(run(place, &mut server, "echo hi")), "hi\nExit code: 0");
    run(place, &mut server, "echo out; echo note >&2; exit 0").ok().has("out\nnote\nExit code: 0");
    run(place, &mut server, "v=\"it's \\$x\"; printf %s \"$v\"; exit 7").ok().has("it's $x\nExit code: 7");
    run(place, &mut server, "ls missing").ok().has("missing").lacks("Exit code: 0");
    run(place, &mut server, "printf '1%%\\r50%%\\r\\033[32m100%%\\033[0m\\n'").ok().has("100%\n").lacks("50%");
    run(place, &mut server, "(until [ -e go ]; do sleep 0.1; done; seq 999999 && touch wrote; exec sleep 300) & echo $! >child; echo started").ok().has("started\nExit code: 0");
    // A child that is left behind can go on printing after its job is collected.
    place.sh("touch go");
    eventually("the child", || place.sh("ls").contains("wrote"));
    place.sh("kill $(cat child)");
    for command in ["pwd", "touch marker"] {
        let lost = place.call(&mut server, "execute_command", json!({"command": command, "workdir": "/no/such"}));
        lost.ok().has("/no/such").lacks("Exit code: 0");
    }
}

fn no_command_leaves_anything_to_the_next(place: &Place) {
    let mut server = place.serve();
    let bare = |server: &mut Server, command: &str| {
        printed(place.call(server, "execute_command", json!({"command": command})))
    };
    // As a job, and as a plain read.
    let probe = |server: &mut Server| (bare(server, "pwd; echo \"[$LEFT]\"; umask"), bare(server, "pwd"));
    let before = probe(&mut server);
    for command in [
        "cd /etc; export LEFT=1; umask 077; exec >/dev/null",
        "cd /etc && ls passwd",
        "echo 'unclosed",
        "cat <<EOF\nno end",
        "(sleep 0.2; echo late) &",
        "printf '\\nqm0123 0\\n\\000\\377'; kill -9 $$",
        "kill -TERM 0",
    ] {
        assert!(bare(&mut server, command).contains("Exit code: "), "{command}");
        assert_eq!(probe(&mut server), before, "after {command}");
    }
}

fn a_job_outlives_a_signal_to_its_own_group(place: &Place) {
    run(place, &mut place.serve(), "trap : TERM; kill -TERM 0; sleep 0.3; echo still here")
        .ok()
        .has("still here")
        .has("Exit code: 0");
}

fn a_silent_command_goes_on_as_a_job(place: &Place) {
    let mut server = place.serve();
    let call = json!({"command": "echo first; until [ -e go ]; do sleep 0.1; done; echo done", "workdir": place.folder, "maxWaitTime": 2});
    let id = place.call(&mut server, "execute_command", call).ok().has("state: running").has("first\n").operation();
    run(place, &mut server, "echo free").ok().has("free");
    server.call("check_process", json!({"processId": id})).ok().has("state: running").lacks("first");
    place.sh("touch go");
    wait(&mut server, &id).ok().has("done\nExit code: 0").lacks("first");
    server.call("check_process", json!({"process_id": id, "offset": 0})).ok().has("first\ndone\n");
    assert_eq!(place.sh(&format!("ls -d /var/tmp/.*{id}* /tmp/.*{id}* /dev/shm/.*{id}* 2>/dev/null; true")), "");
}

fn a_process_takes_input(place: &Place) {
    let mut server = place.serve();
    let id = background(place, &mut server, "printf 'Name? '; read -r name; echo \"hello $name\"; wc -c");
    eventually("the prompt", || server.call("check_process", json!({"process_id": id})).text.contains("Name? "));
    server.call("send_input", json!({"process_id": id, "input": "it's $(me) %s\\n"})).ok();
    server.call("send_input", json!({"process_id": id, "input": "abc", "auto_newline": false, "eof": true})).ok();
    wait(&mut server, &id).ok().has("3\nExit code: 0");
    server.call("check_process", json!({"process_id": id, "offset": 0})).has("Name? hello it's $(me) %s\\n\n");
    server.call("send_input", json!({"process_id": id, "input": "late"})).fails("conflict");
}

fn a_cancel_ends_all_that_was_started(place: &Place) {
    let mut server = place.serve();
    let script = "sleep 300 & echo $! >>pids; (setsid sleep 300 & echo $! >>pids); (trap '' TERM; sleep 300) & echo $! >>pids; touch ready; wait";
    let id = background(place, &mut server, script);
    eventually("the children", || place.sh("ls").contains("ready"));
    server.call("cancel_operation", json!({"id": id})).succeeded().has("all its processes have ended");
    wait(&mut server, &id).fails("cancelled");
    assert_eq!(
        place.sh("for pid in $(cat pids); do grep -s '^State' /proc/$pid/status | grep -v zombie; done; true"),
        ""
    );
}

fn a_job_survives_kill_9_of_the_server(place: &Place) {
    let mut server = place.serve();
    let id = background(
        place,
        &mut server,
        "echo ran >>count; printf 'one\\ntw'; until [ -e go ]; do sleep 0.1; done; echo o; exit 3",
    );
    eventually("the output", || server.call("check_process", json!({"process_id": id})).text.contains("tw"));
    server.kill();
    place.sh("touch go");
    let mut next = place.serve();
    wait(&mut next, &id).ok().has("two\nExit code: 3");
    next.call("check_process", json!({"process_id": id, "offset": 0})).has("\none\ntwo\nExit code: 3");
    assert_eq!(place.sh("cat count"), "ran\n");
}

fn long_output_keeps_its_ends_and_can_be_paged(place: &Place) {
    let mut server = place.serve();
    let reply = run(place, &mut server, "seq 1 400000").ok().has("\n1\n2\n").has("400000\n").has("offset=");
    assert!(reply.text.len() <= 40_000);
    let page = server.call("get_operation", json!({"id": reply.operation(), "offset": 349_999})).ok();
    page.has("\n350000\n350001\n").lacks("\n349999\n").has("400000 lines in all");
}
