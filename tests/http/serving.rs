use super::{ACCEPTS_BOTH, rpc};
use crate::support::web::{Scripted, respond};
use crate::support::*;

#[test]
fn a_lone_post_gets_plain_json_even_with_no_docker() {
    let user = User::new().with("DOCKER_HOST", "unix:///none");
    let server = user.serve_http(&["--no-auth"]);
    for headers in [&[][..], &["-H", ACCEPTS_BOTH]] {
        let listed = server.curl("/api/mcp", &[headers, &["-d", &rpc("tools/list", json!({}))]].concat()).is(200);
        assert_eq!((listed.header("content-type"), listed.header("mcp-session-id")), ("application/json", ""));
        assert!(listed.json()["result"]["tools"].is_array());
    }
    assert_eq!(server.curl("/mcp", &["-d", "{"]).is(400).json()["error"]["code"], -32700);
    server.curl("/mcp", &["-d", &rpc("resources/read", json!({"uri": "quaymaster://docs/http.md"}))]).has("## Tokens");
    server.rest("", "list_containers", json!({})).is(502).has("docker_unavailable");
    server.curl("/tools/list_hosts", &["-d", "[1]"]).is(400);
    server.curl("/tools/list_operations", &["-X", "POST", "-H", "Accept: text/plain"]).is(200).has("operations: none");
    server.curl("/metrics", &[]).has("quaymaster_tool_errors_total{tool=\"list_containers\"} 1");
    let (index, full) = (server.curl("/llms.txt", &[]), server.curl("/llms-full.txt", &[]));
    for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap().flatten() {
        let name = page.file_name().into_string().unwrap();
        if name.ends_with(".md") {
            assert!(
                index.body.contains(&name) && full.body.contains(&std::fs::read_to_string(page.path()).unwrap()),
                "{name}"
            );
        }
    }
}

#[test]
fn rest_previews_then_confirms_and_a_webhook_hears_of_what_needs_a_person() {
    let hook = Scripted::new(|_, stream| respond(stream, 200, "", ""));
    let user = User::new().with("QUAYMASTER_WEBHOOK_URL", &format!("{}/topic", hook.url.replace("//", "//me:pw@")));
    let (token, container) = (user.token("agent", &[]), Engine::Local.idle());
    let server = user.serve_http(&["--public-url=https://qm.test"]);
    let act = |action| {
        server.rest(&token, "container_action", json!({"name": container.name, "action": action, "confirm": true}))
    };
    act("stop").is(202).has("Nothing has changed");
    act("stop").is(200).has("succeeded");
    let link = format!("https://qm.test/plans/{}", act("remove").is(202).operation());
    act("remove").is(202).has(&link);
    eventually("the announcement", || !hook.heard().is_empty());
    let [heard] = &hook.heard()[..] else { panic!("{:?}", hook.heard()) };
    assert!(
        heard.body.starts_with("token:agent asks, on local: Remove")
            && (&*heard.method, &*heard.target) == ("POST", "/topic"),
        "{heard:?}"
    );
    assert!(heard.headers["click"] == link && heard.headers["authorization"] == "Basic bWU6cHc=", "{heard:?}");
    assert_eq!(container.state(), "exited");
}

#[test]
fn sigterm_answers_an_open_call_and_the_next_start_has_its_result() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let flags = ["--no-auth", "--approval=off"];
    let mut server = user.serve_http(&flags);
    let command = "touch /began; until [ -e /go ]; do sleep 0.1; echo .; done; echo once >>/ran";
    let (url, body) =
        (format!("{}/tools/execute_command", server.url), json!({"container": container.name, "command": command}));
    let call = std::thread::spawn(move || web::curl(&url, &["--json", &body.to_string()]));
    eventually("the command", || Engine::Local.try_docker(&["exec", &container.name, "ls", "/began"]).is_ok());
    assert!(server.stop());
    let id = call.join().unwrap().is(200).has("running").operation();
    Engine::Local.docker(&["exec", &container.name, "touch", "/go"]);
    user.serve_http(&flags).rest("", "get_operation", json!({"id": id, "wait_seconds": 60})).has("\"exit_code\":0");
    assert_eq!(Engine::Local.docker(&["exec", &container.name, "cat", "/ran"]), "once");
}

#[test]
fn a_first_start_on_a_terminal_makes_a_token_and_no_later_one_does() {
    let user = User::new();
    let start = || {
        let command = format!("timeout --foreground 3 {} serve --port=0", env!("CARGO_BIN_EXE_quaymaster"));
        String::from_utf8(user.program("script").args(["-qc", &command, "/dev/null"]).output().unwrap().stdout).unwrap()
    };
    let said = start();
    assert!(said.contains("claude mcp add --transport http quaymaster http://127.0.0.1:"), "{said}");
    let token = &said[said.find("qmt_").unwrap()..][..36];
    assert!(!start().contains("qmt_"));
    user.serve_http(&[]).rest(token, "list_operations", json!({})).is(200);
}

#[test]
fn the_meta_tools_answer_and_ask_for_releases_only_when_called() {
    let releases = Scripted::new(|_, stream| respond(stream, 200, "", r#"{"tag_name": "v10.0.0"}"#));
    let mut server = User::new().with("QUAYMASTER_RELEASE_URL", &releases.url).serve(&[]);
    let mut call = |tool| server.call(tool, json!({}));
    call("get_server_info").ok().has(env!("CARGO_PKG_VERSION"));
    call("get_tool_manifest").ok().has("delete_stack\tdestructive");
    call("self_check").ok().has("overall: ok");
    call("validate_config").ok().has("valid: true");
    call("inspect_container").fails("invalid_argument");
    call("get_runtime_stats").ok().has("calls: 5\nerrors: 1").has("tool: inspect_container");
    assert!(releases.heard().is_empty());
    call("check_for_update").ok().has("status: update_available");
    call("check_for_update").ok().has("latest: 10.0.0");
    assert_eq!(releases.heard().len(), 1);
    for user in [User::new(), User::new().with("QUAYMASTER_RELEASE_URL", "http://127.0.0.1:1/")] {
        user.run(&["call", "check_for_update"]).ok().has("status: unknown");
    }
}

#[test]
fn connect_loses_no_setting_of_the_shell_that_it_is_run_in() {
    let user = User::new().with("QUAYMASTER_READ_ONLY", "1").with("QUAYMASTER_SUDO_PASSWORD", "plum-Otter-4471");
    user.run(&["connect", "claude-code", "--stacks-dir=here"])
        .ok()
        .has("--read-only=true")
        .has(&format!("--stacks-dir={}", user.path("here").display()))
        .has("\nDOCKER_HOST QUAYMASTER_SUDO_PASSWORD\n")
        .lacks("plum");
}

#[test]
fn connect_prints_both_ways_for_each_client() {
    for client in ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"] {
        let printed = User::new().with("MCP_PORT", "8222").run(&["connect", client, "--read-only"]).ok();
        let printed = printed.has("http://127.0.0.1:8222/mcp").has("Bearer TOKEN").has("--read-only=true");
        assert_eq!(printed.text.contains("own shell"), client != "claude-desktop");
        for (_, snippet) in printed.text.split("\n\n").filter_map(|part| part.split_once('\n')) {
            assert!(!snippet.starts_with('{') || serde_json::from_str::<Value>(snippet).is_ok(), "{snippet}");
            assert!(!snippet.starts_with('[') || toml::from_str::<Value>(snippet).is_ok(), "{snippet}");
        }
    }
}
