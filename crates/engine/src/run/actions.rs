//! What each kind of step does.

use std::sync::Arc;
use std::time::Duration;

use quaymaster_hosts::Connection;
use quaymaster_model::docker::{Container, ContainerState, Phase};
use quaymaster_model::operation::{Operation, State};
use quaymaster_model::plan::Action;
use quaymaster_model::{Code, ContainerId, Error, Host, OperationId, Outcome, Result};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::runner::Runner;
use super::system::{await_power, await_unit};
use super::{POLL, cancelled};
use crate::Engine;
use crate::invoke::Leave;
use crate::journal::{Durability, Order};

/// A container that cannot start usually ends within this time.
const SETTLE: Duration = Duration::from_millis(500);
const PHASE_DEADLINE: Duration = Duration::from_secs(15);
const CANCEL_DEADLINE: Duration = Duration::from_secs(40);

impl Runner<'_> {
    /// Returns a line for the operation's result, if there is something to say. `resumed`: another
    /// process had begun this very step.
    pub(super) async fn perform(
        &mut self,
        order: &Order,
        action: &Action,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let engine = self.engine;
        if let Action::Dockhand(step) = action {
            return self.dockhand_step(step, resumed, cancel).await.map(|()| None);
        }
        let host = engine.connection(&order.plan.host)?;
        match action {
            // The Engine cannot take a request back, so a cancel waits for it.
            Action::Engine(call) => super::docker::send(host, call).await.map(|()| None),
            Action::AwaitContainer { id, name, phase } => cancel
                .run_until_cancelled(await_container(host, id, name, *phase))
                .await
                .ok_or_else(cancelled)?
                .map(Some),
            Action::AwaitUnit { name, state } => {
                cancel.run_until_cancelled(await_unit(host, name, *state)).await.ok_or_else(cancelled)?.map(Some)
            }
            // It is never sent twice. The wait that follows tells whether it was sent at all.
            Action::Power { .. } if resumed => Ok(None),
            Action::Power { power, .. } => host.switch_power(*power).await.map(|()| None),
            Action::AwaitPower { power, boot_id } => await_power(host, *power, boot_id).await.map(Some),
            Action::Cancel(id) => engine.cancel(id).await.map(Some),
            Action::Run(command) => self.run_job(host, command, resumed, cancel).await.map(|()| None),
            Action::Input { place, job, text, then_close, .. } => {
                host.send_input(place, job, text, *then_close).await.map(|()| None)
            }
            Action::File(change) => self.change_files(host, change, resumed, cancel).await.map(|()| None),
            Action::Stack(_) | Action::Docker(_) | Action::Swarm(_) => {
                self.persevere(host, action, resumed, cancel).await
            }
            Action::Dockhand(_) => Err(Error::internal("a step for Dockhand came to a host")),
            Action::Each(parts) => self.run_parts(parts, cancel).await.map(|()| None),
            Action::Forget(processes) => engine.forget(host, processes).await.map(|()| None),
            Action::Read { .. } => match self.call_again(order, Leave::ToRead).await? {
                Outcome::Answer(answer) => {
                    self.operation.answer = Some(engine.exit.reply(Ok(answer)).data().clone());
                    Ok(None)
                }
                _ => Err(Error::internal("a read came to no answer")),
            },
        }
    }
}

impl Engine {
    async fn forget(&self, host: &Connection, processes: &[OperationId]) -> Result<()> {
        for id in processes {
            let id = id.clone();
            let forgotten = self.journal.write(Durability::Crash, move |tx| tx.forget_output(&id)).await?;
            // Only the folder of a job whose end was not seen is still there, if its place is.
            if let Some(Operation { state: State::Interrupted, job: Some(job), .. }) = forgotten {
                let _ = host.collect(&job.place, &job.name).await;
            }
        }
        Ok(())
    }

    pub(super) async fn cancel(self: &Arc<Self>, id: &OperationId) -> Result<String> {
        let request = self.journal.update(id, Durability::Crash, |operation| match operation.state {
            State::Pending => operation.end(State::Cancelled, Some(cancelled())),
            _ => operation.cancel_requested = true,
        });
        request.await?;
        if let Some(run) = self.runs.get(id) {
            run.cancel.cancel();
        }
        let began = Instant::now();
        loop {
            let operation = self.current(id).await?;
            match operation.state {
                State::Cancelled if operation.position.is_none() => {
                    return Ok(format!("{id} is cancelled, and changed nothing"));
                }
                State::Cancelled if operation.is_process => {
                    return Ok(format!("{id}: {}", operation.error.map(|error| error.message).unwrap_or_default()));
                }
                State::Cancelled if !operation.results.is_empty() => {
                    return Ok(format!("{id} is cancelled. {}", operation.results.join("; ")));
                }
                State::Cancelled => {
                    return Ok(format!("{id} is cancelled; the steps that it had begun are not taken back"));
                }
                state if state.is_final() => {
                    return Ok(format!("{id} could not be stopped in time: it {state}"));
                }
                _ if began.elapsed() > CANCEL_DEADLINE => {
                    return Ok(format!("{id} still runs, and stops after its current step"));
                }
                _ => self.runs.await_end_briefly(id).await,
            }
        }
    }
}

async fn await_container(host: &dyn Host, id: &ContainerId, name: &str, wanted: Option<Phase>) -> Result<String> {
    let began = Instant::now();
    let mut restarts = None;
    loop {
        let container = host.container_by_id(id).await?;
        let phase = container.as_ref().map(|container| container.state().phase());
        match (&container, wanted) {
            (None, None) => return Ok(format!("{name} is gone")),
            (None, Some(_)) => return Ok(format!("{name} has ended and removed itself")),
            (Some(container), Some(Phase::Running)) if !has_stayed_up(container, &mut restarts) => {
                return ended_early(container);
            }
            (Some(container), _)
                if phase == wanted && (wanted != Some(Phase::Running) || began.elapsed() >= SETTLE) =>
            {
                return Ok(state_in_words(container));
            }
            (Some(container), _) if began.elapsed() > PHASE_DEADLINE => {
                let message = format!("After {}s, {}.", PHASE_DEADLINE.as_secs(), state_in_words(container));
                return Err(Error::new(Code::Timeout, message, "inspect_container and get_logs may show why."));
            }
            _ => sleep(POLL).await,
        }
    }
}

/// A restart policy can bring a container back between two looks, so its restarts are counted.
fn has_stayed_up(container: &Container, first_count: &mut Option<i64>) -> bool {
    let count = container.number("/RestartCount").unwrap_or(0);
    container.state() == ContainerState::Running && count == *first_count.get_or_insert(count)
}

/// A one-off job that ends well is no failure.
fn ended_early(container: &Container) -> Result<String> {
    let name = container.name();
    let message = match (container.state(), container.exit_code()) {
        (ContainerState::Exited, Some(0)) | (ContainerState::Paused, _) => {
            return Ok(state_in_words(container));
        }
        (ContainerState::Exited, Some(code)) => {
            format!("{name} started, then exited with code {code}.")
        }
        (_, Some(code)) => {
            format!("{name} started, exited with code {code}, and is being restarted.")
        }
        (_, None) => format!("{name} started, but did not stay up."),
    };
    Err(Error::new(Code::ContainerExited, message, format!("get_logs(name={name}) shows why.")))
}

fn state_in_words(container: &Container) -> String {
    let health = container.health().map(|health| format!(" (health: {health})"));
    let code = container.exit_code().map(|code| format!(" (code {code})"));
    format!("{} is {}{}", container.name(), container.state(), health.or(code).unwrap_or_default())
}
