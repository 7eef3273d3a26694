//! An HTTP client for the addresses that the settings name. It follows no redirect.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use quaymaster_model::{Changed, Code, Error, Result};
use tokio::sync::OnceCell;
use tokio_rustls::rustls::RootCertStore;
use url::{Position, Url};

use crate::tls::{connector, system_roots};
use crate::trace::Trace;

pub(crate) const AGENT: &str = concat!("quaymaster/", env!("CARGO_PKG_VERSION"));
const CONNECT_DEADLINE: Duration = Duration::from_secs(6);
const DEADLINE: Duration = Duration::from_secs(10);
/// Shorter than Node's, which closes an idle connection after five seconds.
const IDLE_LIFE: Duration = Duration::from_secs(4);

/// Displayed without its path and login, which may be secret.
#[derive(Clone)]
pub struct WebAddress(Url);

impl FromStr for WebAddress {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(Self).ok_or(())
    }
}

impl WebAddress {
    pub fn url(&self) -> &Url {
        &self.0
    }
}

impl fmt::Display for WebAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.origin().ascii_serialization())
    }
}

pub struct Web {
    /// What it is called in messages and in the log.
    name: &'static str,
    address: WebAddress,
    client: OnceCell<legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>>,
}

impl Web {
    pub fn new(name: &'static str, address: WebAddress) -> Self {
        Self { name, address, client: OnceCell::new() }
    }

    pub fn address(&self) -> &WebAddress {
        &self.address
    }

    /// One whole request to the address itself, whose answer is a success.
    pub async fn ask(&self, body: Option<String>, headers: &[(&str, &str)]) -> Result<Bytes> {
        let url = self.address.url();
        let mut request = Request::builder().method(if body.is_some() { Method::POST } else { Method::GET });
        request = request.uri(format!("{}{}", self.address, &url[Position::BeforePath..Position::AfterQuery]));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let exchange = async {
            let response =
                self.send(request.body(body.unwrap_or_default().into()).map_err(Error::internal)?, "/").await?;
            match response.status() {
                status if status.is_success() => self.body(response, 1 << 20).await,
                status => Err(self.failure(&format!("answered {status}"))),
            }
        };
        tokio::time::timeout(DEADLINE, exchange).await.unwrap_or_else(|_| Err(self.failure("did not answer in time")))
    }

    /// The caller sets the deadline. `route` is the request's path without its values.
    pub(crate) async fn send(&self, request: Request<Bytes>, route: &str) -> Result<Response<Incoming>> {
        let client = self.client.get_or_try_init(|| self.make_client()).await?;
        let (mut request, began) = (request.map(Full::new), Instant::now());
        let (method, headers) = (request.method().clone(), request.headers_mut());
        headers.insert(header::USER_AGENT, HeaderValue::from_static(AGENT));
        if let Some(login) = self.login() {
            headers.entry(header::AUTHORIZATION).or_insert(login);
        }
        let mut response = client.request(request).await.map_err(|failure| {
            let changed = if failure.is_connect() || method.is_safe() { Changed::No } else { Changed::Unknown };
            let kind = if failure.is_connect() { "connect" } else { "request" };
            let ms = began.elapsed().as_millis() as u64;
            tracing::warn!(upstream = self.name, %method, route, ms, errType = kind, "upstream request failed");
            self.broken(&failure).changed(changed)
        })?;
        Trace::attach(&mut response, self.name, &method, || route.to_owned(), began);
        Ok(response)
    }

    pub(crate) async fn body(&self, response: Response<Incoming>, most: usize) -> Result<Bytes> {
        whole_body(response, most).await.map_err(|cause| self.broken(&*cause))?.ok_or_else(|| {
            let message = format!("{} sent more than {} MiB.", self.name, most >> 20);
            Error::new(Code::TooLarge, message, "Ask for less at a time.")
        })
    }

    async fn make_client(&self) -> Result<legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>> {
        let roots = if self.address.0.scheme() == "https" { system_roots().await } else { RootCertStore::empty() };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_DEADLINE));
        let either = HttpsConnector::from((tcp, connector(Some(roots))?.config().clone()));
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        Ok(builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_LIFE).build(either))
    }

    fn login(&self) -> Option<HeaderValue> {
        let pair = format!("{}:{}", self.address.0.username(), self.address.0.password()?);
        let pair: Vec<u8> = percent_encoding::percent_decode_str(&pair).collect();
        format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into().ok()
    }

    pub(crate) fn broken(&self, failure: &(dyn std::error::Error + 'static)) -> Error {
        let cause = std::iter::successors(Some(failure), |cause| cause.source()).last().unwrap_or(failure);
        self.failure(&format!("does not answer: {cause}"))
    }

    fn failure(&self, what: &str) -> Error {
        let next = "Check that it runs, and its address in the settings. SSL_CERT_FILE names a private authority.";
        Error::new(Code::WebUnavailable, format!("{} ({}) {what}.", self.name, self.address), next)
    }
}

/// None if it is longer than `most`.
pub(crate) async fn whole_body(
    response: Response<Incoming>,
    most: usize,
) -> Result<Option<Bytes>, Box<dyn std::error::Error + Send + Sync>> {
    let count = Trace::counter(&response);
    match Limited::new(response.into_body(), most).collect().await {
        Ok(body) => Ok(Some(body.to_bytes()).inspect(|body| count(body.len()))),
        Err(cause) if cause.is::<LengthLimitError>() => Ok(None),
        Err(cause) => Err(cause),
    }
}
