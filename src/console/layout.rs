//! What every page has around it.

use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Html, html};

use super::fields::text;
use super::sessions::Session;

const PAGES: [(&str, &str); 4] =
    [("/", "Plans"), ("/operations", "Operations"), ("/activity", "Activity"), ("/hosts", "Hosts")];
const WITH_SIGN_IN: [(&str, &str); 2] = [("/tokens", "Tokens"), ("/docs", "Docs")];

pub fn plain_page(title: &str, body: &Html) -> Response {
    document(title, &html! {}, None, body)
}

impl Session {
    /// `section` is the navigation entry that it belongs to. With a `pulse`, it is fetched again when that changes.
    pub fn page(&self, section: &str, title: &str, pulse: Option<&str>, body: &Html) -> Response {
        let navigation = html! {
            nav {
                @for (path, name) in PAGES.iter().chain(WITH_SIGN_IN.iter().filter(|_| self.has_sign_in)) {
                    a href=(path) aria-current=[(*name == section).then_some("page")] { (name) }
                }
            }
            @if self.has_sign_in { form method="post" action="/logout" { (self.proof()) button.quiet { "Sign out" } } }
        };
        document(title, &navigation, pulse, body)
    }
}

fn document(title: &str, navigation: &Html, pulse: Option<&str>, body: &Html) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text(title)) " · Quaymaster" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/style.css";
                script src="/assets/live.js" defer {}
            }
            body {
                header { a.brand href="/" { img src="/assets/icon.svg" alt=""; "Quaymaster" } (navigation) }
                p #offline .problem hidden { "The server does not answer, so this page may be out of date." }
                main data-pulse=[pulse] { (body) }
            }
        }
    };
    axum::response::Html(page.into_string()).into_response()
}
