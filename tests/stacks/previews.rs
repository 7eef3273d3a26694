use crate::on_both_sites;
use crate::support::site::{IDLER, Site};
use crate::support::*;

on_both_sites!(a_preview_says_what_becomes_of_each_service, losing_data_or_the_host_needs_a_person);

fn a_preview_says_what_becomes_of_each_service(site: &Site) {
    site.write(".env", "DB_PASS=plum-Otter-4471\n");
    let kept = format!(
        "  same: {{{IDLER}, env_file: .env, volumes: [./x:/x]}}\n  gw: {{{IDLER}}}\n  app: {{{IDLER}, network_mode: 'service:gw'}}\n"
    );
    site.up(&format!("services:\n{kept}  web: {{{IDLER}, environment: [A=1]}}\n  old: {{{IDLER}}}\n"));
    let mut server = site.serve_in("ask");
    site.act(&mut server, "deploy").previews().has("The containers match the files already.").has("risk: ordinary");

    let compose = format!(
        "services:\n{kept}  web: {{{IDLER}, environment: [A=2], user: nobody, volumes: ['./gone.conf:/c:ro']}}\n  new: {{{IDLER}}}\n"
    );
    let preview = site.deploy(&mut server, &compose).previews().has("risk: destructive");
    let preview = preview
        .has("web: recreate (environment A; user; volumes)")
        .has("new: create")
        .has("old: remove")
        .has("+  new:");
    preview
        .has("gone.conf does not exist")
        .has(&format!("container {}", site.container("old")))
        .lacks("same: re")
        .lacks("app: re");
    let env = json!({"env": "DB_PASS=fig-Walrus-9032\n", "deploy": true});
    let preview =
        site.change(&mut server, "update_stack_files", env).previews().has("same: recreate (environment DB_PASS)");
    preview.has("Secrets that change: DB_PASS").lacks("Walrus").lacks("Otter");

    let untouched = site.field("same", "Id");
    site.deploy(&mut site.serve(), &compose).succeeded();
    assert_eq!((site.field("same", "Id"), site.field("old", "Id")), (untouched, "gone".to_owned()));
}

fn losing_data_or_the_host_needs_a_person(site: &Site) {
    let with = |volumes: &str, more: &str| {
        format!("services:\n  db: {{{IDLER}, volumes: [{volumes}]{more}}}\nvolumes: {{data: {{}}, fresh: {{}}}}\n")
    };
    let usual = "'data:/data', './files:/files'";
    site.sh("mkdir files; ln -s / root");
    site.up(&with(usual, ""));
    site.exec("db", "head -c 3000000 /dev/zero >/data/x");
    let mut server = site.serve_in("auto");
    for (compose, words) in [
        (with("'fresh:/data', './files:/files'", ""), "_data at /data (2.9MiB"),
        (with("'data:/data', './other:/files'", ""), "/files at /files"),
        (with("'data:/data'", ""), "/files at /files"),
        (format!("name: renamed\n{}", with(usual, "")), "rename the project"),
        (with(usual, ", privileged: true"), "privileged"),
        (with(&format!("{usual}, '/var/run/docker.sock:/s:ro'"), ""), "the Docker socket"),
        (with(&format!("{usual}, '/etc/..:/host:ro'"), ""), "a mount of /"),
        (with(&format!("{usual}, './root:/host'"), ""), "a mount of /"),
    ] {
        for deploy in [true, false] {
            let arguments = json!({"compose": compose, "deploy": deploy, "confirm": true});
            site.change(&mut server, "update_stack_files", arguments).previews().has("risk: destructive").has(words);
        }
    }
    let edit = json!({"file_path": site.path("compose.yaml"), "old_string": "sleep 9000", "new_string": "sleep 1, privileged: true"});
    server.call("file_edit", edit).previews().has("privileged");
    site.deploy(&mut server, &with(usual, ", environment: [A=1]")).succeeded();

    // With no container to compare, and an edit that was made by hand.
    site.sh("docker compose down 2>&1");
    site.write("compose.yaml", with("'fresh:/data'", ""));
    site.act(&mut server, "deploy").previews().has("without its volume").has("2.9MiB");
}

#[test]
fn approval_is_bound_to_every_file_that_compose_reads() {
    let site = Site::local();
    site.write("more.yaml", format!("services:\n  web: {{{IDLER}}}\n")).write("compose.yaml", "include: [more.yaml]\n");
    let mut server = site.serve_in("ask");
    site.act(&mut server, "deploy").previews();
    site.write("more.yaml", format!("services:\n  web: {{{IDLER}, user: nobody}}\n"));
    let confirmed = json!({"action": "deploy", "confirm": true});
    site.change(&mut server, "stack_action", confirmed.clone()).previews();
    site.change(&mut server, "stack_action", confirmed).succeeded();
}

#[test]
fn the_host_is_not_handed_over_by_other_routes() {
    let site = Site::local();
    let state = site.place.user.path(".local/state/quaymaster").display().to_string();
    let mut server = site.serve();
    for (settings, more, words) in [
        ("secrets: [s]", "secrets: {s: {file: /var/run/docker.sock}}".to_owned(), "the Docker socket"),
        ("configs: [c]", "configs: {c: {file: /}}".to_owned(), "a mount of /"),
        ("configs: [c]", format!("configs: {{c: {{file: {state}}}}}"), "Quaymaster's own files"),
        (
            "volumes: ['vol:/v']",
            format!("volumes: {{vol: {{driver_opts: {{o: bind, type: none, device: {state}}}}}}}"),
            "own files",
        ),
        ("volumes_from: ['container:other']", String::new(), "every mount of container other"),
        ("volumes: ['/etc/sudoers.d:/s']", String::new(), "write access to /etc/sudoers.d"),
        ("volumes: ['/var/lib:/s']", String::new(), "write access to /var/lib"),
        ("devices: [/dev/sda]", String::new(), "the device /dev/sda"),
    ] {
        let compose = format!("services:\n  web: {{{IDLER}, {settings}}}\n{more}");
        server
            .call("validate_compose", json!({"name": site.name, "compose": compose}))
            .has("needs_a_person")
            .has(words);
    }
    let usual = format!(
        "services:\n  web: {{{IDLER}, devices: [/dev/dri], volumes: ['/etc/localtime:/etc/localtime', '/etc:/e:ro']}}\n"
    );
    server
        .call("validate_compose", json!({"name": site.name, "compose": usual}))
        .has("valid: true")
        .lacks("needs_a_person");
}

#[test]
fn what_a_deploy_would_leave_behind_or_not_apply_is_named() {
    let site = Site::local();
    let volume = |folder: &str| {
        format!("volumes: {{vol: {{driver_opts: {{o: bind, type: none, device: {}}}}}}}\n", site.path(folder))
    };
    let web = format!("web: {{{IDLER}, volumes: ['vol:/v']");
    site.write(".env", "COMPOSE_REMOVE_ORPHANS=true\n").sh("mkdir one two");
    site.up(&format!("services:\n  {web}}}\n  db: {{{IDLER}, volumes: ['./data:/d', /anon]}}\n{}", volume("one")));
    site.exec("web", "head -c 20000000 /dev/zero >/db.sqlite");
    let compose =
        format!("services:\n  {web}, user: nobody}}\n  pg: {{{IDLER}, volumes: ['./pg:/d']}}\n{}", volume("two"));
    let mut careful = site.serve_in("auto");
    let preview = site.deploy(&mut careful, &compose).previews().has("/data at /d").has("an anonymous volume at /anon");
    preview.has("19MiB outside its mounts").has("keeps the driver_opts");
    site.change(&mut careful, "update_stack_files", json!({"compose": compose})).previews().has("db goes");

    site.write("compose.yaml", compose);
    site.change(&mut careful, "stack_action", json!({"action": "deploy", "services": ["pg"]})).succeeded();
    assert_eq!(site.field("db", "State.Status"), "running");
}
