//! Checks of a host's images against their registries.

use std::time::Duration;

use jiff::Timestamp;
use quaymaster_text::tags::Newer;
use serde::{Deserialize, Serialize};

use crate::docker::Repository;
use crate::registry::Platform;
use crate::{Digest, Result};

/// An image on a host, and the tag that it was pulled by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PulledImage {
    pub repository: Repository,
    pub tag: String,
    pub id: Digest,
    /// Every digest under which the repository has served it.
    pub digests: Vec<Digest>,
    pub platform: Platform,
}

/// What a registry said of one image. It is stored: a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub checked: Timestamp,
    pub tag: Result<Comparison>,
    pub newer: Result<Vec<Newer>>,
    /// The registry limits requests, and is left alone until then.
    pub held_until: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// What the tag points at.
    pub digest: Digest,
    /// Whether that holds another image for the platform.
    pub is_new: bool,
}

/// When a stored finding will do, and how long to wait for a new one.
#[derive(Clone, Copy)]
pub struct Freshness {
    pub result: Duration,
    pub failure: Duration,
    pub wait: Duration,
}

pub struct Check {
    /// While the check runs, the one before it.
    pub finding: Option<Finding>,
    pub is_running: bool,
}

impl Freshness {
    pub fn accepts(&self, finding: &Finding, now: Timestamp) -> bool {
        let most = if finding.tag.is_ok() && finding.newer.is_ok() { self.result } else { self.failure };
        // One from the future was made by a clock that has been set back since.
        Duration::try_from(now.duration_since(finding.checked)).is_ok_and(|age| age < most)
    }
}
