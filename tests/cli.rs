//! What a script relies on: streams, JSON and exit codes.

use crate::support::*;

#[test]
fn doctor_checks_each_part_and_says_how_to_mend_it() {
    let user = User::new();
    user.run(&["doctor"]).ok().has("host local\tok\tDocker 20.10").lacks("FAILED");

    let dead = format!("--host=dead=unix://{}", user.path("dead.sock").display());
    let report = user.run(&["doctor", "--host=local", &dead]);
    let report = report.has("host local\tok").has("host dead\tFAILED").has("start Docker");
    assert_eq!(report.exit_code, Some(1));

    user.write("file", "");
    let report = user.run(&["doctor", "--state-dir=file/state"]).has("state\tFAILED");
    assert_eq!(report.exit_code, Some(1));
}

#[test]
fn call_prints_json_and_exits_by_the_outcome() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let name = format!("name={}", container.name);
    for (call, code, pointer, wanted) in [
        (vec!["list_containers", &name], 0, "/containers/0/state", "running"),
        (vec!["inspect_container", "name=no-such-thing"], 1, "/error", "not_found"),
        (vec!["list_containers", "stray"], 1, "/error", "invalid_argument"),
        (vec!["dance"], 1, "/error", "unknown_tool"),
        (vec!["container_action", &name, "action=pause"], 3, "/risk", "ordinary"),
        (vec!["container_action", &name, "action=remove", "--yes"], 3, "/risk", "destructive"),
        (vec!["container_action", &name, "action=pause", "--yes"], 0, "/state", "succeeded"),
    ] {
        let output = user.command(&["call", "--json"]).args(&call).output().unwrap();
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(json.pointer(pointer), Some(&json!(wanted)), "{call:?}: {json}");
        assert_eq!(output.status.code(), Some(code), "{call:?}");
    }
    assert_eq!(container.state(), "paused");
}

#[test]
fn a_failure_leaves_stdout_empty() {
    for (arguments, code) in [(&["call", "dance"][..], 1), (&["--approval=yes"], 1), (&["--dance"], 2)] {
        let output = User::new().command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}");
        assert!(output.stdout.is_empty() && !output.stderr.is_empty(), "{arguments:?}");
    }
}
