//! A container as the Engine lists it.

use serde::{Deserialize, Deserializer};

use super::labels::Labels;
use super::{ContainerState, Health, Port};
use crate::{ContainerId, Digest};

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Listed {
    pub id: ContainerId,
    #[serde(deserialize_with = "or_empty")]
    names: Vec<String>,
    #[serde(deserialize_with = "or_empty")]
    pub image: String,
    #[serde(rename = "ImageID", deserialize_with = "or_empty")]
    pub image_id: Digest,
    #[serde(deserialize_with = "or_empty")]
    pub state: ContainerState,
    /// Prose, such as `Up 3 hours (healthy)`.
    #[serde(deserialize_with = "or_empty")]
    pub status: String,
    #[serde(deserialize_with = "or_empty")]
    pub ports: Vec<Port>,
    #[serde(deserialize_with = "or_empty")]
    labels: Labels,
    /// Seconds since 1970.
    #[serde(deserialize_with = "or_empty")]
    pub created: i64,
    #[serde(deserialize_with = "or_empty")]
    pub host_config: ListedHostConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct ListedHostConfig {
    #[serde(deserialize_with = "or_empty")]
    pub network_mode: String,
}

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Listed {
    pub fn name(&self) -> &str {
        // Legacy links add names of the form `/other/alias`.
        let mut names = self.names.iter().map(|name| name.trim_start_matches('/'));
        names.find(|name| !name.contains('/')).unwrap_or(self.id.short())
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name)
    }

    pub fn health(&self) -> Option<Health> {
        [("(healthy)", Health::Healthy), ("(unhealthy)", Health::Unhealthy), ("starting)", Health::Starting)]
            .into_iter()
            .find_map(|(ending, health)| self.status.ends_with(ending).then_some(health))
    }

    pub fn exit_code(&self) -> Option<i64> {
        self.status.split_once('(')?.1.split_once(')')?.0.parse().ok()
    }
}
