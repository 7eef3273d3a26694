use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use super::check;
use crate::support::lab::{self, IDLE};
use crate::support::site::{IDLER, Site, free_port, web};
use crate::support::*;

crate::on_both_sites!(all_five_outcomes_come_from_inside_each_kind_of_vantage);

fn helpers_on(site: &Site, network: &str) -> String {
    site.engine.docker(&[
        "ps",
        "--all",
        "--quiet",
        "--filter=label=io.quaymaster.helper",
        &format!("--filter=network={network}"),
    ])
}

fn all_five_outcomes_come_from_inside_each_kind_of_vantage(site: &Site) {
    let port = free_port();
    site.up(&format!(
        "services:\n  site: {{{}, ports: ['{port}:80'], environment: [ME=the-body]}}\n  busybox: {{{IDLER}}}\n  \
         debian: {{image: lab/debian, command: sleep 900, stop_signal: SIGKILL}}\n  bare: {{image: lab/noshell}}\n  \
         cut: {{{IDLER}, network_mode: none}}\n",
        web(80)
    ));
    let network = format!("{}_default", site.name);
    let mut server = site.serve();
    let inside = |service: &str| format!("container:{}", site.container(service));
    for from in [inside("busybox"), inside("debian"), inside("bare"), format!("network:{network}")] {
        let real =
            |reply: Reply| reply.ok().has("confirms_requested_vantage: true").has(&format!("probed_from: {from}\n"));
        real(check(&mut server, "site", &from))
            .has("outcome: ok\naddress: site:80")
            .has("http_status: 200")
            .has("latency_ms: ")
            .lacks("the-body");
        real(check(&mut server, "http://site:81/", &from)).has("outcome: refused");
        real(check(&mut server, "nobody-home:80", &from)).has("outcome: unresolvable_name");
        assert_eq!(helpers_on(site, &network), "");
    }
    check(&mut server, &format!("{}:80", lab::variable("QM_LAB_GATEWAY")), &inside("cut"))
        .ok()
        .has("outcome: unreachable");
    check(&mut server, &format!("{}:80", lab::variable("QM_LAB_SILENT")), &inside("busybox"))
        .ok()
        .has("outcome: timeout");
    check(&mut server, &site.container("site"), "host").ok().has("outcome: ok").has(&format!(":{port}\n"));
    // The host reaches it, which proves nothing for a container that cannot.
    check(&mut server, &site.container("site"), &inside("cut"))
        .ok()
        .has("outcome: unresolvable_name")
        .has("status: not_attached");
    // The first process of these containers reaps nothing.
    eventually("the probes to end", || {
        let processes = site.exec("busybox", "ps -o stat,comm");
        processes.lines().all(|line| !line.starts_with('Z') && !line.ends_with(" dd"))
    });
}

#[test]
fn read_only_mode_pulls_no_helper_and_says_where_the_probe_really_ran() {
    let (site, image) = (Site::local(), Engine::Local.publish("helper"));
    site.up(&format!("services:\n  site: {{{}}}\n", web(80)));
    let mut server = site.place.user.serve(&["--read-only", "--helper-image", &image]);
    let network = format!("{}_default", site.name);
    eventually("the server", || check(&mut server, "site", &network).text.contains("outcome: ok"));
    check(&mut server, "site", &network)
        .ok()
        .has("probed_from: host")
        .has("confirms_requested_vantage: false")
        .has("read-only");
    site.engine.docker(&["pause", &site.container("site")]);
    check(&mut server, "http://site/", &network).fails("helper_unavailable");
    site.engine.docker(&["unpause", &site.container("site")]);
    let _member = Engine::Local.run(&["--network", &network], IDLE);
    check(&mut server, "http://site/", &network).ok().has("outcome: ok").has("confirms_requested_vantage: true");
    assert!(Engine::Local.try_docker(&["image", "inspect", &image]).is_err());
}

/// Answers each connection's first request with these bytes. Gives its address, and the requests so far.
fn canned(answer: &'static str) -> (String, Arc<Mutex<String>>) {
    let listener = TcpListener::bind(format!("{}:0", lab::variable("QM_LAB_GATEWAY"))).unwrap();
    let (address, requests) = (listener.local_addr().unwrap().to_string(), Arc::new(Mutex::new(String::new())));
    let seen = requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (seen, mut buffer) = (seen.clone(), [0; 4096]);
            std::thread::spawn(move || {
                while let Ok(count @ 1..) = stream.read(&mut buffer) {
                    seen.lock().unwrap().push_str(&String::from_utf8_lossy(&buffer[..count]));
                    let _ = stream.write_all(answer.as_bytes());
                }
            });
        }
    });
    (address, requests)
}

#[test]
fn http_mcp_and_other_protocols_are_told_apart_and_no_redirect_is_followed() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let mut server = user.serve(&[]);
    for from in ["host".to_owned(), format!("container:{}", container.name)] {
        let (address, requests) =
            canned("HTTP/1.1 302 Found\r\nServer: pier/2\r\nLocation: /next?session=abc\r\nContent-Length: 0\r\n\r\n");
        check(&mut server, &format!("http://{address}/a"), &from)
            .ok()
            .has("http_status: 302\nserver: pier/2\nredirects_to: /next\n");
        assert_eq!(requests.lock().unwrap().matches("GET ").count(), 1);

        let (address, requests) = canned(
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nMcp-Session-Id: s1\r\nContent-Length: 77\r\n\r\n\
             data: {\"result\":{\"serverInfo\":{\"name\":\"hub\",\"version\":\"3\"},\"private\":\"no\"}}\n\n",
        );
        check(&mut server, &format!("http://{address}/mcp"), &from)
            .ok()
            .has("server_info:\n  name: hub\n  version: 3")
            .lacks("private");
        assert!(
            requests.lock().unwrap().contains("\"initialize\"") && requests.lock().unwrap().contains("DELETE /mcp")
        );

        let (address, _) = canned("-ERR unknown command\r\n");
        check(&mut server, &address, &from).ok().has("outcome: ok").has("does not speak HTTP").lacks("unknown command");
        check(&mut server, &format!("http://{address}/"), &from).ok().has("outcome: unanswered");
    }
    check(&mut server, "http://me:pw@127.0.0.1:1/", "host").fails("invalid_argument").has("sends no login");
}

#[test]
fn a_greeting_is_told_from_a_bare_close_whichever_side_is_quicker() {
    let user = User::new();
    let mut server = user.serve(&[]);
    for (greeting, outcome) in [("", "outcome: unanswered"), ("+OK hello\r\n", "outcome: ok")] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            for mut link in listener.incoming().flatten() {
                let _ = link.write_all(greeting.as_bytes());
                let _ = link.shutdown(std::net::Shutdown::Write);
                let _ = std::io::copy(&mut link, &mut std::io::sink());
            }
        });
        for _ in 0..60 {
            check(&mut server, &address, "host").ok().has(outcome);
        }
    }
}

#[test]
fn a_certificate_is_described_whether_or_not_it_is_trusted() {
    let (user, container, port) = (User::new(), Engine::Local.idle(), free_port());
    let mut openssl = user.program("openssl");
    openssl.args([
        "s_server",
        "-www",
        "-quiet",
        "-accept",
        &port.to_string(),
        "-cert",
        "server-cert.pem",
        "-key",
        "server-key.pem",
    ]);
    let mut secure = openssl.current_dir(lab::path("tls")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut server, address) = (user.serve(&[]), format!("{}:{port}", lab::variable("QM_LAB_GATEWAY")));
    eventually("the server", || std::net::TcpStream::connect(&address).is_ok());
    let replies = [
        check(&mut server, &format!("https://{address}/"), &format!("container:{}", container.name)),
        check(&mut server, &format!("https://localhost:{port}"), "host"),
    ];
    let trusting = User::new().with("SSL_CERT_FILE", &lab::path("tls/ca.pem").display().to_string());
    let trusted = check(&mut trusting.serve(&[]), &format!("https://localhost:{port}"), "self");
    secure.kill().unwrap();
    secure.wait().unwrap();
    for reply in replies {
        reply
            .ok()
            .has("http_status: 200")
            .has("names: 127.0.0.1,localhost")
            .has("expires: 20")
            .has("problem: unknown issuer");
    }
    trusted.ok().has("expires: ").lacks("problem");
}

#[test]
fn extra_hosts_and_a_published_port_with_nothing_behind_it_are_followed() {
    let (site, port) = (Site::local(), free_port());
    site.up(&format!(
        "services:\n  site: {{{}, ports: ['{port}:81']}}\n  misled: {{{IDLER}, extra_hosts: ['site:127.0.0.1']}}\n",
        web(80)
    ));
    let mut server = site.serve();
    let from = format!("container:{}", site.container("misled"));
    server
        .call("resolve_service", json!({"name": "site", "from_vantage": from}))
        .has("unresolvable_name")
        .has("extra_hosts");
    check(&mut server, &format!("{}:81", site.container("site")), "host")
        .has(&format!(":{port}\n"))
        .lacks("unresolvable_name");
}
