//! Turns what went wrong with a request into an error that names the cause and the next step.

use std::io;

use hyper::StatusCode;
use quaymaster_model::docker::bare_cause;
use quaymaster_model::{Code, Error, HostName};
use quaymaster_text::terminal;
use serde_json::Value;

use super::Endpoint;

/// Anything longer that is not JSON is some proxy's error page.
const LONGEST_PLAIN_MESSAGE: usize = 300;

/// The engine's own words for a refusal.
pub fn message(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let text = match json["message"].as_str() {
        Some(text) => bare_cause(text).to_owned(),
        // Left out whole, since a cut before masking could leave part of a secret.
        None if body.len() > LONGEST_PLAIN_MESSAGE => "a page that is not Docker's".to_owned(),
        None => String::from_utf8_lossy(body).into_owned(),
    };
    terminal::plain(text.trim().trim_end_matches('.')).into_owned()
}

/// Whether a change that was refused may have been made, or half made, all the same.
pub fn may_have_acted(status: StatusCode, message: &str) -> bool {
    let is_from_gateway = matches!(status, StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT);
    let message = message.to_ascii_lowercase();
    let has_signalled = ["cannot restart", "cannot stop", "cannot kill"].iter().any(|words| message.starts_with(words));
    is_from_gateway || (status.is_server_error() && has_signalled)
}

pub fn is_about_version(status: StatusCode, message: &str) -> bool {
    status == StatusCode::BAD_REQUEST && message.starts_with("client version")
}

pub fn refused(host: &HostName, status: StatusCode, message: &str) -> Error {
    let says = |words: &str| message.contains(words);
    let (code, next) = match status {
        _ if says("port is already allocated") || says("address already in use") => {
            (Code::PortInUse, "Stop what holds the port, or publish another.")
        }
        _ if says("ultiple IDs found") => (Code::Ambiguous, "Give the name, or more of the id."),
        _ if says("HTTP request to an HTTPS server") => {
            (Code::DockerUnavailable, "For TLS, use a tcp:// address; with DOCKER_HOST, also set DOCKER_TLS_VERIFY=1.")
        }
        _ if says("nvalid signal") => (Code::InvalidArgument, "Use a name such as HUP or USR1."),
        _ if says("does not support reading") => {
            (Code::DockerError, "Read the logs where that driver sends them, or use the `local` log driver.")
        }
        StatusCode::NOT_FOUND => (Code::NotFound, "Check the name, or list what is there."),
        StatusCode::CONFLICT => (Code::Conflict, "inspect_container shows its state."),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            (Code::PermissionDenied, "If a socket proxy or an authorisation plugin is in the way, allow this there.")
        }
        _ => (Code::DockerError, "Mend what it names, then try again."),
    };
    Error::new(code, format!("Docker on {host} refused ({}): {message}.", status.as_u16()), next)
}

pub fn unreachable(host: &HostName, endpoint: &Endpoint, failure: &(dyn std::error::Error + 'static)) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(failure), |cause| cause.source()).collect();
    // SSH and sudo explain their own failures.
    let explained =
        causes.iter().find_map(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<Error>());
    if let Some(error) = explained {
        return error.clone();
    }
    let kind = causes.iter().rev().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    let next = match (endpoint, kind) {
        (Endpoint::Unix(_), Some(io::ErrorKind::PermissionDenied)) => {
            "Add this user to the socket's group (usually `docker`), and log in again."
        }
        (Endpoint::Unix(_), Some(io::ErrorKind::NotFound)) => {
            "Install or start Docker, or name its address with --host or DOCKER_HOST."
        }
        (Endpoint::Tcp { tls: Some(_), .. }, Some(io::ErrorKind::InvalidData | io::ErrorKind::Other)) => {
            "Point DOCKER_CERT_PATH or the host's `cert_path` at the engine's ca.pem, cert.pem and key.pem. \
             For an engine without TLS, use an http:// address."
        }
        _ => "Check that the engine is running and that the address is right.",
    };
    let cause = causes.last().unwrap_or(&failure);
    Error::new(Code::DockerUnavailable, format!("Docker on {host} ({endpoint}) does not answer: {cause}."), next)
}
