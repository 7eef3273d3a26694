//! The engine as a tool sees it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_model::context::Server;
use quaymaster_model::operation::{Operation, OperationFilter};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Answer, Caller, Definition, Host, HostName, OperationId, Plan, Result};
use quaymaster_text::mask::Masker;

use crate::{Client, Engine};

pub struct View<'a> {
    pub engine: &'a Arc<Engine>,
    pub caller: &'a Caller,
    /// Absent when no request is open, as when an approved plan is checked again.
    pub client: Option<&'a dyn Client>,
}

#[async_trait]
impl Server for View<'_> {
    fn catalog(&self) -> &[Definition] {
        &self.engine.catalog
    }

    fn hosts(&self) -> Vec<&dyn Host> {
        self.engine.hosts.iter().map(|host| host as &dyn Host).collect()
    }

    fn host(&self, name: &HostName) -> Result<&dyn Host> {
        Ok(self.engine.connection(name)?)
    }

    fn mode(&self, host: &HostName) -> Mode {
        self.engine.mode(host)
    }

    fn masker(&self) -> Arc<Masker> {
        self.engine.exit.masker()
    }

    async fn operations(&self, filter: OperationFilter) -> Result<Vec<Operation>> {
        self.engine.recover().await?;
        Ok(self.engine.journal.list(filter).await?.into_iter().map(|stored| self.engine.runs.latest(stored)).collect())
    }

    async fn operation(&self, id: &OperationId) -> Result<Operation> {
        self.engine.current(id).await
    }

    async fn plan_of(&self, id: &OperationId) -> Result<Plan> {
        let operation = self.engine.current(id).await?;
        self.engine.own_host(&operation)?;
        Ok(self.engine.journal.order(id).await?.plan)
    }

    async fn report(&self, id: &OperationId, wait: Duration) -> Result<Answer> {
        self.follow(id, wait).await
    }
}
