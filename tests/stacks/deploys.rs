use crate::on_both_sites;
use crate::support::lab::IDLE;
use crate::support::site::{IDLER, QUICKLY, Site};
use crate::support::*;

on_both_sites!(a_deploy_waits_for_health_and_for_jobs, what_shares_a_network_is_recreated_with_it);

fn a_deploy_waits_for_health_and_for_jobs(site: &Site) {
    let compose = format!(
        "services:\n  init: {{image: lab/busybox, command: 'true'}}\n  \
         db: {{image: lab/busybox, stop_signal: SIGKILL, command: sh -c 'sleep 1; touch /tmp/up; sleep 9000', \
              healthcheck: {{test: test -e /tmp/up, {QUICKLY}, start_period: 1m}}}}\n  \
         web: {{{IDLER}, depends_on: {{init: {{condition: service_completed_successfully}}}}}}\n"
    );
    let mut server = site.serve();
    let reply = site.change(&mut server, "create_stack", json!({"compose": compose, "deploy": true})).succeeded();
    let reply = reply.has("db is healthy; init has finished; web is running");
    assert!(reply.text.len() < 300, "{}", reply.text);
    site.get(&mut server).has("status: running");
    server.call("get_operation", json!({"id": reply.operation(), "offset": 0})).has("Started");
    server.call("list_operations", json!({"stack": site.name})).has("Create stack");
}

fn what_shares_a_network_is_recreated_with_it(site: &Site) {
    let with = |version: u32| {
        let gateway = format!(
            "image: lab/busybox, stop_signal: SIGKILL, command: httpd -f -p 80 -h /etc, environment: [V={version}]"
        );
        format!("services:\n  gw: {{{gateway}}}\n  app: {{{IDLER}, network_mode: 'service:gw'}}\n")
    };
    site.up(&with(1));
    let mode = format!("--network=container:{}", site.container("gw"));
    let outsider = site.engine.run(&[&mode, "--volume=/kept", "--env=OWN=1"], IDLE);
    let inside = |script: &str| site.engine.docker(&["exec", &outsider.name, "sh", "-c", script]);
    inside("echo data >/kept/file");
    let reaches = "timeout 5 wget -qO- 127.0.0.1/passwd >/dev/null && echo yes";
    let mut server = site.serve();

    site.change(&mut server, "update_stack_files", json!({"compose": with(2)})).succeeded();
    let only_gateway = json!({"action": "deploy", "services": ["gw"]});
    let preview = site.change(&mut site.serve_in("ask"), "stack_action", only_gateway.clone()).previews();
    preview.has("app: recreate (it shares the network of gw)").has(&outsider.name);
    let deployed = site.change(&mut server, "stack_action", only_gateway).succeeded();
    assert_eq!(
        (site.exec("app", reaches), inside(&format!("cat /kept/file; echo $OWN; {reaches}"))),
        ("yes".into(), "data\n1\nyes".into())
    );

    site.change(&mut server, "service_action", json!({"service": "gw", "action": "restart"})).succeeded();
    assert_eq!((site.exec("app", reaches), inside(reaches)), ("yes".into(), "yes".into()));
    server.call("undo_operation", json!({"id": deployed.operation()})).succeeded();
    assert_eq!(
        (site.exec("gw", "echo $V"), site.exec("app", reaches), inside(reaches)),
        ("1".into(), "yes".into(), "yes".into())
    );
}

#[test]
fn fifteen_services_deploy_through_two_ssh_sessions() {
    let site = Site::ssh();
    let services: String = (0..15).map(|number| format!("  s{number}: {{{IDLER}, network_mode: none}}\n")).collect();
    let user = places::ssh_user("ops", "QM_LAB_MODERN").with("SERVER_MCP_SSH_PORT", "2222");
    let mut server = user.serve(&["--approval", "off", "--stacks-dir", &site.place.folder]);
    site.change(&mut server, "create_stack", json!({"compose": format!("services:\n{services}"), "deploy": true}))
        .succeeded();
    assert_eq!(site.owned("container").len(), 15);
}

#[test]
fn a_user_who_reaches_docker_through_sudo_deploys_as_root() {
    let site = Site::ssh();
    let user = places::ssh_user("admin", "QM_LAB_MODERN")
        .with("SERVER_MCP_SUDO", "1")
        .with("SERVER_MCP_SUDO_PASSWORD", "lab-Heron-2291");
    let mut server = user.serve(&["--stacks-dir", &site.place.folder]);
    let arguments = site.aim(json!({"compose": format!("services:\n  web: {{{IDLER}}}\n"), "deploy": true}));
    server.call("create_stack", arguments.clone()).previews().has("as_root: true");
    server.confirm("create_stack", arguments).succeeded();
    assert_eq!(site.field("web", "State.Status"), "running");
}

#[test]
fn a_service_that_needs_a_few_restarts_is_given_them() {
    let site = Site::local();
    let stubborn =
        "command: [sh, -c, 'echo >>/tmp/n; [ $$(wc -l </tmp/n) -gt 4 ] && exec sleep 9000'], restart: always";
    site.write("compose.yaml", format!("services:\n  web: {{image: lab/busybox, stop_signal: SIGKILL, {stubborn}}}\n"));
    site.act(&mut site.serve(), "deploy").succeeded();
    assert_eq!(site.field("web", "RestartCount"), "4");
}

#[test]
fn what_was_ill_before_is_named_and_takes_nothing_back() {
    let site = Site::local();
    let with = |value| {
        format!(
            "services:\n  ill: {{{IDLER}, healthcheck: {{test: 'false', {QUICKLY}}}}}\n  web: {{{IDLER}, environment: [A={value}]}}\n"
        )
    };
    site.up(&with(1));
    eventually("its check", || site.field("ill", "State.Health.Status") == "unhealthy");
    let mut server = site.serve();
    site.deploy(&mut server, &with(2)).succeeded().has("ill, which was not touched, fails its health check");
    site.act(&mut server, "deploy").fails("unhealthy");
}

#[test]
fn a_build_is_deployed() {
    let site = Site::ssh();
    site.write("Dockerfile", "FROM lab/busybox\nCOPY content /\n").write("content", "one");
    site.write("compose.yaml", "services:\n  web: {build: ., command: sleep 9000, stop_signal: SIGKILL}\n");
    let mut server = site.serve();
    site.act(&mut server, "deploy").succeeded();
    site.write("content", "two");
    let built = site.change(&mut server, "stack_action", json!({"action": "deploy", "build": true})).succeeded();
    assert_eq!(site.exec("web", "cat /content"), "two");
    server.call("undo_operation", json!({"id": built.operation()})).succeeded();
    assert_eq!(site.exec("web", "cat /content"), "one");
}

#[test]
fn a_service_of_another_stack_follows_the_network_that_it_shares() {
    let (site, other) = (Site::local(), Site::local());
    let with = |version: u32| format!("services:\n  gw: {{{IDLER}, environment: [V={version}]}}\n");
    site.up(&with(1));
    other.up(&format!("services:\n  app: {{{IDLER}, network_mode: 'container:{}'}}\n", site.container("gw")));
    site.deploy(&mut site.serve(), &with(2)).succeeded();
    let network = "readlink /proc/self/ns/net";
    assert_eq!(other.exec("app", network), site.exec("gw", network));
    assert_eq!(other.owned("container"), [other.container("app")]);
}
