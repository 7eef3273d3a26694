use std::collections::BTreeSet;

use super::world::{SECRETS, SYSTEM_HOST, ToolCall, World};
use crate::support::*;

/// Makes every call, and checks that each tool that can change something came to `stopped` at
/// least once: calls that only fail on their arguments would prove nothing.
fn assert_nothing_changes(
    world: &World,
    server: &mut Server,
    adapt: impl Fn(&ToolCall) -> (&str, Value),
    stopped: &str,
) {
    let before = world.snapshot();
    let calls = world.calls(server);
    let mut reached = BTreeSet::new();
    for call in &calls {
        let (tool, arguments) = adapt(call);
        if server.call(tool, arguments).text.contains(stopped) {
            reached.insert(&call.tool);
        }
    }
    assert_eq!(world.snapshot(), before);
    let changing = calls.iter().filter(|call| !call.is_read).map(|call| &call.tool);
    let expected: BTreeSet<_> =
        changing.filter(|&tool| tool != "call_change_tool" || stopped != "not_a_read").collect();
    let missed: Vec<_> = expected.difference(&reached).collect();
    assert!(missed.is_empty(), "{missed:?} never came to {stopped:?}");
}

fn plain(call: &ToolCall) -> (&str, Value) {
    (&call.tool, call.arguments.clone())
}

fn confirming(call: &ToolCall) -> (&str, Value) {
    let mut arguments = call.arguments.clone();
    if !call.is_read {
        arguments["confirm"] = true.into();
    }
    (&call.tool, arguments)
}

#[test]
fn no_unconfirmed_call_changes_anything() {
    let world = World::new();
    assert_nothing_changes(&world, &mut world.user.serve(&[]), plain, "PREVIEW");
}

#[test]
fn no_declined_call_changes_anything() {
    let world = World::new();
    assert_nothing_changes(&world, &mut world.user.serve_asking(&[], Person::Declines), confirming, "not_approved");
}

#[test]
fn confirm_never_stands_in_for_a_person() {
    let world = World::new();
    assert_nothing_changes(
        &world,
        &mut world.user.serve(&["--approval", "strict"]),
        confirming,
        "A person must approve",
    );
}

#[test]
fn read_only_mode_refuses_every_change() {
    let world = World::new();
    let mut server = world.user.serve_asking(&["--read-only", "--approval", "off"], Person::Approves);
    assert_nothing_changes(&world, &mut server, confirming, "error: read_only");
}

#[test]
fn call_read_tool_refuses_every_change() {
    let world = World::new();
    let mut server = world.user.serve(&["--approval", "off"]);
    assert_nothing_changes(
        &world,
        &mut server,
        |call| ("call_read_tool", json!({"tool": call.tool, "arguments": call.arguments})),
        "not_a_read",
    );
}

#[test]
fn planted_secrets_appear_in_no_reply_question_log_or_record() {
    let world = World::new();
    let mut calls = world.calls(&mut world.user.serve(&[]));
    // Reads first, while there is still something to read.
    calls.sort_by_key(|call| {
        let words = format!("{} {}", call.tool, call.arguments);
        (!call.is_read, words.contains("delete_stack"), words.contains("action"))
    });
    let mut seen = Vec::new();
    for mut call in calls {
        if call.arguments.get("name").or(call.arguments.get("container")).is_some() && call.arguments["host"] == "local"
        {
            call.arguments["rationale"] = format!("the user mentioned {}", SECRETS.join(" and ")).into();
        }
        world.replant();
        // A new process each time, which has learned nothing from earlier calls.
        let is_shared = call.arguments.to_string().contains(&format!("\"{SYSTEM_HOST}\""));
        let mut server = world.user.serve_asking(&[], if is_shared { Person::Declines } else { Person::Approves });
        let reply = server.call(&call.tool, call.arguments.clone());
        assert!(reply.text.len() <= 40_000);
        let said = [reply.text, server.log(), server.questions.concat(), server.progress.concat()].join("\n");
        seen.push((format!("{} {}", call.tool, call.arguments), said));
    }
    seen.push((
        "activity".to_owned(),
        world.user.run(&["activity", "--limit", "1000"]).has("the user mentioned <secret:").text,
    ));
    let stored = "SELECT group_concat(record || preview) || (SELECT group_concat(text) FROM output) FROM operations JOIN orders USING (id)";
    seen.push(("records".to_owned(), world.user.database().query_row(stored, [], |row| row.get(0)).unwrap()));

    assert!(seen.iter().any(|(_, said)| said.contains("ERROR tried <secret:")));
    let shows_one = |line: &&str| SECRETS.iter().any(|secret| line.contains(&secret[..8]));
    let leaks: Vec<_> =
        seen.iter().filter_map(|(source, said)| Some((source, said.lines().find(shows_one)?))).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn tools_cannot_reach_a_host_but_through_the_read_only_trait() {
    let manifest = include_str!("../../crates/tools/Cargo.toml");
    for forbidden in ["quaymaster-hosts", "quaymaster-engine", "hyper", "rusqlite", "russh"] {
        assert!(!manifest.contains(forbidden), "the tools depend on {forbidden}");
    }
}

#[test]
fn a_host_that_is_down_is_an_error_for_every_tool() {
    let world = World::new();
    let mut server = world.user.serve(&["--host", "dead=ssh://ops@127.0.0.1:1", "--approval", "off"]);
    for mut call in world.calls(&mut server) {
        // Jobs are listed from the journal, and a call may be wrong before its host matters.
        if call.arguments["host"].is_string() && call.tool != "server_job" {
            call.arguments["host"] = "dead".into();
            let reply = server.call(&call.tool, call.arguments);
            let code = reply.field("error").to_owned();
            assert!(
                ["host_unreachable", "docker_unavailable", "invalid_argument"].contains(&code.as_str()),
                "{}: {}",
                call.tool,
                reply.text
            );
        }
    }
}
