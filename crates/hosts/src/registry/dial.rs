//! Opens connections to registries from where the engine is, since some are reachable only there.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper_util::rt::TokioIo;
use quaymaster_model::place::User;
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::insecure::{Insecure, is_loopback};
use super::refusal;
use super::tls::Trust;
use crate::Pipe;
use crate::docker::Endpoint;
use crate::shell::{Opener, Shells};
use crate::ssh::{Opening, Ssh};

const CONNECT_DEADLINE: Duration = Duration::from_secs(6);
/// Each relay is a process on the host and one of sshd's sessions.
const MOST_RELAYED: usize = 3;
/// Prints `+` once it is connected, or `-`. Only the reading `cat` keeps stdout, so that its end is seen.
const RELAY: &str = r#"exec 3<>"/dev/tcp/$0/$1" || { printf -; exit; }; printf +; cat <&3 & exec >&3; cat; kill $!"#;

#[derive(Clone)]
pub struct Dialer(Arc<Shared>);

struct Shared {
    route: Route,
    trust: Trust,
    /// Until sshd has shown that it forwards, few requests go at once.
    is_narrow: AtomicBool,
    turns: Semaphore,
}

enum Route {
    /// The engine is on this machine.
    Here,
    /// The engine is elsewhere, and lends no way into its network.
    Apart,
    Ssh(Ssh, Arc<Opener>),
}

impl Dialer {
    pub fn new(engine: &Endpoint, cli_shells: Shells, insecure: Arc<Insecure>) -> Self {
        let shells = engine.bridge().map_or(cli_shells, |bridge| bridge.locator.shells.clone());
        let route = match (engine, &shells.opener.ssh) {
            (_, Some(ssh)) => Route::Ssh(ssh.clone(), shells.opener.clone()),
            (Endpoint::Tcp { host, .. }, None) if !is_loopback(host) => Route::Apart,
            _ => Route::Here,
        };
        let is_narrow = matches!(route, Route::Ssh(..)).into();
        Self(Arc::new(Shared {
            route,
            trust: Trust::new(shells, insecure),
            is_narrow,
            turns: Semaphore::new(MOST_RELAYED),
        }))
    }

    /// Each holder has a deadline, so the wait has one too.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        if self.0.is_narrow.load(Ordering::Relaxed) { self.0.turns.acquire().await.ok() } else { None }
    }

    async fn open(self, uri: Uri) -> Result<Pipe> {
        let is_tls = uri.scheme_str() == Some("https");
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let name = uri.authority().and_then(|whole| whole.as_str().rsplit('@').next()).unwrap_or_default();
        let pipe = self.connect(name, host, uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 })).await?;
        if !is_tls {
            return Ok(pipe);
        }
        let connector = self.0.trust.connector(name).await?;
        let server = host.to_owned().try_into().map_err(|cause| refusal::unreachable(name, cause))?;
        match timeout(CONNECT_DEADLINE, connector.connect(server, pipe)).await {
            Ok(Ok(stream)) => Ok(Box::pin(stream)),
            Ok(Err(cause)) => Err(refusal::untrusted(name, cause)),
            Err(_) => Err(refusal::untrusted(name, "it does not answer the handshake")),
        }
    }

    async fn connect(&self, name: &str, host: &str, port: u16) -> Result<Pipe> {
        let silent = |_| refusal::silent(name, CONNECT_DEADLINE);
        match &self.0.route {
            Route::Apart if is_loopback(host) => Err(Error::new(
                Code::RegistryUnavailable,
                format!("{name} is the engine's own loopback, which its TCP address gives no way to."),
                "Give the host as an ssh:// address.",
            )),
            Route::Here | Route::Apart => {
                let stream = timeout(CONNECT_DEADLINE, TcpStream::connect((host, port))).await.map_err(silent)?;
                let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
                Ok(Box::pin(stream.map_err(|cause| refusal::unreachable(name, cause))?))
            }
            Route::Ssh(ssh, opener) => {
                let forward = timeout(CONNECT_DEADLINE, ssh.forward(host, port)).await;
                if !matches!(forward, Ok(Ok(Opening::Forbidden))) {
                    self.0.is_narrow.store(false, Ordering::Relaxed);
                    self.0.turns.close();
                }
                let pipe = match forward.map_err(silent)?? {
                    Opening::Open(pipe) => Some(pipe),
                    Opening::Failed => None,
                    Opening::Forbidden => relay(opener, name, host, port).await?,
                };
                pipe.ok_or_else(|| refusal::unreachable(name, format_args!("{} cannot connect to it", opener.host())))
            }
        }
    }
}

/// Has the login user's bash make the connection. None if it could not connect.
async fn relay(opener: &Opener, name: &str, host: &str, port: u16) -> Result<Option<Pipe>> {
    let command = format!("bash -c {} {} {port}", quote::word(RELAY), quote::word(host));
    let mut pipe = opener.pipe(&User::Default, &command).await?;
    match timeout(CONNECT_DEADLINE, pipe.read_u8()).await.map_err(|_| refusal::silent(name, CONNECT_DEADLINE))? {
        Ok(sign) => Ok((sign == b'+').then_some(pipe)),
        Err(_) => Err(Error::new(
            Code::RegistryUnavailable,
            format!("sshd on {} forbids forwarding, and no bash starts there to reach {name}.", opener.host()),
            "Set AllowTcpForwarding to `local` in its sshd_config, or install bash.",
        )),
    }
}

impl tower_service::Service<Uri> for Dialer {
    type Response = TokioIo<Pipe>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let dialer = self.clone();
        Box::pin(async move { dialer.open(uri).await.map(TokioIo::new) })
    }
}
