use crate::on_both_sites;
use crate::support::lab::IDLE;
use crate::support::registry::REGISTRY;
use crate::support::site::{IDLER, QUICKLY, Site, free_port};
use crate::support::*;

on_both_sites!(a_taken_port_is_caught_before_anything_stops, each_cause_has_its_code);

fn a_taken_port_is_caught_before_anything_stops(site: &Site) {
    let (own, of_stack, of_process) = (free_port(), free_port(), free_port());
    let with = |port: u16| format!("services:\n  web: {{{IDLER}, ports: ['{own}:80', '{port}:81']}}\n");
    site.up(&format!("services:\n  web: {{{IDLER}, ports: ['{own}:80']}}\n"));
    let started = site.field("web", "State.StartedAt");
    let holder = site
        .engine
        .run(&[&format!("--publish=127.0.0.1:{of_stack}:80"), "--label=com.docker.compose.project=rival"], IDLE);
    let mut server = site.serve();
    let reply = site.deploy(&mut server, &with(of_stack)).fails("port_in_use").has("changed: no");
    reply.has(&format!("Port {of_stack}")).has(&format!("container {} of stack rival", holder.name));

    let listen = format!(
        "use IO::Socket::INET; $s = IO::Socket::INET->new(Listen => 1, LocalPort => {of_process}) or die; $p = fork; $p ? print $p : do {{ close STDOUT; close STDERR; sleep 60 }}"
    );
    let pid = site.sh(&format!("perl -e '{listen}'"));
    let reply = site.deploy(&mut server, &with(of_process));
    site.sh(&format!("kill {pid}"));
    reply.fails("port_in_use").has(&format!("process perl (pid {pid})"));
    assert_eq!(site.field("web", "State.StartedAt"), started);
    site.deploy(&mut server, &with(free_port())).succeeded();
}

fn each_cause_has_its_code(site: &Site) {
    let good = format!("services:\n  web: {{{IDLER}}}\n");
    site.write("Dockerfile", "FROM lab/busybox\nRUN echo cannot compile; exit 7\n").up(&good);
    let (id, other) = (site.field("web", "Id"), site.engine.idle());
    let ill = format!(
        "image: lab/busybox, stop_signal: SIGKILL, command: sh -c 'echo disk is odd; sleep 9000', healthcheck: {{test: 'false', {QUICKLY}}}"
    );
    let mut server = site.serve();
    for (more, code, words) in [
        (format!("  a: {{image: '{REGISTRY}/{}'}}", site.name), "image_not_found", "manifest unknown"),
        (
            format!("  a: {{{IDLER}, networks: [n]}}\nnetworks: {{n: {{external: true, name: no-net}}}}"),
            "network_not_found",
            "no-net",
        ),
        (
            format!("  a: {{{IDLER}, volumes: ['vol:/v']}}\nvolumes: {{vol: {{external: true}}}}"),
            "volume_not_found",
            "vol",
        ),
        (format!("  a: {{{IDLER}, container_name: {}}}", other.name), "container_name_conflict", &other.name),
        ("  a: {build: .}".to_owned(), "build_failed", "cannot compile"),
        (
            format!("  a: {{{IDLER}, depends_on: {{b: {{condition: service_healthy}}}}}}\n  b: {{{ill}}}"),
            "dependency_failed",
            "disk is odd",
        ),
    ] {
        site.deploy(&mut server, &format!("{good}{more}\n")).fails(code).has(words);
        assert_eq!(
            (site.read("compose.yaml"), site.owned("container").len(), site.field("web", "Id")),
            (good.clone(), 1, id.clone())
        );
    }
}

#[test]
fn an_engine_that_is_down_is_an_error_and_no_empty_list() {
    let user = User::new().with("DOCKER_HOST", "unix:///nowhere/docker.sock");
    let mut server = user.serve(&[]);
    server.call("list_stacks", json!({})).fails("docker_unavailable");
    server.call("stack_action", json!({"name": "any", "action": "deploy"})).fails("docker_unavailable");
}
