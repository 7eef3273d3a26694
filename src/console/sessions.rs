//! Signing in, and the guard of every private page.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{FromRequest, Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Html, html};
use quaymaster_engine::{PasswordStamp, random_name};
use serde::Deserialize;

use super::{Console, plain_page};
use crate::http::{Throttle, Visit, header_text, read_body};
use crate::lock;

/// Long enough for a phone that is picked up now and then.
const SESSION_LIFE: Duration = Duration::from_hours(7 * 24);
const KEY_LIFE: Duration = Duration::from_secs(600);
const LARGEST_FORM: usize = 16 << 10;

pub struct Sessions {
    /// Browsers share cookies between ports.
    cookie: String,
    open: Mutex<HashMap<blake3::Hash, Session>>,
    keys: Mutex<HashMap<blake3::Hash, Instant>>,
    tries: Throttle,
}

#[derive(Clone)]
pub struct Session {
    id: blake3::Hash,
    form_key: String,
    began: Instant,
    password: Option<PasswordStamp>,
    pub has_sign_in: bool,
}

impl Session {
    /// The field without which no form is taken.
    pub fn proof(&self) -> Html {
        html! { input type="hidden" name="csrf" value=(self.form_key); }
    }
}

fn hash(text: &str) -> blake3::Hash {
    blake3::hash(text.as_bytes())
}

impl Sessions {
    pub fn new(port: u16) -> Self {
        let (open, keys) = Default::default();
        Self { cookie: format!("quaymaster_{port}"), open, keys, tries: Throttle::new() }
    }

    /// It lets one browser in, once. It has a token's shape, so it is masked in a list of processes.
    pub fn new_key(&self) -> String {
        let (key, mut keys) = (format!("qmt_{}", random_name(32)), lock(&self.keys));
        keys.retain(|_, made| made.elapsed() < KEY_LIFE);
        keys.insert(hash(&key), Instant::now());
        key
    }

    fn begin(&self, password: Option<PasswordStamp>, visit: &Visit, next: &str) -> Response {
        let (secret, mut open) = (random_name(32), lock(&self.open));
        let (id, has_sign_in) = (hash(&secret), password.is_some());
        open.retain(|_, session| session.began.elapsed() < SESSION_LIFE);
        open.insert(id, Session { id, form_key: random_name(32), began: Instant::now(), password, has_sign_in });
        let secure = if visit.is_secure { "; Secure" } else { "" };
        let life = SESSION_LIFE.as_secs();
        let cookie = format!("{}={secret}; Path=/; HttpOnly; SameSite=Lax; Max-Age={life}{secure}", self.cookie);
        ([("set-cookie", cookie)], Redirect::to(own_path(next))).into_response()
    }
}

/// Anything else could lead to another site.
fn own_path(path: &str) -> &str {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_-.".contains(&byte));
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

impl Console {
    pub async fn session(&self, headers: &HeaderMap) -> Option<Session> {
        let pairs = headers.get_all("cookie").into_iter().flat_map(|line| line.to_str().unwrap_or_default().split(';'));
        let mut own =
            pairs.filter_map(|pair| pair.trim().split_once('=')).filter(|(name, _)| *name == self.sessions.cookie);
        let session = own.find_map(|(_, secret)| lock(&self.sessions.open).get(&hash(secret)).cloned())?;
        let password = if self.has_sign_in { self.engine.password_stamp().await.ok()? } else { None };
        (session.began.elapsed() < SESSION_LIFE && session.password == password).then_some(session)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    csrf: String,
    password: String,
    next: String,
    key: String,
}

/// Gives the request back, for its handler to read too.
async fn read_form(request: Request) -> Result<(Fields, Request), Response> {
    let (parts, body) = request.into_parts();
    let body = read_body(body, LARGEST_FORM).await?;
    let form = Form::from_request(Request::from_parts(parts.clone(), Body::from(body.clone())), &()).await;
    Ok((form.map(|form| form.0).unwrap_or_default(), Request::from_parts(parts, body.into())))
}

pub async fn require(
    State(console): State<Arc<Console>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Response> {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let Some(session) = console.session(request.headers()).await else {
        return Err(match console.has_sign_in {
            true if is_read => Redirect::to(&format!("/login?next={}", own_path(request.uri().path()))).into_response(),
            true => {
                notice(StatusCode::FORBIDDEN, &html! { "Nothing was done. " a href="/login" { "Sign in" } " first." })
            }
            false => closed(),
        });
    };
    if !is_read {
        let fields;
        (fields, request) = read_form(request).await?;
        if hash(&fields.csrf) != hash(&session.form_key) {
            let words =
                html! { "Nothing was done, as that form is not from this session. " a href="/" { "Start again." } };
            return Err(notice(StatusCode::FORBIDDEN, &words));
        }
    }
    request.extensions_mut().insert(session);
    Ok(next.run(request).await)
}

fn notice(status: StatusCode, words: &Html) -> Response {
    (status, plain_page("Quaymaster", &html! { section.card.narrow { p { (words) } } })).into_response()
}

fn closed() -> Response {
    let words = html! { "This link has been used, or is too old. " code { "quaymaster approve" } " shows the plans that wait." };
    notice(StatusCode::FORBIDDEN, &words)
}

pub async fn enter(
    State(console): State<Arc<Console>>,
    visit: Extension<Visit>,
    Query(fields): Query<Fields>,
) -> Response {
    let made = lock(&console.sessions.keys).remove(&hash(&fields.key));
    match made.filter(|made| made.elapsed() < KEY_LIFE) {
        Some(_) => console.sessions.begin(None, &visit, &fields.next),
        None => closed(),
    }
}

pub async fn sign_in_page(State(console): State<Arc<Console>>, Query(fields): Query<Fields>) -> Response {
    sign_in_form(&console, &fields.next, None).await
}

async fn sign_in_form(console: &Console, next: &str, problem: Option<&str>) -> Response {
    let is_open = console.engine.password_stamp().await.is_ok_and(|stamp| stamp.is_some());
    let body = html! {
        section.card.narrow {
            h1 { "Sign in" }
            @if is_open {
                @if let Some(problem) = problem { p.problem role="alert" { (problem) } }
                form.stacked method="post" action="/login" {
                    input type="hidden" name="next" value=(own_path(next));
                    label { "Password" input type="password" name="password" autocomplete="current-password" required autofocus; }
                    button.primary { "Sign in" }
                }
            } @else {
                p { "Sign-in is closed until there is a password. On the server, run " code { "quaymaster password" } "." }
            }
        }
    };
    plain_page("Sign in", &body)
}

pub async fn sign_in(
    State(console): State<Arc<Console>>,
    Extension(visit): Extension<Visit>,
    request: Request,
) -> Result<Response, Response> {
    let is_foreign = header_text(request.headers(), "sec-fetch-site") == Some("cross-site");
    let (fields, _) = read_form(request).await?;
    if !console.sessions.tries.allows(visit.client) {
        let page = sign_in_form(&console, &fields.next, Some("Too many tries. Wait a minute.")).await;
        return Err((StatusCode::TOO_MANY_REQUESTS, [("retry-after", Throttle::WAIT_SECONDS)], page).into_response());
    }
    let stamp = console.engine.password_stamp().await.ok().flatten().filter(|_| !is_foreign);
    if stamp.is_some() && console.engine.is_password(fields.password).await.unwrap_or(false) {
        return Ok(console.sessions.begin(stamp, &visit, &fields.next));
    }
    let page = sign_in_form(&console, &fields.next, Some("That is not the password.")).await;
    Err((StatusCode::UNAUTHORIZED, page).into_response())
}

pub async fn sign_out(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Redirect {
    lock(&console.sessions.open).remove(&session.id);
    Redirect::to("/")
}
