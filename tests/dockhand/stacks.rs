use super::stand_in::{Dockhand, ok};
use crate::support::*;

fn on(stack: &str, mut arguments: Value) -> Value {
    (arguments["environmentId"], arguments["name"]) = (1.into(), stack.into());
    arguments
}

fn values(dockhand: &Dockhand, stack: &str) -> Vec<String> {
    dockhand.state().stacks[stack]
        .list
        .iter()
        .map(|it| format!("{}={}", it["key"].as_str().unwrap(), it["value"].as_str().unwrap()))
        .collect()
}

#[test]
fn variables_merge_into_the_store_that_a_deploy_reads_and_can_be_undone() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    let variables = json!({"variables": [{"key": "MODE", "value": "green"}, {"key": "SALT", "value": "kiwi-Stoat-2208", "isSecret": true}]});
    dockhand
        .user()
        .serve(&[])
        .call("update_stack_env", on("demo", variables.clone()))
        .previews()
        .has("-MODE=blue\n")
        .has("+MODE=green")
        .lacks("kiwi");
    let plain = server.call("update_stack_env", on("demo", variables.clone())).succeeded();
    assert_eq!(dockhand.state().stacks["demo"].file, "# note\r\nMODE=green\r\nexport Q=\"a b\"\r\n");
    assert_eq!(values(&dockhand, "demo"), ["PEPPER=fig-Walrus-9032", "SALT=kiwi-Stoat-2208"]);
    let git = server.call("update_stack_env", on("fromgit", variables)).succeeded();
    assert_eq!(values(&dockhand, "fromgit"), ["PEPPER=fig-Walrus-9032", "MODE=green", "SALT=kiwi-Stoat-2208"]);

    server.call("undo_operation", json!({"id": plain.operation()})).succeeded();
    assert!(dockhand.state().stacks["demo"].file.contains("MODE=blue"));
    assert_eq!(values(&dockhand, "demo"), ["PEPPER=fig-Walrus-9032"]);
    dockhand
        .state()
        .stacks
        .get_mut("fromgit")
        .unwrap()
        .list
        .push(json!({"key": "LATER", "value": "1", "isSecret": false}));
    server.call("undo_operation", json!({"id": git.operation()})).fails("changed_since");
}

#[test]
fn only_replace_and_remove_drop_keys_and_a_lost_secret_needs_a_person() {
    let dockhand = Dockhand::new();
    let (user, mut server) = dockhand.served();
    let replace = on("demo", json!({"mode": "replace", "variables": [{"key": "MODE", "value": "blue"}]}));
    user.serve(&["--approval=auto"])
        .call("update_stack_env", replace.clone())
        .previews()
        .has("These go: PEPPER, Q")
        .has("risk: destructive");
    server
        .call("update_stack_env", on("demo", json!({"variables": [{"key": "PEPPER", "value": "***"}]})))
        .ok()
        .has("Nothing to do");
    server
        .call("update_stack_env", on("demo", json!({"variables": [{"key": "NEW", "value": "***", "isSecret": true}]})))
        .fails("mask_misplaced");
    server.call("remove_stack_env_vars", on("fromgit", json!({"keys": ["MODE"]}))).succeeded();
    assert_eq!(values(&dockhand, "fromgit"), ["PEPPER=fig-Walrus-9032"]);
    dockhand.state().stacks.get_mut("demo").unwrap().file += "PEPPER=twice\r\n";
    server.call("check_stack_env_collisions", on("demo", json!({}))).ok().has("collisions: PEPPER");
    server.call("update_stack_env", replace).succeeded();
    assert_eq!((dockhand.state().stacks["demo"].file.clone()), "# note\r\nMODE=blue\r\n");
    assert!(values(&dockhand, "demo").is_empty());
}

#[test]
fn a_failed_read_or_an_unknown_stack_writes_nothing() {
    let set = json!({"variables": [{"key": "A", "value": "1"}, {"key": "B", "value": "2", "isSecret": true}]});
    for route in ["GET /api/stacks/demo/env", "GET /api/stacks/demo/env/raw", "GET /api/stacks/sources"] {
        for reply in
            [json!({"status": 500, "body": {"error": "Failed"}}), json!({"status": 200, "body_text": "{\"vari"})]
        {
            let dockhand = Dockhand::new();
            dockhand.can(route, reply);
            dockhand
                .served()
                .1
                .call("update_stack_env", on("demo", set.clone()))
                .fails("dockhand_error")
                .has("changed: no");
            assert!(dockhand.bodies("PUT").is_empty());
        }
    }
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    server.call("update_stack_env", on("dmeo", set.clone())).fails("not_found").has("`demo`");
    server.call("delete_stack", on("nope", json!({}))).fails("not_found");
    server.call("create_stack", on("demo", json!({"compose": "services: {}"}))).fails("conflict").has("erase");
    server.call("create_stack", on("new", json!({"compose": "services: [oops"}))).fails("compose_yaml");
    assert!(
        dockhand.bodies("PUT").is_empty()
            && dockhand.bodies("DELETE").is_empty()
            && dockhand.bodies("POST /api/stacks").is_empty()
    );

    dockhand.can("PUT /api/stacks/demo/env/raw", ok(json!({"success": true})));
    server.call("update_stack_env", on("demo", set)).fails("dockhand_error").has("does not read back");
}

#[test]
fn a_compose_change_has_a_diff_keeps_its_secrets_goes_stale_and_is_undone() {
    let dockhand = Dockhand::new();
    let user = dockhand.user();
    let (mut server, before) = (user.serve(&[]), dockhand.state().stacks["demo"].compose.clone());
    let shown = server.call("get_stack_compose", on("demo", json!({}))).ok().lacks("Otter").text;
    let mut edit = on(
        "demo",
        json!({"content": shown.split("```\n").nth(1).unwrap().trim_end_matches("```").replace("app:1", "app:2")}),
    );
    server.call("update_stack_compose", edit.clone()).previews().has("+  app: {image: 'app:2'").lacks("Otter");
    dockhand.state().stacks.get_mut("demo").unwrap().compose += "# by hand\n";
    edit["confirm"] = true.into();
    server.call("update_stack_compose", edit.clone()).previews().has("-# by hand");
    let done = server.call("update_stack_compose", edit).succeeded();
    assert_eq!(dockhand.state().stacks["demo"].compose, before.replace("app:1", "app:2"));
    user.run(&["call", "undo_operation", &format!("id={}", done.operation()), "--yes"]).succeeded();
    assert_eq!(dockhand.state().stacks["demo"].compose, before + "# by hand\n");
}

#[test]
fn what_was_read_can_be_sent_back_or_is_refused() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    dockhand.state().stacks.get_mut("demo").unwrap().file +=
        &format!("LONG={}\r\nPEPPER=lime-Badger-5517\r\n", "ab,".repeat(200));
    dockhand.served().1.call("get_stack_env_raw", on("demo", json!({}))).ok().has("MODE=blue").lacks("Badger");
    let shown = server.call("get_stack_env", on("demo", json!({}))).ok().has("Q\ta b\t").has(&"ab,".repeat(200));
    let variables: Value = shown
        .column("key")
        .iter()
        .zip(shown.column("value"))
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect();
    server.call("update_stack_env", on("demo", json!({"mode": "replace", "variables": variables}))).succeeded();
    assert_eq!(
        dockhand.state().stacks["demo"].file,
        format!("# note\r\nMODE=blue\r\nexport Q=\"a b\"\r\nLONG={}\r\n", "ab,".repeat(200))
    );

    server
        .call("update_container", json!({"environmentId": 1, "containerId": "app", "env": ["DB_PASSWORD=***"]}))
        .fails("mask_misplaced");
    server
        .call("create_stack", on("new", json!({"compose": "{}", "envVars": [{"key": "A", "value": "***"}]})))
        .fails("mask_misplaced");
    let cut = quaymaster_text::fit::shorten(&"x".repeat(900), 200);
    server
        .call("update_stack_env", on("demo", json!({"variables": [{"key": "A", "value": cut}]})))
        .fails("invalid_argument");
}
