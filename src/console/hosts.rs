//! Each host's findings, stacks and networks.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::html;
use quaymaster_engine::Kind;
use serde_json::{Value, json};

use super::fields::{self, text, text_of};
use super::sessions::Session;
use super::{Console, map};

pub async fn list(State(console): State<Arc<Console>>, Extension(session): Extension<Session>) -> Response {
    let reply = console.call("list_hosts", json!({})).await;
    let hosts = reply.data().get("hosts").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object);
    let body = html! {
        h1 { "Hosts" }
        div.grid {
            @for host in hosts {
                section.card {
                    h2 { a href={ "/hosts/" (text_of(host, "name")) } { (text_of(host, "name")) } }
                    // The mode there is the console's own.
                    (fields::fields(host, &["name", "approval"]))
                }
            }
        }
    };
    session.page("Hosts", "Hosts", None, &body)
}

pub async fn show(
    State(console): State<Arc<Console>>,
    Extension(session): Extension<Session>,
    Path(name): Path<String>,
) -> Response {
    let ask = |tool| console.call(tool, json!({ "host": name }));
    let (findings, stacks, networks) = tokio::join!(ask("diagnose"), ask("list_stacks"), ask("list_networks"));
    if findings.kind() == Kind::Failure && findings.data() == stacks.data() {
        return session.page("Hosts", &name, None, &html! { h1 { (text(&name)) } (fields::reply(&findings, &[])) });
    }
    let drawn = networks.data().get("networks").and_then(Value::as_array).filter(|_| networks.kind() == Kind::Answer);
    let body = html! {
        h1 { (text(&name)) }
        section.card { h2 { "Findings" } (fields::reply(&findings, &[])) }
        section.card { h2 { "Stacks" } (fields::reply(&stacks, &[])) }
        section.card {
            h2 { "Networks and running containers" }
            @match drawn {
                Some(networks) => (map::draw(networks)),
                None => (fields::reply(&networks, &[])),
            }
        }
    };
    session.page("Hosts", &name, None, &body)
}
