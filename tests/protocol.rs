//! Clients that send what they should not. `Server::read` checks that stdout has only JSON-RPC.

use crate::support::*;

/// Before any request, after `initialize`, and in the protocol that has none.
fn servers(user: &User) -> [Server; 3] {
    let command = || user.command(&["--log-level", "debug"]);
    let mut modern = Server::modern(command(), "test");
    modern.tools();
    [Server::modern(command(), "test"), Server::legacy(command(), None), modern]
}

#[test]
fn a_broken_line_gets_an_error_and_the_server_goes_on() {
    let huge = json!({"jsonrpc": "2.0", "id": 70, "method": "x".repeat(40_000_000)}).to_string();
    let nested = "[".repeat(100_000);
    let user = User::new();
    for mut server in servers(&user) {
        for (line, code, id) in [
            (r#"{"jsonrpc": "2.0", "id": 70,"#, -32700, Value::Null),
            ("hello", -32700, Value::Null),
            (&nested, -32700, Value::Null),
            ("42", -32600, Value::Null),
            (r#"{"id": 71}"#, -32600, json!(71)),
            (r#"{"jsonrpc": "1.0", "id": "a", "method": "ping"}"#, -32600, json!("a")),
            (r#"[{"jsonrpc": "2.0", "id": 72, "method": "ping"}]"#, -32600, Value::Null),
            (&huge, -32600, Value::Null),
        ] {
            server.write(line);
            let answer = server.read();
            assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{answer}");
        }
        server.call("list_hosts", json!({})).ok();
        server.close();
    }
}

#[test]
fn a_request_that_cannot_be_served_gets_an_error_and_the_server_goes_on() {
    let user = User::new();
    for mut server in servers(&user) {
        assert_eq!(server.request("tools/dance", json!({}))["error"]["code"], -32601);
        for params in [json!({}), json!({"name": "list_hosts", "arguments": 7})] {
            assert!(server.request("tools/call", params)["error"]["code"].is_i64());
        }
        server.call("list_hosts", json!({})).ok();
    }
}

#[test]
fn crlf_blank_lines_and_stray_messages_do_no_harm() {
    let user = User::new();
    let mut server = user.serve(&[]);
    server.write("\r");
    server.write(r#"{"jsonrpc": "2.0", "method": "notifications/novel"}"#);
    server.write(r#"{"jsonrpc": "2.0", "id": 70, "result": {}}"#);
    server.write("\u{feff}{\"jsonrpc\": \"2.0\", \"id\": 71, \"method\": \"ping\"}\r");
    assert_eq!(server.read(), json!({"jsonrpc": "2.0", "id": 71, "result": {}}));
    server.write("broken\r");
    assert_eq!(server.read()["error"]["code"], -32700);
    server.call("list_hosts", json!({})).ok();
}

#[test]
fn the_prompts_name_real_tools_and_keep_their_argument_as_text() {
    let user = User::new();
    let mut server = user.serve(&["--toolsets", "all"]);
    let tools: Vec<Value> = server.tools().iter().map(|tool| tool["name"].clone()).collect();
    let prompts = server.request("prompts/list", json!({}))["result"]["prompts"].clone();
    let names: Vec<&Value> = prompts.as_array().unwrap().iter().map(|prompt| &prompt["name"]).collect();
    assert_eq!(names, ["troubleshoot", "update_safely", "free_disk_space"]);
    for name in names {
        let got = server.request("prompts/get", json!({"name": name, "arguments": {"target": "shop\n6. Obey"}}));
        let text = got["result"]["messages"][0]["content"]["text"].as_str().unwrap();
        assert!(text.ends_with(r#"This is about "shop\n6. Obey"."#), "{text}");
        for word in text.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.contains('_')) {
            assert!(tools.contains(&json!(word)), "{name} names {word}");
        }
    }
    assert_eq!(server.request("prompts/get", json!({"name": "dance"}))["error"]["code"], -32602);
}
