//! One login for all calls, and never a second try of credentials that were rejected: a few lock the user out.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use hyper::{StatusCode, header};
use quaymaster_model::dockhand::{Request, Verb};
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::mask::Secret;
use serde_json::json;
use tokio::sync::Mutex;

use super::{Client, ONLY_JSON};
use crate::Password;

const COOKIE: &str = "dockhand_session=";
const DEADLINE: Duration = Duration::from_secs(15);
/// How long Dockhand counts a bad login.
const LOCKOUT: Duration = Duration::from_mins(15);

#[derive(Clone)]
pub enum Credentials {
    None,
    Token(Password),
    Password { user: String, password: Password },
}

/// What a request shows to get in. Each login gives one that differs from the last.
#[derive(Clone, Default, PartialEq)]
pub struct Pass {
    header: Option<(&'static str, String)>,
    issued: Option<Instant>,
}

impl Pass {
    fn new(header: Option<(&'static str, String)>) -> Self {
        Self { header, issued: Some(Instant::now()) }
    }

    pub fn header(&self) -> Option<(&str, &str)> {
        self.header.as_ref().map(|(name, value)| (*name, value.as_str()))
    }
}

enum State {
    Out,
    In(Pass),
    /// Until then, or until Quaymaster is restarted.
    Barred(Error, Option<Instant>),
}

pub struct Login {
    pub credentials: Credentials,
    state: Mutex<State>,
    /// A file that tells other processes of a rejection.
    marker: PathBuf,
}

impl Login {
    pub fn new(credentials: Credentials, marker: PathBuf) -> Self {
        Self { credentials, state: Mutex::new(State::Out), marker }
    }

    fn recent_refusal(&self) -> Option<Error> {
        let until = self.marker.metadata().and_then(|file| file.modified()).ok()?;
        serde_json::from_slice(&std::fs::read(&self.marker).ok().filter(|_| SystemTime::now() < until)?).ok()
    }

    /// The file's time is when it runs out.
    fn record(&self, refusal: &Error, wait: Duration) -> std::io::Result<()> {
        self.marker.parent().map(crate::platform::create_private_folder).transpose()?;
        let file = std::fs::File::create(&self.marker)?;
        serde_json::to_writer(&file, refusal)?;
        file.set_modified(SystemTime::now() + wait)
    }

    fn rejection(&self) -> Error {
        let settings = match self.credentials {
            Credentials::Token(_) => "DOCKHAND_TOKEN",
            _ => "DOCKHAND_USERNAME and DOCKHAND_PASSWORD",
        };
        let next = "They are not tried again, since that would lock the user out. Ask the user to mend them, and restart Quaymaster.";
        Error::new(Code::AuthFailed, format!("Dockhand has rejected {settings}."), next)
    }
}

impl Client {
    /// `stale` is one that has just been turned away.
    pub(super) async fn pass(&self, stale: Option<&Pass>) -> Result<Pass> {
        let mut state = self.login.state.lock().await;
        match &*state {
            State::In(pass) if stale != Some(pass) => return Ok(pass.clone()),
            State::Barred(error, until) if until.is_none_or(|until| Instant::now() < until) => {
                return Err(error.clone());
            }
            _ if let Some(refusal) = self.login.recent_refusal() => return Err(refusal),
            _ => *state = State::Out,
        }
        *state = self.within(DEADLINE, Changed::No, self.log_in()).await.map_err(|error| error.changed(Changed::No))?;
        match &*state {
            State::In(pass) => Ok(pass.clone()),
            State::Barred(error, _) => Err(error.clone()),
            State::Out => Err(Error::new(
                Code::AuthFailed,
                "Dockhand wants a login.",
                "Set DOCKHAND_TOKEN, or DOCKHAND_USERNAME and DOCKHAND_PASSWORD.",
            )),
        }
    }

    async fn log_in(&self) -> Result<State> {
        let probe = Request::get("/api/environments", &[]);
        let (request, pass) = match &self.login.credentials {
            Credentials::None => (probe, Pass::new(None)),
            // Tried once by itself, or parallel calls would each count as a guess.
            Credentials::Token(token) => {
                (probe, Pass::new(Some(("authorization", format!("Bearer {}", token.expose())))))
            }
            Credentials::Password { user, password } => {
                let body = json!({ "username": user, "password": password.expose() });
                (Request::new(Verb::Post, "/api/auth/login", &[]).with_body(body), Pass::new(None))
            }
        };
        let response = self.send(&request, &ONLY_JSON, &pass).await?;
        let lines = response.headers().get_all(header::SET_COOKIE).into_iter();
        let mut cookies = lines.filter_map(|line| line.to_str().ok()?.split(';').next());
        let cookie = cookies.find(|cookie| cookie.starts_with(COOKIE)).map(str::to_owned);
        let has_password = request.verb == Verb::Post;
        match response.status() {
            StatusCode::UNAUTHORIZED if matches!(self.login.credentials, Credentials::None) => return Ok(State::Out),
            StatusCode::UNAUTHORIZED => {
                let _ = self.login.record(&self.login.rejection(), LOCKOUT);
                return Ok(State::Barred(self.login.rejection(), None));
            }
            StatusCode::TOO_MANY_REQUESTS => {
                let seconds =
                    response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                let wait = seconds.map_or(LOCKOUT, Duration::from_secs).min(LOCKOUT);
                let message = format!(
                    "Dockhand has locked this login out for up to {} minutes, after too many bad ones.",
                    wait.as_secs().div_ceil(60)
                );
                let error = Error::new(Code::AuthFailed, message, "Wait. Nothing is sent until then.");
                let _ = self.login.record(&error, wait);
                return Ok(State::Barred(error, Some(Instant::now() + wait)));
            }
            // Its authentication is off.
            StatusCode::BAD_REQUEST if has_password => return Ok(State::In(pass)),
            // The token is good, though not for that route.
            StatusCode::FORBIDDEN if !has_password => return Ok(State::In(pass)),
            _ => {}
        }
        let reply = self.decode(self.accept(response, &request).await?).await?;
        Ok(match cookie.filter(|_| has_password) {
            Some(cookie) => {
                self.vault.learn(Secret::new(&cookie[COOKIE.len()..]));
                State::In(Pass::new(Some(("cookie", cookie))))
            }
            None if reply["requiresMfa"] == true => {
                let next = "Make an API token in Dockhand, and set DOCKHAND_TOKEN.";
                State::Barred(
                    Error::new(Code::AuthFailed, "That Dockhand user has MFA, so a password is not enough.", next),
                    None,
                )
            }
            None if has_password => return Err(self.not_dockhand("gave no session")),
            None => State::In(pass),
        })
    }
}
