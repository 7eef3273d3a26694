//! Stored results, checks in the background, and limits on requests.

use std::sync::{Arc, Mutex};

use super::mock::{Answer, Registry};
use super::pretend::Host;
use super::{assert_status, check, list};
use crate::support::*;

fn age_results(host: &Host, minutes: u32) {
    let earlier = format!("strftime('%FT%TZ', 'now', '-{minutes} minutes')");
    let update = format!("UPDATE image_checks SET record = json_set(record, '$.checked', {earlier})");
    assert!(host.user.database().execute(&update, []).unwrap() > 0);
}

#[test]
fn twenty_containers_of_one_image_cost_one_head_and_a_429_is_unknown() {
    let registry = Registry::new();
    let host = Host::new(&registry.address);
    (0..20).for_each(|number| host.run_published(&registry, &format!("app{number}"), "app:latest"));
    let mut server = host.serve();
    server.tools();
    assert_eq!(registry.count(""), 0);

    server.call("list_image_updates", json!({})).has("images: none\nnot_shown: 20 current\nchecked_ago: ");
    assert_eq!(list(&mut host.serve()).column("status"), ["current"; 20]);
    assert_eq!((registry.count("HEAD"), registry.count("")), (1, 1));

    registry.gate(|_| Some(Answer::status(429)));
    assert_eq!(check(&mut server).column("status"), ["unknown"; 20]);
    server.call("list_image_updates", json!({})).has("registry_rate_limited: ").lacks("current");
}

#[test]
fn a_registry_that_limits_is_left_alone_by_every_process_until_its_time() {
    let registry = Registry::new();
    let host = Host::new(&registry.address);
    (0..60).for_each(|number| host.run_published(&registry, &format!("app{number}"), &format!("app{number}:1")));
    registry.gate(|_| Some(Answer::status(429).with("Retry-After", "7200")));
    assert_eq!(host.check().column("reason"), ["registry_rate_limited"; 60]);
    let asked = registry.count("");
    assert!((1..=16).contains(&asked), "{asked}");
    let minutes = "SELECT (max(held) / 1000 - unixepoch() + 30) / 60 FROM image_checks";
    assert!((119..=120).contains(&host.user.database().query_row(minutes, [], |row| row.get::<_, i64>(0)).unwrap()));

    registry.gate(|_| None);
    host.run_published(&registry, "late", "late:1");
    assert_status(&host.check().has("is left alone until"), "late", "unknown");
    assert_eq!(registry.count(""), asked);

    host.user.database().execute("UPDATE image_checks SET held = 1", []).unwrap();
    assert_eq!(host.check().column("status"), ["current"; 61]);
}

#[test]
fn a_result_is_about_one_image_and_is_renewed_when_old() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    let mut server = host.serve();
    assert_status(&list(&mut server), "app", "current");

    host.run("app", "app:latest", "older-id", &["older"]);
    assert_status(&list(&mut server), "app", "new_digest");

    registry.image("app:latest", "older");
    age_results(&host, 300);
    let reply = list(&mut server);
    assert_eq!([reply.cell("app", "status"), reply.cell("app", "age")], ["new_digest", "5h"]);
    age_results(&host, 400);
    assert_status(&list(&mut server), "app", "current");
}

#[test]
fn a_failure_is_tried_again_after_minutes() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    registry.gate(|_| Some(Answer::status(503)));
    let mut server = host.serve();
    list(&mut server).has("answered with status 503");
    registry.gate(|_| None);
    assert_status(&list(&mut server), "app", "unknown");
    age_results(&host, 6);
    assert_status(&list(&mut server), "app", "current");
}

#[test]
fn a_slow_check_goes_on_after_the_reply_and_is_made_once() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    host.run_published(&registry, "slow", "slow:latest");
    let barrier = Arc::new(Mutex::new(()));
    let closed = barrier.lock().unwrap();
    let waited_for = barrier.clone();
    registry.gate(move |request| {
        if request.line.contains("slow") {
            drop(waited_for.lock());
        }
        None
    });
    let mut server = host.serve();
    let calls = [(); 2].map(|()| server.begin("list_image_updates", json!({})));
    for call in calls {
        assert_status(&server.finish(call).has("not_shown: 1 current").has("still_checking: 1 "), "slow", "checking");
    }
    drop(closed);
    let stored = || host.user.database().query_row("SELECT count(*) FROM image_checks", [], |row| row.get(0));
    eventually("the check to end", || stored() == Ok(2));
    assert_status(&list(&mut host.serve()).lacks("still_checking"), "slow", "current");
    assert_eq!(registry.count("slow"), 1);
}

#[test]
fn checks_work_without_a_state_folder() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    let blocked = host.user.write("file", "").join("state");
    assert_status(&list(&mut host.user.serve(&["--state-dir", blocked.to_str().unwrap()])), "app", "current");
}

#[test]
fn refs_choose_what_is_checked() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    host.run_published(&registry, "other", "other:latest");
    let mut server = host.serve();
    let reply = server.call("check_image_updates", json!({"refs": [format!("{}/app", registry.address), "absent"]}));
    assert_eq!(reply.has("no_container_for: absent").column("name"), ["app"]);
    assert_eq!(registry.count("other"), 0);
    server.call("check_image_updates", json!({"refs": ["othr"]})).fails("not_found").has("other");
}
