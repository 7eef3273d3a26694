use crate::support::*;

const ADDRESS: &str = "tcp://127.0.0.1:2376";

/// Has these of the lab's TLS files as ca.pem, cert.pem and key.pem, in Docker's folder.
fn holding(files: [&str; 3]) -> User {
    let user = User::new().with("QUAYMASTER_HOST", &format!("nas={ADDRESS}"));
    for (name, source) in ["ca", "cert", "key"].into_iter().zip(files) {
        if !source.is_empty() {
            let content = std::fs::read(lab::path(&format!("tls/{source}.pem"))).unwrap();
            user.write(&format!(".docker/{name}.pem"), content);
        }
    }
    user
}

#[test]
fn the_files_are_found_by_default_by_variable_and_by_setting() {
    let (folder, container) = (lab::path("tls").display().to_string(), Engine::Local.idle());
    let by_variable = User::new().with("DOCKER_HOST", ADDRESS).with("DOCKER_TLS_VERIFY", "1");
    let settings = format!("[hosts.nas]\naddress = '{ADDRESS}'\ncert_path = '{folder}'");
    for user in [
        holding(["ca", "cert", "key"]),
        by_variable.with("DOCKER_CERT_PATH", &folder),
        User::new().with_settings(&settings),
    ] {
        user.run(&["call", "list_hosts"]).ok().has(&format!("{ADDRESS}\tup"));
        let name = format!("name={}", container.name);
        user.run(&["call", "container_action", &name, "action=restart", "--yes"]).succeeded();
    }
}

#[test]
fn the_docker_program_is_given_the_same_variables() {
    let user = holding(["ca", "cert", "key"]).with("QUAYMASTER_HOST", "local");
    let user = user.with("DOCKER_HOST", ADDRESS).with("DOCKER_TLS", "1");
    user.run(&["call", "docker_cli", "args=version"]).ok().has("Server:");
    user.run(&["call", "docker_cli", "args=--log-level debug -H tcp://127.0.0.1:1 ps"]).fails("invalid_argument");
}

#[test]
fn missing_or_wrong_files_are_named() {
    for (files, cause) in [
        (["", "", ""], ".docker/ca.pem"),
        (["key", "cert", "key"], ".docker/ca.pem"),
        (["ca", "cert", ""], ".docker/key.pem"),
        (["ca", "cert", "server-key"], ".docker/key.pem"),
        (["cert", "cert", "key"], "certificate"),
        (["ca", "", ""], "cert.pem"),
        (["ca", "server-cert", "server-key"], "cert.pem"),
    ] {
        let reply = holding(files).run(&["call", "list_containers"]);
        reply.fails("docker_unavailable").has(cause).has("cert_path");
    }
}

#[test]
fn plain_http_to_a_tls_port_is_explained() {
    let list = ["call", "list_containers"];
    let named = User::new().with("QUAYMASTER_HOST", "nas=http://127.0.0.1:2376");
    named.run(&list).fails("docker_unavailable").has("tcp://");
    let found = User::new().with("DOCKER_HOST", ADDRESS);
    found.run(&list).fails("docker_unavailable").has("DOCKER_TLS_VERIFY");
}
