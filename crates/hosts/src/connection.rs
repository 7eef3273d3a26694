use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use quaymaster_model::command::{Glance, Start};
use quaymaster_model::docker::{ApiPath, Container, ContainerState};
use quaymaster_model::fence::Fence;
use quaymaster_model::files::Files;
use quaymaster_model::host::{ByteStream, EngineLink, GlanceLimit};
use quaymaster_model::network::Network;
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::registry::Registries;
use quaymaster_model::stacks::Compose;
use quaymaster_model::storage::Storage;
use quaymaster_model::system::{DockerCli, System};
use quaymaster_model::{Host, HostName, Result};
use quaymaster_text::shell::ReadCommand;

use crate::docker::{Client, Endpoint, Locator};
use crate::files::{AnyFiles, WithoutShell};
use crate::helper::Helpers;
use crate::network::Names;
use crate::registry::Session;
use crate::secrets::Learner;
use crate::shell::{Opener, Shells};
use crate::{Address, HostSettings, Vault};

/// One host. Nothing is looked up or opened until it is first used.
pub struct Connection {
    pub settings: HostSettings,
    docker: OnceLock<Result<Client>>,
    locator: Arc<Locator>,
    pub(crate) shells: Shells,
    pub(crate) learner: Learner,
    pub(crate) helpers: Helpers,
    pub(crate) names: Names,
    pub(crate) without_shell: WithoutShell,
}

impl Connection {
    pub fn new(settings: HostSettings, vault: Arc<Vault>) -> Self {
        let shells = Shells::new(Opener::new(&settings));
        let locator = Arc::new(Locator::new(settings.clone(), shells.clone()));
        let (helpers, without_shell) = Default::default();
        Self {
            settings,
            docker: OnceLock::new(),
            locator,
            shells,
            learner: Learner::new(vault),
            helpers,
            names: Names::default(),
            without_shell,
        }
    }

    /// Sends a request that changes something. It is never sent twice.
    pub async fn send(&self, call: &EngineCall) -> Result<Bytes> {
        self.docker()?.send(call, None).await
    }

    /// Fails if the engine is shutting down.
    pub async fn check_engine_stays(&self) -> Result<()> {
        self.docker()?.ping_anew().await
    }

    pub async fn docker_cli(&self) -> Result<DockerCli> {
        self.locator.cli().await
    }

    pub(crate) fn docker(&self) -> Result<&Client> {
        let client = || Ok(Client::new(self.settings.name.clone(), Endpoint::of(&self.locator)?));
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

    fn system(&self) -> &dyn System {
        self
    }

    fn compose(&self) -> &dyn Compose {
        self
    }

    fn network(&self) -> &dyn Network {
        self
    }

    fn storage(&self) -> &dyn Storage {
        self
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
        let container = Container::parse(&docker.get(path).await?)?;
        // Its kept shells are frozen with it, and would never answer.
        if container.state() == ContainerState::Paused {
            self.shells.forget(&Place::container(&container, User::Default));
        }
        self.learner.learn_container(&container);
        self.learn_env_files(&container).await;
        Ok(container)
    }

    async fn learn_secrets(&self) {
        self.survey().await;
    }

    async fn registries(&self) -> Result<Box<dyn Registries>> {
        Ok(Box::new(Session::open(self).await?))
    }

    fn files(&self, place: &Place, folder: Option<&str>) -> Box<dyn Files + '_> {
        Box::new(AnyFiles::new(self, place, folder))
    }

    async fn glance(&self, start: &Start, read: &ReadCommand, fence: &Fence, limit: GlanceLimit) -> Result<Glance> {
        self.run_read(start, read, fence, limit).await
    }
}
