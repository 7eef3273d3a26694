use crate::on_both_sites;
use crate::support::site::{IDLER, QUICKLY, Site};
use crate::support::*;

on_both_sites!(a_cancelled_deploy_is_rolled_back, a_deploy_outlives_quaymaster_and_is_verified_by_the_next);

/// `web` starts only once `db` is told to be healthy, so Compose is still running until then.
fn waiting(web_check: &str) -> String {
    format!(
        "services:\n  db: {{{IDLER}, healthcheck: {{test: test -e /tmp/go, {QUICKLY}, start_period: 1h}}}}\n  \
         web: {{{IDLER}, environment: [V=2], depends_on: {{db: {{condition: service_healthy}}}}, healthcheck: {{test: '{web_check}', {QUICKLY}}}}}\n"
    )
}

/// Returns the old text and the operation.
fn begin(site: &Site, server: &mut Server, web_check: &str) -> (String, String) {
    let old = format!("services:\n  web: {{{IDLER}, environment: [V=1]}}\n");
    site.up(&old);
    let arguments = json!({"name": site.name, "compose": waiting(web_check), "deploy": true, "wait_seconds": 0});
    let id = server.call("update_stack_files", arguments).ok().operation();
    eventually("db to start", || site.field("db", "State.Status") == "running");
    (old, id)
}

fn a_cancelled_deploy_is_rolled_back(site: &Site) {
    let mut server = site.serve();
    let (old, id) = begin(site, &mut server, "true");
    server.call("cancel_operation", json!({"id": id})).succeeded();
    server.call("get_operation", json!({"id": id, "wait_seconds": 120})).fails("cancelled").has("Rolled back");
    assert_eq!(
        (site.read("compose.yaml"), site.exec("web", "echo $V"), site.owned("container").len()),
        (old, "1".into(), 1)
    );
}

fn a_deploy_outlives_quaymaster_and_is_verified_by_the_next(site: &Site) {
    let mut server = site.serve();
    let (old, id) = begin(site, &mut server, "false");
    server.kill();
    site.exec("db", "touch /tmp/go");
    eventually("Compose to go on alone", || site.field("web", "State.Health.Status") == "unhealthy");
    site.serve().call("get_operation", json!({"id": id, "wait_seconds": 120})).fails("unhealthy").has("Rolled back");
    assert_eq!((site.read("compose.yaml"), site.exec("web", "echo $V")), (old, "1".into()));
}

#[test]
fn verification_goes_on_when_a_cut_link_is_back() {
    let site = Site::ssh();
    site.write(
        "compose.yaml",
        format!("services:\n  db: {{{IDLER}, healthcheck: {{test: test -e /tmp/go, {QUICKLY}, start_period: 1h}}}}\n"),
    );
    let relay = relay::Relay::to(&format!("{}:22", lab::variable("QM_LAB_MODERN")));
    let user = places::ssh_user("ops", "QM_LAB_MODERN")
        .with("QUAYMASTER_HOST", &format!("lab=ssh://ops@127.0.0.1:{}", relay.port));
    let mut server = user.serve(&["--approval", "off", "--stacks-dir", &site.place.folder]);
    let id = server.call("stack_action", json!({"name": site.name, "action": "deploy", "wait_seconds": 0})).operation();
    let mut says =
        |words: &str| eventually(words, || server.call("get_operation", json!({"id": id})).text.contains(words));
    says("see db healthy");
    relay.cut();
    says("still trying");
    site.exec("db", "touch /tmp/go");
    relay.mend();
    says("state: succeeded");
}

#[test]
fn quaymaster_redeploys_the_stack_that_it_runs_in() {
    let site = Site::local();
    let found = |program: &str| site.sh(program).trim().to_owned();
    let plugin =
        found("docker info --format '{{range .ClientInfo.Plugins}}{{if eq .Name \"compose\"}}{{.Path}}{{end}}{{end}}'");
    let mounts = [
        format!("{}:/usr/local/bin/quaymaster:ro", env!("CARGO_BIN_EXE_quaymaster")),
        format!("{}:/usr/local/bin/docker:ro", found("command -v docker")),
        format!("{plugin}:/usr/local/lib/docker/cli-plugins/docker-compose:ro"),
        format!("{}:/var/run/docker.sock", lab::path("local/docker.sock").display()),
        format!("{0}:{0}", site.place.folder),
    ];
    let libraries = found(&format!(
        "ldd {} $(command -v docker) {plugin} | grep -o '/[^ ]*lib[^ ]*\\.so[^ ]*' | sort -u",
        env!("CARGO_BIN_EXE_quaymaster")
    ));
    let missing = libraries.lines().filter(|it| {
        site.engine.try_docker(&["run", "--rm", "--network=none", "lab/debian", "test", "-e", it]).is_err()
    });
    let mounts: Vec<String> =
        mounts.into_iter().chain(missing.map(|library| format!("{library}:{library}:ro"))).collect();
    let with = |version: u32| {
        let settings =
            format!("V={version}, QUAYMASTER_APPROVAL=off, QUAYMASTER_STATE_DIR={}", site.place.path("state"));
        format!(
            "services:\n  qm: {{image: lab/debian, command: sleep 9000, stop_signal: SIGKILL, environment: [{settings}], volumes: {mounts:?}}}\n"
        )
    };
    site.up(&with(1));
    site.write("compose.yaml", with(2));
    let container = site.container("qm");
    let call =
        |arguments: &[&str]| site.engine.try_docker(&[&["exec", &container, "quaymaster", "call"], arguments].concat());
    let cut_off = call(&["stack_action", &format!("name={}", site.name), "action=deploy"]);
    assert!(cut_off.is_err(), "{cut_off:?}");
    eventually("the new container", || {
        site.field("qm", "Config.Env").contains("V=2") && site.field("qm", "State.Status") == "running"
    });

    let listed = site.sh("python3 -c \"import sqlite3; print(sqlite3.connect('../state/state.db').execute('SELECT id FROM operations').fetchone()[0])\"");
    let id = listed.trim();
    let result = call(&["get_operation", &format!("id={id}"), "wait_seconds=120"]);
    assert!(result.as_ref().is_ok_and(|text| text.contains("qm is running")), "{result:?}");
    assert_eq!(site.engine.docker(&["ps", "--all", "--quiet", &format!("--filter=name={id}")]), "");
}

#[test]
fn a_deploy_that_is_cut_off_in_its_rollback_has_still_failed() {
    let (site, old) = (Site::local(), format!("services:\n  web: {{{IDLER}, environment: [V=1]}}\n"));
    site.up(&old);
    // It ignores SIGTERM, so the rollback's Compose takes its time.
    let bad = format!(
        "services:\n  web: {{image: lab/busybox, command: sleep 9000, stop_grace_period: 6s, healthcheck: {{test: 'false', {QUICKLY}}}}}\n"
    );
    let mut server = site.serve();
    let arguments = json!({"name": site.name, "compose": bad, "deploy": true, "wait_seconds": 0});
    let id = server.call("update_stack_files", arguments).operation();
    eventually("the rollback", || server.call("get_operation", json!({"id": id})).text.contains("is as it was"));
    std::thread::sleep(std::time::Duration::from_secs(2));
    server.kill();
    site.serve().call("get_operation", json!({"id": id, "wait_seconds": 120})).fails("unhealthy").has("Rolled back");
    assert_eq!((site.read("compose.yaml"), site.exec("web", "echo $V")), (old, "1".into()));
}
