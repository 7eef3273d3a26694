//! Turns a request's token into who is calling.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use quaymaster_engine::Identity;
use quaymaster_model::Caller;

use super::{Site, Throttle, Visit, accepts, header_text, refuse};

const HOW: &str = "On the server, run `quaymaster token create NAME`. Send it as `Authorization: Bearer TOKEN`.";

pub async fn require(
    State(site): State<Arc<Site>>,
    Extension(visit): Extension<Visit>,
    mut request: Request,
    next: Next,
) -> Result<Response, Response> {
    let identity = identify(&site, &visit, request.headers()).await?;
    request.extensions_mut().insert(identity);
    Ok(next.run(request).await)
}

pub async fn require_unless_signed_in(
    site: State<Arc<Site>>,
    visit: Extension<Visit>,
    mut request: Request,
    next: Next,
) -> Result<Response, Response> {
    if let Some(session) = site.console.session(request.headers()).await {
        request.extensions_mut().insert(session);
        return Ok(next.run(request).await);
    }
    if site.needs_token && accepts(request.headers(), "text/html") && !request.headers().contains_key("authorization") {
        return Err(Redirect::to("/login?next=/docs").into_response());
    }
    require(site, visit, request, next).await
}

async fn identify(site: &Site, visit: &Visit, headers: &HeaderMap) -> Result<Identity, Response> {
    let credentials = header_text(headers, "authorization").and_then(|value| value.trim().split_once(' '));
    let token = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let found = match token {
        Some(token) => site.engine.authenticate(token).await.map_err(|error| {
            tracing::error!(req = visit.id, "{error}");
            refuse(
                StatusCode::SERVICE_UNAVAILABLE,
                "state_unavailable",
                "Tokens cannot be read.",
                "See the server's log.",
            )
        })?,
        None => None,
    };
    let unauthorized = |message| {
        let challenge = [("www-authenticate", "Bearer realm=\"quaymaster\"")];
        (challenge, refuse(StatusCode::UNAUTHORIZED, "unauthorized", message, HOW)).into_response()
    };
    match (found, token) {
        (Some(identity), _) => Ok(identity),
        _ if !site.needs_token => Ok(Caller::Anonymous.into()),
        (None, None) => Err(unauthorized("This needs a token.")),
        (None, Some(_)) if site.failed_logins.allows(visit.client) => {
            Err(unauthorized("The token is wrong, revoked or expired."))
        }
        (None, Some(_)) => {
            let refusal = refuse(StatusCode::TOO_MANY_REQUESTS, "rate_limited", "Too many wrong tokens.", HOW);
            Err(([("retry-after", Throttle::WAIT_SECONDS)], refusal).into_response())
        }
    }
}
