//! Where on a host a command runs or a file lies, and as whom.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ContainerId;
use crate::docker::Container;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// None: the host itself.
    pub container: Option<ContainerRef>,
    pub user: User,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContainerRef {
    pub id: ContainerId,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum User {
    /// The login user, or the container's own.
    #[default]
    Default,
    Root,
    Named(String),
    /// Whoever may use the Docker CLI: root where the host's settings say `sudo`.
    Docker,
}

impl From<&Container> for ContainerRef {
    fn from(container: &Container) -> Self {
        Self { id: container.id.clone(), name: container.name().to_owned() }
    }
}

impl Place {
    pub fn host(user: User) -> Self {
        Self { container: None, user }
    }

    pub fn container(container: &Container, user: User) -> Self {
        Self { container: Some(container.into()), user }
    }

    pub fn container_name(&self) -> Option<&str> {
        self.container.as_ref().map(|container| container.name.as_str())
    }

    /// Becoming another user takes root's rights, so it is guarded in the same way.
    pub fn needs_root(&self) -> bool {
        matches!(self.user, User::Root | User::Named(_))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.container_name() {
            Some(name) => write!(f, "in container {name}")?,
            None => f.write_str("on the host")?,
        }
        match &self.user {
            User::Root => f.write_str(" as root"),
            User::Named(name) => write!(f, " as user {name}"),
            User::Default | User::Docker => Ok(()),
        }
    }
}
