//! Operations with their output and undo, and the activity log.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Html, html};
use quaymaster_engine::{ActivityFilter, Kind, Reply};
use quaymaster_model::OperationId;
use serde::Deserialize;
use serde_json::json;

use super::fields::{self, text_of};
use super::sessions::Session;
use super::{Console, plans};

const ROWS: u32 = 200;
const LAST_LINES: u64 = 60;

pub async fn list(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Response {
    let pulse = console.engine.pulse().await.ok();
    let reply = console.call("list_operations", json!({ "limit": ROWS })).await;
    session.page("Operations", "Operations", pulse.as_deref(), &listing("Operations", &reply))
}

pub async fn activity(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Response {
    let pulse = console.engine.pulse().await.ok();
    let reply = console.engine.activity(ActivityFilter { host: None, limit: ROWS }).await;
    session.page("Activity", "Activity", pulse.as_deref(), &listing("Activity", &reply))
}

fn listing(title: &str, reply: &Reply) -> Html {
    let rows = reply.data().values().find_map(|rows| rows.as_array()).map(Vec::len);
    html! {
        h1 { (title) }
        @if rows == Some(0) { p.empty { "Nothing yet." } } @else { section.card { (fields::reply(reply, &[])) } }
        @if rows == Some(ROWS as usize) { p.muted { "These are the newest " (ROWS) ". " code { "quaymaster activity" } " has more." } }
    }
}

#[derive(Deserialize)]
pub struct Paging {
    offset: Option<u64>,
}

pub async fn show(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    Path(id): Path<OperationId>,
    Query(paging): Query<Paging>,
) -> Response {
    let pulse = console.engine.pulse().await.ok();
    if let Some(plan) = console.engine.pending(Some(&id)).await.ok().and_then(|mut plans| plans.pop()) {
        return session.page("Plans", "(1) Plan", pulse.as_deref(), &plans::card(&plan, &session));
    }
    let lines = console.engine.operation(&id).await.map_or(0, |operation| operation.lines);
    let offset = paging.offset.or((lines > 0).then(|| lines.saturating_sub(LAST_LINES)));
    let reply = console.call("get_operation", json!({ "id": id, "offset": offset })).await;
    let (Ok(preview), Ok(operation)) = (console.engine.preview_of(&id).await, console.engine.operation(&id).await)
    else {
        return (StatusCode::NOT_FOUND, session.page("Operations", "Operation", None, &fields::reply(&reply, &[])))
            .into_response();
    };
    let action = text_of(preview.data(), "action");
    let has_changed = operation.changed != quaymaster_model::Changed::No;
    let body = html! {
        section.card {
            h2 { (action) " " (fields::badge(&operation.state.to_string())) }
            (fields::reply(&reply, &["action", "state", "undo", "next", "diff"]))
            div.choices {
                form method="post" action={ "/operations/" (operation.id) } {
                    (session.proof())
                    @if !operation.state.is_final() {
                        button name="act" value="cancel" { "Cancel…" }
                    } @else if operation.can_undo && has_changed && operation.undone_by.is_none() {
                        button name="act" value="undo" { "Undo…" }
                    }
                }
                @if operation.lines > 0 {
                    form.choices {
                        label { "Output from line " input type="number" name="offset" min="0" value=(offset.unwrap_or(0)) required; }
                        button { "Show" }
                    }
                }
            }
        }
        section.card { h2 { "As planned" } (fields::fields(preview.data(), &["action", "operation"])) }
    };
    session.page("Operations", &action, pulse.as_deref().filter(|_| !operation.state.is_final()), &body)
}

#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "snake_case")]
pub enum Act {
    Undo,
    Cancel,
}

/// Makes a plan, and leads to it.
pub async fn act(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    Path(id): Path<OperationId>,
    Form(act): Form<Act>,
) -> Response {
    let tool = match act {
        Act::Undo => "undo_operation",
        Act::Cancel => "cancel_operation",
    };
    let reply = console.call(tool, json!({ "id": id, "wait_seconds": 0 })).await;
    match reply.kind() {
        Kind::Failure => {
            (StatusCode::CONFLICT, session.page("Operations", "Operation", None, &fields::reply(&reply, &[])))
                .into_response()
        }
        _ => Redirect::to(&format!("/plans/{}", text_of(reply.data(), "operation"))).into_response(),
    }
}
