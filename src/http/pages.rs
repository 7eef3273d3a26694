//! The manual, for people and for models.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::{Html, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{Site, Visit, accepts, refuse};
use crate::console::{Session, plain_page};
use crate::manual::{self, PAGES, Page};

const HEAD: &str = "# Quaymaster\n\n> An MCP server through which an AI agent operates Docker hosts and Linux servers. \
    Changes are previewed, approved and journalled, and secrets are masked.\n";

pub async fn index(State(site): State<Arc<Site>>, session: Option<Extension<Session>>) -> Response {
    let body = html! {
        article {
            h1 { "Documentation" }
            ul { @for page in PAGES { li { a href={ "/docs/" (page.name) } { (page.title()) } ": " (page.topic()) } } }
            h2 { "Routes" }
            p { "Each takes its arguments as JSON. " code { "/openapi.json" } " has their schemas." }
            dl {
                @for tool in site.engine.catalog() {
                    dt { code { "POST /tools/" (tool.name) } }
                    dd { (tool.signature().description) br; code { (tool.usage()) } }
                }
            }
        }
    };
    framed(session, "Documentation", &body)
}

/// As Markdown, unless a browser asks.
pub async fn page(Path(name): Path<String>, session: Option<Extension<Session>>, headers: HeaderMap) -> Response {
    match manual::page(&name) {
        None => refuse(StatusCode::NOT_FOUND, "not_found", "There is no such page.", "/docs lists them."),
        Some(page) if accepts(&headers, "text/html") => {
            framed(session, page.title(), &html! { article { (Html::from_already_escaped(as_html(page))) } })
        }
        Some(page) => ([("content-type", "text/markdown; charset=utf-8")], page.text).into_response(),
    }
}

fn framed(session: Option<Extension<Session>>, title: &str, body: &Html) -> Response {
    session.map_or_else(|| plain_page(title, body), |session| session.page("Docs", title, None, body))
}

fn as_html(page: &Page) -> String {
    let text = page.text.replace("](docs/", "](");
    let mut events: Vec<Event<'_>> = Parser::new_ext(&text, Options::ENABLE_TABLES).collect();
    // The binary carries no pictures.
    events.retain(|event| !matches!(event, Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image)));
    for at in 1..events.len() {
        if let [Event::Start(Tag::Heading { id, .. }), Event::Text(title)] = &mut events[at - 1..=at] {
            *id = Some(title.to_lowercase().replace(' ', "-").replace(['\'', ',', '.'], "").into());
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

pub async fn llms(Extension(Visit { origin, .. }): Extension<Visit>) -> String {
    let pages =
        PAGES.iter().map(|page| format!("- [{}]({origin}/docs/{}): {}\n", page.title(), page.name, page.topic()));
    format!(
        "{HEAD}\n## Docs\n\n{}\n## Optional\n\n- [In short]({origin}/llms-small.txt): Calls, approval and every tool\n\
         - [In full]({origin}/llms-full.txt): Every page in one file\n",
        pages.collect::<String>()
    )
}

pub async fn llms_small(State(site): State<Arc<Site>>) -> String {
    let pages = ["calls.md", "approval.md"].map(|name| manual::page(name).map_or("", |page| page.text));
    let tools =
        site.engine.listed_tools().map(|tool| format!("- `{}`: {}\n", tool.usage(), tool.signature().description));
    format!("{HEAD}\n{}\n# Tools\n\n{}", pages.join("\n"), tools.collect::<String>())
}

pub async fn llms_full() -> String {
    PAGES.iter().map(|page| page.text).collect::<Vec<_>>().join("\n")
}
