//! Requests to registries for one piece of work: finds each one's scheme, and logs in when it asks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use hyper::header::HeaderValue;
use hyper::{Method, StatusCode};
use quaymaster_model::docker::{ApiPath, DOCKER_HUB, Repository, parse};
use quaymaster_model::{Code, Error, Result};
use serde_json::json;
use tokio::sync::OnceCell;
use url::Url;

use super::credentials::{Keyring, Login};
use super::dial::Dialer;
use super::http::{Http, Reply, Request};
use super::insecure::Insecure;
use super::{auth, refusal};
use crate::shell::{Opener, Shells};
use crate::{Address, Connection, HostSettings, lock};

const DOCKER_HUB_API: &str = "registry-1.docker.io";

pub struct Session {
    http: Http,
    insecure: Arc<Insecure>,
    keyring: Keyring,
    known: Mutex<HashMap<String, Known>>,
}

/// About one registry.
#[derive(Default)]
struct Known {
    is_plain: bool,
    login: Arc<OnceCell<Result<Option<Login>>>>,
    /// By repository.
    authorizations: HashMap<String, HeaderValue>,
}

impl Session {
    pub async fn open(connection: &Connection) -> Result<Self> {
        let docker = connection.docker()?;
        let insecure = Arc::new(match docker.get(&ApiPath::new(["info"])).await {
            Ok(info) => Insecure::of(&parse(&info)?),
            Err(error) if error.code.is_lost_contact() => return Err(error),
            // A socket proxy may withhold it.
            Err(_) => Insecure::default(),
        });
        let shells = cli_shells(connection);
        let dialer = Dialer::new(docker.endpoint(), shells.clone(), insecure.clone());
        let keyring = Keyring { shells, vault: connection.learner.vault.clone() };
        Ok(Self { http: Http::new(dialer), insecure, keyring, known: Mutex::default() })
    }

    /// A request whose answer is a success. `target` is a path and its query.
    pub(super) async fn read(&self, repository: &Repository, method: Method, target: &str) -> Result<Reply> {
        let Repository { registry, path } = repository;
        let authorization = self.with(registry, |known| known.authorizations.get(path).cloned());
        let (mut request, mut reply) = self.first_try(registry, method, target, authorization).await?;
        let mut login = Ok(None);
        // A place that the registry redirects to has no claim on its login.
        if reply.status == StatusCode::UNAUTHORIZED && reply.url.origin() == request.url.origin() {
            let cell = self.with(registry, |known| known.login.clone());
            // Public images are still served if the login cannot be read.
            login = cell.get_or_init(|| self.keyring.login(registry)).await.clone();
            let usable = login.as_ref().ok().and_then(Option::as_ref);
            match auth::answer(&self.http, &request, &reply, path, usable).await? {
                auth::Outcome::Authorization(value) => {
                    self.with(registry, |known| known.authorizations.insert(path.clone(), value.clone()));
                    request.authorization = Some(value);
                    reply = self.http.send(&request).await?;
                }
                auth::Outcome::Refused(refusal) => reply = *refusal,
                auth::Outcome::Unanswerable => {}
            }
        }
        if reply.status.is_success() {
            return Ok(reply);
        }
        Err(refusal::refused(repository, &reply, self.keyring.shells.opener.host(), login))
    }

    /// Like the engine, tries TLS first even where it may do without.
    async fn first_try(
        &self,
        registry: &str,
        method: Method,
        target: &str,
        authorization: Option<HeaderValue>,
    ) -> Result<(Request, Reply)> {
        let host = if registry == DOCKER_HUB { DOCKER_HUB_API } else { registry };
        let url = |is_plain: bool| {
            Url::parse(&format!("http{}://{host}{target}", if is_plain { "" } else { "s" })).map_err(|_| {
                Error::argument(format!("`{registry}` is no registry's address."), "Check the image's name.")
            })
        };
        let was_plain = self.with(registry, |known| known.is_plain);
        let may_be_plain = self.insecure.has(registry);
        let mut request = Request { method, url: url(was_plain)?, authorization, form: None, may_be_plain };
        let reply = match self.http.send(&request).await {
            Err(error) if error.code == Code::RegistryTlsFailed && may_be_plain && !was_plain => {
                request.url = url(true)?;
                let reply = self.http.send(&request).await?;
                self.with(registry, |known| known.is_plain = true);
                reply
            }
            sent => sent?,
        };
        Ok((request, reply))
    }

    fn with<T>(&self, registry: &str, work: impl FnOnce(&mut Known) -> T) -> T {
        let mut known = lock(&self.known);
        work(known.entry(registry.to_owned()).or_default())
    }
}

/// Where the Docker CLI would run to pull. For a host that is only an engine, that is this machine.
fn cli_shells(connection: &Connection) -> Shells {
    match connection.settings.address {
        Address::Local | Address::Ssh(_) => connection.shells.clone(),
        Address::Unix(_) | Address::Tcp { .. } => {
            let settings = HostSettings { address: Address::Local, sudo: false, ..connection.settings.clone() };
            Shells::new(Opener::new(&settings))
        }
    }
}

/// The engine keeps no logins: it takes one with each pull or push, as `X-Registry-Auth`.
pub async fn login_header(connection: &Connection, registry: &str) -> String {
    let keyring = Keyring { shells: cli_shells(connection), vault: connection.learner.vault.clone() };
    // A public image needs none, and otherwise the registry's refusal says that one is missing.
    let login = match keyring.login(registry).await.ok().flatten() {
        Some(Login::Password { user, password }) => {
            json!({ "username": user, "password": password.expose(), "serveraddress": registry })
        }
        Some(Login::Token(token)) => json!({ "identitytoken": token.expose(), "serveraddress": registry }),
        None => json!({}),
    };
    BASE64_URL_SAFE.encode(login.to_string())
}
