//! A bare MCP client, which can also misbehave.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);

/// How the client's user answers a question.
#[derive(Clone, Copy)]
pub enum Person {
    Approves,
    ApprovesForAnHour,
    Declines,
    /// As a client does that accepts a form without showing it.
    AcceptsDefaults,
}

impl Person {
    pub fn answer(self) -> Value {
        match self {
            Self::Approves => json!({"action": "accept", "content": {"approve": true}}),
            Self::ApprovesForAnHour => {
                json!({"action": "accept", "content": {"approve": true, "for_an_hour": true}})
            }
            Self::Declines => json!({"action": "decline"}),
            Self::AcceptsDefaults => {
                json!({"action": "accept", "content": {"approve": false, "for_an_hour": false}})
            }
        }
    }
}

pub struct Server {
    child: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    log: std::fs::File,
    next_id: u64,
    responses: HashMap<u64, Value>,
    /// What each request carries, in the protocol of 2026-07-28.
    meta: Option<Value>,
    pub person: Option<Person>,
    pub questions: Vec<String>,
    pub progress: Vec<String>,
}

impl Server {
    /// Says nothing yet.
    pub fn start(mut command: Command) -> Self {
        let log = tempfile::tempfile().unwrap();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone().unwrap()).spawn().unwrap();
        let (stdout, (sender, output)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let input = child.stdin.take();
        let (responses, questions, progress) = Default::default();
        Self { child, input, output, log, next_id: 0, responses, meta: None, person: None, questions, progress }
    }

    pub fn legacy(command: Command, person: Option<Person>) -> Self {
        let mut server = Self::start(command);
        server.person = person;
        let capabilities = if person.is_some() { json!({"elicitation": {}}) } else { json!({}) };
        let client = json!({"name": "test", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client}),
        );
        server.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        server
    }

    /// A client of 2026-07-28 that can ask.
    pub fn modern(command: Command, name: &str) -> Self {
        let mut server = Self::start(command);
        server.meta = Some(json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": name, "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        }));
        server
    }

    pub fn write(&mut self, line: &str) {
        writeln!(self.input.as_ref().unwrap(), "{line}").unwrap();
    }

    /// The next line of stdout, which must be JSON-RPC.
    pub fn read(&mut self) -> Value {
        let line =
            self.output.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no answer; the log says: {}", self.log()));
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        message
    }

    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.next_id += 1;
        params["_meta"] = self.meta.clone().unwrap_or(json!({}));
        params["_meta"]["progressToken"] = self.next_id.into();
        self.write(&json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}).to_string());
        self.next_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        while !self.responses.contains_key(&id) {
            let message = self.read();
            let said = message["params"]["message"].as_str().unwrap_or_default().to_owned();
            match message["method"].as_str() {
                Some("elicitation/create") => {
                    self.questions.push(said);
                    self.write(
                        &json!({"jsonrpc": "2.0", "id": message["id"], "result": self.person.unwrap().answer()})
                            .to_string(),
                    );
                }
                Some("notifications/progress") => self.progress.push(said),
                Some(_) => {}
                None => drop(self.responses.insert(message["id"].as_u64().unwrap(), message)),
            }
        }
        self.responses.remove(&id).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn finish(&mut self, id: u64) -> Reply {
        Reply::of(&self.response(id))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    /// Takes the preview, then confirms it.
    #[track_caller]
    pub fn confirm(&mut self, tool: &str, mut arguments: Value) -> Reply {
        self.call(tool, arguments.clone()).previews();
        arguments["confirm"] = true.into();
        self.call(tool, arguments)
    }

    pub fn log(&mut self) -> String {
        let mut text = String::new();
        self.log.rewind().unwrap();
        self.log.read_to_string(&mut text).unwrap();
        text
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Closes stdin, and waits for the exit.
    pub fn close(&mut self) {
        self.input = None;
        assert!(self.child.wait().unwrap().success(), "{}", self.log());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A tool's result or a command's output. Its checks return it, so that they chain.
#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub failed: bool,
    pub exit_code: Option<i32>,
}

impl Reply {
    #[track_caller]
    pub fn of(response: &Value) -> Self {
        let text = response["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("not a tool's result: {response}"));
        Self { text: text.to_owned(), failed: response["result"]["isError"] == true, exit_code: None }
    }

    pub fn is_preview(&self) -> bool {
        self.text.starts_with("PREVIEW")
    }

    #[track_caller]
    fn check(self, holds: bool, what: &str) -> Self {
        let lines: Vec<&str> = self.text.lines().collect();
        let ends = if lines.len() > 60 { [&lines[..30], &["..."], &lines[lines.len() - 30..]].concat() } else { lines };
        assert!(holds, "expected {what}, but got:\n{}", ends.join("\n"));
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        let holds = !self.failed && !self.is_preview();
        self.check(holds, "an answer")
    }

    #[track_caller]
    pub fn previews(self) -> Self {
        let holds = self.is_preview();
        self.check(holds, "a preview")
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.ok().has("state: succeeded")
    }

    /// Every failure has a code, says whether anything changed, and gives a next step.
    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        let holds = self.failed;
        self.check(holds, "a failure").has(&format!("error: {code}\n")).has("\nchanged: ").has("\nnext: ")
    }

    #[track_caller]
    pub fn has(self, part: &str) -> Self {
        let holds = self.text.contains(part);
        self.check(holds, &format!("{part:?}"))
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        let holds = !self.text.contains(part);
        self.check(holds, &format!("no {part:?}"))
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        let value = self.text.lines().find_map(|line| line.trim_start().strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no field {name} in:\n{}", self.text))
    }

    #[track_caller]
    pub fn operation(&self) -> String {
        self.field("operation").to_owned()
    }
}
