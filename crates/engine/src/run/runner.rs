//! Takes one operation through its turn, its checks and its steps, journalling ahead of each.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use quaymaster_model::command::Job;
use quaymaster_model::docker::DockerStep;
use quaymaster_model::docker::swarm::SwarmStep;
use quaymaster_model::operation::{Approval, Operation, Position, State};
use quaymaster_model::plan::{Action, Stage, Subject, Undo};
use quaymaster_model::stacks::{Member, StackStep};
use quaymaster_model::tool::Reach;
use quaymaster_model::{Changed, Code, Error, Host, Outcome, Plan, Result};
use tokio::time::{Instant, sleep};

use super::{POLL, Run, cancelled, stale};
use crate::change::fingerprint;
use crate::invoke::Leave;
use crate::journal::{Durability, Fault, Order, Transaction};
use crate::server::View;
use crate::{Engine, policy};

const LONGEST_QUEUE: Duration = Duration::from_secs(3600);
pub(super) const SAVE_RETRY: Duration = Duration::from_millis(500);

pub struct Runner<'a> {
    pub(super) engine: &'a Arc<Engine>,
    pub(super) run: &'a Run,
    pub(super) operation: Operation,
    /// Jobs whose folders stay on the host until the journal can take their ends.
    pub(super) uncollected: Vec<Job>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(engine: &'a Arc<Engine>, run: &'a Run) -> Self {
        Self { engine, run, operation: run.operation.borrow().clone(), uncollected: Vec::new() }
    }

    pub async fn carry_out(mut self, order: Option<Order>) {
        let (engine, run, id) = (self.engine, self.run, self.operation.id.clone());
        let hear_cancel = async {
            loop {
                sleep(POLL).await;
                if engine.journal.get(&id).await.is_ok_and(|stored| stored.cancel_requested) {
                    run.cancel.cancel();
                }
            }
        };
        let result = tokio::select! {
            result = AssertUnwindSafe(self.attempt(order)).catch_unwind() => result,
            never = hear_cancel => never,
        };
        let error =
            result.unwrap_or_else(|_| Err(Error::internal("the operation panicked").changed(Changed::Unknown))).err();
        self.finish(error).await;
    }

    async fn attempt(&mut self, fresh: Option<Order>) -> Result<()> {
        let is_fresh = fresh.is_some();
        let mut order = match fresh {
            Some(order) => order,
            None => self.engine.journal.order(&self.operation.id).await?,
        };
        if self.operation.state == State::Queued {
            let waited = self.take_turn().await?;
            if self.operation.part_of.is_some() {
                // Its parent was planned again as a whole, and the parts before it have had their effects since.
                self.check_preconditions(&order.plan).await?;
            } else if self.operation.approval != Some(Approval::Needless) {
                // A plan that was made this very moment needs no second look, but a stack's takes a while to make.
                let may_be_stale = matches!(order.plan.subject, Subject::Stack(_)) || puts_containers_back(&order.plan);
                if waited || !is_fresh || (may_be_stale && self.check_preconditions(&order.plan).await.is_err()) {
                    self.plan_again(&mut order).await?;
                    self.check_preconditions(&order.plan).await?;
                }
            }
        }
        self.apply(&order).await
    }

    /// Operations on one subject run one at a time, oldest first, across processes. Returns
    /// whether this one had to wait.
    async fn take_turn(&mut self) -> Result<bool> {
        let began = Instant::now();
        let mut waited = false;
        loop {
            let id = self.operation.id.clone();
            let turn = self.engine.journal.write(Durability::Crash, move |tx| {
                let mut own = tx.get(&id)?;
                let mut is_earlier = true;
                let ahead = tx.unfinished()?.into_iter().find(|other| {
                    is_earlier &= other.id != id;
                    let shares_subject = other.id != id
                        && !own.is_process
                        && !other.is_process
                        && other.address == own.address
                        && other.acts_on_same(&own);
                    shares_subject && (other.state == State::Running || (other.state == State::Queued && is_earlier))
                });
                if ahead.is_none() {
                    (own.state, own.started) = (State::Running, Some(Timestamp::now()));
                    tx.save(&own)?;
                }
                Ok((own, ahead))
            });
            let (own, ahead) = turn.await?;
            self.operation = own;
            self.operation.progress = ahead.as_ref().map(|ahead| format!("queued behind {}", ahead.id));
            self.publish();
            let Some(ahead) = ahead else { return Ok(waited) };
            if began.elapsed() > LONGEST_QUEUE {
                let message = format!("It waited an hour for {} to end.", ahead.id);
                return Err(Error::new(
                    Code::Timeout,
                    message,
                    "Cancel that operation or wait for it, then repeat the call.",
                ));
            }
            let ahead = self.engine.settle(ahead).await?;
            self.run
                .cancel
                .run_until_cancelled(self.engine.runs.await_end_briefly(&ahead.id))
                .await
                .ok_or_else(cancelled)?;
            waited = true;
        }
    }

    /// Time has passed since the preview: the same call must still lead to the same plan.
    async fn plan_again(&mut self, order: &mut Order) -> Result<()> {
        let (engine, operation) = (self.engine, &self.operation);
        if order.plan.is_fixed_list() {
            return policy::permit(
                &order.plan,
                engine.mode(&operation.access, &operation.host),
                &engine.settings.protected,
            );
        }
        match self.call_again(order, Leave::None).await {
            Ok(Outcome::Plan(plan)) if fingerprint(&engine.keys, &operation.call, &plan) == operation.fingerprint => {
                policy::permit(&plan, engine.mode(&operation.access, &plan.host), &engine.settings.protected)
            }
            // Nobody saw the first plan, so a stack's action may as well be planned after the one ahead of it.
            Ok(Outcome::Plan(plan))
                if operation.approval == Some(Approval::Policy) && engine.runs_unasked(&operation.access, &plan) =>
            {
                order.plan = *plan;
                self.operation = engine.replace_plan(self.operation.clone(), order).await?;
                Ok(())
            }
            other => {
                self.check_preconditions(&order.plan).await?;
                other?;
                Err(stale("the same call would now do something else"))
            }
        }
    }

    pub(super) async fn call_again(&self, order: &Order, leave: Leave) -> Result<Outcome> {
        let tool = self.engine.tool(&self.operation.tool)?;
        let host = (tool.reach != Reach::Server)
            .then(|| self.engine.connection(self.operation.called_on.as_ref().unwrap_or(&self.operation.host)))
            .transpose()?;
        let seed = self.operation.seed.clone().map(Into::into).unwrap_or_default();
        View { seed, ..View::new(self.engine, &self.operation.caller, &self.operation.access, None) }
            .invoke(tool, host, &order.arguments, leave)
            .await
    }

    async fn check_preconditions(&self, plan: &Plan) -> Result<()> {
        // Containers that the engine has stopped on its way down would be put back as stopped.
        if puts_containers_back(plan) {
            self.engine.connection(&plan.host)?.check_engine_stays().await?;
        }
        let view = View::new(self.engine, &self.operation.caller, &self.operation.access, None);
        for condition in &plan.preconditions {
            if let Some(difference) = condition.difference(&view, &plan.host).await? {
                return Err(stale(&difference));
            }
        }
        Ok(())
    }

    /// Runs the stages in order, from the step that had begun if the operation is being resumed.
    async fn apply(&mut self, order: &Order) -> Result<()> {
        let plan = &order.plan;
        let from = self.operation.position.unwrap_or(Position { stage: Stage::Steps, index: 0 });
        let mut failure = self.operation.error.take();
        let stages = [Stage::Steps, Stage::Check, Stage::OnFailure, Stage::Cleanup];
        for stage in stages.into_iter().skip_while(|&stage| stage != from.stage) {
            let is_due = match stage {
                Stage::Steps | Stage::Check => failure.is_none(),
                Stage::OnFailure => failure.is_some() && self.operation.changed != Changed::No,
                Stage::Cleanup => true,
            };
            let first = if stage == from.stage { from.index } else { 0 };
            for index in (first..plan.stage(stage).len()).filter(|_| is_due) {
                let Err(error) = self.step(order, Position { stage, index }, &failure).await else {
                    continue;
                };
                self.operation.changed = self.operation.changed.max(error.changed);
                match stage {
                    Stage::Steps | Stage::Check => failure = Some(error),
                    Stage::OnFailure if is_guard(&plan.on_failure[index].action) => {
                        self.note(&format!("Not rolled back: {error}"));
                    }
                    Stage::OnFailure => self.note(&format!("Putting things back failed too: {error}")),
                    Stage::Cleanup => self.note(&format!("Cleaning up failed: {error}")),
                }
                break;
            }
        }
        if let (Undo::Return(_), Some(stack)) = (&plan.undo, &plan.stack) {
            let host: &dyn Host = self.engine.connection(&plan.host)?;
            self.operation.members = host.containers().await.ok().map(|all| Member::all_of(stack, &all));
        }
        failure.map_or(Ok(()), Err)
    }

    async fn step(&mut self, order: &Order, position: Position, failure: &Option<Error>) -> Result<()> {
        let (plan, resumed) = (&order.plan, self.operation.position == Some(position));
        let action = &plan.stage(position.stage)[position.index].action;
        // Putting things back and cleaning up are what a cancel leads to, so it does not stop them.
        let cancel = match position.stage {
            Stage::Steps => self.run.cancel.clone(),
            Stage::Check if !plan.on_failure.is_empty() || matches!(action, Action::AwaitPower { .. }) => {
                self.run.cancel.clone()
            }
            // With nothing to put back, it is too late for a cancel, and the record should say what came of it.
            Stage::Check | Stage::OnFailure | Stage::Cleanup => Default::default(),
        };
        if cancel.is_cancelled() && position.stage == Stage::Steps && !resumed {
            return Err(cancelled());
        }
        let mut begun = self.operation.clone();
        begun.position = Some(position);
        begun.progress = Some(self.engine.exit.line(&action.to_string()));
        // Kept with the position, so that whoever resumes knows why it is putting things back.
        begun.error = failure.clone().map(|error| self.engine.exit.error(error));
        let durability = if action.changes_host() { Durability::PowerCut } else { Durability::Crash };
        self.operation = Operation { error: None, ..self.save(begun, durability).await? };
        self.publish();

        let result = self.perform(order, action, resumed, &cancel).await?;
        if action.changes_host() {
            self.operation.changed = Changed::Yes;
        }
        if let Some(result) = result {
            self.note(&result);
        }
        Ok(())
    }

    async fn finish(mut self, error: Option<Error>) {
        let state = match &error {
            None => State::Succeeded,
            Some(error) if matches!(error.code, Code::Cancelled | Code::StalePlan) => State::Cancelled,
            Some(error) if error.changed == Changed::Unknown && error.code.is_lost_contact() => State::Interrupted,
            Some(_) => State::Failed,
        };
        self.operation.changed = self.operation.changed.max(error.as_ref().map_or(Changed::No, |error| error.changed));
        self.operation.end(state, error.map(|error| self.engine.exit.error(error)));
        // The caller hears the result even while the journal cannot take it.
        for attempt in 0_u64.. {
            let saved = self.save(self.operation.clone(), Durability::Crash).await;
            self.operation.unheard = saved.as_ref().is_ok_and(|saved| saved.unheard);
            self.publish();
            match saved {
                Err(error) if error.code == Code::StateUnavailable => {
                    if attempt == 0 {
                        tracing::warn!("{} is not yet recorded: {error}", self.operation.id);
                    }
                }
                _ => return tracing::info!(operation = %self.operation.id, %state, "{}", self.operation.summary),
            }
            sleep(SAVE_RETRY).await;
        }
    }

    pub(super) async fn save(&mut self, own: Operation, durability: Durability) -> Result<Operation> {
        let saved = self.engine.journal.write(durability, move |tx| store(tx, own)).await?;
        for job in std::mem::take(&mut self.uncollected) {
            let _ = self.engine.connection(&saved.host)?.collect(&job.place, &job.name).await;
        }
        Ok(saved)
    }

    pub(super) fn note(&mut self, result: &str) {
        self.operation.results.push(self.engine.exit.line(result));
    }

    /// Tells whoever waits how far a long step has come.
    pub(super) fn progress(&self) -> impl Fn(String) + Sync + use<'a> {
        let (run, engine) = (self.run, self.engine);
        move |words| run.operation.send_modify(|operation| operation.progress = Some(engine.exit.line(&words)))
    }

    pub(super) fn publish(&self) {
        self.run.operation.send_replace(self.operation.clone());
    }
}

fn puts_containers_back(plan: &Plan) -> bool {
    plan.on_failure.iter().any(|step| matches!(step.action, Action::Stack(_) | Action::Docker(_)))
}

fn is_guard(action: &Action) -> bool {
    matches!(
        action,
        Action::Stack(StackStep::KeepIfMigrated { .. })
            | Action::Docker(DockerStep::KeepIfMigrated(_))
            | Action::Swarm(SwarmStep::KeepIfMigrated(_))
    )
}

/// Stores the runner's view, but for the fields that others write.
pub(super) fn store(tx: &Transaction<'_>, own: Operation) -> Result<Operation, Fault> {
    let Operation { unheard, cancel_requested, lines_heard, error, .. } = tx.get(&own.id)?;
    let merged = Operation { unheard, cancel_requested, lines_heard, ..own };
    match error.filter(|_| merged.error.is_none() && !merged.state.is_final()) {
        // Whoever resumes a rollback must still find the failure that it is for.
        Some(failure) => tx.save(&Operation { error: Some(failure), ..merged.clone() })?,
        None => tx.save(&merged)?,
    }
    if let Some(undone) = merged.undoes.as_ref().filter(|_| merged.state == State::Succeeded)
        && let Some(undone) = tx.find(undone)?
    {
        tx.save(&Operation { undone_by: Some(merged.id.clone()), ..undone })?;
    }
    Ok(merged)
}
