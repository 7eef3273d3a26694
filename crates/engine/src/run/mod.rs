//! Runs approved plans, in tasks that outlive their requests.

mod actions;
mod docker;
mod dockhand;
mod files;
mod job;
mod parts;
mod recovery;
mod recreate;
mod runner;
mod stacks;
mod swarm;
mod sweep;
mod system;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quaymaster_model::operation::{Operation, State};
use quaymaster_model::{Code, Error, OperationId};
use serde::Deserialize;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::change::Approved;
use crate::journal::Order;
use crate::{Engine, Reply, lock};

/// How often the journal is asked about what another process may have done.
const POLL: Duration = Duration::from_millis(100);

/// The operations that this process is running. What is here may be ahead of the journal, if the
/// journal could not be written.
#[derive(Default)]
pub struct Runs(Mutex<HashMap<OperationId, Arc<Run>>>);

struct Run {
    operation: watch::Sender<Operation>,
    cancel: CancellationToken,
    /// Somebody waits, so its job is to be looked at now.
    nudge: Notify,
}

impl Runs {
    fn get(&self, id: &OperationId) -> Option<Arc<Run>> {
        lock(&self.0).get(id).cloned()
    }

    pub fn latest(&self, stored: Operation) -> Operation {
        self.get(&stored.id).map_or(stored, |run| run.operation.borrow().clone())
    }

    /// Brings the operation's job up to date, if this process follows it, or else waits a moment.
    pub async fn refresh(&self, id: &OperationId) {
        let Some(run) = self.get(id) else { return tokio::time::sleep(POLL).await };
        let mut changes = run.operation.subscribe();
        run.nudge.notify_one();
        if !changes.borrow().state.is_final() {
            let _ = tokio::time::timeout(POLL, changes.changed()).await;
        }
    }

    /// Returns as soon as the operation ends here, and in any case after a moment.
    pub async fn await_end_briefly(&self, id: &OperationId) {
        match self.get(id) {
            Some(run) => {
                if tokio::time::timeout(POLL, run.end()).await.is_err() {
                    run.nudge.notify_one();
                }
            }
            None => tokio::time::sleep(POLL).await,
        }
    }
}

impl Run {
    async fn end(&self) {
        let _ = self.operation.subscribe().wait_for(|operation| operation.state.is_final()).await;
    }
}

impl Engine {
    /// `order` is given when it was planned just now, and so need not be planned again.
    pub(crate) fn run(self: &Arc<Self>, approved: Approved, order: Option<Order>) {
        let operation = approved.into_operation();
        let id = operation.id.clone();
        let run = Arc::new(Run {
            operation: watch::Sender::new(operation),
            cancel: CancellationToken::new(),
            nudge: Notify::new(),
        });
        lock(&self.runs.0).insert(id.clone(), run.clone());
        let engine = self.clone();
        let running = async move {
            runner::Runner::new(&engine, &run).carry_out(order).await;
            lock(&engine.runs.0).remove(&id);
        };
        tokio::spawn(running.in_current_span());
    }

    /// The operation that the reply calls unfinished, if it is this process that runs it.
    pub fn still_running(&self, reply: &Reply) -> Option<OperationId> {
        let state = State::deserialize(reply.data().get("state")?).ok().filter(|state| !state.is_final());
        let id = OperationId::deserialize(reply.data().get("operation")?).ok()?;
        state.and(self.runs.get(&id)).filter(|run| needs_this_process(&run.operation.borrow())).map(|_| id)
    }

    /// Lets the running operations end, so that the process can exit without interrupting them.
    pub async fn drain(&self) {
        let busy = || lock(&self.runs.0).values().find(|run| needs_this_process(&run.operation.borrow())).cloned();
        while let Some(run) = busy() {
            let _ = run.operation.subscribe().wait_for(|operation| !needs_this_process(operation)).await;
        }
        // An end that the journal could not take gets another try, or the next process would have to find it out.
        let last_try = Instant::now() + 4 * runner::SAVE_RETRY;
        let is_unrecorded = |run: &Arc<Run>| run.operation.borrow().state.is_final();
        while lock(&self.runs.0).values().any(is_unrecorded) && Instant::now() < last_try {
            tokio::time::sleep(POLL).await;
        }
        self.announcer.drain().await;
    }
}

/// A lone command goes on by itself once it has started, and any later Quaymaster can follow it.
fn needs_this_process(operation: &Operation) -> bool {
    let runs_alone = operation.is_process && operation.job.as_ref().is_some_and(|job| job.exit_code.is_none());
    !operation.state.is_final() && !runs_alone
}

pub fn stale(difference: &str) -> Error {
    Error::new(Code::StalePlan, format!("The plan is out of date: {difference}."), "Repeat the call for a new plan.")
}

fn cancelled() -> Error {
    Error::new(Code::Cancelled, "It was cancelled.", "Repeat the call if it is wanted after all.")
}
