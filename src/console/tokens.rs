//! Making and revoking tokens.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use clap::ValueEnum;
use jiff::Timestamp;
use maud::{Html, html};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Access, Caller, Error, HostName};
use strum::VariantNames;

use super::Console;
use super::fields::{self, badge, text};
use super::sessions::Session;
use crate::cli::rights;
use crate::connect::App;
use crate::http::Visit;
use crate::settings::choice;

type Pairs = Form<Vec<(String, String)>>;

fn values<'a>(form: &'a Pairs, name: &'a str) -> impl Iterator<Item = &'a str> {
    form.iter().filter(move |(field, value)| field == name && !value.trim().is_empty()).map(|(_, value)| value.as_str())
}

pub async fn list(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Response {
    page(&console, &session, html! {}, &Form::default()).await
}

pub async fn create(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    Extension(visit): Extension<Visit>,
    form: Pairs,
) -> Response {
    let one = |name| values(&form, name).next();
    let made = async {
        let mode = one("approval").map(|mode| choice("approval", mode)).transpose()?;
        let access = Access { mode, hosts: values(&form, "host").map(HostName::new).collect() };
        console.engine.create_token(one("name").unwrap_or_default(), access, one("expires"), Caller::Console).await
    };
    let token = match made.await {
        Ok(token) => token,
        Err(error) => return refusal(&console, &session, error, &form).await,
    };
    let news = html! {
        section.card.news {
            h2 { "Copy it now: it is shown only this once" }
            pre.copy #token { (token) }
            @for (number, app) in App::value_variants().iter().enumerate() {
                @let snippet = app.over_http(&visit.origin, &token);
                details open[number == 0] { summary { (app) } p.muted { (snippet.place) ":" } pre.copy { (snippet.text) } }
            }
        }
    };
    page(&console, &session, news, &Form::default()).await
}

pub async fn revoke(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    form: Pairs,
) -> Response {
    let name = values(&form, "name").next().unwrap_or_default();
    match console.engine.revoke_token(name, Caller::Console).await {
        Ok(()) => Redirect::to("/tokens").into_response(),
        Err(error) => refusal(&console, &session, error, &Form::default()).await,
    }
}

async fn refusal(console: &Console, session: &Session, error: Error, typed: &Pairs) -> Response {
    let news = fields::reply(&console.engine.exit().reply(Err(error)), &["error", "changed"]);
    (StatusCode::BAD_REQUEST, page(console, session, news, typed).await).into_response()
}

/// A refused form keeps what was `typed`, or a second try would make a token with more rights.
async fn page(console: &Console, session: &Session, news: Html, typed: &Pairs) -> Response {
    let has = |name, value: &str| values(typed, name).any(|given| given == value);
    let tokens = console.engine.tokens().await.unwrap_or_default();
    let day =
        |time: Option<Timestamp>| time.map_or("never".to_owned(), |time| time.strftime("%F %H:%M UTC").to_string());
    let body = html! {
        h1 { "Tokens" }
        (news)
        @if !tokens.is_empty() {
            section.card { table {
                thead { tr { @for name in ["name", "approval", "hosts", "expires", "last used", ""] { th { (name) } } } }
                tbody { @for token in &tokens { tr {
                    @let (mode, hosts) = rights(&token.access);
                    td data-label="name" { (token.name) }
                    td data-label="approval" { (mode) }
                    td data-label="hosts" { (text(&hosts)) }
                    td data-label="expires" { @if token.has_expired() { (badge("expired")) } @else { (day(token.expires)) } }
                    td data-label="last used" { (day(token.last_used)) }
                    td { form method="post" action="/tokens/revoke" { (session.proof()) button name="name" value=(token.name) { "Revoke" } } }
                } } }
            } }
        }
        section.card {
            h2 { "New token" }
            form.stacked method="post" action="/tokens" {
                (session.proof())
                label { "Name, as the activity log will show it" input name="name" required maxlength="40" placeholder="claude" value=[values(typed, "name").next()]; }
                label {
                    "Approval"
                    select name="approval" {
                        option value="" { "the server's (" (console.engine.settings().mode) ")" }
                        @for mode in Mode::VARIANTS.iter().rev() { option selected[has("approval", mode)] { (mode) } }
                    }
                }
                label { "Expires in, or never" input name="expires" placeholder="90d" value=[values(typed, "expires").next()]; }
                fieldset {
                    legend { "Hosts: none ticked means all" }
                    @for host in console.engine.reachable() {
                        label.tick { input type="checkbox" name="host" value=(host) checked[has("host", host.as_str())]; (host) }
                    }
                }
                button.primary { "Create" }
            }
        }
    };
    session.page("Tokens", "Tokens", None, &body)
}
