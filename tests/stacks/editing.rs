use crate::on_both_sites;
use crate::support::site::{IDLER, Site};
use crate::support::*;

const PASSWORD: &str = "plum-Otter-4471";

on_both_sites!(
    text_that_is_written_back_changes_no_byte,
    invalid_text_leaves_no_trace_and_has_its_line,
    drafts_are_validated_among_the_real_files,
    a_newly_unset_variable_stops_the_deploy,
);

fn block(reply: &Reply, name: &str) -> String {
    reply.text.split(&format!("\n{name}:\n```\n")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

fn text_that_is_written_back_changes_no_byte(site: &Site) {
    let compose =         "\u{feff}# Shop\nx-e: &e {A: \"1\"}\nservices:\n  web:\n    image: lab/busybox   # pinned\n    stop_signal: SIGKILL\n    \
         command:\n      - sh\n      - -c\n      - |\n        echo $$HOME\n        sleep 9000\n    environment:\n      <<: *e\n      \
         # B: 2\n      API_TOKEN: fig-Walrus-9032\n      DSN: pg://u:${DB_PASS}@db/x\n    volumes: [{type: tmpfs, target: /t, tmpfs: {mode: 0750}}]\n"
    .replace('\n', "\r\n");
    let env = format!("# Keep\r\nDB_PASS={PASSWORD}\r\n\r\nexport MODE='blue'  # note\r\n");
    site.write("compose.yaml", &compose).write(".env", &env).sh("chmod 640 .env");
    let read = site.get(&mut site.serve()).ok().lacks(PASSWORD).lacks("fig-Walrus").has("DB_PASS=<secret:");

    let mut server = site.serve();
    let (shown, shown_env) = (block(&read, "compose"), block(&read, "env"));
    site.change(&mut server, "update_stack_files", json!({"compose": shown, "env": shown_env}))
        .ok()
        .has("nothing to change");
    let edited =
        json!({"compose": shown.replace("pinned", "fixed"), "env": shown_env.replace("blue", "red"), "deploy": true});
    site.change(&mut server, "update_stack_files", edited).succeeded().lacks(PASSWORD);
    assert_eq!(
        (site.read("compose.yaml"), site.read(".env")),
        (compose.replace("pinned", "fixed"), env.replace("blue", "red"))
    );
    assert_eq!(site.sh("stat -c %a .env"), "640\n");
    assert_eq!(site.exec("web", "echo $A $API_TOKEN $DSN"), format!("1 fig-Walrus-9032 pg://u:{PASSWORD}@db/x"));

    let moved = shown_env.replace("DB_PASS", "OTHER");
    site.change(&mut server, "update_stack_files", json!({"env": moved})).fails("mask_misplaced");
    site.write(".env", env.replace(PASSWORD, "another-Secret-77"));
    site.change(&mut server, "update_stack_files", json!({"env": shown_env})).fails("mask_stale");
}

fn invalid_text_leaves_no_trace_and_has_its_line(site: &Site) {
    let good = format!("services:\n  web: {{{IDLER}}}\n");
    site.write("compose.yaml", &good)
        .write(".env", format!("DB_PASS=a:{PASSWORD}\n"))
        .write("bad.env", "?fig-Walrus-9032\n");
    let before = site.sh("ls -lAR --full-time ..");
    let mut server = site.serve();
    for (settings, code, line) in [
        ("ports: [", "compose_yaml", "line "),
        ("image: again", "compose_yaml", "line 5"),
        ("portz: []", "compose_invalid", "line 5"),
        ("ports: 80", "compose_invalid", "line 5"),
        ("ports: ['80:eighty']", "compose_invalid", "line 5"),
        ("ports: ['${DB_PASS}']", "compose_invalid", ""),
        ("depends_on: [nobody]", "compose_invalid", "line 5"),
        ("user: ${WHO:?}", "env_missing_variable", "line 5"),
        ("env_file: gone.env", "env_file_missing", "line 5"),
        ("env_file: bad.env", "compose_invalid", "An env_file is not valid"),
    ] {
        let compose = format!("# A comment\nservices:\n  web:\n    image: lab/busybox\n    {settings}\n");
        for tool in ["validate_compose", "update_stack_files"] {
            let reply = server.call(tool, json!({"name": site.name, "compose": compose}));
            reply.fails(code).has(line).has("changed: no").lacks("Otter").lacks("Walrus").lacks(".quaymaster");
        }
    }
    let new = json!({"name": format!("{}new", site.name), "compose": "services: [", "env": "A=1"});
    server.call("create_stack", new).fails("compose_yaml");
    site.change(&mut server, "update_stack_files", json!({"env": "A=1\nB='open\n"}))
        .fails("compose_invalid")
        .has(".env line 2");
    let edit = json!({"file_path": site.path("compose.yaml"), "old_string": "command", "new_string": "commant"});
    server.call("file_edit", edit).fails("compose_invalid").has("line 2");
    assert_eq!(site.sh("ls -lAR --full-time .."), before);
    assert_eq!(site.sh(&format!("grep -rls {} /dev/shm/.quaymaster-* || :", site.name)), "");
}

fn drafts_are_validated_among_the_real_files(site: &Site) {
    site.write("../shared.yaml", format!("services:\n  db: {{{IDLER}}}\n")).write("app.conf", "here");
    let compose = format!(
        "include: [../shared.yaml]\nservices:\n  web: {{{IDLER}, depends_on: [db], env_file: .env, \
         volumes: ['./app.conf:/a:ro', '${{PWD}}/app.conf:/b:ro']}}\n"
    );
    let mut server = site.serve();
    let texts = json!({"compose": compose, "env": format!("DB_PASS={PASSWORD}\nUSER=app\n")});
    let mut question = texts.clone();
    question["name"] = json!(site.name);
    server.call("validate_compose", question).ok().has("valid: true").has("db,web").lacks("does not exist");
    let created = site.change(&mut server, "create_stack", texts.clone()).succeeded();
    assert_eq!(site.sh("stat -c %a .env"), "600\n");
    site.change(&mut server, "create_stack", texts.clone()).fails("conflict");
    server.call("undo_operation", json!({"id": created.operation()})).succeeded().lacks(PASSWORD);
    assert_eq!(site.sh("ls -A"), "app.conf\n");

    site.change(&mut server, "create_stack", texts).succeeded();
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.exec("web", "cat /a /b; echo $DB_PASS"), format!("herehere{PASSWORD}"));
}

fn a_newly_unset_variable_stops_the_deploy(site: &Site) {
    let with = |more: &str| {
        format!("services:\n  web: {{{IDLER}, environment: ['OLD=${{OLD}}', 'WHO=${{USER:-nobody}}'{more}]}}\n")
    };
    let mut server = site.serve();
    site.change(&mut server, "create_stack", json!({"compose": with(""), "deploy": true}))
        .fails("env_missing_variable")
        .has("OLD");
    site.up(&with(""));
    let started = site.field("web", "State.StartedAt");

    site.deploy(&mut server, &with(", 'PASS=${PASS}'")).fails("env_missing_variable").has(": PASS.");
    assert_eq!(site.read("compose.yaml"), with(""));
    site.deploy(&mut site.serve_in("ask"), &with(", A=1")).previews().has("Not set, as before, so blank: OLD.");

    site.change(&mut server, "update_stack_files", json!({"compose": with(", 'PASS=${PASS}'")})).succeeded();
    for action in ["deploy", "update"] {
        site.act(&mut server, action).fails("env_missing_variable").has("PASS");
    }
    site.change(&mut server, "service_action", json!({"service": "web", "action": "recreate"}))
        .fails("env_missing_variable");
    assert_eq!(site.field("web", "State.StartedAt"), started);
    // The shell's own USER must not reach Compose.
    site.change(&mut server, "update_stack_files", json!({"compose": with(""), "deploy": true})).succeeded();
    assert_eq!(site.exec("web", "echo $WHO"), "nobody");

    site.write(".env", "OLD=set\n").up(&with(""));
    site.sh("rm .env");
    site.act(&mut server, "deploy").fails("env_missing_variable").has("OLD");
}

#[test]
fn bad_arguments_are_refused_and_lose_nothing() {
    let site = Site::local();
    site.write("compose.yaml", format!("services:\n  web: {{{IDLER}}}\n")).write(".env", "A=1\n");
    let mut server = site.serve();
    for name in ["../up", "a b", "-f", "", "a/b", "$(x)"] {
        server.call("create_stack", json!({"name": name, "compose": "services: {}"})).fails("invalid_argument");
    }
    let same_project =
        json!({"name": "other", "compose": format!("name: {}\nservices: {{web: {{{IDLER}}}}}", site.name)});
    server.call("create_stack", same_project).fails("conflict");
    site.change(&mut server, "update_stack_files", json!({"compose": "", "env": ""})).fails("invalid_argument");
    site.change(&mut server, "update_stack_files", json!({"compose": "#".repeat(3 << 20)})).fails("too_large");
    site.change(&mut server, "stack_action", json!({"action": "stop", "remove_volumes": true}))
        .fails("invalid_argument");
    site.change(&mut server, "stack_action", json!({"action": "deploy", "services": ["wob"]}))
        .fails("not_found")
        .has("web");
    assert_eq!(site.read(".env"), "A=1\n");
}

#[test]
fn a_new_stack_gets_a_password_that_the_model_never_sees() {
    let site = Site::local();
    let compose = format!("services:\n  db: {{{IDLER}, environment: ['PW=${{PW:?}}']}}\n");
    let arguments = site.aim(json!({"compose": compose, "env": "A=1", "generate": ["PW"], "deploy": true}));
    let mut server = site.serve_in("ask");
    let preview = server.call("create_stack", arguments.clone()).previews();
    let result = server.confirm("create_stack", arguments).succeeded();
    let password = site.exec("db", "echo $PW");
    assert_eq!((password.len(), site.read(".env").trim_end()), (32, &*format!("A=1\nPW={password}")));
    for reply in [preview, result, site.get(&mut site.serve())] {
        reply.lacks(&password);
    }
}

#[test]
fn compose_cannot_be_made_to_tell_a_secret() {
    let site = Site::local();
    site.write("../other.env", "API_TOKEN=sloe-Tapir-30417\nWORD=huntress\n")
        .write(".env", format!("DB_PASS={PASSWORD}\n"));
    site.write("compose.yaml", format!("services:\n  web: {{{IDLER}}}\n"));
    let mut server = site.serve();
    let mut validate = |compose: &str, env: Option<&str>| {
        server.call("validate_compose", json!({"name": site.name, "compose": compose, "env": env}))
    };
    for variable in ["API_TOKEN", "WORD"] {
        let probe = format!("services: {{a: {{image: x, ports: ['${{{variable}}}:80']}}}}");
        site.write("part.yaml", &probe);
        validate("include: [{path: part.yaml, env_file: ../other.env}]", None)
            .fails("compose_invalid")
            .lacks("Tapir")
            .lacks("huntress");
        validate("include: [{path: .env, env_file: ../other.env}]", Some(&probe)).fails("invalid_argument");
    }
    validate("name: ${DB_PASS}\nservices: {a: {image: x}}", None).fails("compose_invalid").lacks("otter");
}
