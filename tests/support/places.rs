//! Every kind of place, each with a scratch folder, and a way to look at it that is not Quaymaster's.

use std::process::Command;

use super::lab::{self, IDLE, unique};
use super::{Container, Engine, Reply, Server, User, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Local,
    Ssh,
    BusyBox,
    Debian,
    ContainerOverSsh,
}

/// Makes one test per kind of place from a function that takes a `Place`.
#[macro_export]
macro_rules! in_every_place {
    ($($suite:ident),+ $(,)?) => {$(
        mod $suite {
            $crate::in_every_place!(@kinds $suite: local Local, ssh Ssh, busybox BusyBox, debian Debian, container_over_ssh ContainerOverSsh);
        }
    )+};
    (@kinds $suite:ident: $($test:ident $kind:ident),+) => {$(
        #[test]
        fn $test() {
            super::$suite(&$crate::support::places::Place::new($crate::support::places::Kind::$kind));
        }
    )+};
}

pub struct Place {
    pub user: User,
    /// Absolute, empty, and removed at the end.
    pub folder: String,
    pub container: Option<Container>,
    kind: Kind,
}

/// Somebody whose one host is the lab's `modern` or `systemd`, by its variable.
pub fn ssh_user(login: &str, host_variable: &str) -> User {
    let key = lab::path("ssh/id_ed25519").display().to_string();
    User::new()
        .with("QUAYMASTER_HOST", &format!("lab=ssh://{login}@{}", lab::variable(host_variable)))
        .with("SERVER_MCP_SSH_KEY", &key)
}

impl Place {
    pub fn new(kind: Kind) -> Self {
        let user = if matches!(kind, Kind::Ssh | Kind::ContainerOverSsh) {
            ssh_user("ops", "QM_LAB_MODERN")
        } else {
            User::new()
        };
        let container = match kind {
            Kind::Local | Kind::Ssh => None,
            Kind::BusyBox => Some(Engine::Local.idle()),
            Kind::Debian => Some(Engine::Local.run_image(&["lab/debian", "sh", "-c", IDLE])),
            Kind::ContainerOverSsh => Some(Engine::Modern.idle()),
        };
        let folder = if kind == Kind::Local {
            user.path("scratch").display().to_string()
        } else {
            format!("/tmp/{}", unique("scratch"))
        };
        let place = Self { user, folder, container, kind };
        assert!(place.shell(&format!("mkdir {}", place.folder)).status().unwrap().success());
        place
    }

    pub fn path(&self, inside: &str) -> String {
        format!("{}/{inside}", self.folder)
    }

    /// A server that asks nobody.
    pub fn serve(&self) -> Server {
        self.user.serve(&["--approval", "off"])
    }

    /// The arguments, aimed at this place.
    pub fn aim(&self, mut arguments: Value) -> Value {
        if let Some(container) = &self.container {
            arguments["container"] = json!(container.name);
        }
        arguments
    }

    pub fn call(&self, server: &mut Server, tool: &str, arguments: Value) -> Reply {
        server.call(tool, self.aim(arguments))
    }

    /// Runs a script in the scratch folder, and returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.shell(&format!("cd {} && {{ {script}\n}}", self.folder)).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn shell(&self, script: &str) -> Command {
        let mut command;
        if let Some(container) = &self.container {
            command = Command::new("docker");
            command.env("DOCKER_HOST", container.engine.address()).args(["exec", &container.name, "sh", "-c"]);
        } else if self.kind == Kind::Ssh {
            // One connection serves all of a test's looks.
            let control = format!("ControlPath={}", self.user.path("ssh").display());
            command = lab::ssh();
            command.args(["-o", "ControlMaster=auto", "-o", "ControlPersist=5", "-o", &control, "ops@modern"]);
        } else {
            command = Command::new("sh");
            command.arg("-c");
        }
        command.arg(script).stdin(std::process::Stdio::null());
        command
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.kind == Kind::Ssh {
            let _ = self.shell(&format!("sudo rm -rf {}", self.folder)).output();
        }
    }
}
