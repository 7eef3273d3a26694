use super::stand_in::{Dockhand, ok, recorded};
use crate::support::*;

#[test]
fn a_failure_inside_a_200_is_a_failure() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    let demo = json!({"environmentId": 1, "name": "demo"});
    server.call("deploy_stack", demo.clone()).succeeded().has("Started");
    dockhand.state().stacks.get_mut("demo").unwrap().compose += "# /no/such/binary";
    server.call("deploy_stack", demo.clone()).fails("dockhand_error").has("no such file");

    dockhand.can("POST /api/stacks", recorded("stack-create-sync-fails-http200"));
    server
        .call("create_stack", json!({"environmentId": 1, "name": "bad", "compose": "services: {}"}))
        .fails("dockhand_error");
    dockhand.can("POST /api/images/pull", recorded("image-pull-fails-http200"));
    assert!(server.call("pull_image", json!({"environmentId": 1, "image": "none"})).has("Failed to pull").failed);
    dockhand.can("POST /api/batch", recorded("batch-partial-failure"));
    let batch = json!({"environmentId": 1, "operation": "restart", "entityType": "containers", "items": [{"id": "a", "name": "a"}]});
    server.call("execute_batch", batch).fails("dockhand_error").has("1 of 1 failed");
    dockhand.can(
        "POST /api/git/stacks/1/deploy",
        ok(json!({"success": true, "deployResult": {"success": false, "error": "no luck"}})),
    );
    server.call("deploy_git_stack", json!({"stackId": 1})).fails("dockhand_error").has("no luck");

    for reply in
        [json!({"success": true, "results": [{"success": false}]}), json!({"failed": ["a"]}), json!({"error": "no"})]
    {
        dockhand.can("POST /api/containers/batch-update", ok(reply));
        server
            .call("batch_update_containers", json!({"environmentId": 1, "containerIds": ["a"]}))
            .fails("dockhand_error");
    }
    dockhand.can("POST /api/registries/test", json!({"status": 401, "body": {"error": "Bad registry login"}}));
    server.call("test_registry", json!({"config": {}})).fails("auth_failed");
    assert_eq!(dockhand.bodies("POST /api/registries/test").len(), 1);

    for (events, words) in [
        ("event: result\ndata: {\"success\":true}\n\n", "state: succeeded"),
        ("event: result\ndata: {\"success\":false,\"error\":\"it broke\"}\n\n", "it broke"),
        ("data: {\"stage\":\"error\",\"message\":\"no clone\"}\n\n", "no clone"),
        ("event: progress\ndata: {}\n\n", "without a result"),
    ] {
        dockhand.can(
            "POST /api/stacks/demo/restart",
            json!({"status": 200, "content_type": "text/event-stream", "body_text": events, "ends": true}),
        );
        assert_eq!(server.call("restart_stack", demo.clone()).has(words).failed, !words.contains("succeeded"));
    }
}

#[test]
fn a_job_is_followed_across_a_restart_and_never_started_twice() {
    let dockhand = Dockhand::new();
    dockhand.state().stacks.get_mut("demo").unwrap().compose += "# slow";
    let user = dockhand.user();
    for (job, ending) in [("job-0", "state: succeeded"), ("job-1", "forgotten the job")] {
        let mut server = user.serve(&["--approval=off"]);
        let id =
            server.call("deploy_stack", json!({"environmentId": 1, "name": "demo", "wait_seconds": 0})).operation();
        eventually("a look at the job", || !dockhand.bodies(&format!("GET /api/jobs/{job}")).is_empty());
        server.kill();
        match job {
            "job-0" => dockhand.state().jobs.get_mut(job).unwrap().0 = 0,
            _ => dockhand.state().jobs.clear(),
        }
        user.serve(&[]).call("get_operation", json!({"id": id, "wait_seconds": 60})).has(ending);
    }
    assert_eq!(dockhand.bodies("POST /api/stacks/demo/deploy").len(), 2);
}

#[test]
fn a_command_gives_its_output_and_exit_code_through_any_shell() {
    let dockhand = Dockhand::new();
    let (user, mut server) = dockhand.served();
    let long = "x".repeat(5000);
    let command = format!("printf '%s\\n' 'it'\\''s\t!1' é\necho {long} | wc -c; cat; echo oops >&2; exit 7");
    for shell in ["sh", "bash", "busybox"] {
        let arguments = json!({"environmentId": 1, "containerId": "app", "shell": shell, "command": command});
        server
            .call("exec_container", arguments)
            .ok()
            .has("\nit's\t!1\né\n5001\noops\n")
            .has("exit_code: 7")
            .lacks("printf");
    }
    let late = json!({"environmentId": 1, "containerId": "app", "command": "echo begun; sleep 20", "timeout": 2});
    server.call("exec_container", late).fails("timeout").has("begun");
    user.serve(&["--approval=auto"])
        .call("exec_container", json!({"environmentId": 1, "containerId": "app", "command": "touch x"}))
        .previews();
}

#[test]
fn what_destroys_needs_a_person_and_what_is_protected_stays() {
    let dockhand = Dockhand::new();
    let user = dockhand.user();
    let mut server = user.serve(&["--approval=auto"]);
    let batch = json!({"operation": "remove", "entityType": "stacks", "items": [{"id": "demo", "name": "other"}]});
    let removals = [
        ("delete_stack", json!({"name": "demo", "files": false})),
        ("down_stack", json!({"name": "demo", "removeVolumes": true})),
        ("delete_container", json!({"containerId": "aec7cc42cad2"})),
        ("delete_environment", json!({})),
        ("prune_volumes", json!({})),
        ("prune_all", json!({})),
        ("execute_batch", batch),
    ];
    let others = [
        ("remove_volume", json!({"volumeName": "v"})),
        ("prune_images", json!({})),
        ("create_container", json!({"name": "c", "image": "i", "volumes": ["/:/host"]})),
        ("create_stack", json!({"name": "s", "compose": "x: &x {privileged: true}\nservices: {a: {<<: *x}}"})),
        ("update_container", json!({"containerId": "app", "env": ["A=1"]})),
    ];
    let in_main = |mut arguments: Value| {
        arguments["environmentId"] = 1.into();
        arguments
    };
    for (tool, arguments) in removals.iter().chain(&others).cloned() {
        server.call(tool, in_main(arguments)).previews().has("risk: destructive");
    }
    server.call("delete_user", json!({"userId": 2})).previews().has("risk: destructive");
    let user = dockhand.user().with_settings("[protected]\nstacks = ['demo']\nvolumes = ['photos']\n");
    let mut server = user.serve(&["--approval=off"]);
    let typed = ("exec_container", json!({"containerId": "app", "command": "docker volume rm photos"}));
    for (tool, arguments) in removals.into_iter().chain([typed]) {
        server.call(tool, in_main(arguments)).fails("protected");
    }
    server.call("down_stack", in_main(json!({"name": "demo"}))).fails("protected");
    server.call("delete_stack", in_main(json!({"name": "demo "}))).fails("protected");
    server.call("remove_volume", in_main(json!({"volumeName": " photos"}))).fails("protected");
    let mut fleeting = recorded("container-inspect");
    fleeting["body"]["HostConfig"]["AutoRemove"] = true.into();
    dockhand.can("GET /api/containers/app", fleeting);
    server.call("stop_container", in_main(json!({"containerId": "app"}))).fails("protected");
    dockhand.can("GET /api/containers/app", json!({"status": 500, "body": {"error": "Failed"}}));
    server.call("delete_container", in_main(json!({"containerId": "app"}))).fails("dockhand_error");
}

#[test]
fn a_partial_update_keeps_the_tls_key_and_shows_what_is_there() {
    let dockhand = Dockhand::new();
    let user = dockhand.user();
    let (mut server, arguments) = (user.serve(&[]), json!({"environmentId": 2, "name": "away"}));
    server.call("update_environment", arguments.clone()).previews().has("Dockhand has now: name=offline").lacks("FAKE");
    server.confirm("update_environment", arguments).succeeded();
    let key = &recorded("environments-list-bearer")["body"][1]["tlsKey"];
    assert_eq!(dockhand.bodies("PUT /api/environments/2"), [json!({"name": "away", "tlsKey": key})]);
    server
        .call("create_registry", json!({"config": {"url": "https://registry.example/x"}}))
        .previews()
        .has("registry.example/x");
    user.run(&["activity"]).has("dockhand").has("update_environment");
}
