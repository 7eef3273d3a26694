use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::OptionFuture;
use futures_util::{StreamExt, TryStreamExt};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::{SignedDuration, Timestamp};
use quaymaster_model::docker::{ApiPath, parse};
use quaymaster_model::host::{ByteStream, EngineLink};
use quaymaster_model::plan::{self, EngineCall};
use quaymaster_model::{Changed, Code, Error, HostName, Result};
use serde_json::Value;

use super::bridge::{Bridge, SHARED_CONNECTIONS};
use super::version::ApiVersion;
use super::{Endpoint, refusal};
use crate::lock;
use crate::trace::{Trace, shape};
use crate::web::whole_body;

const PING_DEADLINE: Duration = Duration::from_secs(6);
pub const READ_DEADLINE: Duration = Duration::from_secs(30);
const LARGEST_BODY: usize = 64 << 20;
const KEPT_CONNECTIONS: usize = 8;

/// Clones share connections.
#[derive(Clone)]
pub struct Client {
    host: HostName,
    endpoint: Endpoint,
    http: legacy::Client<Endpoint, Full<Bytes>>,
    learned: Arc<Mutex<Learned>>,
}

/// What a request carries.
#[derive(Default)]
pub struct Content {
    pub kind: Option<&'static str>,
    pub bytes: Bytes,
    /// Asks for the connection to become a plain stream.
    pub upgrade: bool,
    pub registry_login: Option<String>,
}

impl Content {
    pub fn json(value: &Value) -> Self {
        Self { kind: Some("application/json"), bytes: value.to_string().into(), ..Self::default() }
    }
}

#[derive(Default)]
struct Learned {
    version: Option<ApiVersion>,
    /// The engine's clock is at least this far ahead of ours.
    clock_lead: Option<SignedDuration>,
}

impl Client {
    pub fn new(host: HostName, endpoint: Endpoint) -> Self {
        let http = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_max_idle_per_host(endpoint.bridge().map_or(KEPT_CONNECTIONS, |_| SHARED_CONNECTIONS))
            .build(endpoint.clone());
        Self { host, endpoint, http, learned: Arc::default() }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub async fn link(&self) -> Result<EngineLink> {
        let api_version = self.version().await?.to_string();
        let (now, lead) = (Timestamp::now(), self.learned().clock_lead.unwrap_or_default());
        let daemon = self.endpoint.bridge().and_then(|bridge| Some(bridge.locator.known()?.host.clone()));
        Ok(EngineLink { api_version, daemon, now: now.checked_add(lead).unwrap_or(now) })
    }

    /// An engine that is shutting down takes no new connection, but goes on answering on those that are open.
    pub async fn ping_anew(&self) -> Result<()> {
        Self::new(self.host.clone(), self.endpoint.clone()).version().await.map(drop)
    }

    pub async fn get(&self, path: &ApiPath) -> Result<Bytes> {
        let turn = OptionFuture::from(self.endpoint.bridge().map(Bridge::turn));
        let _turn = self.within(READ_DEADLINE, async { Ok(turn.await) }).await?;
        self.within(READ_DEADLINE, async {
            self.body(self.request(Method::GET, path, Content::default()).await?).await
        })
        .await
    }

    /// The reader of the stream sets its deadline.
    pub async fn stream(&self, path: &ApiPath) -> Result<ByteStream> {
        let response = self.within(READ_DEADLINE, self.request(Method::GET, path, Content::default())).await?;
        let (host, endpoint) = (self.host.clone(), self.endpoint.clone());
        let count = Trace::counter(&response);
        let chunks = response.into_body().into_data_stream().inspect_ok(move |chunk| count(chunk.len()));
        Ok(chunks.map(move |chunk| chunk.map_err(|cause| refusal::unreachable(&host, &endpoint, &cause))).boxed())
    }

    pub async fn send(&self, call: &EngineCall, registry_login: Option<String>) -> Result<Bytes> {
        let method = match call.method {
            plan::Method::Post => Method::POST,
            plan::Method::Delete => Method::DELETE,
        };
        self.version().await?;
        let exchange = async {
            let content = Content { registry_login, ..call.body.as_ref().map(Content::json).unwrap_or_default() };
            let accepted = self.request(method, &call.path, content).await?;
            self.body(accepted).await.map_err(|error| error.changed(Changed::Unknown))
        };
        match self.within(Duration::from_secs(call.deadline_seconds), exchange).await {
            Err(error) if error.code == Code::Timeout => Err(error.changed(Changed::Unknown)),
            answer => answer,
        }
    }

    /// A POST request whose connection becomes a plain stream.
    pub async fn upgrade(&self, path: &ApiPath, content: Content) -> Result<Upgraded> {
        let response = self.request(Method::POST, path, Content { upgrade: true, ..content }).await?;
        hyper::upgrade::on(response).await.map_err(|cause| {
            let message = format!("The engine does not hand over a stream to the container: {cause}.");
            Error::new(Code::DockerUnavailable, message, "If a proxy is in the way, let it pass upgraded connections.")
        })
    }

    /// A request in the agreed version, whose answer is a success.
    pub async fn request(&self, method: Method, path: &ApiPath, content: Content) -> Result<Response<Incoming>> {
        let mut version = self.version().await?;
        let mut renegotiated = false;
        loop {
            let response = self.exchange(method.clone(), &format!("/v{version}{path}"), &content).await?;
            let status = response.status();
            if status.is_success() || matches!(status, StatusCode::NOT_MODIFIED | StatusCode::SWITCHING_PROTOCOLS) {
                return Ok(response);
            }
            let message = refusal::message(&self.body(response).await?);
            if renegotiated || !refusal::is_about_version(status, &message) {
                let may_have_acted = !method.is_safe() && refusal::may_have_acted(status, &message);
                let changed = if may_have_acted { Changed::Unknown } else { Changed::No };
                return Err(refusal::refused(&self.host, status, &message).changed(changed));
            }
            // The engine was replaced, or is too new for the version that its ping suggested.
            version = self.negotiate_by_range().await?;
            renegotiated = true;
        }
    }

    async fn version(&self) -> Result<ApiVersion> {
        if let Some(version) = self.learned().version {
            return Ok(version);
        }
        // Logging in has deadlines of its own, and must not use up the ping's.
        if let Some(bridge) = self.endpoint.bridge() {
            bridge.locator.daemon().await?;
        }
        self.within(PING_DEADLINE, async {
            let ping = self.exchange(Method::GET, "/_ping", &Content::default()).await?;
            let newest = ping.headers().get("api-version").and_then(|value| ApiVersion::parse(value.to_str().ok()?));
            self.body(ping).await?;
            match newest {
                Some(newest) => Ok(*self.learned().version.insert(ApiVersion::agree(None, newest))),
                None => self.negotiate_by_range().await,
            }
        })
        .await
    }

    /// Slower than a ping, since the engine asks its runtime for a version too.
    async fn negotiate_by_range(&self) -> Result<ApiVersion> {
        let response = self.exchange(Method::GET, "/version", &Content::default()).await?;
        let status = response.status();
        let body = self.body(response).await?;
        if !status.is_success() {
            return Err(refusal::refused(&self.host, status, &refusal::message(&body)));
        }
        let range: Value = parse(&body)?;
        let bound = |name: &str| ApiVersion::parse(range[name].as_str()?);
        let newest =
            bound("ApiVersion").ok_or_else(|| refusal::refused(&self.host, status, "it names no API version"))?;
        Ok(*self.learned().version.insert(ApiVersion::agree(bound("MinAPIVersion"), newest)))
    }

    async fn exchange(&self, method: Method, target: &str, content: &Content) -> Result<Response<Incoming>> {
        let began = Instant::now();
        let attempt = || async {
            let mut request = Request::builder().method(&method).uri(format!("http://docker{target}"));
            if let Some(kind) = content.kind {
                request = request.header(header::CONTENT_TYPE, kind);
            }
            if let Some(login) = &content.registry_login {
                request = request.header("x-registry-auth", login);
            }
            if content.upgrade {
                request = request.header(header::CONNECTION, "Upgrade").header(header::UPGRADE, "tcp");
            }
            let request = request.body(Full::new(content.bytes.clone()));
            let request = request.map_err(|_| Error::argument("The request is too long.", "Use shorter values."))?;
            Ok(self.http.request(request).await)
        };
        let mut answer = attempt().await?;
        // A kept connection may have died unnoticed. Only a read is safe to send again.
        if method.is_safe() && answer.as_ref().is_err_and(|failure| !failure.is_connect()) {
            answer = attempt().await?;
        }
        let mut response = answer.map_err(|failure| {
            *self.learned() = Learned::default();
            let may_have_arrived = !method.is_safe() && !failure.is_connect();
            let changed = if may_have_arrived { Changed::Unknown } else { Changed::No };
            refusal::unreachable(&self.host, &self.endpoint, &failure).changed(changed)
        })?;
        Trace::attach(&mut response, "Docker", &method, || shape(target), began);
        self.read_clock(&response);
        Ok(response)
    }

    /// `Date` is cut to the second, so the best bound so far is kept while new ones agree with it.
    fn read_clock(&self, response: &Response<Incoming>) {
        let date = response.headers().get(header::DATE).filter(|_| !self.endpoint.is_on_this_machine());
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        let Some(theirs) = date.and_then(|date| parser.parse_timestamp(date.as_bytes()).ok()) else {
            return;
        };
        let lead = theirs.duration_since(Timestamp::now());
        let mut learned = self.learned();
        let still_holds =
            learned.clock_lead.filter(|&known| known > lead && known < lead + SignedDuration::from_secs(2));
        learned.clock_lead = Some(still_holds.unwrap_or(lead));
    }

    pub async fn body(&self, response: Response<Incoming>) -> Result<Bytes> {
        let body = whole_body(response, LARGEST_BODY).await;
        body.map_err(|cause| refusal::unreachable(&self.host, &self.endpoint, &*cause))?.ok_or_else(|| {
            let message = format!("Docker on {} sent more than {} MiB.", self.host, LARGEST_BODY >> 20);
            Error::new(Code::TooLarge, message, "Ask for less at a time.")
        })
    }

    pub async fn within<T>(&self, deadline: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| {
            let message =
                format!("Docker on {} ({}) did not answer in {}s.", self.host, self.endpoint, deadline.as_secs());
            Err(Error::new(Code::Timeout, message, "Check the host's load and the engine's own log, then try again."))
        })
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        lock(&self.learned)
    }
}
