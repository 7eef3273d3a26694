use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::Server;
use crate::docker::{ApiPath, Container, Phase};
use crate::dockhand::Fact;
use crate::files::{FileCondition, Hash};
use crate::place::User;
use crate::stacks::Member;
use crate::system::{UnitName, UnitState};
use crate::{Code, ContainerId, HostName, Result};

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
    Dockhand(Fact),
    /// What the Engine says at a route has this value at a JSON pointer. Null also stands for no such thing.
    Field {
        route: ApiPath,
        pointer: String,
        value: Value,
        /// How it is said that it has not.
        otherwise: String,
    },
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

    pub fn field(route: ApiPath, pointer: &str, value: impl Into<Value>, otherwise: String) -> Self {
        Self::Field { route, pointer: pointer.to_owned(), value: value.into(), otherwise }
    }

    /// How the host differs from this fact, if it does.
    pub async fn difference(&self, server: &dyn Server, name: &HostName) -> Result<Option<String>> {
        let host = || server.host(name);
        match self {
            Self::Dockhand(fact) => {
                Ok((!fact.holds(server.dockhand()?).await?).then(|| format!("{} has changed", fact.what)))
            }
            Self::File(condition) => condition.difference(host()?).await,
            Self::Field { route, pointer, value, otherwise } => {
                let whole: Value = match host()?.json(route).await {
                    Err(error) if error.code == Code::NotFound => Value::Null,
                    whole => whole?,
                };
                let now = whole.pointer(pointer).unwrap_or(&Value::Null);
                // Swarm adds a digest to an image's name.
                let is_pinned =
                    now.as_str().and_then(|text| text.split_once('@')).is_some_and(|(name, _)| value == name);
                Ok((now != value && !is_pinned).then(|| otherwise.clone()))
            }
            Self::Stack { name, members, .. } => {
                let is_same = Member::all_of(name, &host()?.containers().await?) == *members;
                Ok((!is_same).then(|| format!("the containers of stack {name} have changed")))
            }
            Self::Unit { name, state } => {
                let now = host()?.system().unit(&User::Default, name).await?;
                Ok((!now.is(*state)).then(|| format!("{name} was {state} and is now {}", now.standing(*state))))
            }
            Self::Container { id, name, phase } => Ok(match host()?.container_by_id(id).await? {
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
