//! An engine that one test has to itself.

use std::process::Command;

use super::Engine;

pub struct Spare(u8);

fn script(arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/lab/spare")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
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
