//! The console: pages for a person, rendered on the server.

mod desk;
mod fields;
mod hosts;
mod layout;
mod map;
mod operations;
mod plans;
mod sessions;
mod tokens;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use quaymaster_engine::{Call, Client, Engine, Identity, Reply};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Access, Caller};
use serde_json::Value;

pub use desk::Desk;
pub use layout::plain_page;
pub use sessions::Session;
use sessions::Sessions;

pub struct Console {
    engine: Arc<Engine>,
    sessions: Sessions,
    /// If not, it is the approval page of a server on stdio, which is entered with a key.
    has_sign_in: bool,
}

impl Client for Console {}

impl Console {
    pub fn with_sign_in(engine: &Arc<Engine>, port: u16) -> Arc<Self> {
        Arc::new(Self { engine: engine.clone(), sessions: Sessions::new(port), has_sign_in: true })
    }

    pub fn routes(self: &Arc<Self>) -> Router {
        let mut private = Router::new()
            .route("/", get(plans::list))
            .route("/live", get(plans::live))
            .route("/plans/{id}", get(operations::show).post(plans::answer))
            .route("/operations", get(operations::list))
            .route("/operations/{id}", get(operations::show).post(operations::act))
            .route("/activity", get(operations::activity))
            .route("/hosts", get(hosts::list))
            .route("/hosts/{name}", get(hosts::show))
            .route("/logout", post(sessions::sign_out));
        let mut open = Router::new()
            .route("/assets/style.css", get(async || ([("content-type", "text/css")], include_str!("style.css"))))
            .route("/assets/live.js", get(async || ([("content-type", "text/javascript")], include_str!("live.js"))))
            .route("/assets/icon.svg", get(async || ([("content-type", "image/svg+xml")], include_str!("icon.svg"))));
        if self.has_sign_in {
            private = private.route("/tokens", get(tokens::list).post(tokens::create));
            private = private.route("/tokens/revoke", post(tokens::revoke));
            open = open.route("/login", get(sessions::sign_in_page).post(sessions::sign_in));
        } else {
            open = open.route("/enter", get(sessions::enter));
        }
        private.route_layer(from_fn_with_state(self.clone(), sessions::require)).merge(open).with_state(self.clone())
    }

    /// Whatever the server's mode, a change from here is shown before it runs.
    async fn call(&self, tool: &str, arguments: Value) -> Reply {
        let access = Access { mode: Some(self.engine.settings().mode.max(Mode::Strict)), hosts: Vec::new() };
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let identity = Identity { caller: Caller::Console, access, issued: None };
        self.engine.call_unasked(Call { identity, tool: tool.to_owned(), arguments, answer: None }, self).await
    }
}
