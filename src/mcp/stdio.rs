//! JSON-RPC lines on stdin and stdout. Unlike rmcp's own transport, it answers every broken line.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use quaymaster_engine::Engine;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::Handler;
use crate::console::Desk;

const LONGEST_MESSAGE: u64 = 32 << 20;
/// Looking after what an earlier process left can wait until the first replies are out.
const RECOVERY_DELAY: Duration = Duration::from_millis(200);

/// Serves until stdin closes.
pub async fn serve_stdio(engine: &Arc<Engine>) {
    let recovering = engine.clone();
    tokio::spawn(async move {
        tokio::time::sleep(RECOVERY_DELAY).await;
        if let Err(error) = recovering.recover().await {
            tracing::warn!("{error}");
        }
    });
    match (Handler { engine: engine.clone(), desk: Some(Desk::new(engine).into()) }).serve(Stdio::start()).await {
        Ok(running) => drop(running.waiting().await),
        Err(cause) => tracing::info!("the client left before it began: {cause}"),
    }
}

struct Stdio {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Stdio {
    fn start() -> Self {
        let (sender, incoming) = mpsc::channel(16);
        std::thread::spawn(move || read_messages(&mut io::stdin().lock(), &sender));
        Self { incoming }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        // A client that is slow to read must not hold up running operations.
        let writing = tokio::task::spawn_blocking(move || write_line(&message));
        async { writing.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_messages(input: &mut impl BufRead, sender: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut has_seen_request = false;
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_MESSAGE).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() as u64 == LONGEST_MESSAGE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let message = format!("The message is larger than {} MiB. Send less in one call.", LONGEST_MESSAGE >> 20);
            write_line(&refusal(&Value::Null, ErrorCode::INVALID_REQUEST, &message))?;
            continue;
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice::<ClientJsonRpcMessage>(line) {
            _ if line.is_empty() => {}
            Ok(message) => {
                has_seen_request |= matches!(message, ClientJsonRpcMessage::Request(_));
                // rmcp gives up on a client that opens with a response.
                if has_seen_request && sender.blocking_send(message).is_err() {
                    return Ok(());
                }
            }
            Err(_) => explain(line).iter().try_for_each(write_line)?,
        }
    }
}

/// Says what is wrong with a line without quoting it.
pub fn explain(line: &[u8]) -> Option<Value> {
    match serde_json::from_slice::<Value>(line) {
        Err(cause) => {
            let message = format!("Not valid JSON at column {}. Send one JSON-RPC message at a time.", cause.column());
            Some(refusal(&Value::Null, ErrorCode::PARSE_ERROR, &message))
        }
        // Answering an answer could go back and forth for ever.
        Ok(json) if json.get("error").or(json.get("result")).is_some() => None,
        Ok(json) => {
            let id = json.get("id").filter(|id| id.is_string() || id.is_number()).unwrap_or(&Value::Null);
            let message = r#"Not a JSON-RPC 2.0 request. Send one object with "jsonrpc": "2.0", an id, a method and object params."#;
            Some(refusal(id, ErrorCode::INVALID_REQUEST, message))
        }
    }
}

pub fn refusal(id: &Value, code: ErrorCode, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}
