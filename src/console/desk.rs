//! Over stdio: an approval page on loopback, started when a plan first needs a person.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use quaymaster_engine::Engine;
use quaymaster_hosts::variable;
use quaymaster_model::{OperationId, Result};
use tokio::sync::OnceCell;

use super::{Console, Sessions};
use crate::http::{Gate, Listener};
use crate::settings::Http;

/// An opener that has not failed by now is taken to be the browser itself.
const OPENING: Duration = Duration::from_millis(700);

pub struct Desk {
    engine: Arc<Engine>,
    started: OnceCell<(Arc<Console>, String)>,
}

impl Desk {
    pub fn new(engine: &Arc<Engine>) -> Self {
        Self { engine: engine.clone(), started: OnceCell::new() }
    }

    pub async fn show(&self, id: &OperationId) -> bool {
        // With a console of their own, the user has a link to that.
        let Some(opener) = opener().filter(|_| self.engine.settings().public_url.is_none()) else { return false };
        let Ok((console, origin)) = self.started.get_or_try_init(|| self.start()).await else { return false };
        let link = format!("{origin}/enter?key={}&next=/plans/{id}", console.sessions.new_key());
        let mut command = tokio::process::Command::new(opener);
        command.arg(link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut child) = command.spawn() else { return false };
        tokio::time::timeout(OPENING, child.wait()).await.map_or(true, |exit| exit.is_ok_and(|status| status.success()))
    }

    async fn start(&self) -> Result<(Arc<Console>, String)> {
        let (engine, settings) = (self.engine.clone(), Http::loopback());
        let listener = Listener::bind(&settings.listen, settings.port, None).await?;
        let (origin, sessions) = (settings.origin(listener.port()), Sessions::new(listener.port()));
        let console = Arc::new(Console { engine: engine.clone(), sessions, has_sign_in: false });
        let gate = Gate::new(&engine, settings, console.routes());
        tokio::spawn(async move { listener.serve(gate, engine.stopping()).await });
        Ok((console, origin))
    }
}

fn opener() -> Option<String> {
    let has_desktop = variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
    let own = if cfg!(target_os = "macos") { Some("open") } else { has_desktop.then_some("xdg-open") };
    let chosen = variable("BROWSER").and_then(|list| Some(list.split([':', ' ']).next()?.to_owned()));
    chosen.or(own.map(str::to_owned))
}
