//! The lab's engines, seen through Docker's own CLI, so that no test trusts the code that it tests.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// A script that runs until it is told to stop, and then does so at once.
pub const IDLE: &str = "trap 'exit 0' TERM; while :; do sleep 1000 & wait $!; done";

pub fn variable(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set: this test needs the lab, so run it with scripts/test"))
}

pub fn path(inside: &str) -> PathBuf {
    PathBuf::from(variable("QM_LAB")).join(inside)
}

/// Its stdout, or its stderr if it fails.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// OpenSSH's own client, which knows the lab's hosts by name.
pub fn ssh() -> Command {
    let mut command = Command::new("ssh");
    command.arg("-F").arg(path("ssh/config"));
    command
}

/// Tests share the engines, so each makes its own things.
pub fn unique(stem: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("{stem}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// Docker 20.10.
    Local,
    /// Docker 26.1.
    Modern,
    /// One test's own, by its number.
    Spare(u8),
}

impl Engine {
    pub const BOTH: [Self; 2] = [Self::Local, Self::Modern];

    pub fn address(self) -> String {
        let folder = match self {
            Self::Local => "local".to_owned(),
            Self::Modern => "modern".to_owned(),
            Self::Spare(number) => format!("spare{number}"),
        };
        format!("unix://{}/docker.sock", path(&folder).display())
    }

    pub fn try_docker(self, arguments: &[&str]) -> Result<String, String> {
        outcome(Command::new("docker").env("DOCKER_HOST", self.address()).args(arguments))
    }

    #[track_caller]
    pub fn docker(self, arguments: &[&str]) -> String {
        self.try_docker(arguments).unwrap_or_else(|error| panic!("docker {arguments:?}: {error}"))
    }

    /// Runs a script in BusyBox, with `docker run` options.
    #[track_caller]
    pub fn run(self, options: &[&str], script: &str) -> Container {
        self.run_image(&[options, &["lab/busybox", "sh", "-c", script]].concat())
    }

    #[track_caller]
    pub fn run_image(self, arguments: &[&str]) -> Container {
        let container = Container { engine: self, name: unique("qm") };
        self.docker(&[&["run", "--detach", "--name", &container.name], arguments].concat());
        container
    }

    pub fn idle(self) -> Container {
        self.run(&[], IDLE)
    }
}

/// Removed when dropped.
pub struct Container {
    pub engine: Engine,
    pub name: String,
}

impl Container {
    /// A field of `docker inspect`, such as `State.Status`, or `gone`.
    pub fn field(&self, path: &str) -> String {
        let format = format!("{{{{.{path}}}}}");
        self.engine.try_docker(&["container", "inspect", "--format", &format, &self.name]).unwrap_or_else(|error| {
            assert!(error.to_lowercase().contains("no such"), "{error}");
            "gone".to_owned()
        })
    }

    pub fn state(&self) -> String {
        self.field("State.Status")
    }

    pub fn started_at(&self) -> String {
        self.field("State.StartedAt")
    }

    pub fn docker(&self, verb: &str) -> String {
        self.engine.docker(&[verb, &self.name])
    }

    /// For a script that prints `start` first.
    pub fn starts(&self) -> usize {
        self.docker("logs").lines().filter(|&line| line == "start").count()
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = self.engine.try_docker(&["rm", "--force", "--volumes", &self.name]);
    }
}
