//! nginx's combined format, on stdout.

use std::fmt::Write;
use std::net::IpAddr;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::Request;
use axum::response::Response;
use futures_util::TryStreamExt;
use jiff::Timestamp;
use quaymaster_engine::Exit;

use super::Visit;
use super::metrics::Responses;
use crate::logging::STDOUT;

/// What nginx logs when the client leaves before the answer.
const CLIENT_LEFT: u16 = 499;

/// Written when it is dropped, however the request ends.
pub struct Line {
    client: IpAddr,
    request: String,
    status: u16,
    bytes: u64,
    /// From the referrer on.
    tail: String,
    responses: Arc<Responses>,
}

impl Line {
    /// Queries are left out, since people put tokens in them.
    pub fn of(request: &Request<Body>, visit: &Visit, exit: &Exit, responses: Arc<Responses>) -> Self {
        let field = |text: &str| escape(&exit.line(text));
        let header = |name| request.headers().get(name).map_or("-".into(), |it| String::from_utf8_lossy(it.as_bytes()));
        let referrer = field(header("referer").split('?').next().unwrap_or_default());
        let target = format!("{} {}", request.method(), request.uri().path());
        Self {
            client: visit.client,
            request: format!("{} {:?}", field(&target), request.version()),
            status: CLIENT_LEFT,
            bytes: 0,
            tail: format!("\"{referrer}\" \"{}\" req={}", field(&header("user-agent")), visit.id),
            responses,
        }
    }

    pub fn unread(client: IpAddr, status: u16, responses: Arc<Responses>) -> Self {
        Self { client, request: "-".to_owned(), status, bytes: 0, tail: "\"-\" \"-\"".to_owned(), responses }
    }

    /// A stream is logged at its end.
    pub fn follow(mut self, response: Response) -> Response {
        self.status = response.status().as_u16();
        match response.body().size_hint().exact() {
            Some(bytes) => {
                self.count(bytes);
                response
            }
            None => response.map(|body| {
                Body::from_stream(body.into_data_stream().inspect_ok(move |chunk| self.count(chunk.len() as u64)))
            }),
        }
    }

    fn count(&mut self, bytes: u64) {
        self.bytes += bytes;
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let Self { client, request, status, bytes, tail, responses } = self;
        let time = Timestamp::now().strftime("%d/%b/%Y:%H:%M:%S +0000");
        STDOUT.write(format!("{client} - - [{time}] \"{request}\" {status} {bytes} {tail}"));
        responses.count(*status);
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => escaped.push(byte.into()),
            _ => drop(write!(escaped, "\\x{byte:02X}")),
        }
    }
    escaped
}
