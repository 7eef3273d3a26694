//! A person's answer: through the caller's client, or from the command line.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use quaymaster_model::context::Watch;
use quaymaster_model::operation::{Approval, Need, Operation, State};
use quaymaster_model::plan::{Risk, Subject};
use quaymaster_model::{Answer, Caller, Code, Error, OperationId, Result};
use serde_json::json;

use super::{Request, preview};
use crate::journal::{ActivityFilter, Durability, Mark};
use crate::server::View;
use crate::{Asking, Client, Decision, Engine, Question, Reply, Response, report};

pub const WAITS_FOR_PERSON: SignedDuration = SignedDuration::from_hours(24);
/// How long a call stays open for its question. The plan goes on waiting after that.
const QUESTION_DEADLINE: Duration = Duration::from_secs(600);
/// A person at a terminal can scroll.
const TERMINAL_BUDGET: usize = 4 << 20;

/// A plan that waits for an answer.
pub struct Pending {
    pub id: OperationId,
    pub question: Question,
}

/// An answer given at the command line.
#[derive(Clone, Copy)]
pub enum Verdict {
    Approve,
    ApproveForAnHour,
    Deny,
}

fn extends_to(operation: &Operation) -> Option<String> {
    let is_lasting = !matches!(operation.subject, Subject::Operation(_) | Subject::Host);
    (operation.risk == Risk::Ordinary && is_lasting).then(|| operation.subject.to_string())
}

impl Request<'_> {
    pub(super) async fn await_approval(&self, operation: Operation, replaces: Option<OperationId>) -> Result<Response> {
        let engine = self.view.engine;
        let mut shown = preview::as_answer(engine.journal.preview(&operation.id).await?);
        if let Some(stale) = replaces {
            shown = shown.with("replaces", format!("{stale}, which has expired or no longer fits the host"));
        }
        let asking = if operation.need == Some(Need::Person) { self.client.asking() } else { Asking::Cannot };
        let question = || Question { preview: engine.exit.preview(shown.clone()), extends_to: extends_to(&operation) };
        match asking {
            Asking::Cannot => {
                Ok(Response::Reply(engine.exit.preview(shown.with("next", report::how_to_approve(engine, &operation)))))
            }
            Asking::BetweenCalls => {
                Ok(Response::Question { question: question(), ticket: self.ticket(&operation.id, operation.answers) })
            }
            Asking::DuringCall => {
                let decision = tokio::select! {
                    decision = self.client.ask(question()) => decision,
                    () = engine.answered_elsewhere(&operation.id) => return Ok(self.outcome(&operation.id).await),
                    () = tokio::time::sleep(QUESTION_DEADLINE) => Decision::No,
                };
                self.decide(&operation.id, None, decision).await
            }
        }
    }

    /// Signed, bound to the caller and the call, and spent by the next answer.
    fn ticket(&self, id: &OperationId, answers: u32) -> String {
        format!("{id}.{answers}.{}", self.view.engine.keys.digest(json!(["ticket", self.call, id, answers])).0)
    }

    pub(super) async fn redeem(&self, ticket: &str, decision: Decision) -> Result<Response> {
        let mut parts = ticket.split('.');
        let id = OperationId::new(parts.next().unwrap_or_default());
        let answers = parts.next().and_then(|count| count.parse().ok()).unwrap_or_default();
        // Comparing hashes takes the same time wherever the two differ.
        if blake3::hash(ticket.as_bytes()) != blake3::hash(self.ticket(&id, answers).as_bytes()) {
            let message = "The answer does not belong to this call.";
            return Err(Error::new(Code::NotApproved, message, "Call again without requestState."));
        }
        self.decide(&id, Some(answers), decision).await
    }

    async fn decide(&self, id: &OperationId, ticket: Option<u32>, decision: Decision) -> Result<Response> {
        let engine = self.view.engine;
        let by = match self.view.caller {
            Caller::Shell(user) => Approval::Terminal(user.clone()),
            Caller::Client(_) => Approval::Client,
        };
        let (operation, counted) = engine.record_answer(id, ticket, by, decision, false).await?;
        match operation.approval {
            Some(_) if !counted => Ok(self.repeat(id).await),
            None if operation.state == State::Pending => {
                let message = format!("This was not approved: {}.", operation.summary);
                let next = match self.view.caller {
                    Caller::Shell(_) => "Repeat the call to be asked again.".to_owned(),
                    Caller::Client(_) => format!(
                        "Do not try another way. If the user saw no question: {}",
                        report::how_to_approve(engine, &operation)
                    ),
                };
                Err(Error::new(Code::NotApproved, message, next).with("operation", id.as_str()))
            }
            _ => Ok(self.outcome(id).await),
        }
    }
}

impl Engine {
    /// Returns the operation, and whether it was still waiting for this answer.
    async fn record_answer(
        &self,
        id: &OperationId,
        ticket: Option<u32>,
        by: Approval,
        decision: Decision,
        unheard: bool,
    ) -> Result<(Operation, bool)> {
        let id = id.clone();
        let answer = self.journal.write(Durability::Crash, move |tx| {
            let mut operation = tx.get(&id)?;
            let is_open = is_unanswered(&operation) && operation.expires > Timestamp::now();
            if !is_open || ticket.is_some_and(|answers| answers != operation.answers) {
                return Ok((operation, false));
            }
            match decision {
                Decision::No => {
                    tx.mark(Mark::Refused, &operation)?;
                    tx.log_no(&operation, &by, "declined")?;
                }
                Decision::YesForAnHour if extends_to(&operation).is_some() => tx.mark(Mark::Granted, &operation)?,
                Decision::Yes | Decision::YesForAnHour => tx.unmark(Mark::Refused, &operation)?,
            }
            (operation.answers, operation.unheard) = (operation.answers + 1, unheard);
            operation.approval = (decision != Decision::No).then_some(by);
            tx.save(&operation)?;
            Ok((operation, true))
        });
        answer.await
    }

    async fn answered_elsewhere(&self, id: &OperationId) {
        while self.journal.get(id).await.map_or(true, |operation| is_unanswered(&operation)) {
            tokio::time::sleep(super::watcher::INTERVAL).await;
        }
    }

    /// The plans that wait for an answer, oldest first: all of them, or the one named.
    pub async fn pending(self: &Arc<Self>, id: Option<&OperationId>) -> Result<Vec<Pending>> {
        self.recover().await?;
        let operations = match id {
            Some(id) => vec![waiting(self.journal.get(id).await?)?],
            None => self.journal.unfinished().await?.into_iter().filter(is_unanswered).collect(),
        };
        let mut pending = Vec::new();
        for operation in operations {
            let shown = Answer::new(self.journal.preview(&operation.id).await?)
                .with("asked_by", operation.caller.to_string())
                .with("waiting_seconds", Timestamp::now().duration_since(operation.created).as_secs().max(0));
            let preview = self.exit.preview(shown.budget(TERMINAL_BUDGET));
            pending
                .push(Pending { question: Question { preview, extends_to: extends_to(&operation) }, id: operation.id });
        }
        Ok(pending)
    }

    /// Takes the answer of a person at a terminal, and says what came of it.
    pub async fn answer(
        self: &Arc<Self>,
        id: &OperationId,
        user: &str,
        verdict: Verdict,
        client: &dyn Client,
    ) -> Reply {
        let result = match verdict {
            Verdict::Deny => self.deny(id, user).await,
            Verdict::Approve => self.approve(id, user, Decision::Yes, client).await,
            Verdict::ApproveForAnHour => self.approve(id, user, Decision::YesForAnHour, client).await,
        };
        self.exit.reply(result)
    }

    async fn approve(
        self: &Arc<Self>,
        id: &OperationId,
        user: &str,
        decision: Decision,
        client: &dyn Client,
    ) -> Result<Answer> {
        let (operation, counted) =
            self.record_answer(id, None, Approval::Terminal(user.to_owned()), decision, true).await?;
        if !counted {
            return Err(not_waiting(&operation));
        }
        let operation = self.start_if_approved(operation).await?;
        let view = View {
            engine: self,
            caller: &Caller::Shell(user.to_owned()),
            client: Some(client),
            seed: Default::default(),
        };
        let can_run = self.journal.is_alive(&operation.owner);
        view.follow(
            id,
            Watch {
                wait: if can_run { QUESTION_DEADLINE } else { Duration::ZERO },
                quiet: operation.quiet_seconds.map(|seconds| Duration::from_secs(seconds.into())),
                page: None,
            },
        )
        .await
    }

    async fn deny(&self, id: &OperationId, user: &str) -> Result<Answer> {
        let (id, by, message) =
            (id.clone(), Approval::Terminal(user.to_owned()), format!("A person ({user}) denied it."));
        let denial = self.journal.write(Durability::PowerCut, move |tx| {
            let mut operation = tx.get(&id)?;
            if operation.state != State::Pending {
                return Err(not_waiting(&operation).into());
            }
            tx.mark(Mark::Refused, &operation)?;
            tx.log_no(&operation, &by, "denied")?;
            operation.unheard = true;
            operation.end(
                State::Cancelled,
                Some(Error::new(Code::Denied, message, "Do not try another way. Ask the user what they want.")),
            );
            tx.save(&operation)?;
            Ok(Answer::new(json!({ "operation": id, "state": "denied", "action": operation.summary })))
        });
        denial.await
    }

    pub async fn activity(self: &Arc<Self>, filter: ActivityFilter) -> Reply {
        let entries = async {
            self.recover().await?;
            self.journal.activity(filter).await
        };
        self.exit.reply(
            entries.await.map(|rows| Answer::table("activity", rows).budget(TERMINAL_BUDGET).rest("Lower --limit.")),
        )
    }
}

fn is_unanswered(operation: &Operation) -> bool {
    operation.state == State::Pending && operation.approval.is_none()
}

fn waiting(operation: Operation) -> Result<Operation> {
    if is_unanswered(&operation) { Ok(operation) } else { Err(not_waiting(&operation)) }
}

fn not_waiting(operation: &Operation) -> Error {
    let why = match (&operation.error, operation.state) {
        (Some(error), _) => error.message.clone(),
        (None, State::Pending) if operation.approval.is_some() => "It is approved already.".to_owned(),
        (None, State::Pending) => "It has expired.".to_owned(),
        (None, state) => format!("Its state is {state}."),
    };
    let message = format!("{} is not waiting for an answer. {why}", operation.id);
    Error::new(Code::Conflict, message, "`quaymaster approve` shows the plans that are.")
}
