//! Reaches an engine that is behind SSH or sudo.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use quaymaster_model::Result;
use quaymaster_model::place::User;
use quaymaster_text::quote;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::locate::Locator;
use crate::shell::{Opener, Shells};
use crate::{Address, HostSettings, Pipe, SshTarget};

/// Each dialled connection is a process on the host and one of sshd's sessions, so reads share a few.
pub const SHARED_CONNECTIONS: usize = 4;

pub struct Bridge {
    pub locator: Arc<Locator>,
    /// It never changes, since approvals are bound to it.
    label: String,
    is_dialling: AtomicBool,
    turns: Semaphore,
}

impl Bridge {
    pub fn new(locator: Arc<Locator>, label: String) -> Self {
        Self { locator, label, is_dialling: AtomicBool::new(false), turns: Semaphore::new(SHARED_CONNECTIONS) }
    }

    /// For `local` with an ssh:// address in `DOCKER_HOST` or a context. Only its engine is
    /// elsewhere, so what the settings say about this machine does not go along.
    pub fn from_local(local: &HostSettings, target: SshTarget) -> Self {
        let address = Address::Ssh(target);
        let settings = HostSettings { address, sudo: false, sudo_password: None, docker_path: None, ..local.clone() };
        let shells = Shells::new(Opener::new(&settings));
        let label = settings.address.to_string();
        Self::new(Arc::new(Locator::new(settings, shells)), label)
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.locator.settings.address == Address::Local
    }

    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        if self.is_dialling.load(Ordering::Relaxed) { self.turns.acquire().await.ok() } else { None }
    }

    /// A forward starts no process and takes none of sshd's sessions, but cannot pass through sudo.
    pub async fn open(&self) -> Result<Pipe> {
        let (daemon, opener) = (self.locator.daemon().await?, &self.locator.shells.opener);
        if let (Some(ssh), Some(socket), false) =
            (&opener.ssh, daemon.strip_prefix("unix://"), self.locator.settings.sudo)
            && let Some(pipe) = ssh.socket(socket).await?
        {
            self.is_dialling.store(false, Ordering::Relaxed);
            return Ok(pipe);
        }
        self.is_dialling.store(true, Ordering::Relaxed);
        let cli = self.locator.cli().await?;
        let host = cli.host.map(|host| format!(" -H {}", quote::word(&host))).unwrap_or_default();
        opener.pipe(&User::Docker, &format!("{}{host} system dial-stdio", quote::word(&cli.path))).await
    }
}

impl fmt::Display for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
