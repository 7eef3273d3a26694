//! Streamable HTTP: stateless, unless the client opens a session.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use quaymaster_engine::{Engine, Identity};
use rmcp::model::ErrorCode;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tracing::Span;

use super::Handler;
use super::sessions::Sessions;
use super::stdio::{explain, refusal};
use crate::http::{LARGEST_BODY, Visit, accepts, header_text};
use crate::settings::Http;

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";

pub struct Endpoint {
    engine: Arc<Engine>,
    stateless: StreamableHttpService<Handler, LocalSessionManager>,
    stateful: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<Sessions>,
}

/// What the handler knows of the HTTP request behind a message.
#[derive(Clone)]
pub struct Exchange {
    pub identity: Identity,
    pub origin: String,
    pub span: Span,
    pub has_session: bool,
    pub accepts_stream: bool,
}

#[derive(serde::Deserialize)]
struct Envelope {
    #[serde(rename = "jsonrpc")]
    _version: serde::de::IgnoredAny,
    method: Option<String>,
}

impl Endpoint {
    pub fn start(engine: &Arc<Engine>, settings: &Http) -> Self {
        let sessions = Arc::new(Sessions::new(settings.session_ttl, settings.max_sessions));
        let service = |has_sessions: bool| {
            // The checks of Host and Origin lie in front of every route.
            let config = StreamableHttpServerConfig::default().disable_allowed_hosts().disable_allowed_origins();
            let config = config.with_legacy_session_mode(has_sessions).with_json_response(true).with_sse_retry(None);
            let handler = Handler { engine: engine.clone(), desk: None };
            let config = config.with_max_request_body_bytes(LARGEST_BODY);
            StreamableHttpService::new(move || Ok(handler.clone()), sessions.manager.clone(), config)
        };
        let (swept, interval) = (sessions.clone(), settings.session_cleanup);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(interval).await;
                swept.close_expired().await;
            }
        });
        Self { engine: engine.clone(), stateless: service(false), stateful: service(true), sessions }
    }

    pub fn session_count(&self) -> usize {
        self.sessions.count()
    }

    pub async fn answer(&self, mut parts: Parts, body: Bytes, identity: Identity, visit: Visit) -> Response {
        let accepts_stream = accepts(&parts.headers, EVENT_STREAM);
        let version = header_text(&parts.headers, "mcp-protocol-version").unwrap_or_default();
        let is_modern = super::is_modern(version);
        let session = header_text(&parts.headers, SESSION_ID).filter(|_| !is_modern).map(str::to_owned);
        let mut opens_session = false;
        if parts.method == Method::POST {
            let envelope =
                serde_json::from_slice::<Envelope>(&body).ok().filter(|_| body.trim_ascii().starts_with(b"{"));
            let Some(envelope) = envelope else {
                return (StatusCode::BAD_REQUEST, Json(explain(&body))).into_response();
            };
            opens_session = envelope.method.as_deref() == Some("initialize") && accepts_stream && !is_modern;
            // rmcp insists on both, and `curl` sends neither.
            parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
            parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        // A client that starts over may still send its old id.
        let session = session.filter(|_| !opens_session);
        // The id lets its token's holder into the session, so the log gets only its start.
        let sid = session.as_deref().map(|id| id.chars().filter(char::is_ascii_hexdigit).take(8).collect::<String>());
        let span = tracing::error_span!("request", req = visit.id, sid);
        let has_session = opens_session || session.is_some();
        let exchange = Exchange { identity: identity.clone(), origin: visit.origin, span, has_session, accepts_stream };
        parts.extensions.insert(exchange);
        if session.is_none() {
            parts.headers.remove(SESSION_ID);
        }
        let request = Request::from_parts(parts, Body::from(body));
        match session {
            Some(id) => self.continue_session(&id, request, &identity).await,
            None if opens_session => self.open_session(request, &identity).await,
            None => self.stateless.handle(request).await.map(Body::new),
        }
    }

    async fn open_session(&self, request: Request<Body>, identity: &Identity) -> Response {
        let response = self.stateful.handle(request).await.map(Body::new);
        match header_text(response.headers(), SESSION_ID).map(Into::into) {
            Some(id) if !self.sessions.admit(Arc::clone(&id), identity).await => {
                refuse(StatusCode::SERVICE_UNAVAILABLE, "Every session is busy. Try again, or raise MCP_MAX_SESSIONS.")
            }
            _ => response,
        }
    }

    async fn continue_session(&self, id: &str, request: Request<Body>, identity: &Identity) -> Response {
        let Some(in_use) = self.sessions.enter(id, identity) else {
            return refuse(StatusCode::NOT_FOUND, "The session has expired, or is not this token's. Initialize again.");
        };
        let method = request.method().clone();
        let response = self.stateful.handle(request).await.map(Body::new);
        if method == Method::DELETE && response.status().is_success() {
            self.sessions.close(&id.into()).await;
        }
        match header_text(response.headers(), "content-type") {
            Some(EVENT_STREAM) if method == Method::GET => {
                let (engine, caller) = (self.engine.clone(), identity.caller.clone());
                let ended = async move { engine.stopping().run_until_cancelled(engine.revocation(&caller)).await };
                response.map(|body| Body::from_stream(body.into_data_stream().take_until(ended)))
            }
            Some(EVENT_STREAM) => response.map(|body| {
                Body::from_stream(body.into_data_stream().inspect(move |_| {
                    let _held_to_the_end = &in_use;
                }))
            }),
            _ => response,
        }
    }
}

fn refuse(status: StatusCode, message: &str) -> Response {
    (status, Json(refusal(&Value::Null, ErrorCode::INVALID_REQUEST, message))).into_response()
}
