//! Turns what went wrong with a request into an error that names the cause and the next step.

use std::io;

use hyper::StatusCode;
use quaymaster_model::{Code, Error, HostName};
use quaymaster_text::terminal;
use serde_json::Value;

use super::Endpoint;

/// The engine's own words for a refusal.
pub fn message(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let text = json["message"].as_str().map_or_else(|| String::from_utf8_lossy(body), Into::into);
    terminal::plain(text.trim().trim_end_matches('.')).into_owned()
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
            (Code::DockerUnavailable, "Use a tcp:// address for TLS.")
        }
        _ if says("does not support reading") => (
            Code::DockerError,
            "Read the logs where that driver sends them, or use the `local` log driver.",
        ),
        StatusCode::NOT_FOUND => (Code::NotFound, "Check the name, or list what is there."),
        StatusCode::CONFLICT => (Code::Conflict, "inspect_container shows its state."),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => (
            Code::PermissionDenied,
            "If a socket proxy or an authorisation plugin is in the way, allow this there.",
        ),
        _ => (Code::DockerError, "Mend what it names, then try again."),
    };
    Error::new(code, format!("Docker on {host} refused ({}): {message}.", status.as_u16()), next)
}

pub fn unreachable(
    host: &HostName,
    endpoint: &Endpoint,
    failure: &(dyn std::error::Error + 'static),
) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(failure), |cause| cause.source()).collect();
    let kind = causes
        .iter()
        .rev()
        .find_map(|cause| cause.downcast_ref::<io::Error>())
        .map(io::Error::kind);
    let next = match (endpoint, kind) {
        (Endpoint::Unix(_), Some(io::ErrorKind::PermissionDenied)) => {
            "Add this user to the socket's group (usually `docker`), and log in again."
        }
        (Endpoint::Unix(_), Some(io::ErrorKind::NotFound)) => {
            "Install or start Docker, or name its address with --host or DOCKER_HOST."
        }
        (
            Endpoint::Tcp { tls: Some(_), .. },
            Some(io::ErrorKind::InvalidData | io::ErrorKind::Other),
        ) => {
            "Point DOCKER_CERT_PATH or the host's `cert_path` at the engine's ca.pem, cert.pem and key.pem. \
             For an engine without TLS, use an http:// address."
        }
        _ => "Check that the engine is running and that the address is right.",
    };
    let cause = causes.last().unwrap_or(&failure);
    Error::new(
        Code::DockerUnavailable,
        format!("Docker on {host} ({endpoint}) does not answer: {cause}."),
        next,
    )
}
