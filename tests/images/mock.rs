//! A pretend registry, for logins, limits and counting requests.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::web::{Heard, read_request};
use crate::support::*;

/// Fewer than any client asks for, as a registry may give.
const PAGE: usize = 3;
const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone)]
pub struct Request {
    /// Such as `HEAD /v2/app/manifests/1`.
    pub line: String,
    headers: Value,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].as_str().unwrap_or_default()
    }
}

pub struct Answer {
    status: u16,
    headers: String,
    body: String,
}

impl Answer {
    pub fn status(status: u16) -> Self {
        Self { status, headers: String::new(), body: String::new() }
    }

    pub fn body(body: impl ToString) -> Self {
        Self { body: body.to_string(), ..Self::status(200) }
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

type Gate = dyn Fn(&Request) -> Option<Answer> + Send + Sync;

#[derive(Default)]
struct State {
    /// By repository, and by tag or digest.
    manifests: BTreeMap<(String, String), (String, Value)>,
    requests: Vec<Request>,
    gate: Option<Arc<Gate>>,
}

pub struct Registry {
    pub address: String,
    state: Arc<Mutex<State>>,
}

/// A digest that stands for a short name.
pub fn digest(name: &str) -> String {
    format!("sha256:{:0<64}", name.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
}

impl Registry {
    pub fn new() -> Self {
        Self::at("127.0.0.1")
    }

    pub fn at(address: &str) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let registry = Self { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = registry.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || converse(&stream, &state));
            }
        });
        registry
    }

    /// Sees each request first, and may answer it.
    pub fn gate(&self, gate: impl Fn(&Request) -> Option<Answer> + Send + Sync + 'static) {
        self.state.lock().unwrap().gate = Some(Arc::new(gate));
    }

    /// One platform's image under `repository:tag`, with the digest of `name` and the id of `name-id`.
    pub fn image(&self, tagged: &str, name: &str) {
        let config = json!({"digest": digest(&format!("{name}-id"))});
        self.put(tagged, name, json!({"mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config}));
    }

    /// An index of images, each given by its architecture and name.
    pub fn index(&self, tagged: &str, name: &str, images: &[(&str, &str)]) {
        let entry = |&(architecture, image): &(&str, &str)| {
            self.image(tagged, image);
            json!({"digest": digest(image), "platform": {"os": "linux", "architecture": architecture}})
        };
        let manifests: Vec<Value> = images.iter().map(entry).collect();
        self.put(tagged, name, json!({"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": manifests}));
    }

    fn put(&self, tagged: &str, name: &str, manifest: Value) {
        let (repository, tag) = tagged.split_once(':').unwrap();
        for key in [tag.to_owned(), digest(name)] {
            self.state.lock().unwrap().manifests.insert((repository.to_owned(), key), (digest(name), manifest.clone()));
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// How many request lines so far had this in them.
    pub fn count(&self, part: &str) -> usize {
        self.requests().iter().filter(|request| request.line.contains(part)).count()
    }
}

fn converse(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while reader.fill_buf()?.first().is_some_and(|&first| first != TLS_HANDSHAKE) {
        let Some(Heard { method, target, headers, body }) = read_request(&mut reader) else { break };
        let request = Request { line: format!("{method} {target}"), headers, body };
        let gate = {
            let mut state = state.lock().unwrap();
            state.requests.push(request.clone());
            state.gate.clone()
        };
        let Answer { status, headers, body } =
            gate.and_then(|gate| gate(&request)).unwrap_or_else(|| serve(&request, &state.lock().unwrap()));
        let sent = if request.line.starts_with("HEAD") { "" } else { &body };
        let whole = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\n\r\n{sent}", body.len());
        stream.write_all(whole.as_bytes())?;
    }
    Ok(())
}

fn serve(request: &Request, state: &State) -> Answer {
    let path = request.line.split_once(" /v2/").map_or("", |(_, path)| path);
    if let Some((repository, query)) = path.split_once("/tags/list") {
        let after = query.split_once("last=").map_or("", |(_, last)| last);
        let all = state.manifests.keys().filter(|(own, tag)| own == repository && !tag.contains(':'));
        let tags: Vec<&str> = all.map(|(_, tag)| tag.as_str()).filter(|&tag| tag > after).take(PAGE).collect();
        let page = Answer::body(json!({"tags": tags}));
        return match tags.get(PAGE - 1) {
            Some(last) => page.with("Link", &format!("</v2/{repository}/tags/list?last={last}>; rel=\"next\"")),
            None => page,
        };
    }
    let key = path.split_once("/manifests/").map(|(repository, name)| (repository.to_owned(), name.to_owned()));
    let Some((digest, manifest)) = key.and_then(|key| state.manifests.get(&key)) else { return Answer::status(404) };
    let kind = manifest["mediaType"].as_str().unwrap();
    if !request.header("accept").contains(kind) {
        return Answer::status(404);
    }
    Answer::body(manifest).with("Docker-Content-Digest", digest).with("Content-Type", kind)
}
