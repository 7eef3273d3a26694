//! Other people's clients and checks.

use std::process::{Child, Command};

use crate::support::lab::{IDLE, variable};
use crate::support::site::free_port;
use crate::support::web::curl;
use crate::support::*;

pub fn node(user: &User, arguments: &[&str]) -> Reply {
    let home = variable("QM_NODE_HOME");
    Reply::of_process(user.program(&format!("{home}/node")).env("QM_NODE_HOME", home).args(arguments).output().unwrap())
}

/// With the `location` that the manual gives.
struct Nginx {
    process: Child,
    url: String,
}

impl Nginx {
    fn before(user: &User, upstream: &str) -> Self {
        let (_, rest) = include_str!("../../docs/http.md").split_once("```nginx").unwrap();
        let (location, port) =
            (rest.split_once("```").unwrap().0.replace("http://127.0.0.1:8080", upstream), free_port());
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
             http {{ access_log off; server {{ listen 127.0.0.1:{port}; {location} }} }}"
        );
        let mut command = Command::new("/usr/sbin/nginx");
        command.arg("-p").arg(user.path("")).arg("-c").arg(user.write("nginx.conf", settings));
        let nginx = Self { process: command.spawn().unwrap(), url: format!("http://127.0.0.1:{port}") };
        eventually("nginx", || curl(&format!("{}/health", nginx.url), &[]).status == 200);
        nginx
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn the_python_and_typescript_clients_work_through_nginx() {
    let (user, container) = (User::new(), Engine::Local.run(&[], &format!("echo start; {IDLE}")));
    let (token, server) = (user.token("agent", &[]), user.serve_http(&[]));
    let nginx = Nginx::before(&user, &server.url);
    let (url, tests) = (format!("{}/mcp", nginx.url), concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
    for mode in ["legacy", "2026-07-28"] {
        node(&user, &[&format!("{tests}/http/drive.mjs"), &url, &token, mode, &container.name]).ok();
        let mut python = user.program(&variable("QM_PYTHON"));
        python.env("TOKEN", &token).args([&format!("{tests}/python/drive.py"), &url, mode, &container.name]);
        Reply::of_process(python.output().unwrap()).ok();
    }
    eventually("four restarts", || container.starts() == 5);
}

/// The checks that call the suite's own fixture tools, which no real server has.
const NEED_FIXTURES: [&str; 2] =
    ["sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"];

fn conforms(version: &str, own: &[&str]) {
    let user = User::new();
    let server = user.serve_http(&["--no-auth"]);
    let suite = format!("{}/node_modules/.bin/conformance", variable("QM_NODE_HOME"));
    let shared =
        ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
    let mut failed = Vec::new();
    for scenario in shared.iter().chain(own) {
        let options = ["--url", &format!("{}/mcp", server.url), "--spec-version", version, "--scenario", scenario];
        let said = node(&user, &[&[&suite, "server", "--output-dir", scenario], &options[..]].concat());
        let results = std::fs::read_dir(user.path(scenario)).expect(&said.text).next().unwrap().unwrap().path();
        let checks: Vec<Value> = serde_json::from_slice(&std::fs::read(results.join("checks.json")).unwrap()).unwrap();
        assert!(checks.iter().any(|check| check["status"] == "SUCCESS"), "{}", said.text);
        let failures = checks.iter().filter(|check| check["status"] == "FAILURE");
        let failures = failures.filter(|check| !NEED_FIXTURES.contains(&check["id"].as_str().unwrap()));
        failed.extend(failures.map(|check| format!("{}: {}", check["id"], check["errorMessage"])));
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn conforms_to_2025_11_25() {
    conforms("2025-11-25", &["server-initialize", "ping", "server-session-lifecycle"]);
}

#[test]
fn conforms_to_2026_07_28() {
    conforms("2026-07-28", &["http-header-validation", "caching", "sep-2164-resource-not-found", "server-stateless"]);
}
