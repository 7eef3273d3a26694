//! The client of a Dockhand server.

mod jobs;
mod login;
mod replies;
mod terminal;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use hyper::body::Incoming;
use hyper::{Response, StatusCode, header};
use quaymaster_model::dockhand::{Dockhand, Request, secrets_in};
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::mask::Secret;
use serde_json::Value;

pub use jobs::Begun;
pub use login::Credentials;

use crate::Vault;
use crate::lock;
use crate::web::{Web, WebAddress};

/// Sizes and update checks can take this long.
const READ_DEADLINE: Duration = Duration::from_secs(120);
const MEMORY: Duration = Duration::from_secs(60);
const JSON: &str = "application/json";
/// With exactly this, a long call answers with its result and not with a job.
const ONLY_JSON: [(&str, &str); 1] = [("accept", JSON)];

#[derive(Clone)]
pub struct DockhandSettings {
    pub address: WebAddress,
    pub credentials: Credentials,
    pub is_read_only: bool,
    /// No host is set up, so Quaymaster takes mcp-dockhand's place.
    pub stands_in: bool,
}

pub struct Client {
    web: Web,
    login: login::Login,
    vault: Arc<Vault>,
    /// For downloads and new credentials.
    folder: PathBuf,
    recent: Mutex<HashMap<String, (Instant, Arc<Value>)>>,
}

impl Client {
    /// `fingerprint` stands for the address and the credentials, and does not give them away.
    pub fn new(settings: &DockhandSettings, folder: PathBuf, fingerprint: &str, vault: Arc<Vault>) -> Self {
        let login = login::Login::new(settings.credentials.clone(), folder.join(format!(".rejected-{fingerprint}")));
        Self { web: Web::new("Dockhand", settings.address.clone()), login, vault, folder, recent: Mutex::default() }
    }

    async fn fetch(&self, request: &Request) -> Result<Value> {
        self.decode(self.exchange(request, &ONLY_JSON).await?).await
    }

    /// Gives the response if it is no error. Only a request that was turned away at the door is sent again.
    async fn exchange(&self, request: &Request, headers: &[(&str, &str)]) -> Result<Response<Incoming>> {
        let pass = self.pass(None).await?;
        let mut response = self.send(request, headers, &pass).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            // A route that tests a login of its own says 401 too, and must not try that twice.
            let refusal = self.accept(response, request).await.err();
            if let Some(other) = refusal.filter(|error| {
                !["Unauthorized", "Authentication required"].iter().any(|words| error.message.contains(words))
            }) {
                return Err(other);
            }
            response = self.send(request, headers, &self.pass(Some(&pass)).await?).await?;
        }
        self.accept(response, request).await
    }

    async fn send(
        &self,
        request: &Request,
        headers: &[(&str, &str)],
        pass: &login::Pass,
    ) -> Result<Response<Incoming>> {
        let url = format!("{}{}", self.address(), request.route);
        let mut head = hyper::Request::builder().method(request.verb.to_string().as_str()).uri(url);
        for (name, value) in headers.iter().copied().chain(pass.header()) {
            head = head.header(name, value);
        }
        let (kind, body) = match &request.body {
            Some(file) if request.is_upload => form(file)?,
            Some(body) => (JSON.to_owned(), body.to_string().into_bytes()),
            None => (JSON.to_owned(), Vec::new()),
        };
        // A form from no origin is taken for a forged one.
        head = head.header(header::CONTENT_TYPE, kind).header(header::ORIGIN, self.web.address().to_string());
        let whole = head.body(Bytes::from(body)).map_err(|_| {
            let message = "A setting of Dockhand cannot go in a request.";
            Error::new(Code::InvalidSettings, message, "Check DOCKHAND_TOKEN and DOCKHAND_URL.")
        })?;
        self.web.send(whole, if request.is_known { &request.template } else { "/api/{route}" }).await
    }

    async fn within<T>(&self, limit: Duration, changed: Changed, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            let message = format!("Dockhand ({}) did not answer in {}s.", self.web.address(), limit.as_secs());
            Err(Error::new(Code::Timeout, message, "self_check shows which environments answer.").changed(changed))
        })
    }

    fn noted(&self, reply: Value) -> Value {
        self.vault.learn(secrets_in(&reply));
        reply
    }

    fn require_read(request: &Request) -> Result<()> {
        let message = || format!("{} {} acts, so it is no plain read.", request.verb, request.template);
        request.only_reads().then_some(()).ok_or_else(|| Error::new(Code::NotARead, message(), "Use dockhand_request."))
    }
}

fn form(file: &Value) -> Result<(String, Vec<u8>)> {
    let content = BASE64_STANDARD.decode(file["content"].as_str().unwrap_or_default()).map_err(Error::internal)?;
    let boundary = quaymaster_model::files::Hash::of(&content).to_string();
    let name =
        file["filename"].as_str().unwrap_or_default().replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let head = format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"files\"; filename=\"{name}\"\r\nContent-Type: application/octet-stream\r\n\r\n"
    );
    Ok((
        format!("multipart/form-data; boundary={boundary}"),
        [head.into_bytes(), content, format!("\r\n--{boundary}--\r\n").into_bytes()].concat(),
    ))
}

#[async_trait]
impl Dockhand for Client {
    fn address(&self) -> String {
        let address = self.web.address();
        format!("{address}{}", address.url().path().trim_end_matches('/').trim_end_matches("/api"))
    }

    async fn read(&self, request: &Request) -> Result<Value> {
        Self::require_read(request)?;
        let reading = async {
            let reply = self.fetch(request).await?;
            match jobs::job_in(&reply) {
                Some(job) => self.follow(job, &drop).await,
                None => Ok(reply),
            }
        };
        self.within(READ_DEADLINE, Changed::No, reading).await.map_err(|error| error.changed(Changed::No))
    }

    async fn recall(&self, request: &Request) -> Result<Arc<Value>> {
        let (key, recent) = (request.route.to_string(), || lock(&self.recent));
        if let Some((_, reply)) = recent().get(&key).filter(|(when, _)| when.elapsed() < MEMORY) {
            return Ok(reply.clone());
        }
        let reply = Arc::new(self.read(request).await?);
        recent().retain(|_, (when, _)| when.elapsed() < MEMORY);
        recent().insert(key, (Instant::now(), reply.clone()));
        Ok(reply)
    }

    async fn download(&self, request: &Request, stem: &str) -> Result<Value> {
        Self::require_read(request)?;
        let response = self.within(READ_DEADLINE, Changed::No, self.exchange(request, &[("accept", "*/*")])).await?;
        self.save(response, stem).await
    }

    fn learn(&self, secrets: Vec<Secret>) {
        self.vault.learn(secrets);
    }
}
