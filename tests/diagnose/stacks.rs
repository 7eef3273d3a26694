use crate::support::registry::REGISTRY;
use crate::support::site::{IDLER, Site};
use crate::support::*;

crate::on_both_sites!(files_are_compared_with_what_was_deployed);

fn files_are_compared_with_what_was_deployed(site: &Site) {
    site.stage(&[("app", format!("{IDLER}, environment: ['MODE=${{MODE}}']"))], "");
    site.finds("missing_variable").has("puts in a blank: MODE").has("Warning");
    site.write(".env", "MODE=blue\r\n");
    site.finds("files_changed").has("containers of app").has("action=\"deploy\"");
    site.sh("docker compose up -d 2>&1");
    site.serve().call("diagnose", json!({"name": site.name})).ok().has("healthy: ");
    site.write("compose.yaml", "services: [\n");
    site.finds("invalid_stack").has("compose.yaml line");
}

#[test]
fn a_stack_that_never_came_up_says_why() {
    let site = Site::local();
    site.stage(&[("app", format!("image: '{REGISTRY}/{}:9'", site.name))], "");
    site.finds("missing_image").has(&format!("{}:9 of app", site.name));
    site.stage(&[("app", format!("{IDLER}, environment: ['A=${{NEEDED:?}}']"))], "");
    site.finds("missing_variable").has("NEEDED");
    site.write(".env", "NEEDED=1\n").finds("not_running").has("not deployed");
}

#[test]
fn the_demo_gives_no_finding_and_a_diagnosis_changes_nothing() {
    for demo in ["website", "shop", "worker"] {
        let site = Site::local();
        site.sh(&format!(
            "cp -r {}/lab/demo/{demo}/. . && echo DB_PASSWORD=plum-Otter-4471 >.env",
            env!("CARGO_MANIFEST_DIR")
        ));
        site.sh("docker compose up -d --wait 2>&1");
        let state = || {
            site.sh("ls -lAR --full-time; docker inspect -f '{{.Id}} {{.State.StartedAt}}' $(docker compose ps -aq)")
        };
        let before = state();
        let reply =
            site.serve_in("read-only").call("diagnose", json!({"name": site.name})).ok().has("healthy: nothing wrong");
        assert_eq!((reply.text.lines().count(), state()), (1, before));
    }
}
