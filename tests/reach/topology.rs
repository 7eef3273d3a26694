//! Every answer of `resolve_service` on a stack with every kind of vantage, against real connections.

use std::collections::BTreeSet;

use super::{list, resolve};
use crate::support::site::{IDLER, Site, free_port, web};
use crate::support::*;

crate::on_both_sites!(no_answer_disagrees_with_a_real_connection);

fn no_answer_disagrees_with_a_real_connection(site: &Site) {
    let [published, loopback, on_host, host_only, through_parent, legacy] = [(); 6].map(|()| free_port());
    let prefix = format!("fd00:{:x}:{}", std::process::id() % 0xffff, u8::from(matches!(site.engine, Engine::Modern)));
    // Its name, the port that it listens on, and its settings.
    let services = [
        ("front", 80, format!("{}, networks: [edge], ports: ['{published}:80']", web(80))),
        (
            "both",
            81,
            format!(
                "{}, networks: {{edge: {{aliases: [middle]}}, inner: {{}}}}, ports: ['127.0.0.1:{loopback}:81']",
                web(81)
            ),
        ),
        ("db", 82, format!("{}, networks: [inner]", web(82))),
        ("shy", 83, format!("{}, networks: [edge]", web("127.0.0.1:83"))),
        ("many", 84, format!("{}, networks: [edge], deploy: {{replicas: 2}}", web(84))),
        ("onhost", on_host, format!("{}, network_mode: host", web(on_host))),
        ("hostlo", host_only, format!("{}, network_mode: host", web(format!("127.0.0.1:{host_only}")))),
        ("gw", 85, format!("{}, networks: [edge], ports: ['{through_parent}:86']", web(85))),
        ("child", 86, format!("{}, network_mode: 'service:gw'", web(86))),
        ("old", 87, format!("{}, network_mode: bridge, ports: ['{legacy}:87']", web(87))),
        (
            "six",
            88,
            format!("{}, networks: [v6]", web(format!("[{prefix}::88]:88")))
                .replace("[v6]", &format!("{{v6: {{ipv6_address: '{prefix}::88'}}}}")),
        ),
        ("alone", 89, format!("{}, network_mode: none", web(89))),
    ];
    let clients = [
        ("c-edge", "networks: [edge]"),
        ("c-inner", "networks: [inner]"),
        ("c-bridge", "network_mode: bridge"),
        ("c-v6", "networks: [v6]"),
    ];
    let mut compose = "services:\n".to_owned();
    compose.extend(
        services.iter().map(|(name, _, settings)| format!("  {name}: {{{settings}, environment: [ME={name}]}}\n")),
    );
    compose.extend(clients.iter().map(|(name, settings)| format!("  {name}: {{{IDLER}, {settings}}}\n")));
    compose += &format!(
        "networks: {{edge: {{}}, inner: {{internal: true}}, v6: {{enable_ipv6: true, ipam: {{config: [{{subnet: '{prefix}::/64'}}]}}}}}}\n"
    );
    site.up(&compose);

    let network = |name: &str| format!("{}_{name}", site.name);
    let inside = |service: &'static str| (format!("container:{}", site.container(service)), Some(service));
    let vantages = [
        ("host".to_owned(), None),
        (format!("network:{}", network("edge")), Some("c-edge")),
        (network("inner"), Some("c-inner")),
        ("network:bridge".to_owned(), Some("c-bridge")),
        (network("v6"), Some("c-v6")),
        inside("both"),
        inside("child"),
        inside("onhost"),
        inside("alone"),
    ];
    let mut server = site.serve();
    eventually("the servers", || {
        resolve(&mut server, &site.container("six"), &network("v6")).field("status") == "resolved"
    });
    let mut statuses = BTreeSet::new();
    for (vantage, through) in &vantages {
        // Each address, who should answer there, and whether they should.
        let mut claims: Vec<(String, &str, bool, String)> = Vec::new();
        for (service, port, _) in &services {
            // Other tests have services of these names too, which only a vantage in the stack can tell apart.
            let short = through.is_some_and(|it| !it.starts_with("c-")).then(|| (*service).to_owned());
            for name in short.into_iter().chain([site.container(service)]) {
                let reply = resolve(&mut server, &format!("{name}:{port}"), vantage).has("\nreason: ");
                let status = reply.field("status").to_owned();
                let offered = ["address", "other_ports", "instead"].into_iter().flat_map(|field| list(&reply, field));
                let is_other_port =
                    |address: &String| status == "unknown_port" && !address.ends_with(&format!(":{port}"));
                claims.extend(
                    offered
                        .filter(|it| !is_other_port(it))
                        .map(|address| (address, *service, true, reply.text.clone())),
                );
                claims.extend(
                    (status != "resolved").then(|| (format!("{name}:{port}"), *service, false, reply.text.clone())),
                );
                statuses.insert(status);
            }
        }
        let fetch = if through.is_some() { "timeout 5 wget -qO-" } else { "curl -sgm 5" };
        let script: String = claims
            .iter()
            .enumerate()
            .map(|(at, (address, ..))| format!("echo \"{at}=$({fetch} 'http://{address}/' 2>/dev/null)\" & "))
            .collect();
        let script = format!("{script} wait");
        let answers = through.map_or_else(|| site.sh(&script), |service| site.exec(service, &script));
        for (at, (address, service, should, reply)) in claims.iter().enumerate() {
            let does = answers.lines().any(|line| line == format!("{at}={service}"));
            assert_eq!(does, *should, "{service} at {address} from {vantage}:\n{reply}");
        }
    }
    let expected = ["host_only", "not_attached", "resolved", "unknown_port", "unresolvable_name"];
    assert!(expected.iter().all(|status| statuses.contains(*status)), "{statuses:?}");

    let edge = network("edge");
    resolve(&mut server, "middle", &edge).has("address: middle:81");
    resolve(&mut server, "many", &edge).has("address: many:84").has("2 replicas");
    resolve(&mut server, &site.container("child"), &edge).has(&format!("address: {}:86\n", site.container("gw")));
    resolve(&mut server, &site.container("db"), &edge)
        .has("status: not_attached")
        .has(&format!("network:{}\t", network("inner")));
    resolve(&mut server, &site.container("old"), "bridge").has("status: unresolvable_name").has("instead: 172.");
    resolve(&mut server, &site.container("shy"), &edge).has("only on its own loopback").has("127.0.0.1:83");
    resolve(&mut server, &format!("front:{published}"), &edge).has("status: unknown_port").has("instead: front:80");
    let networks = server.call("list_networks", json!({})).ok();
    assert!(networks.cell(&network("inner"), "members").contains(&site.container("db")));
    networks.has(&format!("{}\t{edge},{}", site.container("both"), network("inner")));
    let listed = server.call("list_services", json!({"from_vantage": network("inner")})).ok();
    assert_eq!(listed.column("address")[..2], ["both:81", "db:82"]);
    server
        .call("describe_service", json!({"name": site.container("both")}))
        .ok()
        .has("middle")
        .has("listens_on: 81")
        .has("(host-only)");
}
