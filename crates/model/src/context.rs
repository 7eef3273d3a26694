//! All that a tool can see. Nothing here can change a host.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_text::mask::Masker;

use crate::operation::{Operation, OperationFilter};
use crate::plan::Mode;
use crate::{Answer, Definition, Error, Host, HostName, OperationId, Plan, Result};

pub struct Context<'a> {
    /// Absent for tools whose reach is the server.
    pub host: Option<&'a dyn Host>,
    pub server: &'a dyn Server,
}

impl Context<'_> {
    pub fn host(&self) -> Result<&dyn Host> {
        self.host.ok_or_else(|| Error::internal("a tool that takes no host asked for one"))
    }
}

/// Quaymaster itself, as one caller sees it.
#[async_trait]
pub trait Server: Send + Sync {
    fn catalog(&self) -> &[Definition];
    fn hosts(&self) -> Vec<&dyn Host>;
    fn host(&self, name: &HostName) -> Result<&dyn Host>;
    fn mode(&self, host: &HostName) -> Mode;
    /// Knows the secrets of everything inspected so far. Only a tool that searches or cuts text
    /// needs it, since every reply is masked on its way out.
    fn masker(&self) -> Arc<Masker>;

    async fn operations(&self, filter: OperationFilter) -> Result<Vec<Operation>>;
    async fn operation(&self, id: &OperationId) -> Result<Operation>;
    async fn plan_of(&self, id: &OperationId) -> Result<Plan>;
    /// Waits for the operation to end, and says where it stands. One that failed is an error.
    async fn report(&self, id: &OperationId, wait: Duration) -> Result<Answer>;
}
