use crate::on_both_sites;
use crate::support::site::{IDLER, QUICKLY, Site};
use crate::support::*;

on_both_sites!(
    a_failed_health_check_ends_with_the_old_version_and_files,
    an_edit_that_was_saved_earlier_is_taken_back_too,
    a_persons_own_edit_stays_while_the_containers_go_back,
    a_new_image_that_has_run_on_stored_data_is_kept,
    undo_goes_back_and_forth,
    secrets_are_masked_in_the_log_and_stay_with_new_data,
    an_inline_config_is_applied_and_rolled_back,
);

fn compose(mode: &str, more: &str) -> String {
    let command = "command: sh -c 'echo ERROR mode is $$MODE with $$DB_PASS; sleep 9000'";
    let check = format!("healthcheck: {{test: 'echo saw $$MODE; [ $$MODE != bad ]', {QUICKLY}}}");
    format!(
        "# Mine\r\nservices:\r\n  web: {{image: lab/busybox, stop_signal: SIGKILL, {command}, {check}, volumes: [/anon],\r\n    \
         networks: {{default: {{aliases: [www]}}, back: {{}}}}, environment: [MODE={mode}, 'DB_PASS=${{DB_PASS}}']}}\r\n{more}networks: {{back: {{}}}}\r\n"
    )
}

const ENV: &str = "DB_PASS=plum-Otter-4471 # kept\r\n";

fn running(site: &Site) {
    site.write(".env", ENV).up(&compose("good", ""));
    site.exec("web", "echo data >/anon/file");
}

#[track_caller]
fn assert_serves_the_old_version(site: &Site) {
    assert_eq!(site.exec("web", "echo $MODE $DB_PASS; cat /anon/file"), "good plum-Otter-4471\ndata");
    assert_eq!(
        (site.field("web", "State.Health.Status"), site.owned("container")),
        ("healthy".into(), vec![site.container("web")])
    );
    let networks = site.field("web", "NetworkSettings.Networks");
    assert!(
        networks.contains("_back") && site.exec("web", "timeout 5 ping -c 1 www").contains("1 packets received"),
        "{networks}"
    );
}

fn a_failed_health_check_ends_with_the_old_version_and_files(site: &Site) {
    running(site);
    let bad = compose("bad", &format!("  extra: {{{IDLER}}}\r\n"));
    let arguments = json!({"compose": bad, "env": "DB_PASS=fig-Walrus-9032\n", "deploy": true});
    let mut server = site.serve();
    let reply =
        site.change(&mut server, "update_stack_files", arguments).fails("unhealthy").has("web fails its health check");
    let reply =
        reply.has("saw bad").has("ERROR mode is bad with <secret:").has("Rolled back: web is healthy").lacks("Walrus");
    assert_eq!((site.read("compose.yaml"), site.read(".env")), (compose("good", ""), ENV.to_owned()));
    assert_serves_the_old_version(site);
    server.call("undo_operation", json!({"id": reply.operation()})).fails("cannot_undo");
}

fn an_edit_that_was_saved_earlier_is_taken_back_too(site: &Site) {
    running(site);
    let mut server = site.serve();
    site.change(&mut server, "update_stack_files", json!({"compose": compose("worse", "")})).succeeded();
    server
        .call("file_edit", json!({"file_path": site.path("compose.yaml"), "old_string": "worse", "new_string": "bad"}))
        .succeeded();
    site.act(&mut site.serve(), "deploy").fails("unhealthy").has("compose.yaml is as it was");
    assert_eq!(site.read("compose.yaml"), compose("good", ""));
    assert_serves_the_old_version(site);
}

fn a_persons_own_edit_stays_while_the_containers_go_back(site: &Site) {
    running(site);
    site.write("compose.yaml", compose("bad", ""));
    site.act(&mut site.serve_in("ask"), "deploy").previews().has("made elsewhere stay");
    site.act(&mut site.serve(), "deploy").fails("unhealthy").has("Rolled back");
    assert_eq!(site.read("compose.yaml"), compose("bad", ""));
    assert_serves_the_old_version(site);
    let id = site.field("web", "Id");
    site.up(&compose("good", ""));
    assert_eq!(site.field("web", "Id"), id, "Compose takes the container for its own");
}

fn a_new_image_that_has_run_on_stored_data_is_kept(site: &Site) {
    let (good, bad) = (format!("{}:good", site.name), format!("{}:bad", site.name));
    site.engine.build(&good, "good");
    site.engine.build(&bad, "bad");
    let with = |image: &str, more: &str| {
        format!(
            "services:\n  db: {{image: '{image}', volumes: ['data:/data'], healthcheck: {{test: grep good /content, {QUICKLY}}}{more}}}\nvolumes: {{data: {{}}}}\n"
        )
    };
    site.up(&with(&good, ""));
    let (mut server, mut careful) = (site.serve(), site.serve_in("auto"));
    site.deploy(&mut site.serve_in("ask"), &with(&bad, ""))
        .previews()
        .has("unless a new image of db has run")
        .has("risk: ordinary");

    // It never starts, so it has migrated nothing.
    site.deploy(&mut server, &with(&bad, ", entrypoint: /nowhere"))
        .fails("compose_failed")
        .has("/nowhere")
        .has("Rolled back");
    let kept =
        site.deploy(&mut server, &with(&bad, "")).fails("unhealthy").has("Not rolled back").has("undo_operation");
    assert_eq!((site.exec("db", "cat /content"), site.read("compose.yaml")), ("bad".into(), with(&bad, "")));
    let undo = json!({"id": kept.operation()});
    careful.call("undo_operation", undo.clone()).previews().has("risk: destructive").has("may have migrated");
    server.call("undo_operation", undo).succeeded();
    assert_eq!((site.exec("db", "cat /content"), site.read("compose.yaml")), ("good".into(), with(&good, "")));

    site.change(&mut server, "update_stack_files", json!({"compose": with(&bad, "")})).succeeded();
    let always = json!({"action": "deploy", "rollback": "always"});
    site.change(&mut careful, "stack_action", always.clone())
        .previews()
        .has("risk: destructive")
        .has("even after a migration");
    site.change(&mut server, "stack_action", always).fails("unhealthy").has("Rolled back");
    assert_eq!(site.exec("db", "cat /content"), "good");
}

fn undo_goes_back_and_forth(site: &Site) {
    running(site);
    let mut server = site.serve();
    let first = site.deploy(&mut server, &compose("second", "")).succeeded().operation();
    let second = site.deploy(&mut server, &compose("third", "")).succeeded().operation();
    server.call("undo_operation", json!({"id": first})).fails("changed_since");
    server.call("undo_operation", json!({"id": second})).succeeded();
    let undone = server.call("undo_operation", json!({"id": first})).succeeded().operation();
    assert_eq!(site.read("compose.yaml"), compose("good", ""));
    assert_serves_the_old_version(site);
    server.call("undo_operation", json!({"id": undone})).succeeded();
    assert_eq!((site.exec("web", "echo $MODE"), site.read("compose.yaml")), ("second".into(), compose("second", "")));
}

#[test]
fn never_leaves_the_failure_to_be_looked_at() {
    let site = Site::local();
    running(&site);
    let mut server = site.serve();
    site.change(&mut server, "update_stack_files", json!({"compose": compose("bad", "")})).succeeded();
    let never = json!({"action": "deploy", "rollback": "never"});
    site.change(&mut site.serve_in("ask"), "stack_action", never.clone()).previews().has("nothing is put back");
    let failed = site.change(&mut server, "stack_action", never).fails("unhealthy").lacks("Rolled back");
    assert_eq!(site.exec("web", "echo $MODE"), "bad");
    server.call("undo_operation", json!({"id": failed.operation()})).succeeded();
    assert_serves_the_old_version(&site);
}

#[test]
fn a_failed_first_deploy_leaves_its_files_and_no_container() {
    let site = Site::local();
    let compose = "services:\n  web: {image: lab/busybox, command: sh -c 'sleep 1; echo no config; exit 3'}\n";
    let reply = site.change(&mut site.serve(), "create_stack", json!({"compose": compose, "deploy": true}));
    reply.fails("container_exited").has("web exited with code 3").has("no config");
    assert_eq!(
        (site.read("compose.yaml").as_str(), site.owned("container").len(), site.owned("network").len()),
        (compose, 0, 0)
    );
}

#[test]
fn a_removed_service_comes_back_when_the_deploy_fails() {
    let site = Site::ssh();
    site.up(&format!("services:\n  web: {{{IDLER}}}\n  old: {{{IDLER}}}\n"));
    let old = site.field("old", "Id");
    let looping = "services:\n  web: {image: lab/busybox, command: 'false', restart: always}\n";
    site.deploy(&mut site.serve(), looping)
        .fails("container_exited")
        .has("keeps exiting with code 1")
        .has("Rolled back");
    assert_eq!(
        [site.field("old", "Id"), site.field("old", "State.Status"), site.field("web", "State.Status")],
        [old, "running".into(), "running".into()]
    );
}

fn secrets_are_masked_in_the_log_and_stay_with_new_data(site: &Site) {
    let app =
        "image: lab/busybox, secrets: [login], command: [sh, -c, 'echo tried $$(cat /run/secrets/login); exit 1']";
    let db = format!("{IDLER}, volumes: ['data:/d'], environment: ['PW=${{PW}}']");
    site.write("login.txt", "pear-Lynx-55121\n").write(".env", "MODE=old\n");
    site.write("compose.yaml", format!("services:\n  app: {{{app}}}\n  db: {{{db}}}\nvolumes: {{data: {{}}}}\nsecrets: {{login: {{file: login.txt}}}}\n"));
    let arguments = json!({"generate": ["PW"], "variables": [{"key": "MODE", "value": "new"}], "deploy": true});
    site.change(&mut site.serve(), "update_stack_env", arguments)
        .fails("container_exited")
        .has("tried <secret:")
        .lacks("Lynx")
        .has("removed");
    let env = site.read(".env");
    assert!(env.starts_with("MODE=old\nPW=") && env.len() > 40, "{env}");
}

fn an_inline_config_is_applied_and_rolled_back(site: &Site) {
    let check = format!("healthcheck: {{test: grep -v bad /conf, {QUICKLY}}}");
    let with = |text: &str| {
        format!(
            "services:\n  web: {{{IDLER}, configs: [conf], {check}}}\nconfigs: {{conf: {{content: '{text} $$5'}}}}\n"
        )
    };
    site.up(&with("one"));
    site.act(&mut site.serve_in("ask"), "deploy").previews().has("match the files");
    let mut server = site.serve();
    site.deploy(&mut server, &with("two")).succeeded();
    site.change(&mut server, "update_stack_files", json!({"compose": with("bad")})).succeeded();
    site.act(&mut server, "deploy").fails("unhealthy").has("Rolled back");
    assert_eq!((site.exec("web", "cat /conf"), site.read("compose.yaml")), ("two $5".into(), with("two")));
}

#[test]
fn a_stack_that_was_down_gets_its_files_back_unless_its_data_may_be_migrated() {
    let site = Site::local();
    let other = format!("{}:2", site.name);
    site.engine.build(&other, "2");
    let with = |image: &str, command: &str| {
        format!(
            "services:\n  db: {{image: '{image}', command: '{command}', stop_signal: SIGKILL, volumes: [./d:/d]}}\n"
        )
    };
    let good = with("lab/busybox", "sleep 9000");
    site.up(&good);
    let mut server = site.serve();
    site.act(&mut server, "down").succeeded();
    site.change(&mut server, "update_stack_files", json!({"compose": with("lab/busybox", "false")})).succeeded();
    site.act(&mut server, "deploy").fails("container_exited").has("compose.yaml is as it was");
    assert_eq!(site.read("compose.yaml"), good);
    site.change(&mut server, "update_stack_files", json!({"compose": with(&other, "false")})).succeeded();
    site.act(&mut server, "deploy").fails("container_exited").has("Not rolled back");
}
