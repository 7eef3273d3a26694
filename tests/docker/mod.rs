//! The `docker` toolset.

mod containers;
mod images;
mod networks;
mod prune;
mod updates;
mod volumes;

use crate::support::lab::unique;
use crate::support::places::{Kind, Place};
use crate::support::site::Site;
use crate::support::spare::Spare;
use crate::support::*;

/// Makes a test on Docker 20.10, one on 26.1 over SSH, and optionally one on Podman.
#[macro_export]
macro_rules! on_engines {
    ($($suite:ident $(+ $podman:ident)?),+ $(,)?) => {$(
        mod $suite {
            use $crate::docker::Rig;
            use $crate::support::site::Site;

            #[test]
            fn old() {
                super::$suite(&mut Rig::on(Site::local()));
            }

            #[test]
            fn new() {
                super::$suite(&mut Rig::on(Site::ssh()));
            }

            $(#[test]
            fn $podman() {
                let spare = $crate::support::spare::Spare::podman();
                super::$suite(&mut Rig::alone(&spare));
            })?
        }
    )+};
}

/// A server that asks nobody, and names for the things that a test makes.
pub struct Rig {
    pub server: Server,
    pub engine: Engine,
    pub site: Site,
    named: Vec<(&'static str, String)>,
}

impl Rig {
    pub fn on(site: Site) -> Self {
        Self { server: site.serve(), engine: site.engine, site, named: Vec::new() }
    }

    pub fn alone(spare: &Spare) -> Self {
        let mut place = Place::new(Kind::Local);
        place.user.set("DOCKER_HOST", &spare.engine().address());
        Self::on(Site { place, engine: spare.engine(), name: unique("st") })
    }

    /// For a container, volume, network or image, which is removed at the end.
    pub fn name(&mut self, kind: &'static str) -> String {
        let name = unique(kind);
        self.named.push((kind, name.clone()));
        name
    }

    pub fn read(&mut self, tool: &str, arguments: Value) -> Reply {
        self.server.call(tool, arguments)
    }

    pub fn change(&mut self, tool: &str, mut arguments: Value) -> Reply {
        arguments["wait_seconds"] = 100.into();
        self.server.call(tool, arguments)
    }

    pub fn preview(&self, tool: &str, arguments: Value) -> Reply {
        self.site.serve_in("strict").call(tool, arguments).previews()
    }

    pub fn undo(&mut self, done: &Reply) -> Reply {
        self.change("undo_operation", json!({"id": done.operation()}))
    }

    #[track_caller]
    pub fn inspect(&self, kind: &str, name: &str) -> Value {
        serde_json::from_str::<Value>(&self.engine.docker(&[kind, "inspect", name])).unwrap()[0].take()
    }

    pub fn has(&self, kind: &str, name: &str) -> bool {
        self.engine.try_docker(&[kind, "inspect", name]).is_ok()
    }

    #[track_caller]
    pub fn exec(&self, container: &str, script: &str) -> String {
        self.engine.docker(&["exec", container, "sh", "-c", script])
    }

    #[track_caller]
    pub fn in_volume(&self, volume: &str, script: &str) -> String {
        self.engine.docker(&[
            "run",
            "--rm",
            "--network=none",
            "-v",
            &format!("{volume}:/v"),
            "-w",
            "/v",
            "lab/busybox",
            "sh",
            "-c",
            script,
        ])
    }

    /// Starts a container with `docker run` options, which end with the image.
    #[track_caller]
    pub fn start(&mut self, options: &[&str]) -> String {
        let name = self.name("container");
        self.engine.docker(&[&["run", "--detach", "--name", &name], options].concat());
        name
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.named.sort_by_key(|(kind, _)| *kind != "container");
        for (kind, name) in &self.named {
            let force: &[&str] = if *kind == "container" { &["--force", "--volumes"] } else { &[] };
            let _ = self.engine.try_docker(&[&[kind, "rm"], force, &[name]].concat());
        }
    }
}
