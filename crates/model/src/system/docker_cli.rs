//! The `docker` program of a host.

use quaymaster_text::quote;
use serde::{Deserialize, Serialize};

/// How to run docker on a host, as any user, and reach the daemon that the other tools do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DockerCli {
    /// Absolute.
    pub path: String,
    /// For `-H`.
    pub host: Option<String>,
    /// Whether `User::Docker` is root here.
    pub needs_sudo: bool,
}

/// What the Docker CLI needs to find its daemon, plugins and credentials, and a cancel to find it.
pub const DOCKER_VARIABLES: [&str; 14] = [
    "PATH",
    "PWD",
    "HOME",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
    "SSH_AUTH_SOCK",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "DOCKER_CERT_PATH",
    "DOCKER_TLS",
    "DOCKER_TLS_VERIFY",
    "QUAYMASTER_COMMAND",
];

impl DockerCli {
    /// Shell text after which `docker` is this program, on this daemon. Variables of the shell, such as `TZ`
    /// or `USER`, would beat those of a stack's `.env`, so for Compose it is `clean` of them. And a `.env` must not
    /// have it remove containers that no plan names.
    pub fn script(&self, clean: bool) -> String {
        let host =
            self.host.iter().map(|host| format!("unset DOCKER_CONTEXT; export DOCKER_HOST={}\n", quote::word(host)));
        let path = quote::word(&self.path);
        let function = if clean {
            let kept = DOCKER_VARIABLES.map(|name| format!("${{{name}+\"{name}=${name}\"}}")).join(" ");
            format!("exec </dev/null; docker() {{ env -i {kept} COMPOSE_REMOVE_ORPHANS=false {path} \"$@\"; }}\n")
        } else {
            format!("docker() {{ command {path} \"$@\"; }}\n")
        };
        host.chain([function]).collect()
    }
}
