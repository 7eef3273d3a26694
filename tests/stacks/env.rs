//! Setting and removing a stack's variables.

use crate::on_both_sites;
use crate::support::site::{IDLER, Site};
use crate::support::*;

on_both_sites!(
    only_the_named_keys_change,
    the_container_gets_exactly_the_value,
    a_variable_lands_in_the_file_that_counts,
    a_file_that_cannot_be_read_is_not_empty,
);

/// A service that is given these variables.
pub fn using(keys: &[&str]) -> String {
    let environment: Vec<_> = keys.iter().map(|key| format!("{key}: \"${{{key}:-}}\"")).collect();
    format!("services:\n  web: {{{IDLER}, network_mode: none, environment: {{{}}}}}\n", environment.join(", "))
}

pub fn setting(key: &str, value: &str) -> Value {
    json!({"variables": [{"key": key, "value": value}]})
}

pub fn update(site: &Site, server: &mut Server, arguments: Value) -> Reply {
    site.change(server, "update_stack_env", arguments)
}

fn only_the_named_keys_change(site: &Site) {
    let mut server = site.serve();
    site.write("compose.yaml", using(&["A", "B", "C"]));
    update(site, &mut server, setting("A", "1")).succeeded();
    update(site, &mut server, setting("B", "2")).succeeded();
    update(site, &mut server, setting("B", "3")).succeeded();
    assert_eq!(site.read(".env"), "A=1\nB=3\n");
    update(site, &mut server, json!({"variables": {"key": "A", "value": 1}})).ok().has("nothing to change");

    // As an editor on Windows saves it.
    let before = b"\xef\xbb\xbf# caf\xe9\r\nexport A=\"1\" # why\r\n\r\nOLD=x\r\nB=2";
    site.write(".env", before).write("before", before).sh("chmod 640 .env");
    site.write("after", b"\xef\xbb\xbf# caf\xe9\r\nexport A=\"9\" # why\r\n\r\nB=2\r\nC=3\r\n");
    let change = json!({"variables": [{"key": "A", "value": "9"}, {"key": "C", "value": "3"}], "remove": "OLD"});
    let done = update(site, &mut server, change).succeeded();
    assert_eq!(site.sh("cmp .env after && stat -c %a .env"), "640\n");
    server.call("undo_operation", json!({"id": done.operation()})).succeeded();
    site.sh("cmp .env before");
}

fn the_container_gets_exactly_the_value(site: &Site) {
    let values = [("MODE", "blue"), ("PW", "ab$cd #e"), ("TEXT", "it's \"${MODE}\"\\\n\té")];
    site.write("compose.yaml", using(&["MODE", "PW", "TEXT", "URL"])).write(".env", "URL=http://${MODE}/\n");
    let variables = values.map(|(key, value)| json!({"key": key, "value": value}));
    update(site, &mut site.serve(), json!({"variables": variables, "deploy": true})).succeeded().lacks("ab$cd");
    assert!(site.read(".env").contains("\nPW='ab$cd #e'\n"));
    for (key, value) in values.into_iter().chain([("URL", "http://blue/")]) {
        assert_eq!(site.exec("web", &format!("printf %s \"${key}\"")), value);
    }
}

fn a_variable_lands_in_the_file_that_counts(site: &Site) {
    site.write("compose.yaml", using(&["A", "B", "C"])).write(".env", "A=unread\n");
    site.write("base.env", "A=0\nB=0\n").write("prod.env", "B=1\n");
    site.sh("docker compose --env-file base.env --env-file prod.env up -d 2>&1");
    let variables = ["A", "B", "C"].map(|key| json!({"key": key, "value": "new"}));
    update(site, &mut site.serve(), json!({"variables": variables, "deploy": true})).succeeded();
    let files = [".env", "base.env", "prod.env"].map(|file| site.read(file));
    assert_eq!(files, ["A=unread\n", "A=new\nB=0\n", "B=new\nC=new\n"]);
    assert_eq!(site.exec("web", "echo $A $B $C"), "new new new");
}

fn a_file_that_cannot_be_read_is_not_empty(site: &Site) {
    let mut server = site.serve();
    site.write("compose.yaml", using(&["A"]));
    for (content, cause) in
        [(&b"\xff\xfeA\0=\x001\0"[..], "UTF-16"), (b"A=1\nB='plum\n", "line 2"), (b"A=1\rB=2\r", "CR")]
    {
        site.write(".env", content).write("before", content);
        update(site, &mut server, setting("A", "3")).fails("compose_invalid").has(cause).lacks("plum");
        site.sh("cmp .env before");
    }
    site.sh("rm .env && mkdir .env");
    update(site, &mut server, setting("A", "3")).fails("file_error").has(".env is a folder");
}

#[test]
fn a_file_that_may_not_be_read_is_not_empty() {
    let site = Site::ssh();
    site.write("compose.yaml", using(&["B"])).write(".env", "A=1\nB=2\n").sh("chmod 200 .env");
    update(&site, &mut site.serve(), setting("B", "3")).fails("permission_denied");
    assert_eq!(site.sh("chmod 600 .env && cat .env"), "A=1\nB=2\n");
}

#[test]
fn the_preview_names_the_keys_that_go_and_those_that_do_nothing() {
    let site = Site::local();
    let mut server = site.serve_in("ask");
    site.write("compose.yaml", using(&["A", "B"])).write(".env", "# note\nA=1\nB=2\nC=3\n");
    let variables =
        json!([{"key": "B", "value": "${A}"}, {"key": "TYPO", "value": "1"}, {"key": "HOME", "value": "/x"}]);
    let mut replace = json!({"variables": variables, "mode": "replace"});
    update(&site, &mut server, replace.clone())
        .previews()
        .has("Variables that go: A, C.")
        .has("not expanded: B.")
        .has("no Compose file of the stack: TYPO, HOME.")
        .has("shell sets them: HOME.");
    replace["confirm"] = true.into();
    update(&site, &mut server, replace).succeeded();
    assert_eq!(site.read(".env"), "# note\nB='${A}'\nTYPO=1\nHOME=/x\n");

    site.write("compose.yaml", format!("services: {{web: {{{IDLER}, env_file: ./.env}}}}"));
    update(&site, &mut server, setting("NEW", "1")).previews().lacks("no Compose file");
}

#[test]
fn removing_a_variable_that_is_in_use_stops_the_deploy() {
    let site = Site::local();
    site.write(".env", "PASS=plum\n").up(&format!("services: {{web: {{{IDLER}, environment: [\"PASS=${{PASS}}\"]}}}}"));
    update(&site, &mut site.serve(), json!({"remove": ["PASS"], "deploy": true})).fails("env_missing_variable");
    assert_eq!(site.read(".env"), "PASS=plum\n");
}

#[test]
fn bad_calls_change_nothing() {
    let site = Site::local();
    let mut server = site.serve();
    let compose = format!("services: {{web: {{{IDLER}, ports: [\"${{PORT}}:80\"]}}}}");
    site.write("compose.yaml", compose).write(".env", "PORT=80\n");
    for (arguments, code, hint) in [
        (json!({"mode": "replace"}), "invalid_argument", "No key"),
        (setting("A=plum", "1"), "invalid_argument", "apart"),
        (setting("A", "plum\0"), "invalid_argument", "NUL"),
        (json!({"variables": [{"key": "PORT", "value": "1"}], "remove": ["PORT"]}), "invalid_argument", "twice"),
        (json!({"remove": ["PROT"]}), "not_found", "`PORT`"),
        (setting("PORT", "eighty"), "compose_invalid", "eighty"),
    ] {
        update(&site, &mut server, arguments).fails(code).has(hint).lacks("plum");
    }
    assert_eq!(site.read(".env"), "PORT=80\n");
}
