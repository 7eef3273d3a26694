//! TLS, plain HTTP, and registries that misbehave.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use super::assert_status;
use super::mock::{Answer, Registry};
use super::pretend::Host;
use crate::support::*;

/// A real registry with nothing in it, whose certificate the lab's authority signed.
struct TlsRegistry {
    address: String,
    process: Child,
    _files: User,
}

impl TlsRegistry {
    fn start() -> Self {
        let (files, gateway) = (User::new(), lab::variable("QM_LAB_GATEWAY"));
        let address = TcpListener::bind((gateway.as_str(), 0)).unwrap().local_addr().unwrap().to_string();
        let sign = format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=r \
             -CA {0}/ca.pem -CAkey {0}/ca-key.pem -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{gateway}",
            lab::path("tls").display()
        );
        assert!(files.program("sh").args(["-c", &sign]).output().unwrap().status.success());
        let http = json!({"addr": address, "tls": {"certificate": "cert", "key": "key"}});
        let config = files.write("config.yml", format!("version: 0.1\nstorage: inmemory\nhttp: {http}\n"));
        let mut serve: Command = files.program("docker-registry");
        let process = serve.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let registry = Self { address, process, _files: files };
        eventually("the registry", || TcpStream::connect(&registry.address).is_ok());
        registry
    }
}

impl Drop for TlsRegistry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_certificate_is_trusted_where_the_engine_would_trust_it() {
    let registry = TlsRegistry::start();
    let authority = lab::path("tls/ca.pem");
    let host = || {
        let host = Host::new(&registry.address);
        host.run("app", "app:latest", "id", &["digest"]);
        host
    };
    // Its 404 shows that the request got through.
    let assert_trusted = |host: Host| assert_eq!(host.check().cell("app", "reason"), "image_not_found");

    host().check().has("registry_tls_failed").has(&format!("/etc/docker/certs.d/{}/ca.crt", registry.address));

    let mut by_system = host();
    by_system.user = by_system.user.with("SSL_CERT_FILE", authority.to_str().unwrap());
    assert_trusted(by_system);

    let by_folder = host();
    by_folder
        .user
        .write(&format!(".config/docker/certs.d/{}/ca.crt", registry.address), std::fs::read(authority).unwrap());
    assert_trusted(by_folder);

    let unchecked = host();
    unchecked.set_registry_config(json!({"IndexConfigs": {&registry.address: {"Secure": false}}}));
    assert_trusted(unchecked);
}

#[test]
fn plain_http_is_spoken_only_where_the_engine_allows_it() {
    let gateway = lab::variable("QM_LAB_GATEWAY");
    let registry = Registry::at(&gateway);
    let host = Host::up_to_date(&registry);
    assert_eq!(host.check().has("insecure-registries").cell("app", "reason"), "registry_tls_failed");
    assert_eq!(registry.count(""), 0);
    for config in [
        json!({"IndexConfigs": {&registry.address: {"Secure": false}}}),
        json!({"InsecureRegistryCIDRs": [format!("{gateway}/24")]}),
    ] {
        host.set_registry_config(config);
        assert_status(&host.check(), "app", "current");
    }
}

#[test]
fn endless_redirects_and_huge_replies_are_cut_off() {
    let registry = Registry::new();
    let host = Host::up_to_date(&registry);
    registry.gate(|_| Some(Answer::status(302).with("Location", "/again")));
    assert_status(&host.check().has("redirects without end"), "app", "unknown");
    registry.gate(|_| Some(Answer::body(" ".repeat(9 << 20))));
    assert_status(&host.check().has("sent more than 8 MiB"), "app", "unknown");
}

#[test]
fn a_silent_registry_is_unknown_within_one_call() {
    let host = Host::new(&format!("{}:5000", lab::variable("QM_LAB_SILENT")));
    host.run("app", "app:1", "id", &["digest"]);
    assert_status(&host.user.run(&["call", "check_image_updates"]).has("no answer in 6s"), "app", "unknown");
}
