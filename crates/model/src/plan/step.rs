use std::fmt;

use serde::{Deserialize, Serialize};

use super::Hazard;
use crate::docker::{ApiPath, Phase};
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
    Cancel(OperationId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineCall {
    pub method: Method,
    pub path: ApiPath,
    pub deadline_seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Method {
    Post,
    Delete,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, hazards: Vec::new() }
    }
}

impl Action {
    pub fn changes_host(&self) -> bool {
        match self {
            Self::Engine(_) | Self::Cancel(_) => true,
            Self::AwaitContainer { .. } => false,
        }
    }

    /// Whether another process can take the step up after a crash without doing anything twice.
    pub fn is_resumable(&self) -> bool {
        match self {
            Self::Engine(_) => false,
            Self::AwaitContainer { .. } | Self::Cancel(_) => true,
        }
    }
}

/// The words of a preview come from the action itself, so they cannot differ from what runs.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Engine(call) => {
                let path = call.path.to_string();
                let is_id = |part: &str| part.len() == 64 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
                let parts = path.split_inclusive(['/', '?']).map(|part| match part.trim_end_matches(['/', '?']) {
                    id if is_id(id) && path.starts_with("/containers/") => {
                        format!("{}{}", &id[..12], &part[64..])
                    }
                    _ => part.to_owned(),
                });
                write!(f, "Docker API: {} {}", call.method, parts.collect::<String>())
            }
            Self::AwaitContainer { name, phase: Some(phase), .. } => {
                write!(f, "see that {name} is {phase}")
            }
            Self::AwaitContainer { name, phase: None, .. } => write!(f, "see that {name} is gone"),
            Self::Cancel(id) => write!(f, "stop {id}"),
        }
    }
}
