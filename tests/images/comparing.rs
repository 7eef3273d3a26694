use super::assert_status;
use super::mock::{Answer, Registry};
use super::pretend::Host;

#[test]
fn an_image_is_current_under_its_index_or_its_own_digest() {
    let registry = Registry::new();
    registry.index("app:latest", "index", &[("arm64", "arm"), ("amd64", "child")]);
    let host = Host::new(&registry.address);

    host.run("app", "app:latest", "one", &["old", "index"]);
    assert_status(&host.check(), "app", "current");
    assert_eq!(registry.count("GET"), 0);

    host.run("app", "app:latest", "other", &["old", "child"]);
    assert_status(&host.check(), "app", "current");
    assert_eq!(registry.count("GET"), 1);
}

#[test]
fn only_a_rebuild_for_the_running_platform_is_an_update() {
    // The classic store knows an image by its config, and containerd's by the index that was pulled.
    for id in ["amd-id", "first"] {
        let registry = Registry::new();
        let host = Host::new(&registry.address);
        registry.index("app:latest", "first", &[("arm64", "arm"), ("amd64", "amd")]);
        host.run("app", "app:latest", id, &["first"]);

        registry.index("app:latest", "second", &[("arm64", "arm2"), ("amd64", "amd")]);
        assert_status(&host.check(), "app", "current");
        assert_status(&host.check(), "app", "current");
        assert_eq!(registry.count("GET"), 2, "a digest that was looked into is not fetched again");

        registry.index("app:latest", "third", &[("arm64", "arm2"), ("amd64", "amd2")]);
        assert_status(&host.check(), "app", "new_digest");

        registry.index("app:latest", "fourth", &[("arm64", "arm3")]);
        assert_status(&host.check().has("no image for linux/amd64"), "app", "unknown");
    }
}

#[test]
fn newer_tags_keep_the_form_and_come_from_every_page() {
    let registry = Registry::new();
    let host = Host::new(&registry.address);
    for (name, own, others) in [
        ("variant", "3.1-alpine", &["3.1-trixie", "3.1.4-alpine", "3.2-alpine"][..]),
        ("version", "4.2.0", &["2020.1.5", "4.2.1"]),
        ("date", "2026-03-09", &["2026-01-30"]),
        ("steps", "1.9.0", &["1.9.1", "1.9.2", "1.10.0", "1.11.0-rc1", "2.0.0", "latest"]),
    ] {
        host.run_published(&registry, name, &format!("{name}:{own}"));
        others.iter().for_each(|tag| registry.image(&format!("{name}:{tag}"), tag));
    }
    let reply = host.check();
    assert_eq!(reply.cell("variant", "newer_tags"), "3.2-alpine (minor)");
    assert_eq!(reply.cell("version", "newer_tags"), "4.2.1 (patch)");
    assert_eq!(reply.cell("steps", "newer_tags"), "1.9.2 (patch),1.10.0 (minor),2.0.0 (major)");
    assert_status(&reply, "steps", "newer_tag");
    assert_status(&reply, "date", "current");
}

#[test]
fn a_tag_list_that_fails_or_never_ends_is_not_current() {
    let registry = Registry::new();
    let host = Host::new(&registry.address);
    host.run_published(&registry, "broken", "broken:1");
    host.run_published(&registry, "endless", "endless:1");
    registry.gate(|request| match &request.line {
        line if line.contains("broken/tags") => Some(Answer::body("<html>")),
        line if line.contains("endless/tags") => {
            Some(Answer::body(r#"{"tags":["0"]}"#).with("Link", "<?more>; rel=\"next\""))
        }
        _ => None,
    });
    let reply = host.check().has("not a registry's answer").has("more tags than the 50");
    assert_eq!(reply.column("status"), ["unknown", "unknown"]);
}

#[test]
fn a_withdrawn_tag_is_unknown_and_shows_its_successor() {
    let registry = Registry::new();
    let host = Host::new(&registry.address);
    host.run("app", "app:1", "id", &["gone"]);
    registry.image("app:2", "two");
    let reply = host.check();
    assert_eq!(
        ["status", "reason", "newer_tags"].map(|heading| reply.cell("app", heading)),
        ["unknown", "image_not_found", "2 (major)"]
    );
}

#[test]
fn a_registry_that_sends_no_digest_has_its_manifest_hashed() {
    let registry = Registry::new();
    registry.gate(|_| Some(Answer::body("{}")));
    let host = Host::new(&registry.address);
    host.run("app", "app:latest", "id", &["other"]);
    host.check();
    let sha256_of_body = "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a";
    assert_eq!(registry.count(&format!("GET /v2/app/manifests/{sha256_of_body}")), 1);
}
