//! Moving a service to another tag.

use crate::on_both_sites;
use crate::support::site::Site;
use crate::support::*;

on_both_sites!(only_the_tag_changes, a_tag_in_a_variable_is_deployed_and_undone, the_override_file_holds_the_tag);

fn set(site: &Site, server: &mut Server, service: &str, tag: &str) -> Reply {
    site.change(server, "set_service_image", json!({"service": service, "tag": tag}))
}

fn only_the_tag_changes(site: &Site) {
    let compose = "\u{feff}# pinned to app:1.9\nservices:\n  web:\n    image: 'app:TAG'   # why\n    environment:\n      - A=1\n      \
                   # - B=2\n    volumes:\n      - type: tmpfs\n        target: /t\n        tmpfs: {mode: 0750}\n    \
                   command: |\n      echo a\n      echo b\n  job:\n    image: app:1.9"
        .replace('\n', "\r\n");
    let mut server = site.serve();
    site.write("compose.yaml", compose.replace("TAG", "1.9"));
    set(site, &mut server, "web", "1.10").succeeded().has("from app:1.9 to app:1.10");
    assert_eq!(site.read("compose.yaml"), compose.replace("TAG", "1.10"));
    set(site, &mut site.serve(), "web", "1.10").ok().has("nothing to change");
    assert_eq!(site.sh("ls -A"), "compose.yaml\n");
}

fn a_tag_in_a_variable_is_deployed_and_undone(site: &Site) {
    let repository = site.engine.publish("one").replace(":1.0", "");
    site.engine.publish_as(&format!("{repository}:2.0"), "two");
    let compose = format!("services:\n  web: {{image: \"{repository}:${{TAG:-1.0}}\", network_mode: none}}\n");
    site.write(".env", "TAG=1.0 # pinned\r\n").up(&compose);
    let mut server = site.serve();
    let mut deploy =
        |tag| site.change(&mut server, "set_service_image", json!({"service": "web", "tag": tag, "deploy": true}));
    deploy("9.9").fails("image_not_found");
    assert_eq!(site.read(".env"), "TAG=1.0 # pinned\r\n");
    let done = deploy("2.0").succeeded();
    assert_eq!([site.read(".env"), site.read("compose.yaml")], ["TAG=2.0 # pinned\r\n", &compose]);
    assert_eq!(site.exec("web", "cat /content"), "two");
    server.call("undo_operation", json!({"id": done.operation()})).succeeded();
    assert_eq!([site.read(".env"), site.exec("web", "cat /content")], ["TAG=1.0 # pinned\r\n", "one"]);
}

fn the_override_file_holds_the_tag(site: &Site) {
    site.write("compose.yaml", "services: {web: {image: app:1}}\n");
    site.write("compose.override.yaml", "services: {web: {image: fork:1}}\n");
    set(site, &mut site.serve(), "web", "2").succeeded();
    assert_eq!(site.read("compose.yaml"), "services: {web: {image: app:1}}\n");
    assert_eq!(site.sh("docker compose config --images"), "fork:2\n");
}

#[test]
fn the_preview_names_what_moves_with_it() {
    let site = Site::local();
    let mut server = site.serve_in("ask");
    let digest = "a".repeat(64);
    site.write(
        "compose.yaml",
        format!(
            "x-app: &app {{image: \"app:1@sha256:{digest}\"}}\nservices:\n  web: {{<<: *app}}\n  job: *app\n  \
             ui: {{image: \"ui:${{V:-1}}\"}}\n  ml: {{image: \"ml:${{V:-1}}-cuda\", environment: [\"V=${{V:-1}}\"]}}\n"
        ),
    );
    set(&site, &mut server, "web", "2")
        .previews()
        .has("job uses the same value too, and moves to app:2.")
        .has("no longer pinned");
    set(&site, &mut server, "web", &format!("2@sha256:{digest}")).previews().lacks("no longer pinned");
    set(&site, &mut server, "ui", "2")
        .previews()
        .has("+V=2")
        .has("moves to ml:2-cuda.")
        .has("Other settings of ml use V");
}

#[test]
fn what_cannot_be_moved_says_why() {
    let site = Site::local();
    let mut server = site.serve();
    let compose = "services:\n  web: {image: \"app:${A}.${A}\"}\n  built: {build: .}\n";
    site.write("compose.yaml", compose).write(".env", "A=1\n");
    for (service, tag, code, hint) in [
        ("web", "app:2", "invalid_argument", "after the colon"),
        ("web", "2\n    privileged: true", "invalid_argument", "not an image tag"),
        ("wbe", "2", "not_found", "`web`"),
        ("built", "2", "unsupported", "no image"),
        ("web", "2.3", "unsupported", "several parts"),
    ] {
        set(&site, &mut server, service, tag).fails(code).has(hint);
    }
    assert_eq!([site.read("compose.yaml"), site.read(".env")], [compose, "A=1\n"]);
    site.write("compose.yaml", "services:\n  web: [\n");
    set(&site, &mut server, "web", "2").fails("compose_yaml").has("line ");
}
