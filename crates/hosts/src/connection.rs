use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use quaymaster_model::docker::{ApiPath, Container, Listed, parse};
use quaymaster_model::host::{ByteStream, EngineLink};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::{ContainerId, Host, HostName, Result};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::docker::{Client, Endpoint};
use crate::secrets::Learner;
use crate::{Address, HostSettings, Vault};

/// One host. Nothing is looked up or opened until it is first used.
pub struct Connection {
    pub settings: HostSettings,
    docker: OnceLock<Result<Client>>,
    learner: Learner,
    /// The newest container when all were last inspected.
    newest_surveyed: Mutex<Option<ContainerId>>,
}

impl Connection {
    pub fn new(settings: HostSettings, vault: Arc<Vault>) -> Self {
        Self { settings, docker: OnceLock::new(), learner: Learner::new(vault), newest_surveyed: Mutex::default() }
    }

    /// Sends a request that changes something. It is never sent twice.
    pub async fn send(&self, call: &EngineCall) -> Result<()> {
        self.docker()?.send(call).await
    }

    fn docker(&self) -> Result<&Client> {
        let client = || Ok(Client::new(self.settings.name.clone(), Endpoint::of(&self.settings)?));
        self.docker.get_or_init(client).as_ref().map_err(Clone::clone)
    }
}

#[async_trait]
impl Host for Connection {
    fn name(&self) -> &HostName {
        &self.settings.name
    }

    fn address(&self) -> String {
        match (&self.settings.address, self.docker()) {
            (Address::Local, Ok(client)) => client.endpoint().to_string(),
            (address, _) => address.to_string(),
        }
    }

    async fn engine(&self) -> Result<EngineLink> {
        self.docker()?.link().await
    }

    async fn get(&self, path: &ApiPath) -> Result<Bytes> {
        self.docker()?.get(path).await
    }

    async fn stream(&self, path: &ApiPath) -> Result<ByteStream> {
        self.docker()?.stream(path).await
    }

    async fn inspect(&self, path: &ApiPath) -> Result<Container> {
        let docker = self.docker()?;
        let container = Container::new(Value::Object(parse(&docker.get(path).await?)?));
        self.learner.learn_container(&container);
        if docker.endpoint().is_on_this_machine() {
            self.learner.learn_env_files(&container);
        }
        Ok(container)
    }

    async fn learn_secrets(&self) -> Result<()> {
        let host: &dyn Host = self;
        let newest: Vec<Listed> = host.json(&ApiPath::new(["containers", "json"]).query("limit", 1)).await?;
        let newest = newest.into_iter().next().map(|container| container.id);
        let mut surveyed = self.newest_surveyed.lock().await;
        if *surveyed != newest {
            let all = host.containers().await?;
            host.inspect_all(&all.iter().filter(|one| !self.learner.knows(&one.id)).collect::<Vec<_>>()).await?;
            *surveyed = newest;
        }
        Ok(())
    }
}
