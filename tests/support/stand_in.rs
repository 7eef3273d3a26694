//! A pretend engine on a unix socket, for what the lab's real ones cannot be made to do.

use std::io::{self, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::web::{Heard, read_request};
use super::{User, Value, json};

pub enum Response {
    Json(Value),
    Body(u16, Vec<u8>),
    /// These bytes in place of HTTP, and then the connection closes.
    Broken(&'static str),
}

struct State {
    /// The oldest and the newest API version, without their `1.`.
    versions: (u32, u32),
    requests: Vec<String>,
}

type Routes = dyn Fn(&str) -> Option<Response> + Send + Sync;

pub struct StandIn {
    folder: TempDir,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// `routes` gets a path without version or query. What it leaves gets an empty engine's answer.
    pub fn new(routes: impl Fn(&str) -> Option<Response> + Send + Sync + 'static) -> Self {
        let state = Arc::new(Mutex::new(State { versions: (24, 45), requests: Vec::new() }));
        let engine = Self { folder: TempDir::new().unwrap(), state: state.clone() };
        let listener = UnixListener::bind(engine.socket()).unwrap();
        let routes: Arc<Routes> = Arc::new(routes);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, routes) = (state.clone(), routes.clone());
                std::thread::spawn(move || converse(&stream, &state, &*routes));
            }
        });
        engine
    }

    pub fn empty() -> Self {
        Self::new(|_| None)
    }

    /// Has one running container, `app`.
    pub fn with_app(routes: impl Fn(&str) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::new(move |path| {
            let app = json!({"Id": "f00d".repeat(16), "Name": "/app", "State": {"Status": "running"}});
            let is_inspect = path.ends_with("/json") && path != "/containers/json";
            routes(path).or(is_inspect.then_some(Response::Json(app)))
        })
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("docker.sock")
    }

    pub fn address(&self) -> String {
        format!("unix://{}", self.socket().display())
    }

    pub fn user(&self) -> User {
        User::new().with("DOCKER_HOST", &self.address())
    }

    pub fn speak(&self, oldest: u32, newest: u32) {
        self.state.lock().unwrap().versions = (oldest, newest);
    }

    /// How many requests so far had this in their first line or their body.
    pub fn count(&self, part: &str) -> usize {
        self.state.lock().unwrap().requests.iter().filter(|line| line.contains(part)).count()
    }
}

/// One message of a container's stdout, as the Engine frames it.
pub fn frame(payload: &str) -> Vec<u8> {
    let length = u32::try_from(payload.len()).unwrap().to_be_bytes();
    [&[1, 0, 0, 0], &length[..], payload.as_bytes()].concat()
}

fn converse(mut stream: &UnixStream, state: &Mutex<State>, routes: &Routes) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while let Some(Heard { method, target, body, .. }) = read_request(&mut reader) {
        let versions = {
            let mut state = state.lock().unwrap();
            state.requests.push(format!("{method} {target} HTTP/1.1 {body}"));
            state.versions
        };
        let (status, body) = match respond(&target, versions, routes) {
            Response::Json(json) => (200, json.to_string().into_bytes()),
            Response::Body(status, body) => (status, body),
            Response::Broken(bytes) => return stream.write_all(bytes.as_bytes()),
        };
        let (newest, length) = (versions.1, body.len());
        let head = format!("HTTP/1.1 {status} -\r\nApi-Version: 1.{newest}\r\nContent-Length: {length}\r\n\r\n");
        stream.write_all(&[head.into_bytes(), body].concat())?;
    }
    Ok(())
}

fn respond(target: &str, (oldest, newest): (u32, u32), routes: &Routes) -> Response {
    let refuse = |status, message: &str| Response::Body(status, json!({"message": message}).to_string().into_bytes());
    let mut path = target.split('?').next().unwrap();
    if let Some(rest) = path.strip_prefix("/v1.") {
        let version;
        (version, path) = rest.split_at(rest.find('/').unwrap());
        if !(oldest..=newest).contains(&version.parse().unwrap()) {
            return refuse(400, &format!("client version 1.{version} is not supported"));
        }
    }
    routes(path).unwrap_or_else(|| match path {
        "/_ping" | "/events" => Response::Body(200, Vec::new()),
        "/version" => {
            Response::Json(json!({"MinAPIVersion": format!("1.{oldest}"), "ApiVersion": format!("1.{newest}")}))
        }
        "/info" => Response::Json(json!({"ID": "stand-in", "Name": "stand-in"})),
        "/containers/json" => Response::Json(json!([])),
        _ => refuse(404, "page not found"),
    })
}
