//! Byte streams to a host over SSH, on one connection that is opened on first use and then kept.

mod channel;
mod config;
mod known_hosts;
mod link;
mod login;
mod pool;

use std::sync::Arc;
use std::time::Duration;

use quaymaster_model::{Code, Error, Result};
use tokio::time::{Instant, sleep};

use crate::HostSettings;
pub use channel::Pipe;
use link::{Kind, Refusal};
use pool::Pool;

/// How long a call waits for one of the host's sessions to come free.
const QUEUE_DEADLINE: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// What an alias of ssh config stands for.
pub async fn real_host(settings: &HostSettings) -> Result<String> {
    Ok(config::route(settings).await?.pop().map(|hop| hop.host).unwrap_or_default())
}

#[derive(Clone)]
pub struct Ssh(Arc<Pool>);

pub enum Opening {
    Open(Pipe),
    Forbidden,
    Failed,
}

impl Ssh {
    pub fn new(settings: &HostSettings) -> Self {
        Self(Arc::new(Pool::new(settings.clone())))
    }

    /// A fresh `/bin/sh`, with stderr merged into stdout. The login shell may print a banner first.
    pub async fn shell(&self) -> Result<Pipe> {
        let deadline = Instant::now() + QUEUE_DEADLINE;
        let mut pause = Duration::from_millis(10);
        loop {
            if let Opening::Open(pipe) = self.on_main(Kind::Shell).await? {
                return Ok(pipe);
            }
            let known = self.0.overflow();
            for link in &known {
                if let Ok(pipe) = link.open(Kind::Shell).await {
                    return Ok(pipe);
                }
            }
            if self.0.grow(known.len()).await {
                pause = Duration::from_millis(10);
            } else {
                self.0.crowded.notify_waiters();
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            if Instant::now() > deadline {
                let seconds = QUEUE_DEADLINE.as_secs();
                return Err(Error::new(
                    Code::Timeout,
                    format!("sshd on {} refused a further session for {seconds}s.", self.0.name()),
                    "Wait for running commands to end, or raise MaxSessions in its sshd_config.",
                ));
            }
        }
    }

    /// Ends when a call has to wait for a session, which an idle shell may be holding.
    pub async fn crowded(&self) {
        self.0.crowded.notified().await;
    }

    /// A stream to a Unix socket on the host. `None` if sshd forbids that or cannot connect to it.
    pub async fn socket(&self, path: &str) -> Result<Option<Pipe>> {
        Ok(if let Opening::Open(pipe) = self.on_main(Kind::Socket(path.to_owned())).await? { Some(pipe) } else { None })
    }

    /// A TCP connection that the host makes.
    pub async fn forward(&self, host: &str, port: u16) -> Result<Opening> {
        self.on_main(Kind::Tcp(host.to_owned(), port)).await
    }

    /// A kept connection may have died unnoticed. Nothing has run yet, so a second try is safe.
    async fn on_main(&self, kind: Kind) -> Result<Opening> {
        let mut opened = self.0.main().await?.open(kind.clone()).await;
        if matches!(opened, Err(Refusal::Lost)) {
            opened = self.0.main().await?.open(kind).await;
        }
        match opened {
            Ok(pipe) => Ok(Opening::Open(pipe)),
            Err(Refusal::Refused) => Ok(Opening::Forbidden),
            Err(Refusal::Unconnected) => Ok(Opening::Failed),
            Err(Refusal::Lost) => Err(Error::new(
                Code::HostUnreachable,
                format!("The SSH connection to {} was lost.", self.0.name()),
                "Check the host and the network, then try again.",
            )),
        }
    }
}
