use super::rpc;
use crate::support::lab;
use crate::support::*;

#[test]
fn the_host_and_origin_checks_cover_every_route() {
    let user = User::new();
    let open = user.serve_http(&["--no-auth", "--allowed-hosts=qm.test", "--allowed-origins=https://Chat.test/"]);
    assert!(open.text_of_log().contains("[security] WARNING"));
    for path in ["/health", "/mcp", "/tools/list_hosts", "/openapi.json", "/metrics", "/docs", "/", "/login", "/none"] {
        open.curl(path, &["-H", "Host: rebound.test"]).is(403).has("Invalid Host header: rebound.test");
        open.curl(path, &["-H", "Origin: https://other.test", "-X", "POST"]).is(403);
    }
    for host in ["localhost:9", "[::1]:8080", "QM.test:8443"] {
        open.curl("/health", &["-H", &format!("Host: {host}")]).is(200);
    }
    let asked = open.curl("/tools/list_hosts", &["-X", "OPTIONS", "-H", "Origin: https://chat.test"]).is(204);
    assert_eq!(asked.header("access-control-allow-origin"), "https://chat.test");

    let token = user.token("agent", &[]);
    let closed = user.serve_http(&[]);
    closed.with_token(&token, "/metrics", &["-H", "Host: nas.test"]).is(200);
    closed.with_token(&token, "/mcp", &["-H", "Host: x.test", "-H", "Origin: http://x.test", "-d", "{}"]).is(403);
    let user = user.with("MCP_ALLOWED_HOSTS", "nas.test:8222");
    user.serve_http(&[]).curl("/health", &["-H", "Host: nas.test"]).is(403);
}

#[test]
fn wrong_tokens_and_passwords_are_limited_and_good_tokens_pass() {
    let user = User::new().with("QUAYMASTER_ADMIN_PASSWORD", super::PASSWORD);
    let (token, server) = (user.token("agent", &[]), user.serve_http(&[]));
    server.with_token("guess", "/metrics", &[]).is(401);
    eventually("the limit", || server.with_token("guess", "/metrics", &[]).status == 429);
    server.with_token(&token, "/metrics", &[]).is(200);
    eventually("the limit", || server.curl("/login", &["-d", "password=guess"]).status == 429);
}

#[test]
fn every_request_has_a_line_that_no_header_can_forge() {
    let user = User::new();
    let token = user.token("agent", &[]);
    let direct = user.serve_http(&[]);
    direct.curl(
        &format!("/mcp?key={token}"),
        &["-d", "{}", "-H", "X-Forwarded-For: 192.0.2.1", "-A", "a\" 200 \u{202e}\\"],
    );
    direct.curl("/health", &["-H", &format!("X-Long: {}", "x".repeat(100_000))]).is(431);
    direct.with_token(&token, "/mcp", &["-H", "Content-Length: 40000000", "-d", "{}"]).is(413);
    eventually("three lines", || direct.access_log().lines().count() == 3);
    let log = direct.access_log();
    assert!(log.starts_with("127.0.0.1 - - [") && log.contains(" +0000] \"POST /mcp HTTP/1.1\" 401 "), "{log}");
    assert!(log.contains(r#""-" "a\x22 200 \xE2\x80\xAE\x5C" req="#) && log.contains("\" 431 "), "{log}");
    assert!(!log.contains(&token));

    let user = user.with("TRUSTED_PROXIES", "127.0.0.1, 10.0.0.0/8");
    let proxied = user.serve_http(&[]);
    for header in ["X-Forwarded-For: 192.0.2.1, 192.0.2.2, 10.1.1.1", "X-Real-IP: 192.0.2.3", "X-Forwarded-For: a - b"]
    {
        proxied.curl("/health", &["-H", header]);
    }
    eventually("three lines", || proxied.access_log().lines().count() == 3);
    let clients: Vec<String> =
        proxied.access_log().lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(clients, ["192.0.2.2", "192.0.2.3", "127.0.0.1"]);
}

#[test]
fn debug_names_each_upstream_request_without_its_values() {
    let (user, container) = (User::new().with("LOG_LEVEL", "debug"), Engine::Local.idle());
    let server = user.serve_http(&["--no-auth"]);
    server.curl(
        "/mcp",
        &["-d", &rpc("tools/call", json!({"name": "inspect_container", "arguments": {"name": container.name}}))],
    );
    let line = || server.log().into_iter().find(|line| line["route"] == "/containers/{id}/json");
    eventually("the line", || line().is_some());
    let line = line().unwrap();
    assert!(
        line["status"] == 200 && line["bytes"].as_u64() > Some(1000) && line["ms"].is_u64() && line["call"].is_string(),
        "{line}"
    );
    eventually("its access line", || server.access_log().contains(line["req"].as_str().unwrap()));
    assert!(!server.text_of_log().contains(&container.name));
}

#[test]
fn it_serves_tls_and_refuses_settings_that_do_not_fit() {
    let file = |name: &str| lab::path(&format!("tls/{name}.pem")).display().to_string();
    let user = User::new();
    let server = user.serve_http(&["--tls-cert", &file("server-cert"), "--tls-key", &file("server-key")]);
    assert!(server.url.starts_with("https://"));
    server.curl("/health", &["--cacert", &file("ca")]).is(200);
    let taken = server.url.rsplit(':').next().unwrap();
    let wrong_key = ["--tls-cert", &file("server-cert"), "--tls-key", &file("key")];
    for flags in
        [&wrong_key[..], &wrong_key[..2], &["--trusted-proxies=proxy"], &["--port", taken], &["--allowed-origins=x"]]
    {
        user.run(&[&["serve"], flags].concat()).fails("invalid_settings");
    }
    user.with("MCP_AUTH_TOKEN", "x").with("STACKY_AUTH_DISABLED", "1").run(&["serve"]).fails("invalid_settings");
}
