//! What a transport gives the engine, and what it gets back.

use async_trait::async_trait;
use quaymaster_model::Caller;
use quaymaster_model::tool::Arguments;

use crate::Reply;

pub struct Call {
    pub caller: Caller,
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

#[async_trait]
pub trait Client: Send + Sync {
    fn asking(&self) -> Asking;
    async fn ask(&self, question: Question) -> Decision;
    async fn progress(&self, message: String);
}
