//! `quaymaster serve`.

use std::process::ExitCode;
use std::sync::Arc;

use quaymaster_engine::Engine;
use quaymaster_model::{Access, Caller, Code, Error, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::terminal;
use crate::connect::App;
use crate::http::{self, Listener};
use crate::settings::{Http, foreign_log_level};

const HEALTH_DEADLINE: std::time::Duration = std::time::Duration::from_secs(4);
const FIRST_TOKEN: &str = "first";
const SHORTEST_GOOD_TOKEN: usize = 16;

pub async fn run(engine: &Arc<Engine>, settings: Http) -> Result<ExitCode> {
    let own_token = engine.settings().auth_token.as_ref();
    if own_token.is_some() && !settings.needs_token {
        let message = "A token is set, and authentication is turned off.";
        return Err(Error::new(Code::InvalidSettings, message, "Drop MCP_AUTH_TOKEN, or --no-auth."));
    }
    let listener = Listener::bind(&settings.listen, settings.port, settings.tls.as_ref()).await?;
    let origin = settings.origin(listener.port());
    if let Some(level) = foreign_log_level() {
        tracing::warn!("LOG_LEVEL cannot be `{level}`, so it is passed over");
    }
    if !settings.needs_token {
        tracing::warn!("[security] WARNING: no token is needed, so whoever reaches {origin} controls the hosts");
    } else if own_token.is_some_and(|token| token.expose().len() < SHORTEST_GOOD_TOKEN) {
        tracing::warn!("[security] WARNING: MCP_AUTH_TOKEN is short enough to guess");
    } else if own_token.is_none() && engine.tokens().await?.is_empty() {
        welcome(engine, &origin).await?;
    }
    tracing::info!(url = origin, "listening");
    http::serve(engine, settings, listener).await;
    Ok(ExitCode::SUCCESS)
}

/// Under TLS it only connects, since the certificate is for another name.
pub async fn health(settings: &Http) -> Result<ExitCode> {
    let origin = settings.own_origin();
    let address = origin.rsplit('/').next().unwrap_or_default();
    let asking = async {
        let (mut link, mut status) = (TcpStream::connect(address).await?, *b"HTTP/1.1 200");
        if settings.tls.is_none() {
            let host = settings.allowed_hosts.first().map_or(address, String::as_str);
            link.write_all(format!("GET /health HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes())
                .await?;
            link.read_exact(&mut status).await?;
        }
        std::io::Result::Ok(status.ends_with(b"200"))
    };
    match tokio::time::timeout(HEALTH_DEADLINE, asking).await {
        Ok(Ok(true)) => Ok(terminal::print("ok")),
        _ => Err(Error::new(
            Code::WebUnavailable,
            format!("{origin} does not answer."),
            "Start `quaymaster serve`, or read its log.",
        )),
    }
}

/// A log is no place for a token, so one is made only where a person is looking.
async fn welcome(engine: &Engine, origin: &str) -> Result<()> {
    if !terminal::has_person() {
        tracing::warn!("there is no token yet: make one with `quaymaster token create NAME`");
        return Ok(());
    }
    let token = engine.create_token(FIRST_TOKEN, Access::default(), None, Caller::Shell(terminal::user())).await?;
    terminal::say(&format!(
        "\nThis is the token `{FIRST_TOKEN}`, shown only this once. Connect a client with it:\n\n  {}\n\n\
         `quaymaster connect CLIENT` has the others. For the console at {origin}, run `quaymaster password`.\n",
        App::ClaudeCode.over_http(origin, &token).text
    ));
    Ok(())
}
