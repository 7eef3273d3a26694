//! One command in Dockhand's terminal, which echoes what is typed and gives no exit code.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use hyper_util::rt::TokioIo;
use quaymaster_model::dockhand::Request;
use quaymaster_model::files::Hash;
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::{fit, quote, terminal};
use serde_json::{Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::{Client, READ_DEADLINE};

/// Escaped, it still fits the shortest line that a shell's editor takes.
const BYTES_PER_LINE: usize = 150;
const MOST_OUTPUT: usize = 4 << 20;
const SHOWN_OUTPUT: usize = 30_000;
const INTERRUPT: &str = "\u{3}";

/// Only printable characters are typed, and the mark never is in one piece, so its echo cannot pass for it.
fn keystrokes(command: &str, mark: &str) -> String {
    let pieces = command
        .as_bytes()
        .chunks(BYTES_PER_LINE)
        .map(|piece| format!(" c=$c$({}; echo x); c=${{c%x}}\n", quote::printf(piece)));
    // Through a pipe, so that the command sees no terminal and starts no pager.
    let run = format!("{{ (eval \"$c\") </dev/null 2>&1; printf '%s%s %s ' code {mark} $?; }} | cat");
    let last = format!(" printf '%s%s\\n' begin {mark}; {run}; exit\n");
    format!(" unset HISTFILE; c=\n{}{last}", pieces.collect::<String>())
}

impl Client {
    pub async fn run_command(&self, route: &Request, command: &str, limit: Duration) -> Result<Value> {
        let key = generate_key();
        let headers = [
            ("connection", "Upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-version", "13"),
            ("sec-websocket-key", &key),
        ];
        let response = self.within(READ_DEADLINE, Changed::No, self.exchange(route, &headers)).await?;
        let link = hyper::upgrade::on(response)
            .await
            .map_err(|_| self.not_dockhand("opens no WebSocket, which a proxy may have to allow"))?;
        let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(link), Role::Client, None).await;
        let (mark, mut screen) = (Hash::of(key.as_bytes()).to_string()[..16].to_owned(), String::new());
        let input = |keys: &str| Message::text(json!({ "type": "input", "data": keys }).to_string());
        let conversation = async {
            let mut keys = Some(keystrokes(command, &mark));
            // What is typed before the first prompt may be lost.
            let mut first = tokio::time::timeout(Duration::from_secs(2), socket.next()).await.ok().flatten();
            loop {
                if let Some(Ok(message)) = first.take() {
                    let said: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
                    screen += said["data"].as_str().or(said["message"].as_str()).unwrap_or_default();
                    if said["type"] == "exit" || screen.len() > MOST_OUTPUT {
                        return;
                    }
                }
                if let Some(keys) = keys.take() {
                    let _ = socket.send(input(&keys)).await;
                }
                first = socket.next().await;
                if !matches!(first, Some(Ok(_))) {
                    return;
                }
            }
        };
        let is_late = tokio::time::timeout(limit, conversation).await.is_err();
        let screen = terminal::plain(&screen).into_owned();
        let begun = screen.split_once(&format!("begin{mark}\n")).map(|(_, rest)| rest);
        let ended = begun.and_then(|rest| rest.split_once(&format!("code{mark} ")));
        let shown = |text: &str| fit::shorten(&self.vault.masker().mask(text), SHOWN_OUTPUT);
        if let Some((output, code)) =
            ended.and_then(|(output, rest)| Some((output, rest.split(' ').next()?.parse::<u8>().ok()?)))
        {
            return Ok(json!({ "text": shown(output), "exit_code": code }));
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), socket.send(input(INTERRUPT))).await;
        let (code, message) = match begun {
            None => (Code::NoShell, "The command did not start."),
            Some(_) if is_late => (Code::Timeout, "The command had not ended in time, and was sent Ctrl-C."),
            Some(_) if screen.len() > MOST_OUTPUT / 2 => {
                (Code::TooLarge, "The command printed over 4 MiB, and was sent Ctrl-C.")
            }
            Some(_) => (Code::Interrupted, "The terminal closed before the command ended."),
        };
        let changed = if begun.is_some() { Changed::Unknown } else { Changed::No };
        Err(Error::new(code, message, "Check the container and `shell`, or raise `timeout`.")
            .with("text", shown(begun.unwrap_or(&screen)))
            .changed(changed))
    }
}
