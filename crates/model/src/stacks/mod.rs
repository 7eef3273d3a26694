//! Compose stacks: how to read them on a host, and the steps that a plan can take on them.

pub mod failure;
mod project;
mod release;
mod step;

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use bytes::Bytes;
use quaymaster_text::mask::Secret;
use serde_json::Value;

pub use project::{DEFAULT_FILES, OVERRIDE_FILES, Project};
pub use release::{Member, Release, Version, in_start_order};
pub use step::{Sidecar, StackStep, Verify};

use crate::docker::{Listed, STACK_LABEL};
use crate::{ContainerId, Result};

pub const FOLDER_LABEL: &str = "com.docker.compose.project.working_dir";
pub const FILES_LABEL: &str = "com.docker.compose.project.config_files";
pub const ENV_FILES_LABEL: &str = "com.docker.compose.project.environment_file";
/// Compose recreates a container when this differs from the hash of its service.
pub const HASH_LABEL: &str = "com.docker.compose.config-hash";
const NUMBER_LABEL: &str = "com.docker.compose.container-number";
/// Such as `db:service_healthy:false,init:service_completed_successfully:false`.
pub const DEPENDS_LABEL: &str = "com.docker.compose.depends_on";
const ONE_OFF_LABEL: &str = "com.docker.compose.oneoff";

/// The host's own Compose and its stacks' files. It needs a shell on the host, and fails with `NoShell` without one.
#[async_trait]
pub trait Compose: Send + Sync {
    async fn version(&self) -> Result<String>;
    /// Reads the files that Compose would look for in each of `folders` and in each folder under the stacks
    /// folders, and `files` too, in one go.
    async fn survey(&self, folders: &[&str], files: &[&str]) -> Result<Survey>;
    /// `docker compose config`, as if the drafts were saved. They leave no trace.
    async fn config(&self, project: &Project, drafts: &[Draft], profiles: Profiles) -> Result<Verdict>;
    /// The hash that Compose gives each service of a resolved model.
    async fn hashes(&self, model: &Value) -> Result<HashMap<String, String>>;
    /// None for a path of which not all can be read.
    async fn disk_use(&self, paths: &[&str]) -> Result<Vec<Option<u64>>>;
    /// The container that Quaymaster's shell on this host is in, if it is in one.
    fn own_container(&self) -> Option<ContainerId>;
    /// Has these masked from now on.
    fn learn(&self, secrets: Vec<Secret>);
}

#[derive(Default)]
pub struct Survey {
    /// Where new stacks go.
    pub home: String,
    /// Whether a folder can be made there.
    pub is_home_writable: bool,
    /// The folders directly under the stacks folders.
    pub folders: Vec<String>,
    /// By absolute path. None: it is there, but cannot be read.
    pub files: BTreeMap<String, Option<Surveyed>>,
}

#[derive(Clone)]
pub struct Surveyed {
    pub bytes: Bytes,
    /// Seconds since 1970.
    pub modified: i64,
}

impl Survey {
    pub fn file(&self, path: &str) -> Option<&Surveyed> {
        self.files.get(path)?.as_ref()
    }
}

#[derive(Clone)]
pub struct Draft {
    /// As the project names it, which may be a link.
    pub path: String,
    /// None: no file.
    pub bytes: Option<Bytes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profiles {
    All,
    /// Those that the stack's variables turn on.
    Active,
}

pub struct Verdict {
    /// Absent if Compose refused the files.
    pub model: Option<Value>,
    /// Its warnings and errors, which can quote the files.
    pub remarks: String,
}

impl Listed {
    /// The stack of which it is a service's container, as opposed to one from `docker compose run`.
    pub fn stack(&self) -> Option<&str> {
        self.label(STACK_LABEL).filter(|_| self.label(ONE_OFF_LABEL) != Some("True"))
    }
}

/// An entry of a container's `DEPENDS_LABEL`.
pub struct Dependency<'a> {
    pub service: &'a str,
    /// The service is waited for until it has exited, as a migration is.
    pub is_job: bool,
}

pub fn dependencies(label: Option<&str>) -> impl Iterator<Item = Dependency<'_>> {
    label.into_iter().flat_map(|label| label.split_terminator(',')).map(|entry| {
        let (service, condition) = entry.split_once(':').unwrap_or((entry, ""));
        Dependency { service, is_job: condition.starts_with("service_completed_successfully") }
    })
}
