//! `quaymaster serve`, as `curl` sees it, and a web server that a test scripts.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use super::lab::unique;
use super::{User, Value, eventually, json};

pub struct Served {
    child: Child,
    pub url: String,
    logs: [PathBuf; 2],
}

impl User {
    pub fn serve_http(&self, arguments: &[&str]) -> Served {
        let logs = ["access", "log"].map(|stem| self.path(&unique(stem)));
        let [out, err] = logs.each_ref().map(|path| std::fs::File::create(path).unwrap());
        let mut command = self.command(&[&["serve", "--port=0"], arguments].concat());
        let child = command.stdin(Stdio::null()).stdout(out).stderr(err).spawn().unwrap();
        let mut served = Served { child, url: String::new(), logs };
        eventually("the server to listen", || {
            assert!(served.child.try_wait().unwrap().is_none(), "{}", served.text_of_log());
            served.url = served.log().iter().find_map(|line| line["url"].as_str()).unwrap_or_default().to_owned();
            !served.url.is_empty()
        });
        served
    }

    pub fn token(&self, name: &str, options: &[&str]) -> String {
        self.run(&[&["token", "create", name], options].concat()).ok().text.trim().to_owned()
    }
}

impl Served {
    pub fn curl(&self, path: &str, options: &[&str]) -> Fetched {
        curl(&format!("{}{path}", self.url), options)
    }

    pub fn with_token(&self, token: &str, path: &str, options: &[&str]) -> Fetched {
        self.curl(path, &[&["-H", &format!("Authorization: Bearer {token}")], options].concat())
    }

    pub fn rest(&self, token: &str, tool: &str, arguments: Value) -> Fetched {
        self.with_token(token, &format!("/tools/{tool}"), &["--json", &arguments.to_string()])
    }

    pub fn access_log(&self) -> String {
        std::fs::read_to_string(&self.logs[0]).unwrap()
    }

    pub fn text_of_log(&self) -> String {
        std::fs::read_to_string(&self.logs[1]).unwrap()
    }

    pub fn log(&self) -> Vec<Value> {
        self.text_of_log().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Sends SIGTERM, and says whether it ended well.
    pub fn stop(&mut self) -> bool {
        assert!(Command::new("kill").arg(self.child.id().to_string()).status().unwrap().success());
        self.child.wait().unwrap().success()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Fetched {
    pub status: u16,
    headers: Value,
    pub body: String,
}

pub fn curl(url: &str, options: &[&str]) -> Fetched {
    let mut command = Command::new("curl");
    command.args([
        "--disable",
        "--silent",
        "--max-time",
        "120",
        "--write-out",
        "%{stderr}%{http_code}%{header_json}",
        url,
    ]);
    let output = command.args(options).output().unwrap();
    let (status, headers) = output.stderr.split_at(3);
    let status = String::from_utf8_lossy(status).parse().unwrap();
    Fetched {
        status,
        headers: serde_json::from_slice(headers).unwrap_or_default(),
        body: String::from_utf8_lossy(&output.stdout).into(),
    }
}

impl Fetched {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub fn has(self, part: &str) -> Self {
        assert!(self.body.contains(part), "no {part:?} in {}", self.body);
        self
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        assert!(!self.body.contains(part), "{part:?} in {}", self.body);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }

    pub fn operation(&self) -> String {
        self.json()["operation"].as_str().unwrap().to_owned()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name][0].as_str().unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Heard {
    pub method: String,
    /// The path and its query.
    pub target: String,
    /// By their names in lower case.
    pub headers: Value,
    pub body: String,
}

/// Answers each request with the bytes that a function writes.
pub struct Scripted {
    pub url: String,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Scripted {
    pub fn new(answer: impl Fn(&Heard, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), heard: Arc::default() };
        let (heard, answer) = (server.heard.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (heard, answer, mut reader) =
                    (heard.clone(), answer.clone(), BufReader::new(stream.try_clone().unwrap()));
                std::thread::spawn(move || {
                    while let Some(request) = read_request(&mut reader) {
                        heard.lock().unwrap().push(request.clone());
                        answer(&request, &mut stream);
                    }
                });
            }
        });
        server
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }
}

/// `headers` are whole lines.
pub fn respond(stream: &mut TcpStream, status: u16, headers: &str, body: &str) {
    let _ = stream
        .write_all(format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

pub fn read_request(reader: &mut impl BufRead) -> Option<Heard> {
    let head: Vec<String> = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first()?.split(' ').map(str::to_owned);
    let mut headers = json!({});
    for (name, value) in head.iter().filter_map(|line| line.split_once(": ")) {
        headers[name.to_lowercase()] = value.into();
    }
    let mut body = vec![0; headers["content-length"].as_str().map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some(Heard { method: words.next()?, target: words.next()?, headers, body: String::from_utf8_lossy(&body).into() })
}
