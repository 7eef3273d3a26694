//! Connections: their number, their deadlines and TLS.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use quaymaster_model::{Code, Error, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Gate;
use crate::lock;

const MOST_CONNECTIONS: usize = 512;
/// So that one address cannot shut out the rest.
const MOST_FROM_ONE_ADDRESS: usize = 256;
pub const LARGEST_HEAD: usize = 64 << 10;
/// For a handshake, for a request's head, for an idle connection, and for a client that has stopped reading.
const PATIENCE: Duration = Duration::from_secs(30);
const BUSY: &[u8] =
    b"HTTP/1.1 503 Too Many Connections\r\nretry-after: 5\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub async fn bind(address: &str, port: u16, tls: Option<&(PathBuf, PathBuf)>) -> Result<Self> {
        let tls = tls.map(|(chain, key)| acceptor(chain, key)).transpose()?;
        let socket = TcpListener::bind((address, port)).await.map_err(|cause| {
            let message = format!("Cannot listen on {address}, port {port}: {cause}.");
            Error::new(Code::InvalidSettings, message, "Choose another with --listen and --port.")
        })?;
        Ok(Self { socket, tls })
    }

    pub fn port(&self) -> u16 {
        self.socket.local_addr().map_or(0, |address| address.port())
    }

    pub async fn serve(self, gate: Gate, stopping: &CancellationToken) {
        let (gate, tasks, seats) = (Arc::new(gate), TaskTracker::new(), Seats::default());
        while let Some(accepted) = stopping.run_until_cancelled(self.socket.accept()).await {
            let Ok((stream, peer)) = accepted else {
                // Out of file descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let peer = peer.ip().to_canonical();
            let Some(seat) = Seat::take(&seats, peer, gate.is_proxy(peer)) else {
                let _ = stream.into_std().map(|mut stream| std::io::Write::write(&mut stream, BUSY));
                gate.log_unread(peer, 503);
                continue;
            };
            let (gate, tls, stopping) = (gate.clone(), self.tls.clone(), stopping.clone());
            tasks.spawn(async move {
                connect(stream, tls, &gate, seat.peer, &stopping).await;
                drop(seat);
            });
        }
        drop(self.socket);
        tasks.close();
        tasks.wait().await;
    }
}

async fn connect(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    gate: &Arc<Gate>,
    peer: IpAddr,
    stopping: &CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(PATIENCE));
    let stream = Box::pin(stream);
    match tls {
        None => converse(Box::new(stream), gate, peer, stopping).await,
        Some(tls) => match tokio::time::timeout(PATIENCE, tls.accept(stream)).await {
            Ok(Ok(stream)) => converse(Box::new(stream), gate, peer, stopping).await,
            _ => gate.log_unread(peer, 400),
        },
    }
}

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

async fn converse(stream: Box<dyn Duplex>, gate: &Arc<Gate>, peer: IpAddr, stopping: &CancellationToken) {
    let service = service_fn(|request| {
        let gate = gate.clone();
        async move { Ok::<_, Infallible>(gate.pass(request, peer).await) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LARGEST_HEAD);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    let ending = match stopping.run_until_cancelled(connection.as_mut()).await {
        Some(ending) => ending,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    match ending {
        Err(cause) if cause.is_parse_too_large() => gate.log_unread(peer, 431),
        Err(cause) if cause.is_parse() => gate.log_unread(peer, 400),
        _ => {}
    }
}

type Seats = Arc<Mutex<HashMap<IpAddr, usize>>>;

/// One connection's share of the limits.
struct Seat {
    all: Seats,
    peer: IpAddr,
}

impl Seat {
    fn take(all: &Seats, peer: IpAddr, is_proxy: bool) -> Option<Self> {
        let mut seats = lock(all);
        let has_too_many = !is_proxy && seats.get(&peer).is_some_and(|&own| own >= MOST_FROM_ONE_ADDRESS);
        if has_too_many || seats.values().sum::<usize>() >= MOST_CONNECTIONS {
            return None;
        }
        *seats.entry(peer).or_default() += 1;
        Some(Self { all: all.clone(), peer })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut seats = lock(&self.all);
        if let Some(own) = seats.remove(&self.peer).filter(|&own| own > 1) {
            seats.insert(self.peer, own - 1);
        }
    }
}

fn acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let unusable = |path: &Path, cause: &dyn std::fmt::Display| {
        let next = "--tls-cert takes a PEM chain, and --tls-key its PEM key with no passphrase.";
        Error::new(Code::InvalidSettings, format!("{} cannot be used for TLS: {cause}.", path.display()), next)
    };
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.map_err(|cause| unusable(chain, &cause))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| unusable(key, &cause))?;
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(Error::internal)?.with_no_client_auth();
    Ok(Arc::new(builder.with_single_cert(certificates, secret).map_err(|cause| unusable(chain, &cause))?).into())
}
