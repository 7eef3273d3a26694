//! The record of a plan, from its preview to its result. All text in it is masked before it is stored.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::Job;
use crate::place::Place;
use crate::plan::{Risk, Stage, Subject};
use crate::stacks::Member;
use crate::{Access, Caller, Changed, ContainerId, Error, HostName, OperationId};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Pending,
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Interrupted,
}

impl State {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Queued | Self::Running)
    }
}

/// What a pending plan waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Confirm,
    Person,
}

/// What let a plan run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    /// The approval mode asks nobody for this.
    Policy,
    /// It only reads.
    Needless,
    Confirm,
    /// A person's earlier yes, extended for an hour.
    Grant,
    /// A person, asked by the caller's own client.
    Client,
    /// A person at `quaymaster approve`, by login name.
    Terminal(String),
    /// A person at the console.
    Console,
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy | Self::Needless => f.write_str("policy"),
            Self::Confirm => f.write_str("confirm"),
            Self::Grant => f.write_str("person:earlier"),
            Self::Client => f.write_str("person:client"),
            Self::Terminal(user) => write!(f, "person:{user}"),
            Self::Console => f.write_str("person:console"),
        }
    }
}

/// The step that has begun. All steps before it are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub stage: Stage,
    pub index: usize,
}

impl Position {
    /// Different for each step of a plan.
    pub fn ordinal(self) -> usize {
        self.index * 4 + self.stage as usize
    }
}

/// With the state's key, gives the secrets that a plan generates, so that planning again gives the same plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub String);

/// One run of a Quaymaster process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Owner(pub String);

/// A keyed hash, in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub id: OperationId,
    pub state: State,
    pub caller: Caller,
    #[serde(default)]
    pub access: Access,
    pub tool: String,
    pub host: HostName,
    /// Two processes may give one name to different machines.
    pub address: String,
    pub subject: Subject,
    pub stack: Option<String>,
    pub summary: String,
    pub rationale: Option<String>,
    pub risk: Risk,
    /// Where its first step acts, if that is a command or a file.
    pub place: Option<Place>,
    /// Whether it is one command and nothing else.
    pub is_process: bool,
    pub quiet_seconds: Option<u32>,
    pub can_undo: bool,
    pub undoes: Option<OperationId>,
    pub undone_by: Option<OperationId>,
    /// The operation with which it was approved.
    #[serde(default)]
    pub part_of: Option<OperationId>,
    #[serde(default)]
    pub seed: Option<Seed>,

    /// Of the caller, the host, the tool and its arguments.
    pub call: Digest,
    /// Of the call and all that its plan would do.
    pub fingerprint: Digest,
    pub need: Option<Need>,
    pub approval: Option<Approval>,
    /// How often a person has answered, which spends each question put to a client.
    pub answers: u32,
    /// The caller has not been told what became of it.
    pub unheard: bool,
    /// A person has been called to it.
    #[serde(default)]
    pub is_announced: bool,

    pub owner: Owner,
    pub position: Option<Position>,
    pub progress: Option<String>,
    pub cancel_requested: bool,
    pub changed: Changed,
    pub results: Vec<String>,
    /// The start of the diff, masked, of a change that nobody saw a preview of.
    #[serde(default)]
    pub diff: Option<String>,
    pub error: Option<Error>,
    /// The containers that a deploy or a `down` left, by which its undo knows that none has come since.
    #[serde(default)]
    pub members: Option<Vec<Member>>,
    /// The container that it has created.
    #[serde(default)]
    pub made: Option<ContainerId>,
    /// The process that archived its volumes, once all of them are.
    #[serde(default)]
    pub archived_by: Option<Owner>,
    /// The job that Dockhand has started for the current step.
    #[serde(default)]
    pub dockhand_job: Option<String>,
    /// What Dockhand answered, masked.
    #[serde(default)]
    pub reply: Option<serde_json::Value>,
    /// The host that the call named, where that is not the one that it changes.
    #[serde(default)]
    pub called_on: Option<HostName>,
    pub job: Option<Job>,
    /// The lines of output so far, and how many of them the caller has been shown.
    pub lines: u64,
    pub lines_heard: u64,
    /// Its output has been dropped on request.
    pub is_forgotten: bool,
    /// What an approved read came to.
    pub answer: Option<serde_json::Map<String, serde_json::Value>>,

    pub created: Timestamp,
    /// When it lapses, if it is still pending.
    pub expires: Timestamp,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
}

impl Operation {
    /// Whether it has not moved on since `seen` was read, so that a decision made from that holds.
    pub fn is_as(&self, seen: &Self) -> bool {
        (self.state, &self.owner, self.position, self.expires) == (seen.state, &seen.owner, seen.position, seen.expires)
    }

    /// Whether the two must take turns. A change to a stack also waits for one to its files or its containers.
    pub fn acts_on_same(&self, other: &Self) -> bool {
        let is_within = |one: &Self| matches!(one.subject, Subject::Container(_) | Subject::Folder { .. });
        let holds = |one: &Self, other: &Self| matches!(one.subject, Subject::Stack(_)) && is_within(other);
        let is_on_stack = holds(self, other) || holds(other, self);
        self.subject == other.subject || (is_on_stack && self.stack.is_some() && self.stack == other.stack)
    }

    /// Not generic, so that it is compiled here, for speed, and not in its caller, for size.
    pub fn parse(record: &str) -> serde_json::Result<Self> {
        serde_json::from_str(record)
    }

    pub fn end(&mut self, state: State, error: Option<Error>) {
        self.state = state;
        self.error = error;
        self.progress = None;
        self.ended = Some(Timestamp::now());
    }
}

#[derive(Clone, Debug, Default)]
pub struct OperationFilter {
    pub stack: Option<String>,
    pub state: Option<State>,
    pub limit: u32,
}
