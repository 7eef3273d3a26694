//! Who may call over HTTP, and who may sign in to the console. No tool reaches this.

use std::time::Duration;

use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};
use quaymaster_model::operation::State;
use quaymaster_model::{Access, Caller, Code, Error, Result};
use quaymaster_text::nearest::nearest;
use serde::{Deserialize, Serialize};

use crate::journal::Durability;
use crate::{Engine, Identity, random_name};

/// The name of the token that the settings hold.
const FROM_SETTINGS: &str = "env";
const LONGEST_NAME: usize = 40;
const SHORTEST_PASSWORD: usize = 8;
const LAST_USE_PRECISION: SignedDuration = SignedDuration::from_mins(1);
const REVOCATION_POLL: Duration = Duration::from_secs(1);

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub access: Access,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
    pub last_used: Option<Timestamp>,
}

impl Token {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}

/// Changes with the password, so that a new one ends every session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PasswordStamp(blake3::Hash);

impl Engine {
    /// Returns the token itself, which is kept nowhere. `lifetime` is such as `30d`.
    pub async fn create_token(&self, name: &str, access: Access, lifetime: Option<&str>, by: Caller) -> Result<String> {
        let name = name.trim().to_owned();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        if !is_plain || !(1..=LONGEST_NAME).contains(&name.len()) || name.eq_ignore_ascii_case(FROM_SETTINGS) {
            let next =
                format!("Use up to {LONGEST_NAME} letters, digits, dots, dashes and underscores, but not `env`.");
            return Err(Error::argument(format!("`{name}` cannot be a token's name."), next));
        }
        let (secret, created) = (format!("qmt_{}", random_name(32)), Timestamp::now());
        let lifetime = lifetime.filter(|lifetime| !lifetime.trim().eq_ignore_ascii_case("never"));
        let expires = lifetime.map(|lifetime| end_of(lifetime, created)).transpose()?;
        let (token, hash) =
            (Token { name, access, created, expires, last_used: None }, blake3::hash(secret.as_bytes()));
        let storing = self.journal.write(Durability::PowerCut, move |tx| {
            if !tx.insert_token(&token, hash)? {
                let message = format!("A token called `{}` exists.", token.name);
                return Err(Error::new(Code::Conflict, message, "Revoke it first, or choose another name.").into());
            }
            tx.log_administration(&by, &format!("Create token {}", token.name))
        });
        storing.await.map(|()| secret)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.journal.read_briefly(|tx| tx.tokens()).await
    }

    /// Its plans that have not begun are cancelled.
    pub async fn revoke_token(&self, name: &str, by: Caller) -> Result<()> {
        let name = name.trim().to_owned();
        let revoking = self.journal.write(Durability::PowerCut, move |tx| {
            let tokens = tx.tokens()?;
            let Some(Token { name, .. }) = tokens.iter().find(|token| token.name.eq_ignore_ascii_case(&name)) else {
                let near = nearest(&name, tokens.iter().map(|token| token.name.as_str()));
                let next = near.or("`quaymaster token list` shows them. One from a variable ends when that is unset.");
                return Err(Error::new(Code::NotFound, format!("There is no token `{name}`."), next).into());
            };
            tx.delete_token(name)?;
            for mut operation in tx.unfinished()?.into_iter().filter(|it| it.caller == Caller::Token(name.clone())) {
                match operation.state {
                    State::Pending => operation.end(State::Cancelled, Some(revoked())),
                    State::Queued => operation.cancel_requested = true,
                    _ => continue,
                }
                tx.save(&operation)?;
            }
            tx.log_administration(&by, &format!("Revoke token {name}"))
        });
        revoking.await
    }

    /// Asks the database each time, so that a revocation by any process holds at once.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Identity>> {
        let hash = blake3::hash(secret.as_bytes());
        if self.settings.auth_token.as_ref().is_some_and(|own| blake3::hash(own.expose().as_bytes()) == hash) {
            return Ok(Some(Caller::Token(FROM_SETTINGS.to_owned()).into()));
        }
        let found = self.journal.read_briefly(move |tx| tx.token_by_hash(hash)).await?;
        let Some(token) = found.filter(|token| !token.has_expired()) else { return Ok(None) };
        let now = Timestamp::now();
        if token.last_used.is_none_or(|used| used + LAST_USE_PRECISION < now) {
            let (journal, used) = (self.journal.clone(), Token { last_used: Some(now), ..token.clone() });
            tokio::spawn(async move { journal.write(Durability::Crash, move |tx| tx.update_token(&used, hash)).await });
        }
        Ok(Some(Identity { caller: Caller::Token(token.name), access: token.access, issued: Some(token.created) }))
    }

    /// Returns only if the caller's token ends while its call is open.
    pub async fn revocation(&self, caller: &Caller) -> Error {
        let name = match caller {
            Caller::Token(name) if name != FROM_SETTINGS => name,
            _ => return std::future::pending().await,
        };
        let began = Timestamp::now();
        let is_same = |token: &Token| token.name == *name && token.created <= began && !token.has_expired();
        loop {
            tokio::time::sleep(REVOCATION_POLL).await;
            if self.tokens().await.is_ok_and(|tokens| !tokens.iter().any(is_same)) {
                return revoked().changed(quaymaster_model::Changed::Unknown);
            }
        }
    }

    pub async fn set_password(&self, password: String, by: Caller) -> Result<()> {
        if password.chars().count() < SHORTEST_PASSWORD {
            let next = format!("Use at least {SHORTEST_PASSWORD} characters.");
            return Err(Error::argument("The password is too short.", next));
        }
        if self.authenticate(&password).await?.is_some() {
            return Err(Error::argument("That is a token, which an agent may hold.", "Choose another password."));
        }
        let hash = Argon2::default().hash_password_with_salt(password.as_bytes(), random_name(32).as_bytes());
        let hash = hash.map_err(Error::internal)?.to_string();
        let storing = self.journal.write(Durability::PowerCut, move |tx| {
            tx.set_password(&hash)?;
            tx.log_administration(&by, "Set the console's password")
        });
        storing.await
    }

    /// None while sign-in is closed.
    pub async fn password_stamp(&self) -> Result<Option<PasswordStamp>> {
        let known = match &self.settings.admin_password {
            Some(password) => Some(password.expose().to_owned()),
            None => self.journal.read_briefly(|tx| tx.password()).await?,
        };
        Ok(known.map(|known| PasswordStamp(blake3::hash(known.as_bytes()))))
    }

    pub async fn is_password(&self, typed: String) -> Result<bool> {
        if self.authenticate(&typed).await?.is_some() {
            return Ok(false);
        }
        if let Some(password) = &self.settings.admin_password {
            return Ok(blake3::hash(password.expose().as_bytes()) == blake3::hash(typed.as_bytes()));
        }
        // The reader's lock lets one check at a time take its memory.
        let checking = self.journal.read(move |tx| {
            let stored = tx.password()?.and_then(|stored| PasswordHash::new(&stored).ok());
            Ok(stored.is_some_and(|stored| Argon2::default().verify_password(typed.as_bytes(), &stored).is_ok()))
        });
        checking.await
    }
}

fn end_of(lifetime: &str, start: Timestamp) -> Result<Timestamp> {
    let span = lifetime.trim().to_lowercase().parse::<Span>().ok().filter(|span| span.is_positive());
    let end = span.and_then(|span| start.to_zoned_datetime(TimeZone::UTC).checked_add(span).ok());
    end.map(|end| end.timestamp()).ok_or_else(|| {
        Error::argument(format!("`{lifetime}` is no length of time."), "Write it as 12h, 30d, 6mo or 1y.")
    })
}

fn revoked() -> Error {
    Error::new(Code::PermissionDenied, "The token has been revoked, or has expired.", "Ask the user for a new one.")
}
