//! What a person sees and answers at the command line or the console.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use quaymaster_model::answer::PERSON_BUDGET;
use quaymaster_model::context::Watch;
use quaymaster_model::operation::{Approval, Operation, State};
use quaymaster_model::{Access, Answer, Caller, Code, Error, OperationId, Result};
use serde_json::json;

use super::person::{QUESTION_DEADLINE, extends_to, is_unanswered};
use crate::journal::{ActivityFilter, Durability, Mark};
use crate::server::View;
use crate::{Client, Decision, Engine, Question, Reply};

/// A plan that waits for an answer.
pub struct Pending {
    pub id: OperationId,
    pub question: Question,
}

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    ApproveForAnHour,
    Deny,
}

pub enum Answerer {
    /// By login name.
    Terminal(String),
    Console,
}

impl Answerer {
    fn approval(&self) -> Approval {
        match self {
            Self::Terminal(user) => Approval::Terminal(user.clone()),
            Self::Console => Approval::Console,
        }
    }
}

impl Engine {
    /// The plans that wait for an answer, oldest first: all of them, or the one named.
    pub async fn pending(self: &Arc<Self>, id: Option<&OperationId>) -> Result<Vec<Pending>> {
        self.recover().await?;
        let operations = match id {
            Some(id) => vec![waiting(self.journal.get(id).await?)?],
            None => self.journal.unfinished().await?.into_iter().filter(is_unanswered).collect(),
        };
        let mut pending = Vec::new();
        for operation in operations {
            let waited = Timestamp::now().duration_since(operation.created).as_secs().max(0);
            let preview = self.exit.preview(self.as_planned(&operation).await?.with("waiting_seconds", waited));
            pending
                .push(Pending { question: Question { preview, extends_to: extends_to(&operation) }, id: operation.id });
        }
        Ok(pending)
    }

    /// The preview that an operation had, whatever has become of it.
    pub async fn preview_of(&self, id: &OperationId) -> Result<Reply> {
        let operation = self.journal.get(id).await?;
        let by = operation.approval.as_ref().map(ToString::to_string);
        Ok(self.exit.preview(self.as_planned(&operation).await?.with("approved_by", by)))
    }

    async fn as_planned(&self, operation: &Operation) -> Result<Answer> {
        let preview = Answer::new(self.journal.preview(&operation.id).await?);
        Ok(preview.with("asked_by", operation.caller.to_string()).budget(PERSON_BUDGET))
    }

    pub async fn operation(self: &Arc<Self>, id: &OperationId) -> Result<Operation> {
        self.current(id).await
    }

    /// The operations that have not ended, in any process.
    pub async fn unfinished(&self) -> Result<Vec<Operation>> {
        Ok(self.journal.unfinished().await?.into_iter().map(|stored| self.runs.latest(stored)).collect())
    }

    /// Changes whenever an operation begins, moves on or ends.
    pub async fn pulse(&self) -> Result<String> {
        let newest = self.journal.read_briefly(|tx| tx.newest_sequence()).await?;
        let open = self.unfinished().await?;
        let open: Vec<_> = open.iter().map(|it| json!([it.id, it.state, it.approval, it.progress, it.lines])).collect();
        Ok(self.keys.digest(json!([newest, open])).0)
    }

    /// Takes a person's answer, and says what came of it.
    pub async fn answer(
        self: &Arc<Self>,
        id: &OperationId,
        by: &Answerer,
        verdict: Verdict,
        client: &dyn Client,
    ) -> Reply {
        let result = match verdict {
            Verdict::Deny => self.deny(id, by.approval()).await,
            Verdict::Approve => self.approve(id, by, Decision::Yes, client).await,
            Verdict::ApproveForAnHour => self.approve(id, by, Decision::YesForAnHour, client).await,
        };
        self.exit.reply(result)
    }

    async fn approve(
        self: &Arc<Self>,
        id: &OperationId,
        by: &Answerer,
        decision: Decision,
        client: &dyn Client,
    ) -> Result<Answer> {
        let (operation, counted) = self.record_answer(id, None, by.approval(), decision, true).await?;
        if !counted {
            return Err(not_waiting(&operation));
        }
        let operation = self.start_if_approved(operation).await?;
        let (caller, wait) = match by {
            Answerer::Terminal(user) => (Caller::Shell(user.clone()), QUESTION_DEADLINE),
            // Its page follows the run.
            Answerer::Console => (Caller::Console, Duration::ZERO),
        };
        let wait = if self.journal.is_alive(&operation.owner) { wait } else { Duration::ZERO };
        View::new(self, &caller, &Access::default(), Some(client)).follow(id, Watch::of(&operation, wait)).await
    }

    async fn deny(&self, id: &OperationId, by: Approval) -> Result<Answer> {
        let (id, message) = (id.clone(), format!("A person ({}) denied it.", by.to_string().replace("person:", "")));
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
            entries.await.map(|rows| Answer::table("activity", rows).budget(PERSON_BUDGET).rest("Lower --limit.")),
        )
    }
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
