//! Turns what went wrong with a registry into an error that names the cause and the next step.
//!
//! A registry's own words are never quoted: they may echo a login, and they would reach a model.

use std::fmt::Display;
use std::time::Duration;

use hyper::{StatusCode, header};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use quaymaster_model::docker::Repository;
use quaymaster_model::registry::RETRY_AFTER;
use quaymaster_model::{Code, Error, HostName, Result};
use url::{Position, Url};

use super::credentials::Login;
use super::http::Reply;

const CHECK_NETWORK: &str = "Check that it is up, and that the host can reach it without a proxy.";

/// `HOST[:PORT]`. The rest of a redirect's address may be signed.
pub fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

pub fn refused(repository: &Repository, reply: &Reply, host: &HostName, login: Result<Option<Login>>) -> Error {
    let registry = &repository.registry;
    match reply.status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            let to_whom = match login {
                Ok(Some(_)) => "to the stored login",
                Ok(None) => "without a login",
                Err(unreadable) => return unreadable,
            };
            let message = format!("{registry} denies {} {to_whom}, or has no such repository.", repository.path);
            Error::new(Code::ImageAccessDenied, message, format!("Run `docker login {registry}` for {host}."))
        }
        StatusCode::NOT_FOUND => Error::new(
            Code::ImageNotFound,
            format!("{registry} has no such repository or tag."),
            "Check whether the image has moved, or its tag was withdrawn.",
        ),
        StatusCode::TOO_MANY_REQUESTS => {
            Error::new(Code::RegistryRateLimited, format!("{registry} limits requests."), "Try again later.")
                .with(RETRY_AFTER, reply.header(header::RETRY_AFTER).and_then(seconds_to_wait))
        }
        status => odd(&reply.url, &format!("answered with status {}", status.as_u16())),
    }
}

/// The header holds seconds or a date.
fn seconds_to_wait(value: &str) -> Option<i64> {
    let until = || Some(DateTimeParser::new().parse_timestamp(value).ok()?.duration_since(Timestamp::now()).as_secs());
    value.parse().ok().or_else(until)
}

pub fn odd(url: &Url, what: &str) -> Error {
    let message = format!("{} {what}.", authority(url));
    Error::new(Code::RegistryUnavailable, message, "Try again later, or look at the registry and its proxy.")
}

pub fn unreachable(name: &str, cause: impl Display) -> Error {
    Error::new(Code::RegistryUnavailable, format!("{name} cannot be reached: {cause}."), CHECK_NETWORK)
}

pub fn silent(name: &str, deadline: Duration) -> Error {
    unreachable(name, format_args!("no answer in {}s", deadline.as_secs()))
}

pub fn untrusted(name: &str, cause: impl Display) -> Error {
    Error::new(
        Code::RegistryTlsFailed,
        format!("TLS with {name} failed: {cause}."),
        format!("Put its CA in /etc/docker/certs.d/{name}/ca.crt, or name it in the engine's insecure-registries."),
    )
}
