use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::command::Command;
use crate::docker::Blueprint;
use crate::files::FileChange;
use crate::{ContainerId, Digest};

/// Each of these can be taken up again after a crash or a lost connection, without doing anything twice.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StackStep {
    /// A job whose failure is explained in the stack's terms.
    Compose {
        stack: String,
        command: Command,
        sidecar: Option<Sidecar>,
    },
    Verify(Verify),
    /// Ends the putting back if one of these services has started on another image than this one.
    KeepIfMigrated {
        stack: String,
        images: BTreeMap<String, Option<Digest>>,
    },
    /// A write that is left out if the file is not as it expects.
    PutBack(FileChange),
    Tag {
        image: Digest,
        reference: String,
    },
    /// Removes the containers of these services, and keeps their volumes.
    Discard {
        stack: String,
        services: Vec<String>,
    },
    /// Makes these the only containers of their services, running or stopped as they were.
    Restore {
        stack: String,
        containers: Vec<Blueprint>,
    },
    /// Recreates the container if the one whose network it shares has been replaced.
    Rejoin(Blueprint),
    /// Deletes what is in a folder as Docker's own user, if it is not the login user's to delete.
    Empty {
        folder: String,
    },
}

/// A copy of Quaymaster's own container, in which a command outlives that one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sidecar {
    /// `docker run` options, ending in the image.
    pub options: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verify {
    /// Empty for containers of no stack, which `services` then names.
    pub stack: String,
    pub services: Vec<String>,
    /// Those of them for which even exit code 0 is a failure.
    pub lasting: Vec<String>,
    /// Containers that ran before. If they are still there, the change did not touch them.
    pub spared: Vec<ContainerId>,
}

impl Verify {
    /// How long a container without a health check must stay up.
    pub const SETTLE_SECONDS: u64 = 3;
}

impl StackStep {
    pub fn changes_host(&self) -> bool {
        !matches!(self, Self::Verify(_) | Self::KeepIfMigrated { .. })
    }
}

impl fmt::Display for StackStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compose { command, sidecar, .. } => {
                let apart = if sidecar.is_some() { ", from a copy of Quaymaster's container" } else { "" };
                write!(f, "run {}{apart}: {}", command.start, command.text)
            }
            Self::Verify(verify) => {
                write!(f, "see {} healthy, or up for {}s", verify.services.join(", "), Verify::SETTLE_SECONDS)
            }
            Self::KeepIfMigrated { images, .. } => {
                let services: Vec<&str> = images.keys().map(String::as_str).collect();
                write!(f, "if {} has run a new image on its stored data, keep all as it is", services.join(" or "))
            }
            Self::PutBack(change) => write!(f, "put back {}", change.path),
            Self::Tag { image, reference } => write!(f, "tag image {} as {reference}", image.short()),
            Self::Discard { services, .. } => write!(f, "remove the containers of {}", services.join(", ")),
            Self::Restore { containers, .. } => {
                let names: Vec<&str> = containers.iter().map(|container| container.name.as_str()).collect();
                write!(f, "make sure of the earlier image and settings of {}", names.join(", "))
            }
            Self::Empty { folder } => {
                write!(f, "delete what is in {folder}, through a helper container if others own it")
            }
            Self::Rejoin(container) => {
                let parent = container.network_parent().unwrap_or_default();
                write!(f, "recreate container {} if {parent}, whose network it shares, is new", container.name)
            }
        }
    }
}
