use std::os::unix::fs::PermissionsExt;

use super::mock::{Answer, Registry, Request};
use super::pretend::Host;
use super::{assert_status, check};
use crate::support::*;

const PASSWORD: &str = "kiwi-Lynx-3310";
/// `me:` and the password.
const ENCODED: &str = "bWU6a2l3aS1MeW54LTMzMTA=";

fn has_password(request: &Request) -> bool {
    request.header("authorization") == format!("Basic {ENCODED}")
}

/// The registry wants a token, which a service of its own gives to those that `admits` lets in.
fn demand_token(registry: &Registry, admits: fn(&Request) -> bool) -> Registry {
    let service = Registry::new();
    service.gate(move |request| {
        Some(if admits(request) { Answer::body(json!({"token": "t0"})) } else { Answer::status(401) })
    });
    let challenge =
        format!(r#"Bearer realm="http://{}/token",service="mock",scope="repository:app:pull,push""#, service.address);
    registry.gate(move |request| {
        (request.header("authorization") != "Bearer t0")
            .then(|| Answer::status(401).with("WWW-Authenticate", &challenge))
    });
    service
}

fn store(host: &Host, config: Value) {
    host.user.write(".docker/config.json", config.to_string());
}

fn install_helper(host: &mut Host, name: &str, script: &str) {
    let path = host.user.write(&format!("bin/docker-credential-{name}"), format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let search = format!("{}:{}", host.user.path("bin").display(), lab::variable("PATH"));
    host.user = std::mem::replace(&mut host.user, User::new()).with("PATH", &search);
}

#[test]
fn a_public_image_gets_one_token_that_can_only_pull() {
    let registry = Registry::new();
    let service = demand_token(&registry, |_| true);
    let host = Host::new(&registry.address);
    host.run_published(&registry, "app", "app:1");
    assert_status(&host.check(), "app", "current");
    let asked: Vec<String> = service.requests().into_iter().map(|request| request.line).collect();
    assert_eq!(asked, ["GET /token?scope=repository%3Aapp%3Apull&service=mock"]);
}

#[test]
fn a_stored_password_gets_a_token_and_becomes_a_known_secret() {
    let registry = Registry::new();
    let _service = demand_token(&registry, has_password);
    let mut host = Host::up_to_date(&registry);
    host.user = host.user.with("QUAYMASTER_LOG_LEVEL", "trace");
    assert_status(&host.check().has("without a login").has("docker login 127.0.0.1:"), "app", "unknown");

    store(&host, json!({"auths": {&registry.address: {"auth": "bWU6d3Jvbmc="}}}));
    assert_eq!(host.check().has("to the stored login").cell("app", "reason"), "image_access_denied");

    store(&host, json!({"auths": {&registry.address: {"auth": ENCODED}}}));
    let mut server = host.serve();
    assert_status(&check(&mut server), "app", "current");
    let notes = host.user.write("notes", format!("saw {PASSWORD}\n"));
    server.call("file_read", json!({"file_path": notes})).has("saw <secret:");
    assert!(!server.log().contains(PASSWORD) && !server.log().contains(ENCODED));
}

#[test]
fn an_identity_token_is_traded_for_an_access_token() {
    let registry = Registry::new();
    let _service = demand_token(&registry, |request| {
        request.line == "POST /token"
            && request.body.contains("grant_type=refresh_token")
            && request.body.ends_with(PASSWORD)
    });
    let host = Host::up_to_date(&registry);
    store(&host, json!({"auths": {&registry.address: {"auth": "bWU6", "identitytoken": PASSWORD}}}));
    assert_status(&host.check(), "app", "current");
}

#[test]
fn a_registrys_own_helper_beats_the_store_and_is_asked_once() {
    let registry = Registry::new();
    registry.gate(|request| {
        (!has_password(request)).then(|| Answer::status(401).with("WWW-Authenticate", "Basic realm=\"r\""))
    });
    let mut host = Host::up_to_date(&registry);
    host.run_published(&registry, "other", "other:1");
    let login = json!({"Username": "me", "Secret": PASSWORD});
    install_helper(&mut host, "good", &format!("echo \"$1 $(cat)\" >>~/asked; echo noise >&2; echo '{login}'"));
    install_helper(&mut host, "empty", "echo credentials not found in native keychain; exit 1");
    install_helper(&mut host, "locked", &format!("echo {PASSWORD}; exit 3"));

    store(&host, json!({"credsStore": "empty"}));
    host.check().has("without a login");
    store(&host, json!({"credsStore": "locked"}));
    host.check().has("docker-credential-locked gave no login (exit code 3)").lacks(PASSWORD);
    store(&host, json!({"credsStore": "locked", "credHelpers": {&registry.address: "good"}}));
    assert_eq!(host.check().column("status"), ["current"; 2]);
    assert_eq!(std::fs::read_to_string(host.user.path("asked")).unwrap(), format!("get {}\n", registry.address));
}

#[test]
fn a_broken_helper_does_not_hide_public_images() {
    let registry = Registry::new();
    let _service = demand_token(&registry, |_| true);
    let host = Host::up_to_date(&registry);
    store(&host, json!({"credsStore": "absent"}));
    assert_status(&host.check(), "app", "current");
}

#[test]
fn a_redirect_is_followed_without_the_login() {
    let (registry, elsewhere) = (Registry::new(), Registry::new());
    let host = Host::up_to_date(&registry);
    store(&host, json!({"auths": {&registry.address: {"auth": ENCODED}}}));
    elsewhere.image("app:latest", "newer");
    let target = format!("http://{}/v2/app/manifests/latest", elsewhere.address);
    let redirect = move || Answer::status(307).with("Location", &target);
    let once_in = redirect.clone();
    registry.gate(move |request| {
        Some(if has_password(request) {
            once_in()
        } else {
            Answer::status(401).with("WWW-Authenticate", "Basic realm=\"r\"")
        })
    });
    assert_status(&host.check(), "app", "new_digest");

    registry.gate(move |_| Some(redirect()));
    let challenge = format!("Bearer realm=\"http://{}/token\"", elsewhere.address);
    elsewhere.gate(move |_| Some(Answer::status(401).with("WWW-Authenticate", &challenge)));
    assert_status(&host.check(), "app", "unknown");
    assert_eq!(elsewhere.count(""), 2);
    assert!(elsewhere.requests().iter().all(|request| request.header("authorization").is_empty()));
}
