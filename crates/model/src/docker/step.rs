//! Steps on an engine that take more than one request.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Blueprint, differences};
use crate::plan::EngineCall;
use crate::{ContainerId, Digest};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DockerStep {
    /// A request that does no harm if it is made again.
    Ensure(EngineCall),
    Pull(String),
    Push(String),
    /// Frees a container's name for the one that is to replace it.
    SetAside {
        id: ContainerId,
        name: String,
    },
    /// `like` holds the settings that it had before.
    Create {
        blueprint: Blueprint,
        like: Option<Value>,
    },
    /// Removes the container that this operation has made.
    Unmake,
    /// Ends the putting back if that container has run on another image than this one.
    KeepIfMigrated(Digest),
    /// Removes the container that was set aside if another has its name, and else puts it back.
    Settle(Blueprint),
    Archive(Archive),
    Restore(Archive),
    /// Stops the containers that use these volumes, and archives them.
    Snapshot(Vec<Archive>),
    /// If the snapshot is whole, stops those containers again and restores it.
    Rewind(Vec<Archive>),
    CopyVolume {
        from: String,
        to: String,
    },
    /// Removes those of them that are still unused, and nothing else.
    Sweep(Vec<Leftover>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Archive {
    pub volume: String,
    /// On the engine's host.
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leftover {
    Container {
        id: ContainerId,
        name: String,
    },
    Image {
        id: Digest,
        tags: Vec<String>,
    },
    Network {
        id: String,
        name: String,
    },
    /// `created` tells it from a later one of the same name.
    Volume {
        name: String,
        created: String,
    },
    BuildCache(Vec<String>),
    Log {
        container: String,
        path: String,
    },
}

impl DockerStep {
    pub fn changes_host(&self) -> bool {
        !matches!(self, Self::KeepIfMigrated(_))
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Container { name, .. } => write!(f, "container {name}"),
            Self::Image { id, tags } if tags.is_empty() => write!(f, "image {}", id.short()),
            Self::Image { tags, .. } => write!(f, "image {}", tags.join(" ")),
            Self::Network { name, .. } => write!(f, "network {name}"),
            Self::Volume { name, .. } => write!(f, "volume {name}"),
            Self::BuildCache(records) => write!(f, "{} records of the build cache", records.len()),
            Self::Log { container, .. } => write!(f, "the log of {container}"),
        }
    }
}

impl fmt::Display for DockerStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = |archives: &[Archive], link: &str| {
            archives.iter().map(|it| format!("volume {} {link} {}", it.volume, it.path)).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Ensure(call) => call.fmt(f),
            Self::Pull(reference) => write!(f, "pull {reference}"),
            Self::Push(reference) => write!(f, "push {reference}"),
            Self::SetAside { name, .. } => write!(f, "set the old {name} aside under another name"),
            Self::Create { blueprint, like } => {
                let changes = differences(like.as_ref().unwrap_or(&Value::Null), &blueprint.whole());
                if changes == ["nothing"] {
                    return write!(f, "create container {} with the same settings", blueprint.name);
                }
                let how = if like.is_some() { "as before, but for" } else { "with" };
                write!(f, "create container {} {how}: {}", blueprint.name, changes.join("; "))
            }
            Self::Unmake => f.write_str("remove the new container"),
            Self::KeepIfMigrated(_) => f.write_str("if it has run a new image on its stored data, keep all as it is"),
            Self::Settle(old) => write!(f, "remove the old {} if the new one stays, else put it back", old.name),
            Self::Archive(it) => write!(f, "archive {}", pairs(std::slice::from_ref(it), "to")),
            Self::Restore(it) => write!(f, "empty and fill {}", pairs(std::slice::from_ref(it), "from")),
            Self::Snapshot(all) => write!(f, "stop their users, then archive {}", pairs(all, "to")),
            Self::Rewind(all) => write!(f, "restore {}", pairs(all, "from")),
            Self::CopyVolume { from, to } => write!(f, "copy volume {from} into {to}"),
            Self::Sweep(all) if all.len() == 1 => write!(f, "remove {}", all[0]),
            Self::Sweep(all) => {
                write!(f, "remove the {} things that are listed, unless one is in use by then", all.len())
            }
        }
    }
}
