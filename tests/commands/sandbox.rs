//! `quaymaster -c NAME`, with the argument names of docker-mcp-server.

use crate::support::lab::IDLE;
use crate::support::*;

#[test]
fn every_promise_of_a_sandbox() {
    let (user, container) = (User::new(), Engine::Local.run_image(&["lab/debian", "sh", "-c", IDLE]));
    let mut server = user.serve(&["-c", &container.name]);
    let mut call = |tool: &str, mut arguments: Value| {
        arguments["rationale"] = "to see it work".into();
        server.call(tool, arguments).ok()
    };
    call(
        "file_write",
        json!({"filePath": "src/ask.sh", "content": "read -r name\necho \"Helo $name\"\necho \"Helo again\"\n"}),
    );
    call("file_write", json!({"filePath": ".env", "content": "MODE=test\n"}));
    call("file_edit", json!({"filePath": "src/ask.sh", "oldString": "Helo", "newString": "Hello", "replaceAll": true}));
    call("file_read", json!({"filePath": "/app/src/ask.sh", "offset": 1, "limit": 1}))
        .has("2\techo \"Hello $name\"")
        .lacks("again");
    call("file_read", json!({"filePath": ".env"})).has("MODE=test");
    call("file_ls", json!({"ignore": ["*.env"]})).has("src");
    call("file_grep", json!({"pattern": "hello", "include": "*.{sh,py}", "caseInsensitive": true, "maxResults": 1}))
        .has("ask.sh");
    call("execute_command", json!({"command": "[[ $PWD == /app ]] && rm -rf .env && echo gone"}))
        .has("gone\nExit code: 0");

    let id = call("execute_command", json!({"command": "sh src/ask.sh", "maxWaitTime": 1}))
        .has("state: running")
        .operation();
    call("check_process", json!({"processId": id})).has("state: running").has("runtime: ");
    call("send_input", json!({"processId": id, "input": "you", "autoNewline": true}));
    call("check_process", json!({"processId": id, "waitSeconds": 60, "offset": 0}))
        .has("Hello you\nHello again\nExit code: 0");
}

#[test]
fn nothing_but_the_sandbox_can_be_reached() {
    let (user, sandbox, other) = (User::new(), Engine::Local.idle(), Engine::Local.idle());
    let outside = user
        .run(&["--approval", "off", "call", "container_action", &format!("name={}", other.name), "action=pause"])
        .operation();
    let mut server = user.serve(&["--container-name", &sandbox.name]);
    for tool in server.tools() {
        let properties = &tool["inputSchema"]["properties"];
        assert!(properties["host"].is_null() && properties["container"].is_null(), "{}", tool["name"]);
    }
    server.call("execute_command", json!({"command": "hostname"})).ok().has(&sandbox.field("Config.Hostname"));
    server.call("execute_command", json!({"command": "hostname", "container": other.name})).fails("invalid_argument");
    for tool in ["list_containers", "server_run", "call_change_tool", "file_copy"] {
        server.call(tool, json!({})).fails("unknown_tool");
    }
    server.call("undo_operation", json!({"id": outside})).fails("not_found");
    user.serve(&["-c", &sandbox.name, "--read-only"])
        .call("execute_command", json!({"command": "touch x"}))
        .fails("read_only");
}

#[test]
fn a_missing_sandbox_stops_the_start() {
    User::new().run(&["-c", "no-such-sandbox"]).fails("not_found").has("no-such-sandbox");
    User::new().run(&["--toolsets", "sandbox"]).fails("not_found").has("mcp-container");
}
