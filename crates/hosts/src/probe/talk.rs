//! Speaks TLS, HTTP and MCP over a connection, and keeps nothing of a body but an MCP server's name.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{ACCEPT, CONTENT_TYPE, HOST, LOCATION, SERVER, USER_AGENT};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use quaymaster_model::network::{Probe, Reached, ServerInfo, Speech, Target};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_util::io::InspectReader;

use super::certificate;
use crate::Pipe;
use crate::web::AGENT;

const ANSWER_DEADLINE: Duration = Duration::from_secs(5);
/// For a service that may not speak HTTP at all, and then may wait for more.
const GUESS_DEADLINE: Duration = Duration::from_secs(2);
const LARGEST_HANDSHAKE: usize = 256 << 10;
const SESSION: &str = "mcp-session-id";
const CLOSED: &str =
    "It accepts the connection, and closes it unanswered. So does a published port with nothing behind it.";

#[derive(PartialEq, Eq)]
pub enum Ending {
    Done,
    MayWantTls,
}

pub async fn converse(mut pipe: Pipe, target: &Target, probe: &mut Probe) -> Ending {
    if matches!(target.speech, Speech::Https | Speech::Tls) {
        let shaken = timeout(ANSWER_DEADLINE, certificate::shake_hands(pipe, &target.host)).await;
        match shaken.unwrap_or_else(|_| Err("it does not answer".to_owned())) {
            Ok((secure, certificate)) => (pipe, probe.certificate) = (secure, certificate),
            Err(cause) => {
                probe.detail = Some(format!("It accepts the connection, but TLS fails: {cause}."));
                probe.outcome = Reached::Unanswered;
                return Ending::Done;
            }
        }
    }
    if matches!(target.speech, Speech::Nothing | Speech::Tls) {
        return Ending::Done;
    }
    let deadline = if target.speech == Speech::Guess { GUESS_DEADLINE } else { ANSWER_DEADLINE };
    // hyper's error depends on who was quicker, so it cannot tell a greeting from a bare close.
    let mut has_spoken = false;
    let pipe = InspectReader::new(pipe, |bytes: &[u8]| has_spoken |= !bytes.is_empty());
    let answer = timeout(deadline, ask(pipe, target, probe)).await;
    let is_closed = matches!(answer, Ok(Err(_))) && !has_spoken;
    let (detail, ending) = match answer {
        Ok(Ok(())) if probe.http_status == Some(StatusCode::BAD_REQUEST.as_u16()) => return Ending::MayWantTls,
        _ if probe.http_status.is_some() => return Ending::Done,
        Ok(_) if is_closed => (CLOSED.to_owned(), Ending::MayWantTls),
        Ok(_) => ("It accepts the connection, and does not speak HTTP.".to_owned(), Ending::MayWantTls),
        Err(_) => {
            (format!("It accepts the connection, and gives no HTTP answer in {}s.", deadline.as_secs()), Ending::Done)
        }
    };
    // Where no protocol was named, another one than HTTP is as good.
    if target.speech != Speech::Guess || is_closed {
        probe.outcome = Reached::Unanswered;
    }
    probe.detail = Some(detail);
    ending
}

async fn ask(pipe: impl AsyncRead + AsyncWrite + Unpin, target: &Target, probe: &mut Probe) -> hyper::Result<()> {
    let (mut sender, connection) = handshake(TokioIo::new(pipe)).await?;
    let mut exchange = std::pin::pin!(exchange(&mut sender, target, probe));
    tokio::select! {
        done = &mut exchange => done,
        // What the connection read before it ended is still to be looked at.
        ended = connection => {
            let done = exchange.await;
            ended.and(done)
        }
    }
}

async fn exchange(sender: &mut SendRequest<Full<Bytes>>, target: &Target, probe: &mut Probe) -> hyper::Result<()> {
    let is_mcp =
        target.path.split('?').next().unwrap_or_default().split('/').any(|part| part.eq_ignore_ascii_case("mcp"));
    let client = json!({ "name": "quaymaster", "version": env!("CARGO_PKG_VERSION") });
    let parameters = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let initialize = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters });
    let (method, body) = if is_mcp { (Method::POST, initialize.to_string()) } else { (Method::GET, String::new()) };
    let Ok(first) = request(method, target, is_mcp).body(body.into()) else { return Ok(()) };
    let response = sender.send_request(first).await?;
    let header =
        |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    probe.http_status = Some(response.status().as_u16());
    probe.server = header(SERVER);
    // A query can hold a session's token.
    probe.redirects_to = header(LOCATION).and_then(|to| to.split(['?', '#', ';']).next().map(str::to_owned));
    if is_mcp && response.status().is_success() {
        let session = response.headers().get(SESSION).cloned();
        probe.server_info = server_info(response).await;
        // A server keeps only so many sessions.
        if let Some(Ok(end)) =
            session.map(|id| request(Method::DELETE, target, false).header(SESSION, id).body(Full::default()))
        {
            sender.ready().await?;
            sender.send_request(end).await?;
        }
    }
    Ok(())
}

fn request(method: Method, target: &Target, is_mcp: bool) -> hyper::http::request::Builder {
    let authority = target.to_string();
    let usual_port = if target.speech == Speech::Https { ":443" } else { ":80" };
    let head = Request::builder()
        .method(method)
        .uri(&target.path)
        .header(HOST, authority.strip_suffix(usual_port).unwrap_or(&authority))
        .header(USER_AGENT, AGENT);
    match is_mcp {
        true => head.header(ACCEPT, "application/json, text/event-stream").header(CONTENT_TYPE, "application/json"),
        false => head.header(ACCEPT, "*/*"),
    }
}

/// The answer is JSON, or an event of a stream that may stay open.
async fn server_info(response: Response<Incoming>) -> Option<ServerInfo> {
    let (mut body, mut read) = (response.into_body(), Vec::new());
    let in_message = |json: &str| {
        serde_json::from_value(serde_json::from_str::<Value>(json).ok()?.pointer_mut("/result/serverInfo")?.take()).ok()
    };
    while read.len() < LARGEST_HANDSHAKE {
        let data = body.frame().await?.ok()?.into_data().ok()?;
        read.extend_from_slice(&data);
        if data.contains(&b'}') {
            let text = String::from_utf8_lossy(&read);
            let found =
                in_message(&text).or_else(|| text.lines().find_map(|line| in_message(line.strip_prefix("data:")?)));
            if found.is_some() {
                // The connection takes another request only once this answer has ended.
                let _ = timeout(Duration::from_millis(200), body.frame()).await;
                return found;
            }
        }
    }
    None
}
