//! All that a tool can see. Nothing here can change a host.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_text::mask::Masker;

use crate::docker::Container;
use crate::dockhand::Dockhand;
use crate::fence::Fence;
use crate::files::Files;
use crate::operation::{Operation, OperationFilter};
use crate::place::Place;
use crate::plan::{Hazard, Mode};
use crate::updates::{Check, Freshness, PulledImage};
use crate::usage::Usage;
use crate::{Answer, Definition, Digest, Error, Host, HostName, OperationId, Plan, Result};

pub struct Context<'a> {
    /// Absent for tools whose reach is the server.
    pub host: Option<&'a dyn Host>,
    pub server: &'a dyn Server,
    /// Where a command or file tool acts.
    pub place: Place,
    /// The place's container, which may be stopped.
    pub container: Option<&'a Container>,
    /// Where relative paths start. None: where the place's shell starts.
    pub folder: Option<&'a str>,
    pub fence: &'a Fence,
    /// False when even a read in this place needs approval, as with root.
    pub may_read_unasked: bool,
}

impl Context<'_> {
    pub fn host(&self) -> Result<&dyn Host> {
        self.host.ok_or_else(|| Error::internal("a tool that takes no host asked for one"))
    }

    /// The files of the call's place, from its folder.
    pub fn files(&self) -> Result<Box<dyn Files + '_>> {
        Ok(self.host()?.files(&self.place, self.folder))
    }
}

/// Quaymaster itself, as one caller sees it.
#[async_trait]
pub trait Server: Send + Sync {
    fn catalog(&self) -> &[Definition];
    fn is_listed(&self, tool: &Definition) -> bool;
    fn hosts(&self) -> Vec<&dyn Host>;
    fn host(&self, name: &HostName) -> Result<&dyn Host>;
    /// Fails unless one is set up, and within the caller's reach.
    fn dockhand(&self) -> Result<&dyn Dockhand>;
    fn mode(&self, host: &HostName) -> Mode;
    /// Knows the secrets of everything inspected so far. Only a tool that searches or cuts text
    /// needs it, since every reply is masked on its way out.
    fn masker(&self) -> Arc<Masker>;
    /// Secret and random, but the same from a plan's preview to its run.
    fn entropy(&self) -> [u8; 32];

    /// What file tools must keep away from in a place.
    async fn fence(&self, host: &HostName, place: &Place) -> Result<Fence>;
    /// Whether the settings forbid that removal.
    fn protects(&self, removal: &Hazard) -> bool;
    /// The images that the last change to each stack or container would go back to.
    async fn images_for_undo(&self, host: &HostName) -> Result<Vec<Digest>>;
    fn helper_image(&self) -> String;
    fn is_sandboxed(&self) -> bool;
    /// Proves that operations can be recorded, which a full disk prevents.
    async fn check_journal(&self) -> Result<()>;
    fn build(&self) -> Build;
    fn usage(&self) -> Usage;
    /// The settings in force. Of a credential, only whether it is set.
    fn setup(&self) -> serde_json::Value;
    /// The newest version, as the release address names it.
    async fn latest_release(&self) -> Result<String>;
    /// One check for each image. Those that are due start in the background, and outlive the wait.
    async fn check_images(&self, host: &HostName, images: &[PulledImage], freshness: Freshness) -> Result<Vec<Check>>;

    async fn operations(&self, filter: OperationFilter) -> Result<Vec<Operation>>;
    async fn operation(&self, id: &OperationId) -> Result<Operation>;
    async fn plan_of(&self, id: &OperationId) -> Result<Plan>;
    /// Waits for the operation to end, and says where it stands. One that failed is an error.
    async fn report(&self, id: &OperationId, watch: Watch) -> Result<Answer>;
}

/// How long to wait for an operation, and which of its output to show.
#[derive(Clone, Copy, Default)]
pub struct Watch {
    pub wait: Duration,
    /// Stop waiting when its command has printed nothing for this long.
    pub quiet: Option<Duration>,
    /// The first line, from 0, and the most lines. None: what the caller has not seen yet.
    pub page: Option<(u64, u64)>,
}

impl Watch {
    /// With the quiet spell that the operation's caller asked for.
    pub fn of(operation: &Operation, wait: Duration) -> Self {
        let quiet = operation.quiet_seconds.map(|seconds| Duration::from_secs(seconds.into()));
        Self { wait, quiet, page: None }
    }

    pub fn seconds(wait: u32) -> Self {
        Self { wait: Duration::from_secs(wait.into()), ..Self::default() }
    }
}

/// Which Quaymaster this is.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Build {
    pub version: &'static str,
    pub commit: Option<&'static str>,
    pub date: Option<&'static str>,
    pub mcp_versions: &'static str,
}
