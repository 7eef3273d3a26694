//! A pretend Dockhand that gives the recorded replies, keeps stacks, variables and jobs, and has the real one's faults.

use std::collections::{BTreeMap, HashMap};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

use crate::support::web::{Heard, Scripted, respond};
use crate::support::*;

pub const PASSWORD: &str = "lab-Passw0rd-test";
pub const TOKEN: &str = "dh_TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT";
pub const JSON: &str = "Content-Type: application/json\r\n";

pub fn recorded(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("recorded/replies.json")).unwrap()[name].take()
}

#[derive(Clone, Default)]
pub struct Stack {
    pub is_git: bool,
    pub compose: String,
    pub file: String,
    /// What `/env` has stored, with the secrets' real values.
    pub list: Vec<Value>,
}

#[derive(Default)]
pub struct State {
    pub stacks: BTreeMap<String, Stack>,
    /// The one cookie that is good. Zero: none.
    pub session: u32,
    pub logins: u32,
    /// Replies in the recorded form, by `METHOD /path`, that beat all others.
    pub canned: HashMap<String, Value>,
    /// How often each is still to be seen running, and its last state.
    pub jobs: HashMap<String, (u32, Value)>,
    /// What was last sent to each other route.
    stored: HashMap<String, Value>,
}

pub struct Dockhand {
    server: Scripted,
    state: Arc<Mutex<State>>,
}

impl Dockhand {
    pub fn new() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let demo = Stack {
            compose: "services:\n  app: {image: 'app:1', environment: [DB_PASSWORD=plum-Otter-4471]}\n".to_owned(),
            file: "# note\r\nMODE=blue\r\nexport Q=\"a b\"\r\n".to_owned(),
            list: vec![json!({"key": "PEPPER", "value": "fig-Walrus-9032", "isSecret": true})],
            ..Stack::default()
        };
        let git = Stack {
            is_git: true,
            list: [&demo.list[..], &[json!({"key": "MODE", "value": "blue", "isSecret": false})]].concat(),
            ..Stack::default()
        };
        state.lock().unwrap().stacks.extend([("demo".to_owned(), demo), ("fromgit".to_owned(), git)]);
        let shared = state.clone();
        let server = Scripted::new(move |heard, stream| {
            let reply = shared.lock().unwrap().answer(heard);
            send(&reply, heard, stream);
        });
        Self { server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn can(&self, route: &str, reply: Value) {
        self.state().canned.insert(route.to_owned(), reply);
    }

    pub fn anonymous(&self) -> User {
        User::new().with("DOCKHAND_URL", &self.server.url)
    }

    pub fn user(&self) -> User {
        self.anonymous().with("DOCKHAND_USERNAME", "labadmin").with("DOCKHAND_PASSWORD", PASSWORD)
    }

    /// A server that asks nobody. It needs its user's folder, so keep both.
    pub fn served(&self) -> (User, Server) {
        let user = self.user();
        let server = user.serve(&["--approval=off"]);
        (user, server)
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.server.heard()
    }

    /// The bodies of the requests that start with this, as in `PUT /api/stacks`.
    pub fn bodies(&self, start: &str) -> Vec<Value> {
        let matching = self.heard().into_iter().filter(|it| format!("{} {}", it.method, it.target).starts_with(start));
        matching.map(|it| serde_json::from_str(&it.body).unwrap_or_default()).collect()
    }
}

pub fn ok(body: Value) -> Value {
    json!({"status": 200, "body": body})
}

fn send(reply: &Value, heard: &Heard, stream: &mut TcpStream) {
    let (status, text) = (reply["status"].as_u64().unwrap() as u16, reply["body_text"].as_str());
    let kind = reply["content_type"].as_str().map_or(JSON.to_owned(), |kind| format!("Content-Type: {kind}\r\n"));
    let headers: String = reply["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| format!("{name}: {}\r\n", value.as_str().unwrap()))
        .collect();
    match status {
        101 => terminal(heard, stream),
        _ if kind.contains("event-stream") => {
            let _ = write!(stream, "HTTP/1.1 200 -\r\n{kind}Connection: close\r\n\r\n{}", text.unwrap());
            if reply["ends"] == true {
                let _ = stream.shutdown(std::net::Shutdown::Both);
            }
        }
        _ => respond(stream, status, &(kind + &headers), text.unwrap_or(&reply["body"].to_string())),
    }
}

/// A real shell on a real terminal.
fn terminal(heard: &Heard, stream: &mut TcpStream) {
    let accept =
        tungstenite::handshake::derive_accept_key(heard.headers["sec-websocket-key"].as_str().unwrap().as_bytes());
    write!(
        stream,
        "HTTP/1.1 101 -\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
    )
    .unwrap();
    let name = ["bash", "busybox"]
        .into_iter()
        .find(|name| heard.target.contains(name))
        .map_or("sh", |name| if name == "bash" { "bash --norc" } else { "busybox sh" });
    let mut shell = Command::new("script")
        .args(["-qc", name, "/dev/null"])
        .current_dir("/tmp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let [mut incoming, mut outgoing] =
        [(); 2].map(|()| WebSocket::from_raw_socket(stream.try_clone().unwrap(), Role::Server, None));
    let (mut keyboard, mut screen) = (shell.stdin.take().unwrap(), shell.stdout.take().unwrap());
    std::thread::spawn(move || {
        while let Ok(Message::Text(text)) = incoming.read() {
            let _ =
                keyboard.write_all(serde_json::from_str::<Value>(&text).unwrap()["data"].as_str().unwrap().as_bytes());
        }
    });
    let mut buffer = [0; 1 << 16];
    while let Ok(count @ 1..) = screen.read(&mut buffer) {
        let _ = outgoing.send(Message::text(
            json!({"type": "output", "data": String::from_utf8_lossy(&buffer[..count])}).to_string(),
        ));
    }
    let _ = outgoing.send(Message::text(json!({"type": "exit"}).to_string()));
    shell.wait().unwrap();
}

impl State {
    fn answer(&mut self, heard: &Heard) -> Value {
        let (path, query) = heard.target.split_once('?').unwrap_or((&heard.target, ""));
        let (method, body) = (heard.method.as_str(), serde_json::from_str::<Value>(&heard.body).unwrap_or_default());
        if let Some(reply) = self.canned.get(&format!("{method} {path}")) {
            return reply.clone();
        }
        if path == "/api/auth/login" {
            return self.log_in(&body);
        }
        let has_session =
            self.session > 0 && heard.headers["cookie"] == format!("dockhand_session=SESSION-{}-abcdef", self.session);
        if !has_session && heard.headers["authorization"] != format!("Bearer {TOKEN}") {
            return recorded("unauthenticated-401");
        }
        let (parts, is_offline) =
            (path.split('/').skip(2).collect::<Vec<_>>(), query.split('&').any(|pair| pair == "env=2"));
        match (method, &parts[..]) {
            ("GET", ["environments"]) => {
                let mut reply = recorded("environments-list-bearer");
                reply["body"]
                    .as_array_mut()
                    .unwrap()
                    .extend((11..20).map(|id| json!({"id": id, "name": format!("e{id}")})));
                reply
            }
            ("GET", ["environments", id @ ("1" | "2")]) => {
                ok(recorded("environments-list-bearer")["body"][usize::from(*id == "2")].take())
            }
            ("POST", ["environments", "2", "test"]) => recorded("environment-test-offline"),
            ("GET", ["containers" | "stacks" | "images"]) if is_offline => ok(json!([])),
            ("GET", ["containers"]) => recorded("containers-list"),
            ("GET", ["containers", _, "exec"]) => json!({"status": 101}),
            ("GET", ["containers", _, "logs"]) => recorded("container-logs"),
            ("GET", ["containers", _] | ["containers", _, "inspect"]) => recorded("container-inspect"),
            ("GET", ["activity"]) => recorded("activity-paged"),
            ("POST", ["auth", "tokens"]) => recorded("token-create"),
            ("GET", ["changelog"]) => ok(json!([{"version": "1.0.36"}])),
            ("GET", ["jobs", id]) => match self.jobs.get_mut(*id) {
                None => recorded("job-unknown-404"),
                Some((0, last)) => last.clone(),
                Some((left, _)) => {
                    *left -= 1;
                    recorded("job-running")
                }
            },
            (_, ["stacks", rest @ ..]) => {
                self.stack_route(method, rest, &body, heard.headers["accept"] == "application/json")
            }
            ("GET", ["git", "credentials"]) => {
                ok(self.stored.values().filter(|it| it["authType"].is_string()).cloned().collect())
            }
            ("GET", _) => ok(self.stored.get(path).cloned().unwrap_or(json!({"id": 11, "content": ""}))),
            ("DELETE", _) => {
                self.stored.remove(path);
                ok(json!({"success": true}))
            }
            _ => {
                self.stored.insert(path.to_owned(), body);
                ok(json!({"success": true}))
            }
        }
    }

    fn log_in(&mut self, body: &Value) -> Value {
        self.logins += 1;
        if body["password"] != PASSWORD {
            return recorded("login-bad");
        }
        self.session = self.logins;
        let mut reply = recorded("login-ok");
        reply["headers"]["set-cookie"] =
            format!("dockhand_session=SESSION-{}-abcdef; Path=/; HttpOnly", self.session).into();
        reply
    }

    fn stack_route(&mut self, method: &str, parts: &[&str], body: &Value, blocks: bool) -> Value {
        let (text, mut unknown) = (|field: &str| body[field].as_str().unwrap_or_default().to_owned(), Stack::default());
        let source = |stack: &Stack| if stack.is_git { "git" } else { "internal" };
        let name = parts.first().copied().unwrap_or_default();
        match (method, parts) {
            ("GET", []) => {
                let row = |(name, stack)| {
                    let mut row = recorded("stacks-list")["body"][0].take();
                    (row["name"], row["sourceType"]) = (json!(name), json!(source(stack)));
                    row
                };
                return ok(self.stacks.iter().map(row).collect());
            }
            ("GET", ["sources"]) => {
                return ok(self
                    .stacks
                    .iter()
                    .map(|(name, it)| (name.clone(), json!({"sourceType": source(it)})))
                    .collect());
            }
            ("POST", []) => {
                drop(self.stacks.insert(text("name"), Stack { compose: text("compose"), ..Stack::default() }))
            }
            ("DELETE", [_]) => drop(self.stacks.remove(name)),
            _ => {}
        }
        let stack = self.stacks.get_mut(name).unwrap_or(&mut unknown);
        match (method, parts.get(1..).unwrap_or_default()) {
            ("GET", ["compose"]) => return ok(json!({"content": stack.compose})),
            ("GET", ["env", "raw"]) => return ok(json!({"content": stack.file})),
            ("GET", ["env"]) => return ok(json!({"variables": stack.shown()})),
            ("PUT", ["compose"]) => stack.compose = text("content"),
            ("PUT", ["env", "raw"]) => stack.file = text("content"),
            ("PUT", ["env"]) => {
                let kept = |sent: &Value| {
                    stack
                        .list
                        .iter()
                        .find(|old| old["key"] == sent["key"] && sent["value"] == "***")
                        .unwrap_or(sent)
                        .clone()
                };
                stack.list = body["variables"].as_array().unwrap().iter().map(kept).collect();
            }
            ("POST", ["deploy" | "start" | "stop" | "restart" | "down"]) => {
                let last =
                    recorded(if stack.compose.contains("/no/such/binary") { "job-done-failed" } else { "job-done-ok" });
                if blocks {
                    return ok(last["body"]["result"].clone());
                }
                let id = format!("job-{}", self.jobs.len());
                self.jobs.insert(id.clone(), (if stack.compose.contains("slow") { u32::MAX } else { 1 }, last));
                return ok(json!({"jobId": id}));
            }
            _ => {}
        }
        ok(json!({"success": true}))
    }
}

impl Stack {
    fn shown(&self) -> Vec<Value> {
        let in_file = self
            .file
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(key, value)| json!({"key": key, "value": value, "isSecret": false}));
        let stored = self.list.iter().filter(|it| self.is_git || it["isSecret"] == true);
        let hide = |it: &Value| {
            if it["isSecret"] == true {
                json!({"key": it["key"], "value": "***", "isSecret": true})
            } else {
                it.clone()
            }
        };
        in_file.filter(|_| !self.is_git).chain(stored.map(hide)).collect()
    }
}
