use super::stand_in::{Dockhand, TOKEN, recorded};
use crate::support::*;

fn twenty_at_once(server: &mut Server) -> Vec<Reply> {
    let calls: Vec<u64> = (0..20).map(|_| server.begin("list_environments", json!({}))).collect();
    calls.into_iter().map(|id| server.finish(id)).collect()
}

#[test]
fn an_expired_cookie_under_twenty_calls_costs_one_login() {
    let dockhand = Dockhand::new();
    let (_user, mut server) = dockhand.served();
    for logins in [1, 2] {
        twenty_at_once(&mut server).into_iter().for_each(|reply| drop(reply.ok()));
        assert_eq!(dockhand.state().logins, logins);
        dockhand.state().session = 0;
    }
    server.call("stop_container", json!({"environmentId": 1, "containerId": "app"})).succeeded();
}

#[test]
fn rejected_credentials_are_tried_once_even_by_a_later_process() {
    for (setting, value) in [("DOCKHAND_PASSWORD", "wrong-Heron-1234"), ("DOCKHAND_TOKEN", "dh_wrong-Heron-1234")] {
        let dockhand = Dockhand::new();
        let user = dockhand.user().with(setting, value);
        twenty_at_once(&mut user.serve(&[]))
            .into_iter()
            .for_each(|reply| drop(reply.fails("auth_failed").has(setting).lacks("Heron")));
        user.run(&["call", "list_environments"]).fails("auth_failed");
        user.run(&["call", "validate_config"]).ok().has("valid: false");
        assert_eq!(dockhand.heard().len(), 1);
        user.with("DOCKHAND_TOKEN", TOKEN).run(&["call", "list_environments"]).ok();
    }
}

#[test]
fn a_lockout_and_mfa_are_named_and_not_knocked_on() {
    for (route, reply, words) in [
        ("POST /api/auth/login", "login-locked-429", "15 minutes"),
        ("POST /api/auth/login", "login-mfa-required", "DOCKHAND_TOKEN"),
        ("GET /api/environments", "bearer-locked-429", "5 minutes"),
    ] {
        let dockhand = Dockhand::new();
        dockhand.can(route, recorded(reply));
        let user = dockhand.user().with("DOCKHAND_TOKEN", if route.starts_with("GET") { TOKEN } else { "" });
        twenty_at_once(&mut user.serve(&[])).into_iter().for_each(|reply| drop(reply.fails("auth_failed").has(words)));
        if reply.contains("locked") {
            user.run(&["call", "list_environments"]).fails("auth_failed").has(words);
        }
        assert_eq!(dockhand.heard().len(), 1);
    }
}

#[test]
fn settings_that_cannot_work_say_why() {
    let dockhand = Dockhand::new();
    dockhand.anonymous().run(&["call", "list_environments"]).fails("auth_failed").has("DOCKHAND_TOKEN");
    dockhand.anonymous().with("DOCKHAND_USERNAME", "u").run(&["tools"]).fails("invalid_settings");
    dockhand.user().with("DOCKHAND_URL", "nas:3000").run(&["tools"]).fails("invalid_settings");
    dockhand.user().with("DOCKHAND_URL", "http://127.0.0.1:1").run(&["call", "self_check"]).ok().has("overall: down");

    dockhand.can("POST /api/auth/login", json!({"status": 400, "body": {"error": "Authentication is not enabled"}}));
    dockhand.can("GET /api/environments", recorded("environments-list-bearer"));
    dockhand.user().run(&["call", "list_environments"]).ok();
}

#[test]
fn a_new_credential_needs_a_person_and_goes_to_a_private_file() {
    let dockhand = Dockhand::new();
    let user = dockhand.user().with("LOG_LEVEL", "debug");
    user.serve(&["--approval=auto"])
        .call("create_auth_token", json!({"name": "ci", "confirm": true}))
        .previews()
        .has("A person must approve");
    let mut server = user.serve_asking(&[], Person::Approves);
    for (tool, arguments) in [
        ("create_auth_token", json!({"name": "ci2"})),
        ("dockhand_request", json!({"method": "POST", "path": "/api/auth/tokens"})),
    ] {
        let made = server.call(tool, arguments).succeeded().lacks("dh_T");
        assert!(std::fs::read_to_string(made.field("saved_to")).unwrap().contains(TOKEN));
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(made.field("saved_to")).unwrap()) & 0o777,
            0o600
        );
        user.serve(&["--host=local"])
            .call("file_read", json!({"file_path": made.field("saved_to")}))
            .fails("protected");
    }
    let log = server.log();
    assert!(log.contains("route=\"/api/auth/tokens\"") && !log.contains("dh_T") && !log.contains("SESSION-"), "{log}");
}
