use super::stand_in::{Dockhand, ok, recorded};
use crate::support::*;

#[test]
fn ten_containers_take_under_a_kilobyte_and_the_whole_is_there_on_request() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    let ten = (0..10).map(|number| {
        let mut row = recorded("containers-list")["body"][0].take();
        row["name"] = format!("demo-app-{number}").into();
        row["ports"] = json!(
            ["0.0.0.0", "::"]
                .map(|ip| json!({"IP": ip, "PrivatePort": 80, "PublicPort": 8080 + number, "Type": "tcp"}))
        );
        row
    });
    dockhand.can("GET /api/containers", ok(ten.collect()));
    let list = server.call("list_containers", json!({"environmentId": 1})).ok();
    assert!(list.text.len() <= 1000 && list.cell("demo-app-3", "ports") == "8083:80", "{}", list.text);
    server.call("list_containers", json!({"environmentId": 1, "full": true})).ok().has("config-hash");
}

#[test]
fn an_offline_environment_is_no_empty_list() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    for tool in ["list_containers", "list_stacks", "list_images"] {
        server.call(tool, json!({"environmentId": "offline"})).fails("docker_unavailable").has("Connection error");
    }
    server
        .call("create_stack", json!({"environmentId": 2, "name": "new", "compose": "services: {}"}))
        .fails("docker_unavailable");
    dockhand.can("GET /api/containers", ok(json!([])));
    server.call("list_containers", json!({"environmentId": 1})).ok().has("containers: none");
    assert_eq!(
        server.call("self_check", json!({})).ok().has("overall: degraded").has("offline\tfalse").field("authenticated"),
        "true"
    );
    server.call("get_server_info", json!({})).ok().has("version: 1.0.36");
    server.call("get_tool_manifest", json!({})).ok().has("GET /api/containers/{containerId}/logs");
}

#[test]
fn secrets_are_masked_and_survive_being_sent_back() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    let channel = json!({"id": 4, "name": "phone", "config": {"urls": ["ntfy://push.example/kiwi-Stoat-2208"]}});
    dockhand.can("GET /api/notifications/4", ok(channel.clone()));
    dockhand.can("GET /api/git/stacks/5", ok(json!({"id": 5, "webhookSecret": "kiwi"})));
    let mut container = recorded("container-inspect");
    container["body"]["Config"]["Env"] = json!(["PEPPER=fig-Walrus-9032", "DB_PASSWORD=plum-Otter-4471"]);
    dockhand.can("GET /api/containers/app", container);
    dockhand.can(
        "GET /api/containers/app/logs",
        ok(json!({"logs": "2027-01-02T12:49:58.755872511Z got fig-Walrus-9032 plum-Otter-4471\n"})),
    );
    for full in [false, true] {
        for (tool, mut arguments) in [
            ("get_container_logs", json!({"environmentId": 1, "containerId": "app"})),
            ("get_container", json!({"environmentId": 1, "containerId": "app"})),
            ("get_environment", json!({"environmentId": 2})),
            ("get_notification", json!({"notificationId": 4})),
            ("get_git_stack", json!({"stackId": 5})),
            ("dockhand_get", json!({"path": "/api/environments"})),
            ("dockhand_get", json!({"path": "api/containers/app/logs?env=1"})),
        ] {
            arguments["full"] = full.into();
            dockhand
                .served()
                .1
                .call(tool, arguments)
                .ok()
                .has("<secret:")
                .lacks("FAKE-")
                .lacks("kiwi")
                .lacks("Walrus")
                .lacks("Otter");
        }
    }
    let mut shown: Value =
        serde_json::from_str(&server.call("get_notification", json!({"notificationId": 4, "full": true})).text)
            .unwrap();
    server.call("update_notification", json!({"notificationId": 4, "config": shown})).succeeded();
    assert_eq!(dockhand.bodies("PUT /api/notifications/4"), [channel]);
    shown["name"] = shown["config"]["urls"][0].clone();
    server.call("update_notification", json!({"notificationId": 4, "config": shown})).fails("mask_misplaced");
    server.call("get_system_file_content", json!({"path": "/app/data/.encryption_key"})).fails("protected");
}

#[test]
fn a_stream_that_never_ends_a_missing_route_and_a_download() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    dockhand.can("GET /api/logs/merged", recorded("container-logs-sse"));
    dockhand.can("GET /api/activity/events", recorded("container-logs-sse"));
    server.call("get_merged_logs", json!({"environmentId": 1, "containers": "a,b"})).ok().has("oops").has("hello");
    server.call("get_activity_events", json!({})).ok().has("connected");

    dockhand
        .can("GET /api/templates", json!({"status": 404, "content_type": "text/html", "body_text": "<!doctype html>"}));
    server
        .call("list_templates", json!({}))
        .fails("unsupported")
        .has("This Dockhand version lacks GET /api/templates")
        .lacks("doctype");
    dockhand.can("GET /api/audit", recorded("audit-enterprise-403"));
    server.call("get_audit_log", json!({})).fails("permission_denied").has("Enterprise");

    let headers = json!({"content-disposition": "attachment; filename=\"../../v.tar\""});
    dockhand.can(
        "GET /api/volumes/v/export",
        json!({"status": 200, "content_type": "application/x-tar", "headers": headers, "body_text": "a\0b"}),
    );
    let saved = server
        .call("export_volume", json!({"environmentId": 1, "volumeName": "v"}))
        .ok()
        .has("size: 3B")
        .has("/dockhand/export_volume-");
    assert_eq!(std::fs::read(saved.field("path")).unwrap(), b"a\0b");
}
