//! The logins that `docker login` has stored, found as the Docker CLI finds them.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quaymaster_model::docker::DOCKER_HUB;
use quaymaster_model::place::{Place, User};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::mask::Secret;
use quaymaster_text::quote;
use serde_json::Value;

use crate::shell::{Manner, Output, Shells};
use crate::{Password, Vault};

const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";
const READ_CONFIG: &str = r#"cat "${DOCKER_CONFIG:-$HOME/.docker}/config.json" 2>/dev/null"#;
/// The user name by which a credential helper says that its secret is an identity token.
const TOKEN_USER: &str = "<token>";

#[derive(Clone)]
pub enum Login {
    Password {
        user: String,
        password: Password,
    },
    /// An OAuth refresh token.
    Token(Password),
}

pub struct Keyring {
    pub shells: Shells,
    pub vault: Arc<Vault>,
}

impl Keyring {
    pub async fn login(&self, registry: &str) -> Result<Option<Login>> {
        let file = self.run(READ_CONFIG).await?;
        if file.bytes.trim_ascii().is_empty() {
            return Ok(None);
        }
        let config: Value = serde_json::from_slice(&file.bytes)
            .map_err(|_| self.unreadable("Docker's config.json is not JSON", "Mend the file."))?;
        let key = if registry == DOCKER_HUB { DOCKER_HUB_KEY } else { registry };
        let helper = config["credHelpers"][key].as_str().or(config["credsStore"].as_str());
        let login = match helper.filter(|name| !name.is_empty()) {
            Some(helper) => self.ask_helper(helper, key).await?,
            None => in_file(&config, key),
        };
        if let Some(Login::Password { password: secret, .. } | Login::Token(secret)) = &login {
            self.vault.learn(Secret::new(secret.expose()));
        }
        Ok(login)
    }

    /// What a helper prints is never quoted, since it may hold the secret.
    async fn ask_helper(&self, helper: &str, key: &str) -> Result<Option<Login>> {
        let program = format!("docker-credential-{helper}");
        let script = format!("printf %s {} | {} get 2>/dev/null", quote::word(key), quote::word(&program));
        let output = self.run(&script).await?;
        if output.code != 0 && output.text().contains("credentials not found") {
            return Ok(None);
        }
        let found: Value = serde_json::from_slice(&output.bytes).unwrap_or_default();
        match (found["Username"].as_str().unwrap_or_default(), found["Secret"].as_str()) {
            (_, Some("")) => Ok(None),
            (TOKEN_USER, Some(token)) => Ok(Some(Login::Token(Password::new(token.to_owned())))),
            (user, Some(password)) => Ok(Some(with_password(user, password))),
            (_, None) => Err(self.unreadable(
                &format!("{program} gave no login (exit code {})", output.code),
                "Check that it is on the PATH there, and that its store is unlocked.",
            )),
        }
    }

    async fn run(&self, script: &str) -> Result<Output> {
        self.shells.query(&Place::host(User::Docker), None, script, Manner::Abortable).await
    }

    fn unreadable(&self, cause: &str, next: &str) -> Error {
        Error::new(Code::ImageAccessDenied, format!("On {}, {cause}.", self.shells.opener.host()), next)
    }
}

fn with_password(user: &str, password: &str) -> Login {
    Login::Password { user: user.to_owned(), password: Password::new(password.to_owned()) }
}

fn in_file(config: &Value, key: &str) -> Option<Login> {
    // Old clients wrote a URL.
    fn host(key: &str) -> Option<&str> {
        key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next()
    }
    let entries = config["auths"].as_object()?;
    let entry = entries.get(key).or_else(|| Some(entries.iter().find(|(other, _)| host(other) == host(key))?.1))?;
    let field = |name: &str| entry[name].as_str().filter(|text| !text.is_empty());
    if let Some(token) = field("identitytoken") {
        return Some(Login::Token(Password::new(token.to_owned())));
    }
    let Some(encoded) = field("auth") else { return Some(with_password(field("username")?, field("password")?)) };
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    pair.split_once(':').map(|(user, password)| with_password(user, password))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_login_is_found_under_its_own_host_only() {
        let entry = |pair: &str| json!({"auth": BASE64_STANDARD.encode(pair)});
        let config = json!({"auths": {DOCKER_HUB_KEY: entry("hub:a:b"), "https://nas:5000/v2/": entry("nas:c")}});
        let found = |key| match in_file(&config, key)? {
            Login::Password { user, password } => Some(format!("{user} {}", password.expose())),
            Login::Token(_) => None,
        };
        assert_eq!(found(DOCKER_HUB_KEY).unwrap(), "hub a:b");
        assert_eq!(found("nas:5000").unwrap(), "nas c");
        assert_eq!([found("nas"), found("nas:5001")], [None, None]);
    }
}
