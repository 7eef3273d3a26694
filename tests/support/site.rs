//! A stacks folder with one stack in it: here with Compose 5, or over SSH with Compose 2.26.

use super::lab::unique;
use super::places::{Kind, Place};
use super::{Engine, Reply, Server, Value, json};

/// Makes one test for each site from a function that takes a `Site`.
#[macro_export]
macro_rules! on_both_sites {
    ($($suite:ident),+ $(,)?) => {$(
        mod $suite {
            use $crate::support::site::Site;

            #[test]
            fn local() {
                super::$suite(&Site::local());
            }

            #[test]
            fn ssh() {
                super::$suite(&Site::ssh());
            }
        }
    )+};
}

/// The settings of a service that idles, and stops at once.
pub const IDLER: &str = "image: lab/busybox, command: sleep 9000, stop_signal: SIGKILL";
/// The settings of a service that answers HTTP on `listen` with its variable `ME`, or with nothing.
pub fn web(listen: impl std::fmt::Display) -> String {
    let script = format!("mkdir -p /tmp/w; echo $$ME >/tmp/w/index.html; exec httpd -f -p {listen} -h /tmp/w");
    format!("image: lab/busybox, stop_signal: SIGKILL, command: [sh, -c, '{script}']")
}

/// The settings of a check that decides within a moment.
pub const QUICKLY: &str = "interval: 200ms, retries: 2";

pub struct Site {
    pub place: Place,
    pub engine: Engine,
    /// Of the stack, and of its folder.
    pub name: String,
}

impl Site {
    pub fn local() -> Self {
        Self { place: Place::new(Kind::Local), engine: Engine::Local, name: unique("st") }
    }

    pub fn ssh() -> Self {
        Self { place: Place::new(Kind::Ssh), engine: Engine::Modern, name: unique("st") }
    }

    /// A server that asks nobody.
    pub fn serve(&self) -> Server {
        self.serve_in("off")
    }

    pub fn serve_in(&self, mode: &str) -> Server {
        self.place.user.serve(&[
            "--approval",
            mode,
            "--stacks-dir",
            &self.place.folder,
            "--helper-image",
            "lab/busybox",
        ])
    }

    pub fn path(&self, inside: &str) -> String {
        self.place.path(&format!("{}/{inside}", self.name))
    }

    /// Runs a script in the stack's folder, which it makes if need be.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.place.sh(&format!("mkdir -p {0} && cd {0} && {script}", self.name))
    }

    #[track_caller]
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        self.sh(&format!(
            "mkdir -p \"$(dirname {file})\"; {} >{file}",
            quaymaster_text::quote::printf(content.as_ref())
        ));
        self
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        self.sh(&format!("cat {file}"))
    }

    /// Saves the text and deploys it by hand.
    #[track_caller]
    pub fn up(&self, compose: &str) {
        self.write("compose.yaml", compose).sh("docker compose up -d 2>&1");
    }

    /// The arguments, aimed at the stack.
    pub fn aim(&self, mut arguments: Value) -> Value {
        arguments["name"] = json!(self.name);
        arguments["wait_seconds"] = json!(120);
        arguments
    }

    pub fn change(&self, server: &mut Server, tool: &str, arguments: Value) -> Reply {
        server.call(tool, self.aim(arguments))
    }

    pub fn act(&self, server: &mut Server, action: &str) -> Reply {
        self.change(server, "stack_action", json!({"action": action}))
    }

    pub fn deploy(&self, server: &mut Server, compose: &str) -> Reply {
        self.change(server, "update_stack_files", json!({"compose": compose, "deploy": true}))
    }

    pub fn get(&self, server: &mut Server) -> Reply {
        server.call("get_stack", json!({"name": self.name}))
    }

    pub fn container(&self, service: &str) -> String {
        format!("{}-{service}-1", self.name)
    }

    /// A field of `docker inspect`, or `gone`.
    pub fn field(&self, service: &str, path: &str) -> String {
        let format = format!("--format={{{{.{path}}}}}");
        self.engine
            .try_docker(&["container", "inspect", &format, &self.container(service)])
            .unwrap_or("gone".to_owned())
    }

    #[track_caller]
    pub fn exec(&self, service: &str, script: &str) -> String {
        self.engine.docker(&["exec", &self.container(service), "sh", "-c", script])
    }

    /// The names of the stack's volumes, networks or containers.
    pub fn owned(&self, kind: &str) -> Vec<String> {
        let filter = format!("--filter=label=com.docker.compose.project={}", self.name);
        let listing: &[&str] = if kind == "container" {
            &["ps", "--all", "--format={{.Names}}"]
        } else {
            &[kind, "ls", "--format={{.Name}}"]
        };
        let mut names: Vec<String> =
            self.engine.docker(&[listing, &[&filter]].concat()).lines().map(str::to_owned).collect();
        names.sort();
        names
    }
}

/// One that no other test has.
pub fn free_port() -> u16 {
    static COUNT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let number = std::process::id() % 2500 * 8 + COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    (10_000 + number % 20_000) as u16
}

impl Drop for Site {
    fn drop(&mut self) {
        for kind in ["container", "volume", "network"] {
            for name in self.owned(kind) {
                let force: &[&str] = if kind == "container" { &["--force", "--volumes"] } else { &[] };
                let _ = self.engine.try_docker(&[&[kind, "rm"], force, &[&name]].concat());
            }
        }
    }
}
