use std::fmt;

use quaymaster_text::mask::Masker;
use quaymaster_text::shell;
use serde::{Deserialize, Serialize};

use super::{EngineCall, Hazard, Plan};
use crate::command::{Command, JobName, Origin};
use crate::docker::swarm::SwarmStep;
use crate::docker::{DockerStep, Phase};
use crate::dockhand::DockhandStep;
use crate::files::FileChange;
use crate::place::{Place, User};
use crate::stacks::StackStep;
use crate::system::{Power, UnitName, UnitState};
use crate::{ContainerId, OperationId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    pub hazards: Vec<Hazard>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Engine(EngineCall),
    /// Waits until the container is in this phase, or gone if there is none.
    AwaitContainer {
        id: ContainerId,
        name: String,
        phase: Option<Phase>,
    },
    AwaitUnit {
        name: UnitName,
        state: UnitState,
    },
    /// Not a job, which the shutdown would kill before it could say how it ended.
    Power {
        power: Power,
        place: Place,
    },
    /// Waits until this boot is over and, after a reboot, another has begun.
    AwaitPower {
        power: Power,
        boot_id: String,
    },
    Cancel(OperationId),
    /// Runs a command as a job on the host, and follows it to its end.
    Run(Command),
    Input {
        process: OperationId,
        place: Place,
        job: JobName,
        text: String,
        then_close: bool,
    },
    File(FileChange),
    Stack(StackStep),
    Docker(DockerStep),
    Swarm(SwarmStep),
    Dockhand(DockhandStep),
    /// Runs each plan as an operation of its own, one after the other, even if one fails.
    Each(Vec<Plan>),
    /// Drops the stored output of processes that have ended.
    Forget(Vec<OperationId>),
    /// Makes the planned call, which only reads, with the rights that it asks for.
    Read {
        call: String,
        place: Place,
    },
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, hazards: Vec::new() }
    }
}

impl From<StackStep> for Step {
    fn from(step: StackStep) -> Self {
        Action::Stack(step).into()
    }
}

impl From<DockerStep> for Step {
    fn from(step: DockerStep) -> Self {
        Action::Docker(step).into()
    }
}

impl From<SwarmStep> for Step {
    fn from(step: SwarmStep) -> Self {
        Action::Swarm(step).into()
    }
}

impl From<DockhandStep> for Step {
    fn from(step: DockhandStep) -> Self {
        Action::Dockhand(step).into()
    }
}

impl From<EngineCall> for Step {
    fn from(call: EngineCall) -> Self {
        Action::Engine(call).into()
    }
}

impl Step {
    pub fn risking(self, hazards: impl IntoIterator<Item = Hazard>) -> Self {
        Self { hazards: hazards.into_iter().collect(), ..self }
    }
}

impl Action {
    pub fn changes_host(&self) -> bool {
        match self {
            Self::Stack(step) => step.changes_host(),
            Self::Docker(step) => step.changes_host(),
            Self::Swarm(step) => step.changes_host(),
            Self::Dockhand(step) => !matches!(step, DockhandStep::ReadBack(_)),
            Self::Run(command) => command.origin() != Origin::Read,
            Self::Engine(_) | Self::Cancel(_) | Self::Input { .. } | Self::Forget(_) | Self::File(_) => true,
            Self::Power { .. } | Self::Each(_) => true,
            Self::AwaitContainer { .. } | Self::AwaitUnit { .. } | Self::AwaitPower { .. } | Self::Read { .. } => false,
        }
    }

    /// Whether another process can take the step up after a crash without doing anything twice.
    pub fn is_resumable(&self) -> bool {
        match self {
            Self::File(change) => change.is_resumable(),
            // A volume may have been used since its restore was cut off.
            Self::Engine(_)
            | Self::Input { .. }
            | Self::Docker(DockerStep::Restore(_) | DockerStep::CopyVolume { .. }) => false,
            Self::Stack(_) | Self::Docker(_) | Self::Swarm(_) | Self::Dockhand(_) | Self::Each(_) => true,
            Self::AwaitUnit { .. } | Self::Power { .. } | Self::AwaitPower { .. } => true,
            Self::AwaitContainer { .. } | Self::Cancel(_) | Self::Run(_) | Self::Forget(_) | Self::Read { .. } => true,
        }
    }

    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Run(command) => Some(&command.start.place),
            Self::File(change) => Some(&change.place),
            Self::Power { place, .. } | Self::Input { place, .. } | Self::Read { place, .. } => Some(place),
            Self::Engine(_) | Self::Stack(_) | Self::Docker(_) | Self::Swarm(_) | Self::Dockhand(_) => None,
            Self::AwaitContainer { .. } | Self::AwaitUnit { .. } | Self::AwaitPower { .. } => None,
            Self::Cancel(_) | Self::Each(_) | Self::Forget(_) => None,
        }
    }

    pub fn needs_root(&self) -> bool {
        self.place().is_some_and(Place::needs_root)
    }

    /// Also true where root is only how the settings say that Docker is reached.
    pub fn runs_as_root(&self) -> bool {
        match self {
            Self::Run(command)
            | Self::Stack(StackStep::Compose { command, .. })
            | Self::Swarm(SwarmStep::Deploy { command, .. }) => command.start.is_as_root(),
            Self::Each(plans) => plans.iter().flat_map(Plan::all_steps).any(|step| step.action.runs_as_root()),
            other => other.place().is_some_and(|place| place.user == User::Root),
        }
    }

    /// Masked.
    pub fn diff(&self, masker: &Masker) -> Option<String> {
        match self {
            Self::File(change) => change.diff(masker),
            Self::Dockhand(step) => step.diff(masker),
            _ => None,
        }
    }

    /// The step in words. A command is masked word by word, so that no part of it can hide behind a secret.
    pub fn describe(&self, masker: &Masker) -> String {
        match self {
            Self::Run(command) => {
                let terminal = if command.terminal { ", with a terminal" } else { "" };
                format!("run {}{terminal}: {}", command.start, shell::masked(&command.text, masker))
            }
            Self::Input { process, place, text, then_close, .. } => {
                let closing = if *then_close { ", then end its input" } else { "" };
                format!("type into {process} {place}{closing}: {}", shell::masked(text.trim_suffix('\n'), masker))
            }
            Self::Dockhand(step) => step.describe(masker),
            other => other.to_string(),
        }
    }
}

/// The words of a preview come from the action itself, so they cannot differ from what runs.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Engine(call) => call.fmt(f),
            Self::Docker(step) => step.fmt(f),
            Self::Swarm(step) => step.fmt(f),
            Self::Dockhand(step) => step.fmt(f),
            Self::AwaitContainer { name, phase: Some(phase), .. } => {
                write!(f, "see that {name} is {phase}")
            }
            Self::AwaitContainer { name, phase: None, .. } => write!(f, "see that {name} is gone"),
            Self::File(change) => change.fmt(f),
            Self::Stack(step) => step.fmt(f),
            Self::Each(plans) => write!(f, "run {} parts in turn, each an operation of its own", plans.len()),
            Self::AwaitUnit { name, state } => write!(f, "see that {name} is {state}"),
            Self::Power { power, place } => write!(f, "run {place}: {}", power.script()),
            Self::AwaitPower { power: Power::Reboot, .. } => f.write_str("see the host come back with a new boot id"),
            Self::AwaitPower { power: Power::Poweroff, .. } => f.write_str("see the host stop answering"),
            Self::Cancel(id) => write!(f, "stop {id}"),
            Self::Run(command) => write!(f, "run a command {}", command.start),
            Self::Input { process, .. } => write!(f, "type into {process}"),
            Self::Forget(processes) => write!(f, "drop the output of {} processes that have ended", processes.len()),
            Self::Read { call, place } => write!(f, "read {place}: {call}"),
        }
    }
}
