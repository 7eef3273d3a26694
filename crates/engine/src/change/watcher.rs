//! Runs this process's plans once a person has approved them elsewhere.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use quaymaster_model::Result;
use quaymaster_model::operation::State;
use tokio::sync::Notify;

use crate::Engine;

pub const INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Watcher {
    started: AtomicBool,
    has_plans: Notify,
}

impl Engine {
    /// The journal is polled only while a plan of this process waits.
    pub(super) fn watch_for_approvals(self: &Arc<Self>) {
        self.watcher.has_plans.notify_one();
        if self.watcher.started.swap(true, Ordering::Relaxed) {
            return;
        }
        let engine = self.clone();
        tokio::spawn(async move {
            loop {
                engine.watcher.has_plans.notified().await;
                loop {
                    tokio::time::sleep(INTERVAL).await;
                    if !engine.settle_own_plans().await.unwrap_or(true) {
                        break;
                    }
                }
            }
        });
    }

    /// Returns whether any still wait.
    async fn settle_own_plans(self: &Arc<Self>) -> Result<bool> {
        let mut any_wait = false;
        for operation in self.journal.unfinished().await? {
            if operation.state == State::Pending && operation.owner == *self.journal.owner() {
                any_wait |= self.start_if_approved(self.settle(operation).await?).await?.state == State::Pending;
            }
        }
        Ok(any_wait)
    }
}
