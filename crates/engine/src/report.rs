//! Waits for an operation, and tells the caller where it stands.

use std::sync::Arc;
use std::time::Duration;

use quaymaster_model::operation::{Need, Operation, State};
use quaymaster_model::{Answer, Changed, Error, OperationId, Result};
use serde_json::json;
use tokio::time::Instant;

use crate::Engine;
use crate::journal::Durability;
use crate::server::View;

const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Quick operations end before this, and send no progress at all.
const FIRST_PROGRESS: Duration = Duration::from_millis(300);
/// Clients that reset their timeout on progress need to hear something.
const HEARTBEAT: Duration = Duration::from_secs(5);

impl View<'_> {
    pub async fn follow(&self, id: &OperationId, wait: Duration) -> Result<Answer> {
        let (began, wait) = (Instant::now(), wait.min(LONGEST_WAIT));
        let mut operation = self.engine.current(id).await?;
        let is_own = operation.caller == *self.caller;
        if is_own {
            operation = self.engine.start_if_approved(operation).await?;
        }
        let mut listener = Listener { engine: self.engine, id: is_own.then(|| operation.id.clone()) };
        let mut told: Option<(Instant, String)> = None;
        while !operation.state.is_final() && began.elapsed() < wait {
            let progress = operation.progress.clone().unwrap_or_else(|| operation.state.to_string());
            let is_news = told.as_ref().is_none_or(|(at, said)| *said != progress || at.elapsed() > HEARTBEAT);
            if let Some(client) = self.client.filter(|_| is_news && began.elapsed() > FIRST_PROGRESS) {
                client.progress(self.engine.exit.line(&format!("{}: {progress}", operation.summary))).await;
                told = Some((Instant::now(), progress));
            }
            self.engine.runs.await_end_briefly(id).await;
            let lost_sight = |error: Error| error.changed(Changed::Unknown).with("operation", id.as_str());
            operation = self.engine.current(id).await.map_err(lost_sight)?;
        }
        listener.id = None;
        if is_own && operation.unheard && operation.state.is_final() {
            // Failing to note this must not hide the result.
            let _ = self.engine.journal.update(id, Durability::Crash, |operation| operation.unheard = false).await;
        }
        describe(self.engine, operation)
    }
}

/// If the request is dropped while it waits, the operation is kept for the retry.
struct Listener<'a> {
    engine: &'a Arc<Engine>,
    id: Option<OperationId>,
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let journal = self.engine.journal.clone();
            runtime.spawn(
                async move { journal.update(&id, Durability::Crash, |operation| operation.unheard = true).await },
            );
        }
    }
}

pub fn how_to_approve(engine: &Engine, operation: &Operation) -> String {
    let id = &operation.id;
    match (&operation.approval, operation.need) {
        (Some(_), _) => "It is approved, and runs when its server next sees it: repeat the call there.".to_owned(),
        (None, Some(Need::Confirm)) => {
            "Show this to the user. If they agree, repeat the call with confirm=true.".to_owned()
        }
        (None, _) => format!(
            "A person must approve this; confirm=true cannot. Ask the user to run `{} {id}` in their own terminal. \
             It then runs, and get_operation gives the result.",
            engine.settings.approve_command
        ),
    }
}

fn describe(engine: &Engine, operation: Operation) -> Result<Answer> {
    let next = match operation.state {
        State::Pending => Some(how_to_approve(engine, &operation)),
        State::Queued | State::Running => {
            Some("get_operation with wait_seconds waits for it; cancel_operation stops it.".to_owned())
        }
        _ => None,
    };
    let can_undo = operation.state == State::Succeeded && operation.can_undo && operation.undone_by.is_none();
    let mut answer = Answer::new(json!({
        "operation": operation.id,
        "state": operation.state,
        "action": operation.summary,
        "host": (engine.hosts.len() > 1).then_some(&operation.host),
        "progress": operation.progress,
        "result": operation.results,
        "undo": can_undo.then_some("undo_operation"),
        "undone_by": operation.undone_by,
        "next": next,
    }));
    answer.data.retain(|_, value| !value.is_null());
    match operation.error {
        None => Ok(answer),
        Some(mut error) => {
            answer.data.append(&mut error.details);
            Err(Error { changed: operation.changed, details: Box::new(answer.data), ..error })
        }
    }
}
