//! Keeps records true when time passes or a process dies.

use std::sync::Arc;

use jiff::Timestamp;
use quaymaster_model::operation::{Operation, State};
use quaymaster_model::{Changed, Code, Error, OperationId, Result};

use crate::Engine;
use crate::journal::Durability;

const LONGEST_UNATTENDED: jiff::SignedDuration = jiff::SignedDuration::from_hours(30 * 24);

impl Engine {
    /// Expires, resumes or closes whatever operations nobody is looking after.
    pub async fn recover(self: &Arc<Self>) -> Result<()> {
        if self.journal.exists() {
            for operation in self.journal.unfinished().await? {
                self.settle(operation).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn current(self: &Arc<Self>, id: &OperationId) -> Result<Operation> {
        match self.runs.get(id) {
            Some(run) => Ok(run.operation.borrow().clone()),
            None => match self.journal.get(id).await? {
                stored if self.can_see(&stored) => self.settle(stored).await,
                _ => Err(Error::new(
                    Code::NotFound,
                    format!("{id} did not run in this sandbox."),
                    "Use an id that this server gave.",
                )),
            },
        }
    }

    pub(crate) async fn settle(self: &Arc<Self>, seen: Operation) -> Result<Operation> {
        match seen.state {
            State::Pending if seen.expires < Timestamp::now() => {
                let error =
                    Error::new(Code::Expired, "The plan expired before it was run.", "Repeat the call for a new plan.");
                return self.close(seen, State::Cancelled, error).await;
            }
            State::Queued | State::Running if !self.journal.is_alive(&seen.owner) => {
                match self.interruption(&seen).await? {
                    Some(error) => return self.close(seen, State::Interrupted, error).await,
                    None if self.may_take_on(&seen) => self.take_on(&seen).await?,
                    // It is left for a process that has its host.
                    None => return Ok(seen),
                }
            }
            _ => return Ok(seen),
        }
        Ok(self.runs.latest(self.journal.get(&seen.id).await?))
    }

    /// Why an operation whose process has died cannot go on here, if it cannot.
    async fn interruption(&self, operation: &Operation) -> Result<Option<Error>> {
        let plan = self.journal.order(&operation.id).await?.plan;
        let step = operation.position.and_then(|at| plan.stage(at.stage).get(at.index));
        let (when, changed) = match step {
            Some(step) if step.action.is_resumable() && Timestamp::now() < operation.created + LONGEST_UNATTENDED => {
                return Ok(None);
            }
            Some(step) => {
                let changed = if step.action.changes_host() { Changed::Unknown } else { Changed::No };
                (format!("during this step: {}", step.action), changed)
            }
            None => ("before the first step".to_owned(), Changed::No),
        };
        let message = format!("Quaymaster stopped {when}. No later step ran, and none will.");
        Ok(Some(
            self.exit.error(
                Error::new(Code::Interrupted, message, "Repeat the call if it is still needed.").changed(changed),
            ),
        ))
    }

    async fn close(&self, seen: Operation, state: State, error: Error) -> Result<Operation> {
        let id = seen.id.clone();
        let closing = self.journal.update(&id, Durability::Crash, move |operation| {
            if operation.is_as(&seen) {
                operation.changed = operation.changed.max(error.changed);
                operation.end(state, Some(error));
            }
        });
        closing.await
    }
}
