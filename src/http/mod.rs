//! `quaymaster serve`: the routes, and what stands in front of them.

mod access_log;
mod bearer;
mod gate;
mod listener;
mod metrics;
mod openapi;
mod pages;
mod rest;
mod throttle;

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use quaymaster_engine::{Engine, Identity};
use serde_json::json;

pub use gate::{Gate, Visit};
pub use listener::Listener;
pub use throttle::Throttle;

use crate::console::Console;
use crate::mcp::Endpoint;
use crate::settings::Http;

pub const LARGEST_BODY: usize = 32 << 20;
const BODY_DEADLINE: Duration = Duration::from_secs(60);
const RECOVERY_INTERVAL: Duration = Duration::from_secs(30);

struct Site {
    engine: Arc<Engine>,
    mcp: Endpoint,
    console: Arc<Console>,
    needs_token: bool,
    failed_logins: Throttle,
    responses: Arc<metrics::Responses>,
}

/// Serves until the engine is stopping, and the open requests have been answered.
pub async fn serve(engine: &Arc<Engine>, settings: Http, listener: Listener) {
    let site = Arc::new(Site {
        engine: engine.clone(),
        mcp: Endpoint::start(engine, &settings),
        console: Console::with_sign_in(engine, listener.port()),
        needs_token: settings.needs_token,
        failed_logins: Throttle::new(),
        responses: Arc::default(),
    });
    let recovering = engine.clone();
    tokio::spawn(async move {
        while !recovering.stopping().is_cancelled() {
            if let Err(error) = recovering.recover().await {
                tracing::warn!("{error}");
            }
            tokio::time::sleep(RECOVERY_INTERVAL).await;
        }
    });
    let gate = Gate::new(engine, settings, routes(&site)).logging(site.responses.clone());
    listener.serve(gate, engine.stopping()).await;
}

fn routes(site: &Arc<Site>) -> Router {
    let for_agents = Router::new()
        .route("/mcp", any(mcp))
        .route("/mcp/", any(mcp))
        .route("/api/mcp", any(mcp))
        .route("/tools/{name}", post(rest::call))
        .route("/openapi.json", get(openapi::document))
        .route("/metrics", get(metrics::show))
        .route_layer(from_fn_with_state(site.clone(), bearer::require));
    let for_readers = Router::new()
        .route("/docs", get(pages::index))
        .route("/docs/{name}", get(pages::page))
        .route("/llms.txt", get(pages::llms))
        .route("/llms-small.txt", get(pages::llms_small))
        .route("/llms-full.txt", get(pages::llms_full))
        .route_layer(from_fn_with_state(site.clone(), bearer::require_unless_signed_in));
    for_agents
        .merge(for_readers)
        .route("/health", get(async || Json(json!({ "status": "ok" }))))
        .with_state(site.clone())
        .merge(site.console.routes())
        .method_not_allowed_fallback(async || {
            let message = "This route does not take that method.";
            refuse(StatusCode::METHOD_NOT_ALLOWED, "invalid_argument", message, "Call a tool with POST.")
        })
        .fallback(async || refuse(StatusCode::NOT_FOUND, "not_found", "There is no such route.", "/docs lists them."))
}

async fn mcp(
    State(site): State<Arc<Site>>,
    Extension(identity): Extension<Identity>,
    Extension(visit): Extension<Visit>,
    request: Request,
) -> Result<Response, Response> {
    let (parts, body) = request.into_parts();
    Ok(site.mcp.answer(parts, read_body(body, LARGEST_BODY).await?, identity, visit).await)
}

pub async fn read_body(body: Body, most: usize) -> Result<Bytes, Response> {
    let too_large = || {
        let message = format!("The body is broken, or larger than {}.", quaymaster_text::units::bytes(most as u64));
        refuse(StatusCode::PAYLOAD_TOO_LARGE, "too_large", &message, "Send less in one call.")
    };
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_DEADLINE, to_bytes(body, most)).await {
        Ok(read) => read.map_err(|_| too_large()),
        Err(_) => Err(refuse(StatusCode::REQUEST_TIMEOUT, "timeout", "The body took over a minute.", "Send it again.")),
    }
}

/// In the shape of a tool's failure.
pub fn refuse(status: StatusCode, code: &str, message: &str, next: &str) -> Response {
    (status, Json(json!({ "error": code, "message": message, "changed": "no", "next": next }))).into_response()
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn accepts(headers: &HeaderMap, kind: &str) -> bool {
    header_text(headers, "accept").is_some_and(|kinds| kinds.contains(kind))
}
