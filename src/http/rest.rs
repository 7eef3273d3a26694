//! `POST /tools/NAME`.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use quaymaster_engine::{Call, Client, Identity, Kind, Reply};
use quaymaster_model::tool::Arguments;
use quaymaster_model::{Code, Error};
use serde::Deserialize;
use tracing::Instrument;

use super::{LARGEST_BODY, Site, Visit, accepts, read_body};

impl Client for Visit {
    fn console(&self) -> Option<&str> {
        Some(&self.origin)
    }
}

pub async fn call(
    State(site): State<Arc<Site>>,
    Extension(identity): Extension<Identity>,
    Extension(visit): Extension<Visit>,
    Path(tool): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Response> {
    let reply = match arguments(&read_body(body, LARGEST_BODY).await?) {
        Ok(arguments) => {
            let calling = site.engine.call_unasked(Call { identity, tool, arguments, answer: None }, &visit);
            calling.instrument(tracing::error_span!("request", req = visit.id)).await
        }
        Err(error) => site.engine.exit().reply(Err(error)),
    };
    let status = status(&reply);
    Ok(match reply.kind() {
        _ if accepts(&headers, "text/plain") && !accepts(&headers, "application/json") => {
            (status, reply.into_text()).into_response()
        }
        // Some clients show a model the body alone.
        Kind::Preview => {
            let mut data = reply.data().clone();
            data.shift_insert(0, "preview".to_owned(), "Nothing has changed.".into());
            (status, Json(data)).into_response()
        }
        Kind::Answer | Kind::Failure => (status, Json(reply.data())).into_response(),
    })
}

fn arguments(body: &[u8]) -> Result<Arguments, Error> {
    match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii() {
        b"" | b"null" => Ok(Arguments::new()),
        json => serde_json::from_slice(json).map_err(|cause| {
            let message = format!("The body is no JSON object (line {}, column {}).", cause.line(), cause.column());
            Error::argument(message, r#"Send the arguments as {"name": "value"}."#)
        }),
    }
}

/// Never 401, which log readers take for a guessed token.
fn status(reply: &Reply) -> StatusCode {
    let code = match reply.kind() {
        Kind::Answer => return StatusCode::OK,
        Kind::Preview => return StatusCode::ACCEPTED,
        Kind::Failure => reply.data().get("error").and_then(|code| Code::deserialize(code).ok()),
    };
    match code.unwrap_or(Code::Internal) {
        Code::InvalidArgument | Code::Ambiguous => StatusCode::BAD_REQUEST,
        Code::ReadOnly
        | Code::Protected
        | Code::NotARead
        | Code::NotApproved
        | Code::Denied
        | Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::UnknownTool | Code::UnknownHost | Code::NotFound => StatusCode::NOT_FOUND,
        Code::Conflict | Code::StalePlan | Code::ChangedSince | Code::PortInUse | Code::Expired => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Internal | Code::InvalidSettings | Code::StateUnavailable => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Timeout => StatusCode::GATEWAY_TIMEOUT,
        Code::HostUnreachable | Code::DockerUnavailable | Code::WebUnavailable | Code::AuthFailed => {
            StatusCode::BAD_GATEWAY
        }
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}
