use std::fmt;

use quaymaster_text::units;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Ordinary,
    /// Undo cannot be trusted to put it right.
    Destructive,
}

/// Approval modes, from the loosest to the strictest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Mode {
    Off,
    Auto,
    #[default]
    Ask,
    Strict,
    ReadOnly,
}

/// Why a step is destructive.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hazard {
    Removes {
        resource: Resource,
        stack: Option<String>,
        bytes: Option<u64>,
    },
    /// Removes things of this kind that cannot be named beforehand.
    RemovesUnnamed(ResourceKind),
    /// Deletes files of which no copy is kept. `extent` is their number and size.
    Deletes {
        what: String,
        extent: String,
    },
    /// In a few words, such as `reboots the host`.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    #[strum(to_string = "container {0}")]
    Container(String),
    #[strum(to_string = "volume {0}")]
    Volume(String),
    #[strum(to_string = "stack {0}")]
    Stack(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ResourceKind {
    Container,
    Volume,
    Stack,
}

impl Hazard {
    /// What approval is bound to. Sizes drift by themselves, so they are left out.
    pub fn identity(&self) -> String {
        match self {
            Self::Removes { resource, .. } => resource.to_string(),
            Self::Deletes { what, .. } => what.clone(),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Removes { resource, bytes, .. } => {
                let size = bytes.map_or("size unknown".to_owned(), units::bytes);
                match resource {
                    Resource::Container(_) => {
                        write!(f, "{resource} and the files written inside it ({size})")
                    }
                    Resource::Volume(_) => write!(f, "{resource} ({size})"),
                    Resource::Stack(_) => write!(f, "{resource}"),
                }
            }
            Self::RemovesUnnamed(kind) => write!(f, "any {kind} that the command comes to pick"),
            Self::Deletes { what, extent } => write!(f, "{what} ({extent})"),
            Self::Other(what) => f.write_str(what),
        }
    }
}
