//! Waits for an operation, and tells the caller where it stands.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::command::Job;
use quaymaster_model::context::{Server, Watch};
use quaymaster_model::operation::{Need, Operation, State};
use quaymaster_model::{Answer, Changed, Error, OperationId, Result};
use serde_json::json;
use tokio::time::Instant;

use crate::Engine;
use crate::journal::Durability;
use crate::output::Shown;
use crate::server::View;

const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// How long a reply may be late so as to show a command's present state.
const CATCH_UP: Duration = Duration::from_secs(5);
/// Quick operations end before this, and send no progress at all.
const FIRST_PROGRESS: Duration = Duration::from_millis(300);
/// Clients that reset their timeout on progress need to hear something.
const HEARTBEAT: Duration = Duration::from_secs(5);

impl View<'_> {
    pub async fn follow(&self, id: &OperationId, watch: Watch) -> Result<Answer> {
        let (began, asked, wait) = (Instant::now(), Timestamp::now(), watch.wait.min(LONGEST_WAIT));
        let mut operation = self.operation(id).await?;
        let is_own = operation.caller == *self.caller;
        if is_own {
            operation = self.engine.start_if_approved(operation).await?;
        }
        let mut listener = Listener { engine: self.engine, id: is_own.then(|| operation.id.clone()) };
        let mut told: Option<(Instant, String)> = None;
        while !operation.state.is_final() {
            let has_waited = self.engine.stopping.is_cancelled()
                || began.elapsed() >= wait
                || watch.quiet.is_some_and(|quiet| is_quiet(&operation, asked, quiet));
            if has_waited && (began.elapsed() > wait + CATCH_UP || !self.engine.is_catching_up(&operation, asked)) {
                break;
            }
            let progress = operation.progress.clone().unwrap_or_else(|| operation.state.to_string());
            let is_news = told.as_ref().is_none_or(|(at, said)| *said != progress || at.elapsed() > HEARTBEAT);
            if let Some(client) = self.client.filter(|_| is_news && began.elapsed() > FIRST_PROGRESS) {
                client.progress(self.engine.exit.line(&format!("{}: {progress}", operation.summary))).await;
                told = Some((Instant::now(), progress));
            }
            if has_waited || watch.quiet == Some(Duration::ZERO) {
                self.engine.runs.refresh(id).await;
            } else {
                self.engine.runs.await_end_briefly(id).await;
            }
            let lost_sight = |error: Error| error.changed(Changed::Unknown).with("operation", id.as_str());
            operation = self.engine.current(id).await.map_err(lost_sight)?;
        }
        listener.id = None;
        if is_own && operation.unheard && operation.state.is_final() {
            // Failing to note this must not hide the result.
            let _ = self.engine.journal.update(id, Durability::Crash, |operation| operation.unheard = false).await;
        }
        let output = self.engine.output_of(&operation, watch.page, is_own).await?;
        describe(self, operation, output)
    }
}

fn is_quiet(operation: &Operation, asked: Timestamp, quiet: Duration) -> bool {
    let silent_for = |job: &Job| Timestamp::now().duration_since(job.last_output.max(asked)).unsigned_abs();
    operation.job.as_ref().is_some_and(|job| job.exit_code.is_none() && silent_for(job) >= quiet)
}

impl Engine {
    /// Whether this process is about to know more of the operation's command than the record says.
    fn is_catching_up(&self, operation: &Operation, asked: Timestamp) -> bool {
        let is_stale = operation.job.as_ref().is_none_or(|job| job.last_seen < asked || job.exit_code.is_some());
        operation.is_process
            && operation.state != State::Pending
            && operation.owner == *self.journal.owner()
            && is_stale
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

/// `is_on_screen`: it has just been opened in the user's browser.
pub fn how_to_approve(view: &View<'_>, operation: &Operation, is_on_screen: bool) -> String {
    let (id, settings) = (&operation.id, &view.engine.settings);
    let public = settings.public_url.as_ref().map(ToString::to_string);
    let page = match public.as_deref().or(view.client.and_then(|client| client.console())) {
        _ if is_on_screen => "answer on the page that has opened in their browser, or ".to_owned(),
        Some(console) => format!("open {console}/plans/{id} or "),
        None => String::new(),
    };
    match (&operation.approval, operation.need) {
        (Some(_), _) => "It is approved, and runs when its server next sees it: repeat the call there.".to_owned(),
        (None, Some(Need::Confirm)) => {
            "Show this to the user. If they agree, repeat the call with confirm=true.".to_owned()
        }
        (None, _) => format!(
            "A person must approve this; confirm=true cannot. Ask the user to {page}run `{} {id}` in their own \
             terminal. It then runs, and get_operation gives the result.",
            settings.approve_command
        ),
    }
}

fn describe(view: &View<'_>, operation: Operation, output: Shown) -> Result<Answer> {
    let engine = view.engine;
    if let Some(data) = operation.answer {
        return Ok(Answer::new(data).budget(LARGE_BUDGET));
    }
    let (id, is_process) = (&operation.id, operation.is_process && operation.job.is_some());
    let next = match operation.state {
        State::Pending => Some(how_to_approve(view, &operation, false)),
        State::Running if is_process => {
            Some(format!("{} waits for more; send_input types; cancel_operation stops it.", engine.output_tool()))
        }
        State::Queued | State::Running => {
            Some("get_operation with wait_seconds waits for it; cancel_operation stops it.".to_owned())
        }
        _ => None,
    };
    let can_undo = operation.state == State::Succeeded && operation.can_undo && operation.undone_by.is_none();
    let ran_for = operation
        .started
        .map(|started| operation.ended.unwrap_or_else(Timestamp::now).duration_since(started).as_secs());
    let mut answer = Answer::new(json!({
        "operation": id,
        // The exit code says how a command ended.
        "state": (!is_process || operation.state != State::Succeeded).then_some(operation.state),
        "action": (!is_process).then_some(&operation.summary),
        "host": (view.hosts().len() > 1).then_some(&operation.host),
        "runtime_seconds": ran_for.filter(|&seconds| is_process && seconds > 0),
        "progress": operation.progress.as_ref().filter(|_| !is_process || operation.job.as_ref().is_some_and(|job| job.is_out_of_sight)),
        "result": operation.results,
        "reply": operation.reply,
        "diff": operation.diff,
        "text": output.text,
        "cut": output.cut,
        "undo": can_undo.then_some("undo_operation"),
        "undone_by": operation.undone_by,
        "next": next,
        "exit_code": operation.job.as_ref().and_then(|job| job.exit_code).filter(|_| is_process),
    }))
    .budget(LARGE_BUDGET);
    answer.data.retain(|_, value| !value.is_null());
    match operation.error {
        None => Ok(answer),
        Some(mut error) => {
            answer.data.append(&mut error.details);
            Err(Error { changed: operation.changed, details: Box::new(answer.data), ..error })
        }
    }
}
