//! Containers in the states that tests begin from.

use super::lab::unique;
use super::{Container, Engine, Server, User};

impl Engine {
    /// A server that asks for no approval. It needs its user's folder, so keep both.
    pub fn served(self) -> (User, Server) {
        let user = User::on(self);
        let server = user.serve(&["--approval", "off"]);
        (user, server)
    }

    /// Has never been started.
    #[track_caller]
    pub fn created(self, options: &[&str], script: &str) -> Container {
        let container = Container { engine: self, name: unique("qm") };
        let create = ["create", "--name", &container.name];
        self.docker(&[&create, options, &["lab/busybox", "sh", "-c", script]].concat());
        container
    }

    /// Has run to its end, so its log is whole.
    #[track_caller]
    pub fn finished(self, options: &[&str], script: &str) -> Container {
        let container = self.run(&[&["--network=none"], options].concat(), script);
        container.docker("wait");
        container
    }

    /// Labelled as Compose would.
    #[track_caller]
    pub fn service(self, stack: &str, service: &str, options: &[&str], script: &str) -> Container {
        let stack = format!("--label=com.docker.compose.project={stack}");
        let service = format!("--label=com.docker.compose.service={service}");
        self.run(&[&[stack.as_str(), &service, "--network=none"], options].concat(), script)
    }
}
