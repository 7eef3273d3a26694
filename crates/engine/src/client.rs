//! What a transport gives the engine, and what it gets back.

use async_trait::async_trait;
use quaymaster_model::tool::Arguments;
use quaymaster_model::{Access, Caller, OperationId};

use crate::Reply;

#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub caller: Caller,
    pub access: Access,
    /// Tells a token from an earlier one of its name.
    pub issued: Option<jiff::Timestamp>,
}

impl From<Caller> for Identity {
    fn from(caller: Caller) -> Self {
        Self { caller, access: Access::default(), issued: None }
    }
}

pub struct Call {
    pub identity: Identity,
    pub tool: String,
    pub arguments: Arguments,
    /// The ticket of a `Response::Question`, and what the person said to it.
    pub answer: Option<(String, Decision)>,
}

pub enum Response {
    Reply(Reply),
    /// Ask a person, then repeat the call with the ticket and their answer.
    Question {
        question: Question,
        ticket: String,
    },
}

pub struct Question {
    pub preview: Reply,
    /// What a yes can be extended to for an hour, such as `container web`.
    pub extends_to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    No,
    Yes,
    YesForAnHour,
}

/// How a client puts a question to its user.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Cannot,
    /// Through `Client::ask`, while the call is open.
    DuringCall,
    /// Through `Response::Question`.
    BetweenCalls,
}

/// By default, one that has no way to reach a person.
#[async_trait]
pub trait Client: Send + Sync {
    fn asking(&self) -> Asking {
        Asking::Cannot
    }

    async fn ask(&self, _question: Question) -> Decision {
        Decision::No
    }

    /// The origin at which this client's user may find the console.
    fn console(&self) -> Option<&str> {
        None
    }

    /// Puts a plan on the user's screen, and says whether it could.
    async fn show_plan(&self, _id: &OperationId) -> bool {
        false
    }

    async fn progress(&self, _message: String) {}
}
