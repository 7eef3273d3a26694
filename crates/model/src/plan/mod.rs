//! A plan is data. The preview, the risk and the run are all drawn from it.
//!
//! Plans are stored, so their serialised form may only grow.

mod condition;
mod engine_call;
mod risk;
mod step;

pub use condition::Condition;
pub use engine_call::{EngineCall, Method};
pub use risk::{Hazard, Mode, Resource, ResourceKind, Risk};
pub use step::{Action, Step};

use serde::{Deserialize, Serialize};

use crate::command::{Command, Origin};
use crate::docker::{Blueprint, DockerStep};
use crate::files::{FileChange, FileCondition};
use crate::place::Place;
use crate::stacks::Release;
use crate::system::UnitName;
use crate::{HostName, OperationId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub host: HostName,
    /// One line in the imperative, such as `Restart container web`.
    pub summary: String,
    pub subject: Subject,
    pub stack: Option<String>,
    /// What else the person should know before saying yes.
    pub notes: Vec<String>,
    pub preconditions: Vec<Condition>,
    pub steps: Vec<Step>,
    /// Proves that the steps had their effect.
    pub check: Vec<Step>,
    pub on_failure: Vec<Step>,
    /// Runs last, whatever happened.
    pub cleanup: Vec<Step>,
    pub undo: Undo,
    /// The operation that this plan undoes.
    pub undoes: Option<OperationId>,
    /// The call returns, and leaves the operation running, when its command is silent for this long.
    pub quiet_seconds: Option<u32>,
}

/// What a plan acts on. A person's yes can be extended to it, and its operations take turns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[strum(to_string = "container {0}")]
    Container(String),
    #[strum(to_string = "operation {0}")]
    Operation(OperationId),
    #[strum(to_string = "process {0}")]
    Process(OperationId),
    #[strum(to_string = "folder {path}")]
    Folder { container: Option<String>, path: String },
    #[strum(to_string = "unit {0}")]
    Unit(UnitName),
    #[strum(to_string = "stack {0}")]
    Stack(String),
    #[strum(to_string = "volume {0}")]
    Volume(String),
    #[strum(to_string = "image {0}")]
    Image(String),
    #[strum(to_string = "network {0}")]
    Network(String),
    #[strum(to_string = "service {0}")]
    Service(String),
    #[strum(to_string = "node {0}")]
    Node(String),
    /// Something in Dockhand, by the summary of its plan.
    #[strum(to_string = "\"{0}\"")]
    Request(String),
    /// A shell command can act on anything there.
    #[strum(to_string = "the host")]
    Host,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undo {
    /// Its preconditions are the state that the operation leaves behind.
    By(Box<Plan>),
    /// The plan's file changes are taken back, last first. `leaves` is what they leave behind, beyond what the
    /// steps say themselves. It is no part of what approval is bound to, so a file in use can be moved.
    Reverse { leaves: Vec<FileCondition> },
    /// A stack goes back to the files and containers that it had.
    Return(Box<Release>),
    /// The container that the operation made gives way to this one, or to none.
    Replace(Option<Box<Blueprint>>),
    /// The reason, as a clause that can follow "because".
    Impossible(String),
}

impl Undo {
    pub fn impossible(because: &str) -> Self {
        Self::Impossible(because.to_owned())
    }

    /// For a plan that is itself an undo: its own undo is filled in when it is taken up.
    pub fn not_planned() -> Self {
        Self::impossible("it is not planned yet")
    }
}

/// The lists of steps in a plan, in the order in which they can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Steps,
    Check,
    OnFailure,
    Cleanup,
}

impl Subject {
    pub fn of(place: &Place) -> Self {
        place.container_name().map_or(Self::Host, |name| Self::Container(name.to_owned()))
    }
}

impl Plan {
    pub fn new(host: &HostName, subject: Subject, summary: impl Into<String>, undo: Undo) -> Self {
        Self {
            host: host.clone(),
            summary: summary.into(),
            subject,
            stack: None,
            notes: Vec::new(),
            preconditions: Vec::new(),
            steps: Vec::new(),
            check: Vec::new(),
            on_failure: Vec::new(),
            cleanup: Vec::new(),
            undo,
            undoes: None,
            quiet_seconds: None,
        }
    }

    pub fn with(mut self, step: impl Into<Step>) -> Self {
        self.steps.push(step.into());
        self
    }

    pub fn requiring(mut self, condition: Condition) -> Self {
        self.preconditions.push(condition);
        self
    }

    pub fn undone_by(self, undo: Self) -> Self {
        Self { undo: Undo::By(Box::new(undo)), ..self }
    }

    /// Asks leave for `call`, a read that needs root.
    pub fn read_as_root(host: &HostName, call: String, place: Place) -> Self {
        let undo = Undo::impossible("it changes nothing");
        Self::new(host, Subject::of(&place), format!("Read as root: {call}"), undo).with(Action::Read { call, place })
    }

    /// Several plans, approved as one.
    pub fn together(host: &HostName, subject: Subject, summary: String, undo: Undo, plans: Vec<Self>) -> Self {
        let mut whole = Self::new(host, subject, summary, undo);
        for plan in &plans {
            let subject = plan.subject.to_string();
            let name = subject.split_once(' ').map_or("", |(_, name)| name);
            whole.notes.extend(plan.notes.iter().map(|note| format!("{name}: {note}")));
            whole.preconditions.extend(plan.preconditions.iter().cloned());
        }
        let hazards: Vec<Hazard> = plans.iter().flat_map(Self::hazards).cloned().collect();
        whole.with(Step::from(Action::Each(plans)).risking(hazards))
    }

    /// A list of leftovers checks each entry as it goes, so more of them turning up does not make it stale.
    pub fn is_fixed_list(&self) -> bool {
        matches!(&self.steps[..], [Step { action: Action::Docker(DockerStep::Sweep(_)), .. }])
    }

    pub fn stage(&self, stage: Stage) -> &[Step] {
        match stage {
            Stage::Steps => &self.steps,
            Stage::Check => &self.check,
            Stage::OnFailure => &self.on_failure,
            Stage::Cleanup => &self.cleanup,
        }
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        [&self.steps, &self.check, &self.on_failure, &self.cleanup].into_iter().flatten()
    }

    pub fn file_changes(&self) -> impl DoubleEndedIterator<Item = &FileChange> {
        self.steps.iter().filter_map(|step| if let Action::File(change) = &step.action { Some(change) } else { None })
    }

    pub fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.all_steps().flat_map(|step| &step.hazards)
    }

    pub fn needs_root(&self) -> bool {
        self.all_steps().any(|step| step.action.needs_root())
    }

    /// The command, if the plan is that and nothing else. Such an operation is a process: it
    /// takes no turns, and needs no Quaymaster to go on.
    pub fn lone_command(&self) -> Option<&Command> {
        match (self.steps.as_slice(), self.all_steps().count()) {
            ([Step { action: Action::Run(command), .. }], 1) => Some(command),
            _ => None,
        }
    }

    /// A read that takes too long to answer at once. It needs nobody's leave.
    pub fn is_harmless(&self) -> bool {
        self.lone_command().is_some_and(|command| command.origin() == Origin::Read)
    }

    pub fn risk(&self) -> Risk {
        if self.hazards().next().is_some() { Risk::Destructive } else { Risk::Ordinary }
    }
}
