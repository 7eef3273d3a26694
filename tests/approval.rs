//! Who must say yes, and what their yes covers.

use crate::support::lab::IDLE;
use crate::support::*;

fn counting() -> Container {
    Engine::Local.run(&[], &format!("echo start; {IDLE}"))
}

fn act(container: &Container, action: &str) -> Value {
    json!({"name": container.name, "action": action})
}

fn confirmed(container: &Container, action: &str) -> Value {
    json!({"name": container.name, "action": action, "confirm": true})
}

#[test]
fn each_mode_asks_as_its_table_says() {
    // What an ordinary and a destructive change come to: with a client that cannot ask, then with one that can.
    for (mode, expected) in [
        ("read-only", ["refused", "refused", "refused", "refused"]),
        ("strict", ["person", "person", "asked", "asked"]),
        ("ask", ["confirm", "person", "asked", "asked"]),
        ("auto", ["ran", "person", "ran", "asked"]),
        ("off", ["ran", "ran", "ran", "ran"]),
    ] {
        let cases =
            [(None, "pause"), (None, "remove"), (Some(Person::Approves), "pause"), (Some(Person::Approves), "remove")];
        let seen = cases.map(|(person, action)| {
            let (user, container) = (User::new(), Engine::Local.idle());
            let mut server = Server::legacy(user.command(&["--approval", mode]), person);
            let reply = server.call("container_action", confirmed(&container, action));
            match (container.state() != "running", server.questions.len()) {
                (true, 0) => "ran",
                (true, _) => "asked",
                (false, _) if reply.text.contains("error: read_only") => "refused",
                (false, _) if reply.previews().text.contains("quaymaster approve op_") => "person",
                (false, _) => "confirm",
            }
        });
        assert_eq!(seen, expected, "in mode {mode}");
    }
}

#[test]
fn a_confirm_runs_the_previewed_plan_once() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    let mut call = confirmed(&container, "restart");
    call["rationale"] = "it hangs".into();
    let preview = server
        .call("container_action", call.clone())
        .previews()
        .has("rationale: it hangs")
        .has("/restart")
        .has("host: local");
    assert_eq!(container.starts(), 1);

    call["rationale"] = "other words".into();
    call["wait_seconds"] = 60.into();
    assert_eq!(server.call("container_action", call.clone()).succeeded().operation(), preview.operation());
    assert_eq!(
        server.call("container_action", call).succeeded().has("nothing ran twice").operation(),
        preview.operation()
    );
    assert_eq!(container.starts(), 2);
    assert_ne!(server.call("container_action", act(&container, "restart")).previews().operation(), preview.operation());
}

#[test]
fn racing_confirms_in_two_processes_run_it_once() {
    let (user, container) = (User::new(), counting());
    let mut servers = [user.serve(&[]), user.serve(&[])];
    let id = servers[0].call("container_action", act(&container, "restart")).previews().operation();
    let begun: Vec<_> =
        (0..8).map(|n| servers[n % 2].begin("container_action", confirmed(&container, "restart"))).collect();
    for (n, request) in begun.into_iter().enumerate() {
        assert_eq!(servers[n % 2].finish(request).succeeded().operation(), id);
    }
    assert_eq!(container.starts(), 2);
}

#[test]
fn another_argument_or_caller_is_another_plan() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    server.call("container_action", act(&container, "restart")).previews();
    server
        .call("container_action", json!({"name": container.name, "action": "restart", "timeout": 1, "confirm": true}))
        .previews();
    let from_shell =
        user.run(&["call", "container_action", &format!("name={}", container.name), "action=restart", "confirm=true"]);
    assert_eq!(from_shell.previews().exit_code, Some(3));
    assert_eq!(container.starts(), 1);
}

#[test]
fn a_confirm_does_not_reach_a_new_container_of_the_same_name() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    let first = server.call("container_action", act(&container, "stop")).previews().operation();
    Engine::Local.docker(&["rm", "--force", &container.name]);
    Engine::Local.docker(&["run", "--detach", "--name", &container.name, "lab/noshell"]);
    server.call("container_action", confirmed(&container, "stop")).previews().has(&format!("replaces: {first}"));
    assert_eq!(container.state(), "running");
    server.call("get_operation", json!({"id": first})).fails("stale_plan");
}

#[test]
fn a_plan_expires() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    let lifetimes = "SELECT round((julianday(record ->> 'expires') - julianday(record ->> 'created')) * 1440) FROM operations WHERE id = ?";
    let ids = [("restart", 15.0), ("remove", 1440.0)].map(|(action, minutes)| {
        let id = server.call("container_action", act(&container, action)).previews().operation();
        assert_eq!(user.database().query_row(lifetimes, [&id], |row| row.get::<_, f64>(0)).unwrap(), minutes);
        id
    });
    user.database()
        .execute("UPDATE operations SET record = json_set(record, '$.expires', '2020-01-01T00:00:00Z')", [])
        .unwrap();
    server.call("container_action", confirmed(&container, "restart")).previews();
    user.type_at(&["approve", &ids[1]], "y\n").fails("conflict").has("expired");
    assert_eq!(container.starts(), 1);
}

#[test]
fn only_a_real_yes_counts_and_confirm_cannot_follow_a_no() {
    let (user, container) = (User::new(), counting());
    for person in [Person::Declines, Person::AcceptsDefaults] {
        let mut server = user.serve_asking(&[], person);
        server
            .call("container_action", confirmed(&container, "restart"))
            .fails("not_approved")
            .has("quaymaster approve op_");
        assert!(server.questions[0].contains(&format!("Restart container {}", container.name)));
    }
    let mut unable_to_ask = user.serve(&[]);
    for _ in 0..2 {
        unable_to_ask
            .call("container_action", confirmed(&container, "restart"))
            .previews()
            .has("A person must approve");
    }
    assert_eq!(container.starts(), 1);
    user.run(&["activity"]).ok().has("declined");
}

#[test]
fn a_yes_for_an_hour_covers_ordinary_changes_to_that_container_only() {
    let (user, container, other) = (User::new(), counting(), counting());
    let mut server = user.serve_asking(&[], Person::ApprovesForAnHour);
    server.call("container_action", act(&container, "pause")).succeeded();
    server.person = Some(Person::Declines);
    server.call("container_action", act(&container, "unpause")).succeeded();
    assert_eq!(server.questions.len(), 1);
    server.call("container_action", act(&container, "remove")).fails("not_approved");
    server.call("container_action", act(&other, "pause")).fails("not_approved");
    user.database().execute("UPDATE marks SET expires = expires - 3600000", []).unwrap();
    server.call("container_action", act(&container, "pause")).fails("not_approved");
}

#[test]
fn request_state_is_signed_bound_and_spent() {
    let (user, container, other) = (User::new(), counting(), counting());
    let mut server = Server::modern(user.command(&[]), "one");
    let ask = |server: &mut Server| {
        let result =
            server.request("tools/call", json!({"name": "container_action", "arguments": act(&container, "restart")}))
                ["result"]
                .take();
        assert_eq!(result["resultType"], "input_required");
        result["requestState"].as_str().unwrap().to_owned()
    };
    let answer = |server: &mut Server, target: &Container, state: &str, person: Person| {
        let responses = json!({"approval": person.answer()});
        let params = json!({"name": "container_action", "arguments": act(target, "restart"), "requestState": state, "inputResponses": responses});
        Reply::of(&server.request("tools/call", params))
    };
    let state = ask(&mut server);
    answer(&mut server, &container, &format!("{}0", state), Person::Approves).fails("not_approved");
    answer(&mut server, &other, &state, Person::Approves).fails("not_approved");
    answer(&mut Server::modern(user.command(&[]), "another"), &container, &state, Person::Approves)
        .fails("not_approved");
    answer(&mut server, &container, &state, Person::Declines).fails("not_approved");
    answer(&mut server, &container, &state, Person::Approves).fails("not_approved");
    assert_eq!((container.starts(), other.starts()), (1, 1));

    let state = ask(&mut server);
    answer(&mut server, &container, &state, Person::Approves).succeeded();
    answer(&mut server, &container, &state, Person::Approves).succeeded().has("nothing ran twice");
    assert_eq!(container.starts(), 2);
}

#[test]
fn a_person_approves_at_a_terminal_and_the_server_runs_it() {
    let (user, container) =
        (User::new(), Engine::Local.run(&[], &format!("head -c 3000000 /dev/zero >/tmp/data; echo start; {IDLE}")));
    eventually("the file", || container.starts() == 1);
    let mut server = user.serve(&[]);
    let id = server
        .call("container_action", act(&container, "remove"))
        .previews()
        .has("risk: destructive")
        .has("2.9MiB")
        .operation();
    server.call("container_action", confirmed(&container, "remove")).previews();
    user.run(&["approve", &id]).fails("not_approved");
    user.run(&["call", "container_action", &format!("name={}", container.name), "action=remove", "--yes"]).previews();
    user.type_at(&["approve", &id], "\n").has("asked_by: mcp:test");
    assert_eq!(container.state(), "running");

    user.type_at(&["approve", &id], "y\n").has("state: succeeded");
    assert_eq!(container.state(), "gone");
    assert_eq!(server.call("container_action", act(&container, "remove")).succeeded().operation(), id);
    server.call("container_action", act(&container, "remove")).fails("not_found");
    user.run(&["activity"]).ok().has("mcp:test").has("person:tester").has(&id);
}

#[test]
fn a_plan_whose_process_has_gone_is_run_by_approve_but_only_on_the_same_engine() {
    let (user, container) = (User::new(), counting());
    let call = ["call", "container_action", &format!("name={}", container.name), "action=stop"];
    let id = user.run(&call).previews().operation();
    user.type_at(&["--host", &format!("local={}", Engine::Modern.address()), "approve", &id], "y\n")
        .has("state: pending");
    let mut onlooker = user.serve(&[]);
    onlooker.call("get_operation", json!({"id": id, "wait_seconds": 1})).ok().has("state: pending");
    onlooker.call("cancel_operation", json!({"id": id})).previews();
    assert_eq!(container.state(), "running");
    assert_eq!(user.run(&call).succeeded().operation(), id);

    user.run(&["call", "container_action", &format!("name={}", container.name), "action=start"]).previews();
    user.type_at(&["approve"], "\ny\n").has("state: succeeded");
    assert_eq!(container.state(), "running");
    // The approver has seen that result, so the same call is now a new one.
    container.docker("stop");
    user.run(&["call", "container_action", &format!("name={}", container.name), "action=start"]).previews();
}

#[test]
fn an_approved_plan_is_checked_again() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    container.docker("stop");
    let id = server.call("container_action", act(&container, "remove")).previews().operation();
    container.docker("start");
    user.type_at(&["approve", &id], "y\n").fails("stale_plan").has("was stopped and is now running").has("changed: no");
    assert_eq!(container.state(), "running");
}

#[test]
fn a_denied_plan_never_runs() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve(&[]);
    let id = server.call("container_action", act(&container, "stop")).previews().operation();
    user.run(&["deny", &id]).fails("not_approved");
    user.type_at(&["deny", &id], "").ok();
    server.call("container_action", confirmed(&container, "stop")).fails("denied");
    user.type_at(&["approve", &id], "y\n").fails("conflict");
    // The agent cannot get round the person by confirming a new preview itself.
    for action in ["stop", "stop", "kill", "kill"] {
        server.call("container_action", confirmed(&container, action)).previews().has("A person must approve");
    }
    user.run(&["activity"]).ok().has("denied\tperson:tester");
    assert_eq!(container.state(), "running");
}

#[test]
fn the_shell_asks_on_a_terminal_and_confirms_with_yes() {
    let (user, container) = (User::new(), counting());
    let call = ["call", "container_action", &format!("name={}", container.name), "action=restart"];
    user.run(&[&call[..], &["--yes"]].concat()).ok().has("state: succeeded");
    user.run(&[&call[..], &["--yes", "wait_seconds=0"]].concat()).ok().has("state: succeeded");
    user.type_at(&call, "y\n").has("state: succeeded");
    user.type_at(&call, "\n").fails("not_approved");
    assert_eq!(container.starts(), 4);
}

#[test]
fn a_hosts_mode_can_only_tighten() {
    let container = counting();
    let host = |mode: &str| format!("[hosts.local]\napproval = \"{mode}\"\n");
    let user = User::new().with_settings(&host("read-only"));
    user.serve(&["--approval", "off"]).call("container_action", act(&container, "stop")).fails("read_only");
    let user = User::new().with_settings(&host("off"));
    user.serve(&[]).call("container_action", act(&container, "stop")).previews();
    user.serve(&["--approval", "off", "--read-only"])
        .call("container_action", act(&container, "stop"))
        .fails("read_only");
    user.run(&["activity"]).ok().has("refused:read_only");
}

#[test]
fn protected_things_are_not_removed_in_any_mode() {
    let (named, member) =
        (counting(), Engine::Local.run(&["--rm", "--label", "com.docker.compose.project=vault"], IDLE));
    let user =
        User::new().with_settings(&format!("[protected]\ncontainers = [\"{}\"]\nstacks = [\"vault\"]\n", named.name));
    let mut server = user.serve(&["--approval", "off"]);
    server.call("container_action", json!({"name": &named.field("Id")[..12], "action": "remove"})).fails("protected");
    server.call("container_action", act(&member, "stop")).fails("protected").has("stack vault");
    server.call("container_action", act(&named, "restart")).succeeded();
}

#[test]
fn stopping_a_container_that_removes_itself_is_destructive() {
    let container = Engine::Local
        .run(&["--rm", "--volume", "/data"], &format!("head -c 2048 /dev/zero >/data/x; echo start; {IDLE}"));
    eventually("the file", || container.starts() == 1);
    let volume = container.field("Mounts").split_whitespace().nth(1).unwrap().to_owned();
    let user = User::new();
    for action in ["stop", "kill", "remove"] {
        let preview = user.serve(&["--approval", "auto"]).call("container_action", act(&container, action));
        preview.previews().has("risk: destructive").has(&format!("volume {volume} ("));
    }
    user.serve(&["--approval", "off"]).call("container_action", act(&container, "remove")).succeeded().has("is gone");
}

#[test]
fn a_rationale_cannot_forge_or_hide_part_of_a_preview() {
    let (user, container) = (User::new(), counting());
    let mut server = user.serve_asking(&[], Person::Declines);
    let rationale = "fine\nrisk: ordinary\u{1b}[2J\u{202e}";
    server.call("container_action", json!({"name": container.name, "action": "remove", "rationale": rationale}));
    let question = &server.questions[0];
    assert!(!question.contains("\nrisk: ordinary") && !question.contains(['\u{1b}', '\u{202e}']), "{question}");
}
