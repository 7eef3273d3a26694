//! A stack as it stood, in enough detail to bring it back.

use serde::{Deserialize, Serialize};

use super::{DEPENDS_LABEL, HASH_LABEL, NUMBER_LABEL, Project, StackStep, dependencies};
use crate::Digest;
use crate::docker::{Blueprint, Listed, SERVICE_LABEL};
use crate::files::{Change, Content, FileChange};
use crate::place::{Place, User};
use crate::plan::Step;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub project: Project,
    /// The services that are concerned. Those without a container here had none.
    pub services: Vec<String>,
    pub containers: Vec<Blueprint>,
    pub files: Vec<Version>,
    /// Whether Compose makes these very containers from these files.
    pub is_reproducible: bool,
    /// The services that Compose must be forced to recreate, as only a config or a secret of theirs differs.
    pub outdated: Vec<String>,
}

/// One file, then and afterwards. An absent content stands for no file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    /// As the project names it.
    pub named: String,
    /// With links resolved.
    pub path: String,
    pub then: Option<Content>,
    pub afterwards: Option<Content>,
}

impl Version {
    pub fn differs(&self) -> bool {
        self.then.as_ref().map(|content| &content.bytes) != self.afterwards.as_ref().map(|content| &content.bytes)
    }

    /// The write that leads back.
    pub fn reversal(&self) -> FileChange {
        let change = Change::Write { before: self.afterwards.clone(), after: self.then.clone() };
        FileChange { place: Place::host(User::Docker), path: self.path.clone(), change, volumes: Vec::new() }
    }

    pub fn put_back(&self) -> Step {
        StackStep::PutBack(self.reversal()).into()
    }
}

/// What tells one version of a container from another. A new id alone does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub service: String,
    pub image: Digest,
    pub hash: String,
}

impl Member {
    /// In the order of their names.
    pub fn all_of(stack: &str, containers: &[Listed]) -> Vec<Self> {
        let own = containers.iter().filter(|container| container.stack() == Some(stack));
        let mut members: Vec<Self> = own
            .map(|container| Self {
                name: container.name().to_owned(),
                service: container.label(SERVICE_LABEL).unwrap_or_default().to_owned(),
                image: container.image_id.clone(),
                hash: container.label(HASH_LABEL).unwrap_or_default().to_owned(),
            })
            .collect();
        members.sort();
        members
    }
}

impl Blueprint {
    /// Whether the two are the same replica of a service, with the same image, settings and volumes.
    pub fn is_same_version(&self, other: &Self) -> bool {
        let has_same = |label| self.label(label) == other.label(label);
        let is_like = |field: &str| self.settings[field] == other.settings[field];
        // The hash of a service that shares a network holds its parent's id, and so cannot come back.
        let is_equal =
            has_same(HASH_LABEL) || (self.network_parent().is_some() && ["Env", "Cmd"].into_iter().all(is_like));
        let sources = |one: &Self| -> Vec<_> {
            one.settings["HostConfig"]["Mounts"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| it["Source"].clone())
                .collect()
        };
        has_same(SERVICE_LABEL)
            && has_same(NUMBER_LABEL)
            && self.image == other.image
            && is_equal
            && sources(self) == sources(other)
    }
}

pub fn in_start_order(containers: &[Blueprint]) -> Vec<&Blueprint> {
    let (mut waiting, mut ordered): (Vec<&Blueprint>, _) = (containers.iter().collect(), Vec::new());
    let needs = |one: &Blueprint, other: &Blueprint| {
        dependencies(one.label(DEPENDS_LABEL)).any(|needed| Some(needed.service) == other.label(SERVICE_LABEL))
            || one.network_parent() == Some(&other.name)
    };
    while !waiting.is_empty() {
        let free = waiting.iter().position(|one| waiting.iter().all(|other| !needs(one, other)));
        ordered.push(waiting.remove(free.unwrap_or(0)));
    }
    ordered
}
