//! Runs the steps of a stack's operations.

mod compose;
mod containers;
mod explain;
mod verify;

use std::time::Duration;

use quaymaster_hosts::Connection;
use quaymaster_model::docker::swarm::SwarmStep;
use quaymaster_model::files::{Change, FileChange, Kind, MOST_BYTES};
use quaymaster_model::plan::{Action, EngineCall, Stage};
use quaymaster_model::stacks::StackStep;
use quaymaster_model::{Changed, Code, Error, Host, Result};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::cancelled;
use super::runner::Runner;

const LONGEST_OUT_OF_TOUCH: Duration = Duration::from_secs(3600);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

impl Runner<'_> {
    /// Once containers have begun to change, a lost connection is waited out rather than left half done.
    pub(super) async fn persevere(
        &mut self,
        host: &Connection,
        action: &Action,
        mut resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let mut lost_at = None;
        loop {
            let attempt = match action {
                Action::Stack(step) => self.try_stack_step(host, step, resumed, cancel).await,
                Action::Docker(step) => self.docker_step(host, step, resumed, cancel).await,
                Action::Swarm(step) => self.swarm_step(host, step, resumed, cancel).await,
                _ => Err(Error::internal("this step cannot be tried again")),
            };
            let error = match attempt {
                Err(error) if matches!(error.code, Code::Timeout | Code::HostUnreachable | Code::DockerUnavailable) => {
                    error
                }
                done => return done,
            };
            let is_job =
                matches!(action, Action::Stack(StackStep::Compose { .. }) | Action::Swarm(SwarmStep::Deploy { .. }));
            let waited = lost_at.get_or_insert_with(Instant::now).elapsed();
            let has_begun = self.operation.changed != Changed::No;
            if !has_begun || (is_job && error.changed != Changed::No) || waited > LONGEST_OUT_OF_TOUCH {
                return Err(error);
            }
            self.operation.progress = Some(self.engine.exit.line(&format!("still trying: {}", error.message)));
            self.publish();
            let pause = (waited / 2).clamp(super::POLL, LONGEST_PAUSE);
            cancel.run_until_cancelled(sleep(pause)).await.ok_or_else(cancelled)?;
            resumed |= !is_job;
        }
    }

    /// Ends the putting back, if there are any services that have run a new image on their data.
    pub(super) fn keep(&self, migrated: &[String]) -> Result<Option<String>> {
        if migrated.is_empty() {
            return Ok(None);
        }
        Err(Error::new(
            Code::Conflict,
            format!("a new image of {} has run on stored data, and may have migrated it.", migrated.join(", ")),
            format!("undo_operation(id={}) goes back all the same, as a destructive change.", self.operation.id),
        ))
    }

    async fn try_stack_step(
        &mut self,
        host: &Connection,
        step: &StackStep,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        match step {
            StackStep::Compose { stack, command, sidecar } => {
                self.run_compose(host, stack, command, sidecar.as_ref(), resumed, cancel).await
            }
            StackStep::Verify(wanted) => {
                let watching = verify::verify(host, wanted, &self.engine.exit);
                let standing = cancel.run_until_cancelled(watching).await.ok_or_else(cancelled)??;
                let is_rollback = self.operation.position.is_some_and(|at| at.stage == Stage::OnFailure);
                Ok(Some(if is_rollback { format!("Rolled back: {standing}") } else { standing }))
            }
            StackStep::KeepIfMigrated { stack, images } => self.keep(&containers::migrated(host, stack, images).await?),
            StackStep::PutBack(change) => put_back(host, change, resumed).await,
            StackStep::Tag { image, reference } => host.send(&EngineCall::tag(image, reference)).await.map(|_| None),
            StackStep::Discard { stack, services } => containers::discard(host, stack, services).await,
            StackStep::Restore { stack, containers } => containers::restore(host, stack, containers).await,
            StackStep::Empty { folder } => host.empty_folder(folder).await.map(|()| None),
            StackStep::Rejoin(container) => containers::rejoin(host, container).await,
        }
    }
}

/// The write may never have been made, and a person may have edited the file while the deploy ran.
async fn put_back(host: &Connection, step: &FileChange, resumed: bool) -> Result<Option<String>> {
    let (Change::Write { before, after }, path) = (&step.change, &step.path) else {
        return Err(Error::internal("only a write can be put back"));
    };
    if resumed {
        // This mends a write that stopped halfway.
        let _ = host.change_files(step, None, true).await;
    }
    let head = host.files(&step.place, None).read(path, MOST_BYTES).await?;
    let now = (head.kind == Some(Kind::File)).then_some(&*head.bytes);
    let [before, after] = [before, after].map(|content| content.as_ref().map(|content| &*content.bytes));
    if now == after {
        Ok(None)
    } else if now == before && head.path == *path {
        host.change_files(step, None, false).await?;
        Ok(Some(format!("{path} is as it was")))
    } else {
        Ok(Some(format!("{path} was changed by something else meanwhile, and is left so")))
    }
}
