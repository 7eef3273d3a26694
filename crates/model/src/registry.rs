//! Image registries, as a host's engine sees them: from its network, with its logins.

use std::fmt;

use async_trait::async_trait;
use serde::Deserialize;

use crate::docker::Repository;
use crate::{Digest, Result};

/// The field of a `registry_rate_limited` error that holds the wait which the registry asked for.
pub const RETRY_AFTER: &str = "retry_after_seconds";

/// Keeps its connections and tokens until it is dropped.
#[async_trait]
pub trait Registries: Send + Sync {
    /// What a tag points at. Docker Hub does not count this as a pull.
    async fn resolve(&self, repository: &Repository, tag: &str) -> Result<Resolved>;
    /// Docker Hub counts this as a pull.
    async fn manifest(&self, repository: &Repository, digest: &Digest) -> Result<Manifest>;
    async fn tags(&self, repository: &Repository) -> Result<Listing>;
    async fn repositories(&self, registry: &str) -> Result<Listing>;
}

pub struct Resolved {
    pub digest: Digest,
    /// False if the registry says that it is one platform's image.
    pub may_be_index: bool,
}

/// An index has `manifests`, and an image has `config`.
#[derive(Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub manifests: Vec<Descriptor>,
    pub config: Option<Descriptor>,
}

#[derive(Deserialize)]
pub struct Descriptor {
    pub digest: Digest,
    pub platform: Option<Platform>,
}

/// The aliases are the Engine's spelling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Platform {
    #[serde(alias = "Os")]
    pub os: String,
    #[serde(alias = "Architecture")]
    pub architecture: String,
    #[serde(alias = "Variant")]
    pub variant: Option<String>,
}

pub struct Listing {
    pub names: Vec<String>,
    /// The registry has more than are read.
    pub is_cut: bool,
}

impl Manifest {
    /// An index's images that may be the one for `platform`. Images often leave their variant out.
    pub fn images_for(&self, platform: &Platform) -> Vec<&Digest> {
        let fits = |other: &Platform| {
            (&other.os, &other.architecture) == (&platform.os, &platform.architecture)
                && other.variant().zip(platform.variant()).is_none_or(|(theirs, ours)| theirs == ours)
        };
        self.manifests.iter().filter(|one| one.platform.as_ref().is_none_or(fits)).map(|one| &one.digest).collect()
    }
}

impl Platform {
    fn variant(&self) -> Option<&str> {
        self.variant.as_deref().filter(|variant| !variant.is_empty())
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        self.variant().map_or(Ok(()), |variant| write!(f, "/{variant}"))
    }
}
