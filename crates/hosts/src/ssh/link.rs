//! One SSH connection, with the jump hosts or the proxy command that carry it.

use std::fmt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use quaymaster_model::{Code, Error, Result};
use russh::client::{self, Config, Handle};
use russh::keys::PublicKeyOrCertificate;
use russh::{ChannelOpenFailure, Preferred, kex};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::channel::{self, Pipe};
use super::config::{self, Hop};
use super::known_hosts::KnownHosts;
use super::login;
use crate::HostSettings;

const LOGIN_DEADLINE: Duration = Duration::from_secs(20);
const OPEN_DEADLINE: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(10);
/// Every login shell understands this, and it holds nothing that a log should not.
const SHELL: &str = "exec /bin/sh";

pub struct Link {
    handle: Handle<Verifier>,
    is_lost: AtomicBool,
    _proxy: Option<Child>,
}

#[derive(Clone)]
pub enum Kind {
    Shell,
    Socket(String),
    Tcp(String, u16),
}

pub enum Refusal {
    Refused,
    /// sshd tried to make a TCP connection, and could not.
    Unconnected,
    Lost,
}

#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    pub is_wrong_password: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_wrong_password: false }
    }
}

impl Link {
    pub async fn connect(settings: &HostSettings) -> Result<Arc<Self>, Failure> {
        let mut link = None;
        for hop in config::route(settings).await? {
            link = Some(Arc::new(Self::reach(settings, &hop, link).await?));
        }
        Ok(link.ok_or_else(|| Error::internal("an SSH route has no hops"))?)
    }

    async fn reach(settings: &HostSettings, hop: &Hop, previous: Option<Arc<Self>>) -> Result<Self, Failure> {
        let known = KnownHosts::read(hop, &settings.state_dir);
        let mut config = Config::default();
        config.preferred = Preferred {
            // Servers in FIPS mode may offer nothing else.
            kex: [&Preferred::DEFAULT.kex[..], &[kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384]].concat().into(),
            key: known.key_types().into(),
            host_key_certificates: known.certificate_types().into(),
            ..Preferred::default()
        };
        config.keepalive_interval = Some(KEEPALIVE);
        let greet = async {
            let (stream, proxy) = transport(hop, previous).await?;
            match client::connect_stream(Arc::new(config), stream, Verifier(known)).await {
                Ok(handle) => Ok((handle, proxy)),
                Err(Broken::Key(error)) => Err(error),
                Err(Broken::Protocol(cause)) if proxy.is_some() => {
                    Err(unreachable(hop, format_args!("its ProxyCommand gave no SSH server ({cause})")))
                }
                Err(Broken::Protocol(cause)) => Err(unreachable(hop, cause)),
            }
        };
        let silent = |deadline: Duration| unreachable(hop, format_args!("no answer in {}s", deadline.as_secs()));
        let (mut handle, proxy) = timeout(hop.deadline, greet).await.map_err(|_| silent(hop.deadline))??;
        timeout(LOGIN_DEADLINE, login::log_in(&mut handle, hop)).await.map_err(|_| silent(LOGIN_DEADLINE))??;
        tracing::debug!(%hop, "ssh connected");
        Ok(Self { handle, is_lost: AtomicBool::new(false), _proxy: proxy })
    }

    pub fn is_alive(&self) -> bool {
        !self.handle.is_closed() && !self.is_lost.load(Ordering::Relaxed)
    }

    pub async fn open(self: &Arc<Self>, kind: Kind) -> Result<Pipe, Refusal> {
        // In a task of its own, so that a channel whose caller gave up is still closed.
        let link = self.clone();
        let opening = tokio::spawn(async move {
            let is_tcp = matches!(kind, Kind::Tcp(..));
            match timeout(OPEN_DEADLINE, link.channel(kind)).await {
                Ok(Ok(pipe)) => Ok(pipe),
                // sshd answers only once it has connected, so its silence says nothing about the link.
                Ok(Err(russh::Error::ChannelOpenFailure(ChannelOpenFailure::ConnectFailed))) | Err(_) if is_tcp => {
                    Err(Refusal::Unconnected)
                }
                Ok(Err(russh::Error::ChannelOpenFailure(_))) => Err(Refusal::Refused),
                _ => {
                    link.is_lost.store(true, Ordering::Relaxed);
                    Err(Refusal::Lost)
                }
            }
        });
        opening.await.unwrap_or(Err(Refusal::Lost))
    }

    async fn channel(self: &Arc<Self>, kind: Kind) -> Result<Pipe, russh::Error> {
        let channel = match kind {
            Kind::Shell => {
                let channel = self.handle.channel_open_session().await?;
                channel.exec(true, SHELL).await?;
                channel
            }
            Kind::Socket(path) => self.handle.channel_open_direct_streamlocal(path).await?,
            Kind::Tcp(host, port) => self.handle.channel_open_direct_tcpip(host, port.into(), "127.0.0.1", 0).await?,
        };
        Ok(channel::pipe(channel, self.clone()))
    }
}

async fn transport(hop: &Hop, previous: Option<Arc<Link>>) -> Result<(Pipe, Option<Child>)> {
    if let Some(previous) = previous {
        let opened = previous.open(Kind::Tcp(hop.host.clone(), hop.port)).await;
        let pipe = opened.map_err(|_| unreachable(hop, "the jump host cannot reach it, or forbids forwarding"))?;
        return Ok((pipe, None));
    }
    if let Some(command) = &hop.proxy_command {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("exec {command}")).kill_on_drop(true);
        let started = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = started.map_err(|cause| unreachable(hop, cause))?;
        let (output, input) =
            child.stdout.take().zip(child.stdin.take()).ok_or_else(|| Error::internal("a child has no pipes"))?;
        return Ok((Box::pin(tokio::io::join(output, input)), Some(child)));
    }
    let stream = TcpStream::connect((hop.host.as_str(), hop.port)).await.map_err(|cause| unreachable(hop, cause))?;
    stream.set_nodelay(true).map_err(|cause| unreachable(hop, cause))?;
    Ok((Box::pin(stream), None))
}

pub fn unreachable(hop: &Hop, cause: impl fmt::Display) -> Error {
    Error::new(
        Code::HostUnreachable,
        format!("Cannot reach {hop} over SSH: {cause}."),
        "Check that the host is up, and that its address and port are right.",
    )
}

pub struct Verifier(KnownHosts);

#[derive(Debug)]
pub enum Broken {
    Key(Error),
    Protocol(russh::Error),
}

impl From<russh::Error> for Broken {
    fn from(cause: russh::Error) -> Self {
        Self::Protocol(cause)
    }
}

impl client::Handler for Verifier {
    type Error = Broken;

    async fn check_server_key(&mut self, key: &PublicKeyOrCertificate) -> Result<bool, Broken> {
        self.0.check(key).map(|()| true).map_err(Broken::Key)
    }
}
