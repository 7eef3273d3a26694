use crate::on_both_sites;
use crate::support::site::{IDLER, QUICKLY, Site};
use crate::support::*;

on_both_sites!(folders_and_projects_are_found, a_project_keeps_its_own_files_and_name);

fn row(server: &mut Server, name: &str) -> String {
    let list = server.call("list_stacks", json!({})).ok().text;
    let rows: Vec<&str> = list.lines().filter(|row| row.starts_with(&format!("{name}\t"))).collect();
    assert_eq!(rows.len(), 1, "{name} in {list}");
    rows[0].to_owned()
}

fn folders_and_projects_are_found(site: &Site) {
    let (name, app) = (&site.name, format!("services:\n  web: {{{IDLER}}}\n"));
    // Capitals and dots, which Compose drops from the name.
    let folder = name.replace("st", "S.T");
    site.write(&format!("../{folder}2/docker-compose.yml"), &app)
        .write("../broken/compose.yaml", "# first\nservices: [\n");
    site.write("../named/compose.yaml", format!("\u{feff}name: ${{APP}}\r\n{}", app.replace('\n', "\r\n")));
    site.write("../named/.env", format!("APP={name}3\r\n")).write("../empty/notes.txt", "");
    site.write("../listed/.env", format!("COMPOSE_FILE=a.yml:b.yml\nCOMPOSE_PROJECT_NAME={name}4\n"));
    site.write("../listed/a.yml", &app).write("../listed/b.yml", app.replace("web", "db"));
    let mut server = site.serve();
    assert!(row(&mut server, &format!("{name}2")).contains("inactive"));
    assert!(row(&mut server, &format!("{name}4")).contains("db,web"));
    for (folder, suffix) in [("named", 3), ("listed", 4)] {
        assert!(
            site.sh(&format!("cd ../{folder} && docker compose config"))
                .starts_with(&format!("name: {name}{suffix}\n"))
        );
        assert!(row(&mut server, &format!("{name}{suffix}")).contains("inactive"));
    }
    let broken = row(&mut server, "broken");
    assert!(broken.contains("\terror\t") && broken.contains("compose.yaml line"), "{broken}");
    server.call("update_stack_files", json!({"name": "broken", "compose": app})).succeeded();
    assert!(row(&mut server, "broken").contains("inactive"));

    site.sh(&format!("mv ../{folder}2 ../{folder} && cd ../{folder} && docker compose up -d 2>&1"));
    assert!(row(&mut server, name).contains("running\t1/1\tweb"));
    server
        .call("get_stack", json!({"name": folder}))
        .ok()
        .has(&format!("name: {name}\n"))
        .has(&format!("compose:\n```\n{app}```"));
    server.call("get_stack", json!({"name": format!("{name}x")})).fails("not_found").has(name);
}

fn a_project_keeps_its_own_files_and_name(site: &Site) {
    let web = format!("services:\n  web: {{{IDLER}, environment: [A=$A]}}\n  dbg: {{{IDLER}, profiles: [dbg]}}\n");
    site.write("deep/er/base.yml", web).write("deep/er/prod.yml", "services: {web: {environment: [B=2]}}");
    site.write("deep/er/compose.override.yaml", "services: {web: {environment: [WRONG=1]}}");
    site.write("deep/er/prod.env", "A=1\n").write("deep/er/.env", "A=wrong\n");
    let by_hand = format!("cd deep/er && docker compose -p {} -f base.yml -f prod.yml --env-file prod.env", site.name);
    site.sh(&format!("{by_hand} --profile dbg up -d 2>&1"));
    let mut server = site.serve();
    site.get(&mut server)
        .ok()
        .has("files: base.yml,prod.yml,prod.env")
        .has("env:\n```\nA=1\n```")
        .has("prod.yml:\n```");

    site.change(&mut server, "update_stack_files", json!({"env": "A=3\n", "deploy": true})).succeeded();
    assert_eq!(site.exec("web", "echo $A $B $WRONG"), "3 2");
    assert_eq!((site.read("deep/er/prod.env"), site.field("dbg", "State.Status")), ("A=3\n".into(), "running".into()));
    // No label is left to say where it is.
    site.act(&mut server, "down").succeeded();
    assert!(row(&mut server, &site.name).contains("inactive"));
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.exec("web", "echo $A $B $WRONG"), "3 2");
}

#[test]
fn an_override_file_counts_as_it_does_by_hand() {
    let site = Site::local();
    site.write("compose.override.yaml", "services: {web: {environment: [X=1]}}");
    site.write("compose.yaml", format!("services:\n  web: {{{IDLER}}}\n"));
    let mut server = site.serve();
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.exec("web", "echo $X"), "1");

    // Left out on purpose.
    site.sh("docker compose -f compose.yaml up -d 2>&1");
    site.get(&mut server).has("not_used: compose.override.yaml");
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.exec("web", "echo $X"), "");

    // Added after the deploy.
    site.sh("rm compose.override.yaml; sleep 1");
    let file =
        json!({"file_path": site.path("compose.override.yaml"), "content": "services: {web: {environment: [X=2]}}"});
    server.call("file_write", file).succeeded();
    site.act(&mut server, "deploy").succeeded();
    assert_eq!(site.exec("web", "echo $X"), "2");
}

#[test]
fn the_status_is_what_a_person_would_say() {
    let site = Site::local();
    let mut server = site.serve();
    let mut becomes = |status: &str, note: &str| {
        eventually(status, || {
            let row = row(&mut server, &site.name);
            row.contains(&format!("\t{status}\t")) && row.contains(note)
        });
    };
    let web = format!("web: {{{IDLER}, healthcheck: {{test: test -e /tmp/well, {QUICKLY}, start_period: 1h}}}}");
    let polite = format!("db: {{image: lab/busybox, command: [sh, -c, {:?}]}}", lab::IDLE.replace('$', "$$"));
    site.up(&format!("services:\n  {web}\n  {polite}\n  init: {{image: lab/busybox, command: 'true'}}\n"));
    becomes("starting", "web starting");
    site.exec("web", "touch /tmp/well");
    becomes("running", "2/3");
    site.exec("web", "rm /tmp/well");
    becomes("unhealthy", "web unhealthy");
    site.exec("web", "touch /tmp/well");
    site.sh("docker compose stop db 2>&1");
    becomes("partial", "db stopped");
    site.sh("docker compose stop 2>&1");
    becomes("stopped", "0/3");
    site.sh("docker compose down 2>&1");
    becomes("inactive", "db,init,web");
    site.up("services: {web: {image: lab/busybox, command: 'false', restart: always}}");
    becomes("error", "web crash loop");
}

#[test]
fn a_stack_out_of_reach_can_be_read_started_and_stopped() {
    let site = Site::local();
    site.up(&format!("services:\n  web: {{{IDLER}, depends_on: [db]}}\n  db: {{{IDLER}}}\n"));
    let without_shell = User::new().with("QUAYMASTER_HOST", &format!("far={}", Engine::Local.address()));
    site.sh("rm compose.yaml");
    for mut server in [site.serve(), without_shell.serve(&["--approval", "off"])] {
        site.get(&mut server).ok().has("status: running").has("out of reach");
        site.act(&mut server, "stop").succeeded();
        assert_eq!(site.field("web", "State.Status"), "exited");
        site.act(&mut server, "start").succeeded().has("db is running; web is running");
        assert!(site.field("db", "State.StartedAt") < site.field("web", "State.StartedAt"));
        site.act(&mut server, "deploy").fails("unsupported").has("out of reach");
    }
}

#[test]
fn labels_cannot_make_a_key_a_stacks_file() {
    let site = Site::local();
    site.write("server.key", "nothing-that-looks-secret");
    let labels = [
        format!("--label=com.docker.compose.project.working_dir={}", site.path("")),
        format!("--label=com.docker.compose.project.config_files={}", site.path("server.key")),
    ];
    let _web = Engine::Local.service(&site.name, "web", &[&labels[0], &labels[1]], lab::IDLE);
    site.get(&mut site.serve()).ok().has("is protected").lacks("nothing-that");
}

#[test]
fn system_info_says_whether_stacks_can_be_made() {
    let site = Site::ssh();
    site.serve().call("get_system_info", json!({})).ok().has("compose: 2.26").has("folder_writable: true");
    let mut server = site.place.user.serve(&["--approval", "off"]);
    server.call("get_system_info", json!({})).has("folder: /opt/stacks").has("folder_writable: false");
    site.change(&mut server, "create_stack", json!({"compose": "services: {}"}))
        .fails("permission_denied")
        .has("--stacks-dir");
}
