//! One call of a tool that can plan.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use quaymaster_hosts::Connection;
use quaymaster_model::context::Watch;
use quaymaster_model::files::Change;
use quaymaster_model::operation::{Approval, Digest, Need, Operation, State};
use quaymaster_model::plan::{Action, Subject};
use quaymaster_model::tool::Arguments;
use quaymaster_model::{Answer, Code, Definition, Error, Host, HostName, OperationId, Plan, Result};
use serde_json::json;
use tracing::Instrument;

use super::Approved;
use super::person::WAITS_FOR_PERSON;
use crate::arguments::Shared;
use crate::journal::{Durability, Mark, Order};
use crate::policy::{self, Circumstances, Ruling};
use crate::server::View;
use crate::{Asking, Client, Decision, Response};

const WAITS_FOR_CONFIRM: SignedDuration = SignedDuration::from_mins(15);
/// For how long a repeated call counts as the retry of one that was dropped.
const RETRY_WINDOW: SignedDuration = SignedDuration::from_mins(1);
/// How long a process gets to answer its input before the call returns.
const REACTION: Duration = Duration::from_millis(500);
const LONGEST_REACTION: Duration = Duration::from_secs(10);
const MOST_UNFINISHED: usize = 500;

pub struct Request<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) client: &'a dyn Client,
    tool: &'a Definition,
    arguments: &'a Arguments,
    shared: &'a Shared,
    host: Option<HostName>,
    pub(super) call: Digest,
}

/// What became of a plan in the journal.
enum Entered {
    Running(OperationId),
    /// Another call got there first.
    Repeat(OperationId),
    Waiting {
        operation: Box<Operation>,
        replaces: Option<OperationId>,
    },
}

impl<'a> Request<'a> {
    pub fn new(
        view: &'a View<'a>,
        client: &'a dyn Client,
        tool: &'a Definition,
        host: Option<&Connection>,
        arguments: &'a Arguments,
        shared: &'a Shared,
    ) -> Self {
        let host = host.map(|host| (host.name(), host.address()));
        let call = view.engine.keys.digest(json!([view.caller, view.access, host, tool.name, arguments]));
        Self { view, client, tool, arguments, shared, host: host.map(|(name, _)| name.clone()), call }
    }

    /// Answers the call from an earlier operation, if it is a repeat or carries a person's answer.
    /// This comes before planning, since the target may no longer be there to plan on.
    pub async fn continue_earlier(&self, answer: Option<&(String, Decision)>) -> Result<Option<Response>> {
        if let Some((ticket, decision)) = answer {
            return self.redeem(ticket, *decision).await.map(Some);
        }
        let (journal, call) = (&self.view.engine.journal, self.call.clone());
        if !journal.exists() {
            return Ok(None);
        }
        // A read must work without the journal, and a change fails when it comes to write.
        match journal.read(move |tx| tx.latest(&call)).await {
            Ok(Some(earlier)) if is_repeat_of(&earlier, self.shared.confirm) => {
                Ok(Some(self.repeat(&earlier.id).await))
            }
            Ok(Some(Operation { state: State::Pending, seed: Some(seed), .. })) => {
                self.view.seed.get_or_init(|| seed);
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    pub async fn propose(&self, plan: Plan) -> Result<Response> {
        let engine = self.view.engine;
        let (caller, access) = (self.view.caller, self.view.access);
        // An undo replays a stored plan, which may read from another host than its own.
        for change in plan.file_changes() {
            if let Change::Copy { from, .. } = &change.change {
                engine.connection_for(access, &from.host)?;
            }
        }
        let mode = engine.mode(access, &plan.host);
        if let (Some(_), Ok(host)) = (&self.shared.rationale, engine.connection(&plan.host)) {
            host.learn_secrets().await;
        }
        let rationale = self.shared.rationale.as_deref().map(|text| engine.exit.line(text));
        let seed = self.view.seed.get().cloned();
        let called_on = self.host.clone().filter(|host| *host != plan.host);
        let draft = Operation {
            rationale,
            seed,
            called_on,
            ..engine.draft(caller, access, self.tool.name, &self.call, &plan)?
        };
        let stopped = match plan.steps.as_slice() {
            [only] if let Action::Cancel(id) = &only.action => Some(engine.current(id).await?),
            _ => None,
        };
        let own_work = stopped.filter(|stopped| stopped.caller == draft.caller);
        let circumstances = Circumstances {
            client_can_ask: self.client.asking() != Asking::Cannot,
            granted: false,
            stops_own_work: own_work.is_some(),
            is_harmless: plan.is_harmless() || own_work.is_some_and(|work| work.approval == Some(Approval::Needless)),
            needs_care: policy::needs_care(&plan, &engine.settings.allow_commands),
        };
        if !circumstances.is_harmless
            && let Err(refusal) = policy::permit(&plan, mode, &engine.settings.protected)
        {
            if let Err(error) = engine.journal.log_refusal(draft, refusal.code).await {
                tracing::warn!("a refusal was not logged: {error}");
            }
            return Err(refusal);
        }
        match self.enter(draft, plan, circumstances).await? {
            Entered::Running(id) => Ok(self.outcome(&id).await),
            Entered::Repeat(id) => Ok(self.repeat(&id).await),
            Entered::Waiting { operation, replaces } => {
                engine.watch_for_approvals();
                self.await_approval(*operation, replaces).await
            }
        }
    }

    /// Rules on the plan and journals it in one transaction, so that racing calls agree.
    async fn enter(&self, mut draft: Operation, plan: Plan, circumstances: Circumstances) -> Result<Entered> {
        let engine = self.view.engine.clone();
        let order = Order { arguments: self.arguments.clone(), plan };
        let stored = engine.encode(&draft, &order)?;
        let (mode, confirm) = (engine.mode(&draft.access, &draft.host), self.shared.confirm);
        let journal = engine.journal.clone();
        let entry = move |tx: &crate::journal::Transaction<'_>| {
            let earlier = tx.latest(&draft.call)?;
            if let Some(earlier) = earlier.as_ref().filter(|earlier| is_repeat_of(earlier, confirm)) {
                return Ok((Entered::Repeat(earlier.id.clone()), None));
            }
            let circumstances = Circumstances { granted: tx.is_marked(Mark::Granted, &draft)?, ..circumstances };
            let ruling = policy::rule(mode, draft.risk, circumstances);
            let (mut shown, mut replaces) = (false, None);
            // Once a person has said no, another spelling of the call is no way round them.
            if tx.is_marked(Mark::Refused, &draft)? {
                draft.need = Some(Need::Person);
            }
            match earlier.filter(|earlier| earlier.state == State::Pending) {
                Some(earlier) if earlier.fingerprint == draft.fingerprint && earlier.expires > draft.created => {
                    (draft, shown) =
                        (Operation { owner: draft.owner, need: draft.need.or(earlier.need), ..earlier }, true);
                }
                Some(mut earlier) => {
                    earlier.end(State::Cancelled, Some(crate::run::stale("a newer plan has replaced it")));
                    tx.save(&earlier)?;
                    replaces = Some(earlier.id);
                }
                None => {}
            }
            let approval = match ruling {
                Ruling::Run(approval) => Some(approval),
                Ruling::Wait(Need::Confirm) if draft.need != Some(Need::Person) => {
                    (draft.need, draft.expires) = (Some(Need::Confirm), Timestamp::now() + WAITS_FOR_CONFIRM);
                    (shown && confirm).then_some(Approval::Confirm)
                }
                Ruling::Wait(_) => {
                    (draft.need, draft.expires) = (Some(Need::Person), draft.created + WAITS_FOR_PERSON);
                    None
                }
            };
            let owner = draft.owner.clone();
            let approved = approval.map(|approval| Approved::claim(&mut draft, approval, &owner));
            if shown {
                tx.save(&draft)?;
            } else if approved.is_none() && tx.unfinished()?.len() >= MOST_UNFINISHED {
                let message = format!("{MOST_UNFINISHED} operations are waiting or running already.");
                return Err(Error::new(Code::TooLarge, message, "Cancel or deny some, or let them expire.").into());
            } else {
                tx.insert(&draft, &stored)?;
            }
            Ok(match approved {
                Some(_) => (Entered::Running(draft.id), approved),
                None => (Entered::Waiting { operation: Box::new(draft), replaces }, None),
            })
        };
        // Spawned, so that a dropped request cannot leave it claimed but not started.
        let entering = async move {
            let (entered, approved) = journal.write(Durability::Crash, entry).await?;
            if let Some(approved) = approved {
                engine.run(approved, Some(order));
            }
            Ok(entered)
        };
        tokio::spawn(entering.in_current_span()).await.map_err(Error::internal)?
    }

    pub(super) async fn outcome(&self, id: &OperationId) -> Response {
        Response::Reply(self.view.engine.exit.reply(self.follow(id).await))
    }

    /// After input, what the caller wants to see is what the process makes of it.
    async fn follow(&self, id: &OperationId) -> Result<Answer> {
        let operation = self.view.engine.current(id).await?;
        let watch = Watch::of(&operation, self.shared.wait());
        let answer = self.view.follow(id, watch).await?;
        match &operation.subject {
            Subject::Process(process) if answer.data.get("state") == Some(&json!(State::Succeeded)) => {
                let reaction = Watch { wait: watch.wait.min(LONGEST_REACTION), quiet: Some(REACTION), page: None };
                self.view.follow(process, reaction).await
            }
            _ => Ok(answer),
        }
    }

    pub(super) async fn repeat(&self, id: &OperationId) -> Response {
        let engine = self.view.engine;
        let ended = engine.current(id).await.ok().and_then(|earlier| earlier.ended);
        let anew = if self.shared.confirm { "call without confirm" } else { "call once more" };
        let note = match ended.map(|ended| Timestamp::now().duration_since(ended).as_secs()) {
            Some(ago) => format!(
                "This is the earlier call's result, from {ago}s ago; nothing ran twice. To run it anew, {anew}."
            ),
            None => "This is the earlier call's operation; nothing ran twice.".to_owned(),
        };
        Response::Reply(engine.exit.reply(match self.follow(id).await {
            Ok(answer) => Ok(answer.with("note", note)),
            Err(error) if error.code == Code::Denied => Err(error),
            Err(error) => Err(error.with("note", note)),
        }))
    }
}

/// Whether the same call, made again, asks after this operation rather than for a new one.
fn is_repeat_of(earlier: &Operation, confirm: bool) -> bool {
    let ended_within = |window| earlier.ended.is_none_or(|ended| Timestamp::now() < ended + window);
    let was_denied = earlier.error.as_ref().is_some_and(|error| error.code == Code::Denied);
    let is_input = matches!(earlier.subject, Subject::Process(_));
    let never_began = earlier.state == State::Cancelled && earlier.position.is_none();
    match &earlier.approval {
        None => was_denied && earlier.unheard,
        Some(Approval::Needless) => false,
        // Where nobody is asked, the same command twice is meant twice.
        Some(Approval::Policy | Approval::Grant) if (earlier.is_process || is_input) && !earlier.unheard => false,
        Some(_) if !earlier.state.is_final() => true,
        Some(Approval::Terminal(_) | Approval::Console) if earlier.unheard => ended_within(WAITS_FOR_CONFIRM),
        Some(_) if earlier.unheard && ended_within(RETRY_WINDOW) => true,
        Some(Approval::Policy | Approval::Grant) => false,
        Some(_) => confirm && !never_began && ended_within(WAITS_FOR_CONFIRM),
    }
}
