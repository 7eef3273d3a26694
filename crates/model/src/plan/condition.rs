use serde::{Deserialize, Serialize};

use crate::docker::{Container, Phase};
use crate::files::{FileCondition, Hash};
use crate::place::User;
use crate::stacks::Member;
use crate::system::{UnitName, UnitState};
use crate::{ContainerId, Host, Result};

/// A fact that must still hold when a plan's turn comes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Container {
        id: ContainerId,
        name: String,
        phase: Phase,
    },
    File(FileCondition),
    Unit {
        name: UnitName,
        state: UnitState,
    },
    /// `meaning` is of all that Compose reads. Only planning again can tell whether that has changed.
    Stack {
        name: String,
        members: Vec<Member>,
        meaning: Option<Hash>,
    },
}

impl Condition {
    pub fn container(container: &Container, phase: Phase) -> Self {
        Self::Container { id: container.id.clone(), name: container.name().to_owned(), phase }
    }

    /// How the host differs from this fact, if it does.
    pub async fn difference(&self, host: &dyn Host) -> Result<Option<String>> {
        match self {
            Self::File(condition) => condition.difference(host).await,
            Self::Stack { name, members, .. } => {
                let is_same = Member::all_of(name, &host.containers().await?) == *members;
                Ok((!is_same).then(|| format!("the containers of stack {name} have changed")))
            }
            Self::Unit { name, state } => {
                let now = host.system().unit(&User::Default, name).await?;
                Ok((!now.is(*state)).then(|| format!("{name} was {state} and is now {}", now.standing(*state))))
            }
            Self::Container { id, name, phase } => Ok(match host.container_by_id(id).await? {
                None => Some(format!("container {name} ({}) no longer exists", id.short())),
                Some(now) if now.name() != name => Some(format!("container {name} is now called {}", now.name())),
                Some(now) if now.state().phase() != *phase => {
                    Some(format!("container {name} was {phase} and is now {}", now.state()))
                }
                Some(_) => None,
            }),
        }
    }
}
