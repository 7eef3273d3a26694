//! The lab's systemd host. Every test that uses it holds one of these, since one of them reboots it.

use std::fs::File;

use super::places::ssh_user;
use super::{Server, User, lab};

pub struct Systemd {
    /// A file lock holds between the threads of `cargo test` and the processes of nextest alike.
    _lock: File,
    clean_up: Vec<String>,
}

impl Systemd {
    pub fn shared() -> Self {
        Self::locked(File::lock_shared)
    }

    /// For a reboot, or a change that other tests would notice.
    pub fn alone() -> Self {
        Self::locked(File::lock)
    }

    fn locked(lock: fn(&File) -> std::io::Result<()>) -> Self {
        let file = File::create(lab::path("home/systemd.lock")).unwrap();
        lock(&file).unwrap();
        Self { _lock: file, clean_up: Vec::new() }
    }

    pub fn user(&self, login: &str) -> User {
        ssh_user(login, "QM_LAB_SYSTEMD")
    }

    /// It needs its user's folder, so keep both.
    pub fn serve(&self, login: &str, approval: &str) -> (User, Server) {
        let user = self.user(login);
        let server = user.serve(&["--approval", approval]);
        (user, server)
    }

    /// Runs a script as root, and returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        match as_root(script) {
            Ok(printed) => printed,
            Err(error) => panic!("{script}: {error}"),
        }
    }

    pub fn afterwards(&mut self, script: &str) {
        self.clean_up.push(script.to_owned());
    }

    /// Installs a service with this `[Service]` section, and returns its name.
    pub fn service(&mut self, section: &str) -> String {
        let name = lab::unique("qm");
        let file = format!("/etc/systemd/system/{name}.service");
        self.afterwards(&format!("systemctl disable --now {name}; systemctl reset-failed {name}; rm {file}"));
        self.sh(&format!(
            "cat >{file} <<'END'\n[Service]\n{section}\n[Install]\nWantedBy=multi-user.target\nEND\nsystemctl daemon-reload"
        ));
        name
    }
}

fn as_root(script: &str) -> Result<String, String> {
    lab::outcome(lab::ssh().args(["root@systemd", script]))
}

impl Drop for Systemd {
    fn drop(&mut self) {
        if !self.clean_up.is_empty() {
            let _ = as_root(&self.clean_up.join("\n"));
        }
    }
}
