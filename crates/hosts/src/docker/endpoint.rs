//! Opens byte streams to an engine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, io};

use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::TokioIo;
use quaymaster_model::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::bridge::Bridge;
use super::{Locator, discover};
use crate::{Address, Pipe};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Endpoint {
    Unix(PathBuf),
    Bridge(Arc<Bridge>),
    /// `tls` is the folder of Docker's TLS files.
    Tcp {
        host: String,
        port: u16,
        tls: Option<PathBuf>,
    },
}

pub trait Duplex: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Duplex for T {}

impl Connection for Pipe {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

impl Endpoint {
    pub fn of(locator: &Arc<Locator>) -> Result<Self> {
        let settings = &locator.settings;
        let bridge = |label: String| Self::Bridge(Arc::new(Bridge::new(locator.clone(), label)));
        Ok(match &settings.address {
            Address::Local => match discover::local_endpoint(settings)? {
                socket @ Self::Unix(_) if settings.sudo => bridge(format!("{socket} through sudo")),
                endpoint => endpoint,
            },
            Address::Ssh(target) => bridge(target.to_string()),
            Address::Unix(path) => Self::Unix(path.clone()),
            Address::Tcp { host, port, tls } => {
                let tls = tls.then(|| settings.cert_path.clone().unwrap_or_else(discover::cert_folder));
                Self::Tcp { host: host.clone(), port: *port, tls }
            }
        })
    }

    pub fn is_on_this_machine(&self) -> bool {
        matches!(self, Self::Unix(_)) || self.bridge().is_some_and(Bridge::is_on_this_machine)
    }

    pub fn bridge(&self) -> Option<&Bridge> {
        if let Self::Bridge(bridge) = self { Some(bridge) } else { None }
    }

    async fn open(&self) -> io::Result<Pipe> {
        match self {
            // Its steps have deadlines of their own.
            Self::Bridge(bridge) => bridge.open().await.map_err(io::Error::other),
            Self::Unix(path) => timeout(CONNECT_DEADLINE, crate::platform::connect_socket(path)).await?,
            Self::Tcp { host, port, tls } => {
                timeout(CONNECT_DEADLINE, Self::open_tcp(host.trim_matches(['[', ']']), *port, tls.as_deref())).await?
            }
        }
    }

    async fn open_tcp(host: &str, port: u16, tls: Option<&Path>) -> io::Result<Pipe> {
        // Read for each connection, so that renewed certificates need no restart.
        let connector = tls.map(tls_connector).transpose()?;
        let stream = TcpStream::connect((host, port)).await?;
        stream.set_nodelay(true)?;
        let Some(connector) = connector else { return Ok(Box::pin(stream)) };
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        Ok(Box::pin(connector.connect(name, stream).await?))
    }
}

fn tls_connector(folder: &Path) -> io::Result<TlsConnector> {
    let unreadable =
        |name: &str, cause| io::Error::other(format!("cannot read {}: {cause}", folder.join(name).display()));
    let certificates = |name: &str| {
        CertificateDer::pem_file_iter(folder.join(name))
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .and_then(|found| if found.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(found) })
            .map_err(|cause| unreadable(name, cause))
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates("ca.pem")?);
    let versions =
        ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into()).with_safe_default_protocol_versions();
    let builder = versions.map_err(io::Error::other)?.with_root_certificates(roots);
    let config = if folder.join("cert.pem").exists() {
        let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).map_err(|cause| unreadable("key.pem", cause))?;
        builder.with_client_auth_cert(certificates("cert.pem")?, key).map_err(|cause| {
            io::Error::other(format!("{} does not fit cert.pem: {cause}", folder.join("key.pem").display()))
        })?
    } else {
        builder.with_no_client_auth()
    };
    Ok(Arc::new(config).into())
}

impl tower_service::Service<Uri> for Endpoint {
    type Response = TokioIo<Pipe>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let endpoint = self.clone();
        Box::pin(async move { Ok(TokioIo::new(endpoint.open().await?)) })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bridge(bridge) => bridge.fmt(f),
            Self::Unix(path) => Address::Unix(path.clone()).fmt(f),
            Self::Tcp { host, port, tls } => {
                Address::Tcp { host: host.clone(), port: *port, tls: tls.is_some() }.fmt(f)
            }
        }
    }
}
