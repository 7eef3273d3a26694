//! Answers a registry's challenge, with the login itself or with a token for it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http_auth::{ChallengeParser, ChallengeRef};
use hyper::Method;
use hyper::header::{HeaderValue, WWW_AUTHENTICATE};
use quaymaster_model::Result;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::credentials::Login;
use super::http::{Http, Reply, Request};
use super::refusal;

pub enum Outcome {
    Authorization(HeaderValue),
    /// By the token service.
    Refused(Box<Reply>),
    Unanswerable,
}

pub async fn answer(http: &Http, asked: &Request, reply: &Reply, path: &str, login: Option<&Login>) -> Result<Outcome> {
    let values = reply.headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    let challenges: Vec<_> = values.flat_map(|value| ChallengeParser::new(value).map_while(Result::ok)).collect();
    let offered = |scheme: &str| challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme));
    let Some(bearer) = offered("bearer") else {
        return Ok(offered("basic").and(login).and_then(basic).map_or(Outcome::Unanswerable, Outcome::Authorization));
    };
    let granted = http.send(&token_request(asked, bearer, path, login)?).await?;
    if !granted.status.is_success() {
        return Ok(Outcome::Refused(Box::new(granted)));
    }
    let grant: Value = granted.json()?;
    let token =
        ["token", "access_token"].iter().find_map(|name| grant[name].as_str().filter(|token| !token.is_empty()));
    let value = token.and_then(|token| sensitive(&format!("Bearer {token}")));
    value.map(Outcome::Authorization).ok_or_else(|| refusal::odd(&granted.url, "gave no token"))
}

fn token_request(asked: &Request, challenge: &ChallengeRef<'_>, path: &str, login: Option<&Login>) -> Result<Request> {
    let parameter = |name: &str| {
        challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_unescaped())
    };
    let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
    let mut url = realm.ok_or_else(|| refusal::odd(&asked.url, "names no service that gives tokens"))?;
    // Never the challenge's own scope, which could ask for the right to push.
    let scope = if path.is_empty() { "registry:catalog:*".to_owned() } else { format!("repository:{path}:pull") };
    let mut fields = vec![("scope", scope)];
    fields.extend(parameter("service").map(|service| ("service", service)));
    let (method, form) = if let Some(Login::Token(token)) = login {
        let grant = [("grant_type", "refresh_token"), ("client_id", "quaymaster"), ("refresh_token", token.expose())];
        let mut form = form_urlencoded::Serializer::new(String::new());
        (Method::POST, Some(form.extend_pairs(fields).extend_pairs(grant).finish()))
    } else {
        url.query_pairs_mut().extend_pairs(fields);
        (Method::GET, None)
    };
    Ok(Request { method, url, authorization: login.and_then(basic), form, may_be_plain: asked.may_be_plain })
}

fn basic(login: &Login) -> Option<HeaderValue> {
    let Login::Password { user, password } = login else { return None };
    sensitive(&format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{}", password.expose()))))
}

fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
