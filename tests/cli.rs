//! What a script relies on: streams, JSON and exit codes.

use std::fs::File;
use std::process::Stdio;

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

#[test]
fn a_full_disk_is_a_failure_and_a_reader_that_has_gone_is_not() {
    let user = User::new();
    for arguments in [&["tools"][..], &["tools", "--reference"], &["token", "list", "--json"]] {
        let run = |stdout: Stdio| Reply::of_process(user.command(arguments).stdout(stdout).output().unwrap());
        let full = run(File::options().write(true).open("/dev/full").unwrap().into());
        assert_eq!(full.has("could not be written: No space left").exit_code, Some(1), "{arguments:?}");

        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(run(writer.into()).ok().text, "", "{arguments:?}");
    }
}

#[test]
fn a_mistake_inside_an_argument_is_answered_with_that_arguments_fields() {
    let call = ["call", "update_stack_env", "name=site", r#"variables=[{"name": "PORT"}]"#];
    User::new().run(&call).fails("invalid_argument").has("An object in `variables` has: key*, value");
}
