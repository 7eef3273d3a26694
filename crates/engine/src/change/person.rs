//! A person's answer, through the caller's own client.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use quaymaster_model::operation::{Approval, Need, Operation, State};
use quaymaster_model::plan::{Risk, Subject};
use quaymaster_model::{Caller, Code, Error, OperationId, Result};
use serde_json::json;

use super::{Request, preview};
use crate::journal::{Durability, Mark};
use crate::{Asking, Decision, Engine, Question, Response, report};

pub const WAITS_FOR_PERSON: SignedDuration = SignedDuration::from_hours(24);
/// How long a call stays open for its question. The plan goes on waiting after that.
pub const QUESTION_DEADLINE: Duration = Duration::from_secs(600);
/// A no that comes sooner is the client's own, and no person has seen the question.
const TIME_TO_READ: SignedDuration = SignedDuration::from_secs(1);

pub fn extends_to(operation: &Operation) -> Option<String> {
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
        if asking != Asking::Cannot {
            engine.announce_if_ignored(&operation.id);
        }
        match asking {
            Asking::Cannot => {
                let next = self.call_for_person(&operation).await;
                Ok(Response::Reply(engine.exit.preview(shown.with("next", next))))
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

    /// Gets a person's attention, once, if the plan needs one. Returns the caller's next step.
    async fn call_for_person(&self, operation: &Operation) -> String {
        let is_needed = operation.need == Some(Need::Person) && *self.view.caller != Caller::Console;
        let is_first = is_needed && self.view.engine.announce(&operation.id).await;
        report::how_to_approve(self.view, operation, is_first && self.client.show_plan(&operation.id).await)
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
            _ => Approval::Client,
        };
        let (operation, counted) = engine.record_answer(id, ticket, by, decision, false).await?;
        match operation.approval {
            Some(_) if !counted => Ok(self.repeat(id).await),
            None if operation.state == State::Pending => {
                let message = format!("This was not approved: {}.", operation.summary);
                let next = match self.view.caller {
                    Caller::Shell(_) => "Repeat the call to be asked again.".to_owned(),
                    _ => {
                        let other_way = if Timestamp::now() < operation.created + TIME_TO_READ {
                            self.call_for_person(&operation).await
                        } else {
                            report::how_to_approve(self.view, &operation, false)
                        };
                        format!("Do not try another way. If the user saw no question: {other_way}")
                    }
                };
                Err(Error::new(Code::NotApproved, message, next).with("operation", id.as_str()))
            }
            _ => Ok(self.outcome(id).await),
        }
    }
}

impl Engine {
    /// Returns the operation, and whether it was still waiting for this answer.
    pub(super) async fn record_answer(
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
}

pub fn is_unanswered(operation: &Operation) -> bool {
    operation.state == State::Pending && operation.approval.is_none()
}
