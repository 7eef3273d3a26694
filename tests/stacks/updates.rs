use crate::on_both_sites;
use crate::support::site::{QUICKLY, Site};
use crate::support::*;

on_both_sites!(an_update_is_pulled_and_a_bad_one_ends_on_the_exact_old_image, only_services_with_an_update_are_touched);

fn service(name: &str, image: &str) -> String {
    format!("  {name}: {{image: '{image}', healthcheck: {{test: grep good /content, {QUICKLY}}}}}\n")
}

fn an_update_is_pulled_and_a_bad_one_ends_on_the_exact_old_image(site: &Site) {
    let image = site.engine.publish("good 1");
    let mut server = site.serve();
    let compose = format!("services:\n{}", service("web", &image));
    site.change(&mut server, "create_stack", json!({"compose": compose, "deploy": true})).succeeded();
    site.engine.publish_as(&image, "good 2");
    site.act(&mut server, "update").succeeded();
    assert_eq!(site.exec("web", "cat /content"), "good 2");

    let old = site.field("web", "Image");
    site.engine.publish_as(&image, "bad");
    site.act(&mut server, "update").fails("unhealthy").has("Rolled back");
    assert_eq!((site.field("web", "Image"), site.field("web", "Config.Image")), (old.clone(), image));
    // Pulled beforehand, so that the name means the new image when the deploy is planned.
    site.act(&mut server, "pull").succeeded();
    site.act(&mut site.serve_in("ask"), "deploy").previews().has("is now another image");
    site.act(&mut server, "deploy").fails("unhealthy").has("Rolled back");
    site.sh("docker compose up -d 2>&1");
    assert_eq!(site.field("web", "Image"), old);
}

fn only_services_with_an_update_are_touched(site: &Site) {
    let (stale, current) = (site.engine.publish("good 1"), site.engine.publish("good too"));
    site.up(&format!("services:\n{}{}", service("web", &stale), service("db", &current)));
    let untouched = site.field("db", "Id");
    site.engine.publish_as(&stale, "good 2");
    let mut server = site.serve();
    site.act(&mut site.serve_in("ask"), "pull-updates").previews().has("pull web\n");
    site.act(&mut server, "pull-updates").succeeded();
    assert_eq!(site.exec("web", "cat /content"), "good 1");
    site.act(&mut server, "deploy-updates").succeeded().has("Update web in stack");
    assert_eq!((site.exec("web", "cat /content"), site.field("db", "Id")), ("good 2".into(), untouched));
    site.act(&mut server, "deploy-updates").ok().has("No update");
    let mistyped = json!({"name": site.name, "action": "deploy-updates", "services": ["wbe"]});
    server.call("stack_action", mistyped).fails("not_found").has("db, web");
}
