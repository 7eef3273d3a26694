use crate::support::*;

#[test]
fn an_unlisted_tool_can_be_found_and_called() {
    let user = User::new();
    let mut server = user.serve(&["--toolsets", "docker"]);
    assert!(server.tools().iter().all(|tool| tool["name"] != "list_operations"));
    server.call("list_operations", json!({})).ok();
    server.call("call_read_tool", json!({"tool": "list_hosts"})).ok().has("local");
    server
        .call("call_read_tool", json!({"tool": "call_change_tool", "arguments": {"tool": "list_hosts"}}))
        .fails("invalid_argument");
}

#[test]
fn find_tools_puts_the_right_tool_first() {
    let user = User::new();
    let mut server = user.serve(&[]);
    let names: Vec<String> = user
        .serve(&["--toolsets", "all"])
        .tools()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().to_owned())
        .collect();
    let by_purpose = [
        ("restart a container", "container_action"),
        ("which container uses the most RAM", "get_stats"),
        ("stack traces in the log", "get_logs"),
        ("revert my change", "undo_operation"),
    ];
    for (query, tool) in names.iter().map(|name| (name.as_str(), name.as_str())).chain(by_purpose) {
        let found = server.call("find_tools", json!({"query": query})).ok().text;
        assert!(found.lines().nth(2).unwrap().starts_with(&format!("{tool}(")), "{query}:\n{found}");
    }
    server.call("find_tools", json!({"query": "zzz"})).ok().has("tools: none").has("list_hosts");
    user.run(&["tools", "restart"]).ok().has("container_action(name*, action*: start|stop");
}

#[test]
fn arguments_are_read_as_models_spell_them() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(&[]);
    server
        .call("container_action", json!({"name": container.name, "action": "Pause", "timeout": 5, "signal": null}))
        .previews();
    let inner = json!({"Name": container.name, "action": "pause", "timeout": "5.0", "waitSeconds": "30"}).to_string();
    server
        .call("callChangeTool", json!({"tool": "container_action", "arguments": inner, "confirm": "true"}))
        .succeeded();
    assert_eq!(container.state(), "paused");
}

#[test]
fn bad_calls_name_the_cause_and_the_next_step() {
    let user = User::new();
    let mut server = user.serve(&[]);
    for (tool, arguments, code, hint) in [
        ("list_containrs", json!({}), "unknown_tool", "`list_containers`"),
        ("get_logs", json!({"name": "x", "tial": 5}), "invalid_argument", "`tail`"),
        ("get_logs", json!({}), "invalid_argument", "`name` is missing"),
        ("get_logs", json!({"name": "x", "tail": -1}), "invalid_argument", "from 0 to 100000"),
        ("get_logs", json!({"name": ["x"]}), "invalid_argument", "must be text"),
        ("get_logs", json!({"name": "x", "Name": "y"}), "invalid_argument", "twice"),
        ("container_action", json!({"name": "x", "action": "restrat"}), "invalid_argument", "`restart`"),
        (
            "container_action",
            json!({"name": "x", "action": "stop", "confirm": "maybe"}),
            "invalid_argument",
            "true or false",
        ),
        ("list_containers", json!({"host": "lokal"}), "unknown_host", "`local`"),
        ("inspect_container", json!({"name": "../../info"}), "not_found", "list_containers"),
        ("inspect_container", json!({"name": "x".repeat(1_000_000)}), "not_found", "list_containers"),
    ] {
        assert!(server.call(tool, arguments).fails(code).has(hint).text.len() <= 10_000);
    }
}

#[test]
fn every_tool_refuses_an_unknown_argument() {
    let user = User::new();
    let mut server = user.serve(&["--toolsets", "all"]);
    for tool in server.tools() {
        server
            .call(tool["name"].as_str().unwrap(), json!({"rational": "x"}))
            .fails("invalid_argument")
            .has("`rationale`");
    }
}
