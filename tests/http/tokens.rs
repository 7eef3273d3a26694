use super::{ACCEPTS_BOTH, PASSWORD, rpc};
use crate::support::web::Served;
use crate::support::*;

fn two_hosts() -> User {
    let hosts = format!("home={},away={}", Engine::Local.address(), Engine::Modern.address());
    User::new().with("QUAYMASTER_HOST", &hosts).with("QUAYMASTER_ADMIN_PASSWORD", PASSWORD)
}

#[test]
fn every_route_is_walked_with_no_token_a_revoked_one_another_hosts_and_a_read_only_one() {
    let (user, container) = (two_hosts(), Engine::Local.idle());
    let (revoked, full) = (user.token("revoked", &[]), user.token("full", &[]));
    let (elsewhere, reader) =
        (user.token("elsewhere", &["--hosts=away", "--approval=off"]), user.token("reader", &["--read-only"]));
    let server = user.serve_http(&[]);
    server.rest(&revoked, "list_hosts", json!({})).is(200);
    user.run(&["token", "revoke", "revoked"]).ok();
    let stop = json!({"host": "home", "name": container.name, "action": "stop", "confirm": true});
    let id = server.rest(&full, "container_action", stop.clone()).is(202).operation();

    let tools = server.with_token(&full, "/openapi.json?all", &[]).json()["paths"].as_object().unwrap().clone();
    let pages =
        ["/openapi.json", "/metrics", "/docs", "/docs/http.md", "/llms.txt", "/llms-small.txt", "/llms-full.txt"];
    let posts = tools.keys().map(String::as_str).chain(["/mcp", "/api/mcp"]).map(|path| (path, "POST"));
    let others = [("/mcp", "GET"), ("/mcp", "DELETE")].into_iter().chain(pages.map(|path| (path, "GET")));
    for (number, (path, method)) in posts.chain(others).enumerate() {
        server.curl(path, &["-X", method]).is(401).has("quaymaster token create");
        // From an address of its own, so that the limit on wrong tokens does not answer instead.
        server
            .with_token(
                &revoked,
                path,
                &["-X", method, "--interface", &format!("127.0.{}.{}", 1 + number / 200, 1 + number % 200)],
            )
            .is(401);
    }
    for token in [&elsewhere, &reader] {
        for path in pages {
            server.with_token(token, path, &[]).is(200).lacks(&container.name);
        }
    }
    let (plan, operation) = (format!("/plans/{id}"), format!("/operations/{id}"));
    for token in ["", &revoked, &elsewhere, &reader, &full] {
        for path in ["/", "/live", &plan, "/operations", &operation, "/activity", "/hosts", "/hosts/home", "/tokens"] {
            assert!(server.with_token(token, path, &[]).is(303).header("location").starts_with("/login"));
        }
        for path in [&plan, &operation, "/tokens", "/tokens/revoke", "/logout"] {
            server.with_token(token, path, &["-d", "verdict=approve&act=cancel&name=x"]).is(403);
        }
        server.curl("/login", &["-d", &format!("password={token}")]).is(401);
        assert_eq!(server.with_token(token, "/health", &[]).is(200).body, r#"{"status":"ok"}"#);
    }

    for (path, tool) in &tools {
        let schema = &tool["post"]["requestBody"]["content"]["application/json"]["schema"];
        if schema["properties"]["host"].is_object() && !schema["required"].is_array() {
            server.with_token(&elsewhere, path, &["--json", r#"{"host": "home"}"#]).is(404).has("unknown_host");
        }
    }
    server.rest(&elsewhere, "container_action", stop.clone()).is(404).has("The hosts are: away.");
    for tool in ["get_operation", "cancel_operation", "undo_operation"] {
        server.rest(&elsewhere, tool, json!({"id": id})).is(404).lacks(&container.name);
    }
    for tool in ["list_operations", "list_hosts", "list_containers", "validate_config", "self_check", "get_server_info"]
    {
        server.rest(&elsewhere, tool, json!({})).is(200).lacks("\"home\"").lacks(&container.name);
    }
    server.rest(&reader, "get_operation", json!({"id": id})).is(200);
    server.rest(&reader, "container_action", stop.clone()).is(403).has("read_only");
    let call = rpc("tools/call", json!({"name": "container_action", "arguments": stop}));
    server.with_token(&reader, "/mcp", &["--json", &call]).is(200).has("error: read_only");
    server.with_token(&elsewhere, "/api/mcp", &["--json", &call]).is(200).has("error: unknown_host");
    assert_eq!(container.state(), "running");
}

#[test]
fn a_tokens_mode_replaces_the_servers_but_not_read_only_and_gets_the_credit() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let token = user.token("ci", &["--approval", "off"]);
    let stop = json!({"name": container.name, "action": "stop"});
    user.serve_http(&["--read-only"]).rest(&token, "container_action", stop.clone()).is(403);
    user.serve_http(&["--approval=strict"]).rest(&token, "container_action", stop).is(200).has("succeeded");
    user.run(&["activity"]).has("token:ci").has("Create token ci");
    user.run(&["token", "list"]).has("ci\toff\tall").lacks(&token);
    let stored: String =
        user.database().query_row("SELECT name || hex(hash) || record FROM tokens", [], |row| row.get(0)).unwrap();
    assert!(!stored.contains(&token[4..]));
    let file = user.write("notes", format!("it is {token} now"));
    user.run(&["call", "file_read", &format!("file_path={}", file.display())]).has("it is <secret:");
}

#[test]
fn revoking_ends_an_open_call_and_its_plan_and_expiry_ends_a_token() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let (token, brief) = (user.token("agent", &[]), user.token("brief", &["--expires=1s"]));
    let server = user.serve_http(&[]);
    let id = server.rest(&token, "container_action", json!({"name": container.name, "action": "stop"})).operation();
    let other =
        user.run(&["call", "container_action", &format!("name={}", container.name), "action=pause"]).operation();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| server.rest(&token, "get_operation", json!({"id": other, "wait_seconds": 100})));
        eventually("the expiry", || server.rest(&brief, "list_operations", json!({})).status == 401);
        user.run(&["token", "revoke", "agent"]).ok();
        waiting.join().unwrap().has("revoked");
    });
    user.run(&["call", "get_operation", &format!("id={id}")]).has("state: cancelled");
    user.run(&["token", "create", "x", "--expires=soon"]).fails("invalid_argument");
    user.run(&["token", "create", "BRIEF"]).fails("conflict");
}

fn open_session(server: &Served, token: &str) -> String {
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let opened = server.with_token(token, "/mcp", &["-H", ACCEPTS_BOTH, "--json", &rpc("initialize", hello)]).is(200);
    format!("Mcp-Session-Id: {}", opened.header("mcp-session-id"))
}

#[test]
fn revoking_ends_a_sessions_stream_and_a_new_token_of_that_name_has_no_way_in() {
    let user = User::new();
    let (token, server) = (user.token("agent", &["--expires=never"]), user.serve_http(&[]));
    let session = open_session(&server, &token);
    std::thread::scope(|scope| {
        let stream =
            scope.spawn(|| server.with_token(&token, "/mcp", &["-H", &session, "-H", ACCEPTS_BOTH, "-m", "60"]));
        std::thread::sleep(std::time::Duration::from_secs(1));
        user.run(&["token", "revoke", "agent"]).ok();
        eventually("the stream's end", || stream.is_finished());
    });
    server.with_token(&user.token("agent", &[]), "/mcp", &["-H", &session, "--json", &rpc("ping", json!({}))]).is(404);
}

#[test]
fn a_session_is_its_tokens_alone_and_goes_when_idle_or_crowded_out() {
    let user = User::new().with("MCP_AUTH_TOKEN", "a-long-shared-secret-42").with("MCP_MAX_SESSIONS", "2");
    let (own, other) = ("a-long-shared-secret-42", user.token("other", &[]));
    let call = rpc("tools/call", json!({"name": "list_operations"}));
    let ask = |server: &Served, token: &str, session: &str| {
        server.with_token(token, "/mcp", &["-H", session, "--json", &call])
    };
    let server = user.serve_http(&[]);
    let [first, second] = [(); 2].map(|()| open_session(&server, own));
    ask(&server, &other, &first).is(404);
    ask(&server, own, &first).is(200).has("operations: none");
    open_session(&server, own);
    ask(&server, own, &second).is(404);
    ask(&server, own, &first).is(200);
    eventually("a line with all ids", || {
        server.log().iter().any(|line| ["req", "sid", "call"].iter().all(|id| line[id].is_string()))
    });

    let server = user.serve_http(&["--session-ttl-seconds=1"]);
    let session = open_session(&server, own);
    eventually("the clean-up", || server.with_token(own, "/metrics", &[]).body.contains("quaymaster_mcp_sessions 0"));
    ask(&server, own, &session).is(404);
}
