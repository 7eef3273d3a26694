use super::{list, resolve};
use crate::support::lab::{self, IDLE, unique};
use crate::support::site::{IDLER, Site, free_port, web};
use crate::support::stand_in::{Response, StandIn};
use crate::support::*;

#[test]
fn a_published_port_has_the_hosts_name_or_the_address_that_it_is_bound_to() {
    let binding = |address: &str, port: &str| json!({"HostIp": address, "HostPort": port});
    let ports = json!({"80/tcp": [binding("0.0.0.0", "8080"), binding("::", "8080"), binding("127.0.0.1", "8081"), binding("192.0.2.7", "8082")]});
    let engine = StandIn::new(move |path| {
        let id = "f00d".repeat(16);
        let settings = json!({"Ports": ports, "Networks": {"bridge": {"IPAddress": "172.17.0.2"}}});
        Some(Response::Json(match path {
            "/containers/json" => json!([{"Id": id, "Names": ["/app"], "State": "running"}]),
            "/networks" => json!([{"Name": "bridge", "Id": "b", "Driver": "bridge"}]),
            _ if path.ends_with("/json") => {
                json!({"Id": id, "Name": "/app", "State": {"Status": "paused"}, "NetworkSettings": settings})
            }
            _ => return None,
        }))
    });
    let user = engine.user().with("NAS_REACH_HOSTNAME", "nas");
    let mut server = user.serve(&[]);
    let reply = resolve(&mut server, "app", "host").has("address: nas:8080\n").has("that it declares").lacks("0.0.0.0");
    assert_eq!(list(&reply, "other_ports"), ["127.0.0.1:8081", "192.0.2.7:8082"]);
    resolve(&mut server, "app:8081", "host").has("address: 127.0.0.1:8081\n");
    server.call("describe_service", json!({"name": "app"})).has("nas:8080,127.0.0.1:8081 (host-only),192.0.2.7:8082");
    // The engine has another name than this machine, so Quaymaster stands elsewhere.
    resolve(&mut server, "app", "self").has("vantage: another machine").lacks("other_ports: 127");
}

#[test]
fn a_vantage_is_never_guessed_and_one_that_does_not_exist_is_said_so() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(&[]);
    server.call("resolve_service", json!({"name": "x"})).fails("invalid_argument").has("`from_vantage` is missing");
    server.call("check_reachable", json!({"name_or_url": "x", "from_vantage": " "})).fails("invalid_argument");
    server.call("resolve_service", json!({"name": "x", "from_vantage": "pod:x"})).fails("invalid_argument");
    server.call("resolve_service", json!({"name": "a b; id", "from_vantage": "host"})).fails("invalid_argument");
    resolve(&mut server, "x", "network:brigde").has("status: unknown_network").has("`bridge`");
    resolve(&mut server, "x", &container.name).has("status: unknown_network").has("write container:");
    resolve(&mut server, "x", "container:nobody-home").has("status: unknown_container");
    resolve(&mut server, "nothing-here", "host").has("status: unresolvable_name");
    resolve(&mut server, &container.name, "host").has("status: unknown_port").has("Nothing listens");
    container.docker("stop");
    resolve(&mut server, &container.name, "bridge").has("status: unresolvable_name").has("is exited");
}

#[test]
fn a_name_that_two_services_answer_to_is_ambiguous() {
    let site = Site::local();
    let shared = format!("{}, networks: {{default: {{aliases: [api]}}}}", web(80));
    site.up(&format!("services:\n  one: {{{shared}}}\n  two: {{{shared}}}\n"));
    resolve(&mut site.serve(), "api", &format!("{}_default", site.name))
        .has("status: ambiguous")
        .has(&format!("{}, {}", site.container("one"), site.container("two")))
        .has("reachable_from");
}

#[test]
fn a_link_gives_a_name_on_the_default_bridge() {
    let server = Engine::Local.run(&[], "httpd -f -p 80");
    let client = Engine::Local.run(&["--link", &format!("{}:friend", server.name)], IDLE);
    let user = User::new();
    resolve(&mut user.serve(&[]), "friend", &format!("container:{}", client.name)).has("address: friend:80\n");
    Engine::Local.docker(&["exec", &client.name, "sh", "-c", "nc friend 80 </dev/null"]);
}

#[test]
fn a_udp_address_is_one_that_answers() {
    let site = Site::local();
    let echo = "use IO::Socket::INET; $$s = IO::Socket::INET->new(LocalPort => 53, Proto => q(udp)); $$s->send($$x) while $$s->recv($$x, 99)";
    let debian = "image: lab/debian, stop_signal: SIGKILL";
    site.up(&format!(
        "services:\n  dns: {{{debian}, command: [perl, -e, '{echo}']}}\n  client: {{{debian}, command: sleep 900}}\n"
    ));
    let (mut server, from) = (site.serve(), format!("container:{}", site.container("client")));
    eventually("the socket", || resolve(&mut server, "dns", &from).text.contains("address: dns:53/udp\n"));
    assert_eq!(site.exec("client", "bash -c 'exec 3<>/dev/udp/dns/53; echo hi >&3; timeout 9 head -n1 <&3'"), "hi");
    super::check(&mut server, "dns", &from).fails("invalid_argument").has("UDP has no handshake");
}

#[test]
fn a_process_of_the_host_has_an_address_even_without_docker() {
    let host = systemd::Systemd::shared();
    let (_user, mut server) = host.serve("root", "off");
    let address = lab::variable("QM_LAB_SYSTEMD");
    resolve(&mut server, "sshd:22", "host").has(&format!("address: {address}:22\n"));
    super::check(&mut server, "sshd:22", "host").ok().has("outcome: ok");
    server.call("list_networks", json!({})).fails("docker_unavailable");
}

#[test]
fn sockets_are_read_through_a_containers_shell_where_the_host_has_none() {
    let container = Engine::Modern.run(&[], "httpd -f -p 4711");
    let user = User::new();
    let mut server = user.serve(&["--host", &format!("far={}", Engine::Modern.address())]);
    eventually("the socket", || resolve(&mut server, &container.name, "bridge").text.contains(":4711"));
}

#[test]
fn whoami_tells_the_host_from_a_container_and_from_another_machine() {
    User::new().run(&["call", "whoami"]).ok().has("vantage: host\n");
    places::ssh_user("ops", "QM_LAB_MODERN").run(&["call", "whoami"]).ok().has("vantage: another machine");
    let (site, name, port) = (Site::local(), unique("me"), free_port());
    site.up(&format!(
        "services:\n  me: {{{IDLER}, container_name: {name}}}\n  peer: {{{}, ports: ['{port}:80']}}\n",
        web(80)
    ));
    let user = User::new().with("NAS_REACH_SELF_CONTAINER", &name);
    user.run(&["call", "whoami"])
        .ok()
        .has(&format!("vantage: container:{name}"))
        .has(&format!("{}_default", site.name));
    eventually("the peer", || user.run(&["call", "list_services"]).text.contains("\tpeer:80"));
}
