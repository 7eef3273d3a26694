//! Every tool of mcp-dockhand, with its example arguments.

use super::stand_in::{Dockhand, Stack, ok};
use crate::support::web::Heard;
use crate::support::*;

const META: [&str; 6] =
    ["check_for_update", "get_runtime_stats", "get_server_info", "get_tool_manifest", "self_check", "validate_config"];

fn contracts() -> Vec<Value> {
    include_str!("recorded/tools.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// In the form of the contracts.
fn described(heard: &Heard) -> Value {
    let (path, query) = heard.target.split_once('?').unwrap_or((&heard.target, ""));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let mut request = json!({"method": heard.method, "path": path, "query": pairs.map(|(name, value)| (name, value.replace("%2F", "/"))).collect::<Value>()});
    match heard.body.split_once("name=\"files\"; filename=\"") {
        Some((_, rest)) => {
            let (name, content) = (rest.split('"').next(), rest.split("\r\n").nth(3));
            request["multipart"] = json!([{"field": "files", "filename": name, "content": content}]);
        }
        None => request["json"] = serde_json::from_str(&heard.body).unwrap_or_default(),
    }
    request.as_object_mut().unwrap().retain(|name, value| !value.is_null() && (name != "query" || *value != json!({})));
    request
}

/// Turns what mcp-dockhand sent into what is right, where the two differ.
fn mend(tool: &str, given: &Value, sends: &mut Vec<Value>) {
    let last = sends.last_mut().unwrap();
    let mut edit = |gone: &[&str], added: Value| {
        let body = last["json"].as_object_mut().unwrap();
        body.retain(|name, _| !gone.contains(&name.as_str()));
        body.extend(added.as_object().unwrap().clone().into_iter().filter(|(_, value)| !value.is_null()));
    };
    match tool {
        "create_container" => edit(
            &["Env", "Labels", "HostConfig"],
            json!({
                "env": given["env"], "labels": given["labels"], "restartPolicy": given["restartPolicy"], "volumeBinds": given["volumes"],
                "networkMode": given["networkMode"], "ports": given.get("ports").map(|_| json!({"portsKey": {"HostPort": "portsValue"}})),
            }),
        ),
        "update_container" => edit(&[], json!({"startAfterUpdate": true})),
        "update_environment" => edit(&[], json!({"connectionType": given["connectionType"]})),
        "create_git_credential" | "update_git_credential" => edit(
            &["type", "sshKey", "token"],
            json!({"authType": given.get("type").map(|_| "password"), "sshPrivateKey": given["sshKey"], "password": given["token"]}),
        ),
        "set_container_auto_update" => edit(
            &["policy"],
            json!({"enabled": false, "cronExpression": "0 3 * * *", "vulnerabilityCriteria": "never"}),
        ),
        "get_activity_feed" if given["environmentId"].is_null() => last["query"] = json!({"limit": "50"}),
        "get_activity_feed" => last["query"] = json!({"environmentId": "11", "limit": "50"}),
        "get_prometheus_metrics" => last["path"] = "/metrics".into(),
        "exec_container" => {
            last.as_object_mut().unwrap().remove("json");
            (last["method"], last["query"]["shell"]) =
                ("GET".into(), given.get("shell").cloned().unwrap_or("/bin/sh".into()));
            given.get("user").into_iter().for_each(|user| last["query"]["user"] = user.clone());
        }
        // The file has not changed, so it is not written.
        "update_stack_env" => drop(sends.pop()),
        _ => {}
    }
}

#[test]
fn every_tool_sends_what_mcp_dockhand_sent_but_for_its_faults() {
    let (dockhand, mut wrong) = (Dockhand::new(), Vec::new());
    let (_user, mut server) = dockhand.served();
    assert_eq!(contracts().len(), 306);
    for contract in contracts() {
        let tool = contract["tool"].as_str().unwrap();
        if META.contains(&tool) {
            server.call(tool, json!({})).ok();
            continue;
        }
        assert!(contract["calls"][0].is_object(), "{tool}");
        for call in contract["calls"].as_array().unwrap() {
            let (mut given, mut sends) = (call["with"].clone(), call["sends"].as_array().unwrap().clone());
            dockhand.state().stacks.clear();
            dockhand.state().stacks.extend((tool != "create_stack").then(|| ("x-name".to_owned(), Stack::default())));
            mend(tool, &given, &mut sends);
            if tool == "exec_container" {
                given["command"] = "true".into();
            }
            let before = dockhand.heard().len();
            let reply = server.call(tool, given);
            let heard: Vec<Value> = dockhand.heard()[before..].iter().map(described).collect();
            let is_read = |request: &Value| {
                request["method"] == "GET"
                    || ["/test", "/login"].iter().any(|end| request["path"].as_str().unwrap().ends_with(end))
            };
            if reply.failed
                || !sends.iter().all(|sent| heard.contains(sent))
                || !heard.iter().all(|it| is_read(it) || sends.contains(it))
            {
                wrong.push(format!("{tool}: {}\n  wanted {}\n  heard {}", reply.text, json!(sends), json!(heard)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn nothing_acts_unapproved_or_in_read_only_mode() {
    for mode in ["--approval=strict", "--read-only"] {
        let dockhand = Dockhand::new();
        dockhand.state().stacks.insert("x-name".to_owned(), Stack::default());
        let user = dockhand.user();
        let mut server = user.serve(&[mode]);
        for contract in contracts().into_iter().filter(|contract| contract["calls"][0].is_object()) {
            server.call(contract["tool"].as_str().unwrap(), contract["calls"][0]["with"].clone());
        }
        let harmless = [
            "/login",
            "/test",
            "/validate",
            "/validate-path",
            "/check-path-change",
            "/stacks/scan",
            "/check-updates",
            "/templates/compose",
        ];
        for heard in dockhand.heard() {
            let path = heard.target.split('?').next().unwrap();
            let is_harmless = harmless.iter().any(|end| path.ends_with(end))
                && (!path.ends_with("test") || path.contains("environments"));
            assert!(
                (heard.method == "GET" && !path.contains("webhook")) || is_harmless,
                "{mode}: {} {path}",
                heard.method
            );
        }
    }
}

#[test]
fn alone_it_stands_in_and_beside_a_host_it_has_a_prefix() {
    let dockhand = Dockhand::new();
    let user = dockhand.user();
    let mut alone = user.serve(&[]);
    let common = alone.tools();
    assert!(common.len() <= 32 && json!(common).to_string().len() <= 20_000, "{}", common.len());
    assert!(
        ["list_containers", "find_tools", "undo_operation"]
            .iter()
            .all(|name| common.iter().any(|tool| tool["name"] == *name))
    );
    alone.call("list_containers", json!({"environmentId": 1})).ok().has("demo-app-1");
    alone.call("dockhand_list_containers", json!({"environmentId": "MAIN"})).ok();
    alone.call("execute_command", json!({"command": "id"})).fails("unknown_tool");
    user.run(&["doctor"]).ok().has("lets Quaymaster in");

    let all = user.serve(&["--toolsets=all"]).tools();
    for contract in contracts() {
        let tool =
            all.iter().find(|tool| tool["name"] == contract["tool"]).unwrap_or_else(|| panic!("{}", contract["tool"]));
        crate::catalog::schemas::assert_flat(&tool["inputSchema"], "dockhand");
        for name in contract["arguments"].as_object().unwrap().keys() {
            assert!(
                tool["inputSchema"]["properties"][name.trim_end_matches('?')].is_object(),
                "{} lacks {name}",
                tool["name"]
            );
        }
        assert!(tool["inputSchema"]["properties"]["host"].is_null() || contract["arguments"]["host?"].is_string());
    }
    let mut beside = user.serve(&["--host=local"]);
    beside.call("dockhand_list_containers", json!({"environmentId": 1})).ok().has("demo-app-1");
    beside.call("list_containers", json!({})).ok().lacks("demo-app-1");
    let (token, http) = (user.token("narrow", &["--hosts=local"]), user.serve_http(&["--host=local"]));
    http.rest(&token, "dockhand_list_environments", json!({})).is(404);
}

#[test]
fn the_six_tools_without_a_route_are_served_from_a_neighbour() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    dockhand.can(
        "GET /api/images",
        ok(json!([{"id": "sha256:1", "tags": ["a:1"]}, {"id": "sha256:2", "tags": ["b:latest"]}])),
    );
    dockhand.can(
        "GET /api/schedules",
        ok(json!({"schedules": [{"id": 1, "type": "a", "name": "x"}, {"id": 1, "type": "b", "name": "y"}]})),
    );
    dockhand.can("GET /api/users/3", ok(json!({"username": "u", "mfaEnabled": true, "email": "u@example.com"})));
    dockhand.can("GET /api/registry/tag-info", ok(json!({"size": 2048})));
    server.call("get_stack", json!({"environmentId": 1, "name": "demo"})).ok().has("demo-app-1").lacks("config-hash");
    server.call("get_stack", json!({"environmentId": 1, "name": "nope"})).fails("not_found");
    server.call("get_image", json!({"environmentId": 1, "imageId": "b"})).ok().has("sha256:2");
    server.call("get_schedule", json!({"type": "b", "scheduleId": 1})).ok().has("name: y");
    server.call("get_user_mfa_status", json!({"userId": 3})).ok().has("mfaEnabled: true").lacks("email");
    server.call("get_registry_image", json!({"image": "a"})).ok().has("size: 2");
    server.call("update_theme_settings", json!({"settings": {"font": "mono"}})).succeeded();
    assert_eq!(dockhand.bodies("PUT /api/profile/preferences"), [json!({"font": "mono"})]);
}

#[test]
fn no_argument_reaches_another_route() {
    let dockhand = Dockhand::new();
    let user = dockhand.user();
    let mut server = user.serve(&["--approval=auto"]);
    for id in ["..", ".", " ", "pending-updates"] {
        server.call("delete_container", json!({"environmentId": 1, "containerId": id})).fails("invalid_argument");
    }
    server.call("stop_container", json!({"environmentId": 1, "containerId": "../prune/all?x=#"})).succeeded();
    assert_eq!(dockhand.bodies("POST /api/containers/..%2Fprune%2Fall%3Fx%3D%23/stop?env=1").len(), 1);
    server.call("list_containers", json!({})).fails("invalid_argument").has("environmentId");
    server.call("list_containers", json!({"environmentId": "mian"})).fails("not_found").has("`main`");

    server.call("dockhand_get", json!({"path": "/api/backups?env=1"})).ok().has("id: 11");
    for path in ["/api/git/stacks/1/webhook", "/api/git/stacks/1/%77ebhook/", "/api/backups/1/run"] {
        server.call("dockhand_get", json!({"path": path})).fails("not_a_read");
    }
    for path in ["/metrics", "/api/x/%2e%2e/y", "http://127.0.0.1:1/api/x", "//127.0.0.1:1/api/x"] {
        server.call("dockhand_get", json!({"path": path})).fails("invalid_argument");
    }
    let request = json!({"method": "post", "path": "/api/backups", "body": {"a": 1}});
    let plan = server.call("dockhand_request", request).previews().has("risk: destructive");
    user.type_at(&["approve", &plan.operation()], "y\n");
    eventually("the request", || dockhand.bodies("POST /api/backups") == [json!({"a": 1})]);
}
