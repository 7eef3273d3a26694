//! The plans that wait, and a person's answer to one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Path, RawQuery, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Html, html};
use quaymaster_engine::{Answerer, Kind, Pending, Verdict};
use quaymaster_model::OperationId;
use serde::Deserialize;
use serde_json::Map;

use super::Console;
use super::fields::{self, badge, text, text_of};
use super::sessions::Session;

/// Shorter than a proxy's patience.
const LONGEST_POLL: Duration = Duration::from_secs(25);
/// They come after the diff, which a phone would otherwise show too far down.
const DETAILS: [&str; 7] = ["action", "risk", "waiting_seconds", "operation", "steps", "check", "on_failure"];
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub async fn list(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Response {
    let pulse = console.engine.pulse().await.ok();
    let pending = console.engine.pending(None).await;
    let body = html! {
        h1 { "Plans" }
        @match &pending {
            Ok(plans) => div.cards {
                p.empty { "No plan is waiting. One that needs you appears here by itself." }
                @for plan in plans { (card(plan, &session)) }
            },
            Err(error) => (fields::reply(&console.engine.exit().reply(Err(error.clone())), &[])),
        }
    };
    let title = match pending.map_or(0, |plans| plans.len()) {
        0 => "Plans".to_owned(),
        count => format!("({count}) Plans"),
    };
    session.page("Plans", &title, pulse.as_deref(), &body)
}

pub fn card(plan: &Pending, session: &Session) -> Html {
    let data = plan.question.preview.data();
    let risk = text_of(data, "risk");
    let (first, rest): (Map<_, _>, Map<_, _>) =
        data.clone().into_iter().partition(|(name, _)| !DETAILS.contains(&name.as_str()));
    html! {
        section.card.plan id=(plan.id) data-risk=(risk) {
            h2 { (text_of(data, "action")) " " (badge(&risk)) }
            (fields::fields(&first, &[]))
            (fields::fields(&rest, &["action", "risk", "waiting_seconds"]))
            form.choices method="post" action={ "/plans/" (plan.id) } {
                (session.proof())
                button.primary name="verdict" value="approve" { "Approve" }
                @if let Some(subject) = &plan.question.extends_to {
                    button name="verdict" value="approve_for_an_hour" { "Approve, and allow " (text(subject)) " for an hour" }
                }
                button name="verdict" value="deny" { "Deny" }
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Choice {
    verdict: Verdict,
}

pub async fn answer(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    Path(id): Path<OperationId>,
    Form(choice): Form<Choice>,
) -> Response {
    let reply = console.engine.answer(&id, &Answerer::Console, choice.verdict, &*console).await;
    match (reply.data().get("operation").and_then(|id| id.as_str()), choice.verdict) {
        (Some(_), Verdict::Deny) if reply.kind() == Kind::Answer => Redirect::to("/").into_response(),
        (Some(id), _) => Redirect::to(&format!("/operations/{id}")).into_response(),
        (None, _) => {
            (StatusCode::CONFLICT, session.page("Plans", "Plans", None, &fields::reply(&reply, &[]))).into_response()
        }
    }
}

/// Answers when the pulse differs from the query, or with no content after a while.
pub async fn live(State(console): State<Arc<Console>>, RawQuery(seen): RawQuery) -> StatusCode {
    let began = Instant::now();
    while began.elapsed() < LONGEST_POLL && !console.engine.stopping().is_cancelled() {
        tokio::time::sleep(POLL_INTERVAL).await;
        if console.engine.pulse().await.ok() != seen {
            return StatusCode::OK;
        }
    }
    StatusCode::NO_CONTENT
}
