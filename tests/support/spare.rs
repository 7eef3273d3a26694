//! An engine that one test has to itself.

use std::process::Command;

use super::{Engine, lab};

pub struct Spare(u8);

fn script(arguments: &[&str]) -> Result<String, String> {
    lab::outcome(Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/lab/spare")).args(arguments))
}

impl Spare {
    fn start(arguments: &[&str]) -> Self {
        Self(script(arguments).unwrap().parse().unwrap())
    }

    pub fn docker() -> Self {
        Self::start(&["docker"])
    }

    pub fn podman() -> Self {
        Self::start(&["podman"])
    }

    /// The only node of a new swarm.
    pub fn manager() -> Self {
        let manager = Self::docker();
        manager.engine().docker(&["swarm", "init", "--advertise-addr=eth0"]);
        manager
    }

    /// A second node, called `worker`.
    pub fn worker(&self) -> Self {
        let (worker, token) =
            (Self::start(&["docker", "worker"]), self.engine().docker(&["swarm", "join-token", "-q", "worker"]));
        let manager = self.engine().docker(&["info", "--format={{.Swarm.NodeAddr}}"]);
        worker.engine().docker(&["swarm", "join", "--token", &token, &manager]);
        worker
    }

    pub fn engine(&self) -> Engine {
        Engine::Spare(self.0)
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        let _ = script(&["end", &self.0.to_string()]);
    }
}
