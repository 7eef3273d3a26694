//! Tells a webhook of a plan that waits for a person.

use std::sync::Arc;
use std::time::Duration;

use quaymaster_hosts::web::Web;
use quaymaster_model::operation::Operation;
use quaymaster_model::plan::Risk;
use quaymaster_model::{OperationId, Result};
use quaymaster_text::terminal::reveal_hidden;
use serde_json::json;
use tokio_util::task::TaskTracker;

use crate::change::is_unanswered;
use crate::journal::Durability;
use crate::{Engine, Settings};

/// A question in the user's own client gets this long before they are looked for elsewhere.
const PATIENCE: Duration = Duration::from_secs(30);
const TITLE: &str = "Quaymaster needs your approval";

pub struct Announcer {
    web: Option<Web>,
    sending: TaskTracker,
}

impl Announcer {
    pub fn new(settings: &Settings) -> Self {
        let web = settings.webhook.as_ref().map(|webhook| Web::new("The webhook", webhook.address.clone()));
        Self { web, sending: TaskTracker::new() }
    }

    pub async fn drain(&self) {
        self.sending.close();
        self.sending.wait().await;
    }
}

impl Engine {
    /// Returns whether this is the first time for that plan.
    pub(crate) async fn announce(self: &Arc<Self>, id: &OperationId) -> bool {
        let id = id.clone();
        let marking = self.journal.write(Durability::Crash, move |tx| {
            let mut operation = tx.get(&id)?;
            if !is_unanswered(&operation) || operation.is_announced {
                return Ok(None);
            }
            operation.is_announced = true;
            tx.save(&operation)?;
            Ok(Some(operation))
        });
        let Ok(Some(operation)) = marking.await else { return false };
        let engine = self.clone();
        self.announcer.sending.spawn(async move {
            if let Err(error) = engine.send_announcement(&operation).await {
                tracing::warn!("{} was not announced: {error}", operation.id);
            }
        });
        true
    }

    pub(crate) fn announce_if_ignored(self: &Arc<Self>, id: &OperationId) {
        if self.announcer.web.is_none() {
            return;
        }
        let (engine, id) = (self.clone(), id.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            if engine.journal.get(&id).await.is_ok_and(|operation| operation.answers == 0) {
                engine.announce(&id).await;
            }
        });
    }

    async fn send_announcement(&self, operation: &Operation) -> Result<()> {
        let (Some(web), Some(webhook)) = (&self.announcer.web, &self.settings.webhook) else { return Ok(()) };
        let Operation { id, caller, host, summary, risk, .. } = operation;
        let link = self.settings.public_url.as_ref().map(|console| format!("{console}/plans/{id}"));
        let warning = if *risk == Risk::Destructive { " (destructive)" } else { "" };
        let message = self.exit.line(&format!("{caller} asks, on {host}: {summary}{warning}. {id}"));
        let message = reveal_hidden(&message).replace('\n', " ");
        let sent = if webhook.is_json {
            let body =
                json!({ "title": TITLE, "message": message, "url": link, "operation": id, "host": host, "risk": risk });
            web.ask(Some(body.to_string()), &[("content-type", "application/json")]).await
        } else {
            let mut headers = vec![("content-type", "text/plain; charset=utf-8"), ("title", TITLE)];
            headers.extend(link.as_deref().map(|link| ("click", link)));
            web.ask(Some(message), &headers).await
        };
        sent.map(drop)
    }
}
