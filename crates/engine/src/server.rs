//! The engine as a tool sees it.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use quaymaster_hosts::dockhand::Credentials;
use quaymaster_model::context::{Build, Server, Watch};
use quaymaster_model::dockhand::Dockhand;
use quaymaster_model::fence::Fence;
use quaymaster_model::operation::{Operation, OperationFilter, Seed};
use quaymaster_model::place::Place;
use quaymaster_model::plan::{Hazard, Mode};
use quaymaster_model::updates::{Check, Freshness, PulledImage};
use quaymaster_model::usage::Usage;
use quaymaster_model::{Access, Answer, Caller, Definition, Digest, Host, HostName, OperationId, Plan, Result};
use quaymaster_text::mask::Masker;
use serde_json::{Value, json};

use crate::journal::unknown_operation;
use crate::state::random_name;
use crate::{Client, Engine};

pub struct View<'a> {
    pub engine: &'a Arc<Engine>,
    pub caller: &'a Caller,
    pub access: &'a Access,
    /// Absent when no request is open, as when an approved plan is checked again.
    pub client: Option<&'a dyn Client>,
    /// Drawn on first use, unless an earlier plan of the same call has one.
    pub seed: OnceLock<Seed>,
}

impl<'a> View<'a> {
    pub fn new(
        engine: &'a Arc<Engine>,
        caller: &'a Caller,
        access: &'a Access,
        client: Option<&'a dyn Client>,
    ) -> Self {
        Self { engine, caller, access, client, seed: OnceLock::new() }
    }
}

#[async_trait]
impl Server for View<'_> {
    fn catalog(&self) -> &[Definition] {
        &self.engine.catalog
    }

    fn is_listed(&self, tool: &Definition) -> bool {
        self.engine.is_listed(tool)
    }

    fn hosts(&self) -> Vec<&dyn Host> {
        self.engine.hosts_for(self.access).map(|host| host as &dyn Host).collect()
    }

    fn host(&self, name: &HostName) -> Result<&dyn Host> {
        Ok(self.engine.connection_for(self.access, name)?)
    }

    fn dockhand(&self) -> Result<&dyn Dockhand> {
        Ok(self.engine.dockhand(self.access)?)
    }

    fn mode(&self, host: &HostName) -> Mode {
        self.engine.mode(self.access, host)
    }

    fn masker(&self) -> Arc<Masker> {
        self.engine.exit.masker()
    }

    fn entropy(&self) -> [u8; 32] {
        self.engine.keys.entropy(self.seed.get_or_init(|| Seed(random_name(32))))
    }

    async fn fence(&self, host: &HostName, place: &Place) -> Result<Fence> {
        let settings = &self.engine.settings;
        if settings.sandbox.is_some() {
            return Ok(Fence::default());
        }
        let own = settings
            .own_paths
            .iter()
            .map(|path| path.canonicalize().unwrap_or(path.clone()).to_string_lossy().into_owned());
        let own = own.filter(|_| place.container.is_none()).collect();
        Ok(Fence { roots: self.engine.connection(host)?.file_roots(place).await?, own, guards_secrets: true })
    }

    fn protects(&self, removal: &Hazard) -> bool {
        crate::policy::protection(removal, &self.engine.settings.protected).is_some()
    }

    async fn images_for_undo(&self, host: &HostName) -> Result<Vec<Digest>> {
        let address = self.engine.exit.line(&self.host(host)?.address());
        self.engine.journal.read(move |tx| tx.images_for_undo(&address)).await
    }

    fn helper_image(&self) -> String {
        self.engine.settings.helper_image.clone()
    }

    fn is_sandboxed(&self) -> bool {
        self.engine.settings.sandbox.is_some()
    }

    async fn check_journal(&self) -> Result<()> {
        self.engine.check_state().await
    }

    fn build(&self) -> Build {
        self.engine.settings.build
    }

    fn usage(&self) -> Usage {
        let mut usage = self.engine.usage();
        // Another caller's error may be about a host beyond this one's reach.
        usage.last_error.take_if(|error| error.caller != *self.caller && !self.access.hosts.is_empty());
        usage
    }

    fn setup(&self) -> Value {
        let settings = &self.engine.settings;
        let hosts = self.engine.hosts_for(self.access).map(|host| {
            let (own, ssh) = (&host.settings, &host.settings.ssh);
            let logins = [("key", ssh.key.is_some()), ("password", ssh.password.is_some()), ("sudo", own.sudo)];
            json!({
                "name": own.name,
                "address": host.address(),
                "approval": self.mode(&own.name),
                "is_given": logins.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name).collect::<Vec<_>>(),
                "stacks_dir": own.stacks_dirs,
            })
        });
        let dockhand = settings.dockhand.as_ref().zip(self.dockhand().ok()).map(|(own, client)| {
            let given = match own.credentials {
                Credentials::None => "nothing",
                Credentials::Token(_) => "token",
                Credentials::Password { .. } => "user name and password",
            };
            json!({ "address": client.address(), "is_given": given })
        });
        json!({
            "dockhand": dockhand,
            "settings_file": settings.file,
            "toolsets": settings.toolsets.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "sandbox": settings.sandbox,
            "has_webhook": settings.webhook.is_some(),
            "has_release_url": settings.release_url.is_some(),
            "hosts": hosts.collect::<Vec<_>>(),
        })
    }

    async fn latest_release(&self) -> Result<String> {
        self.engine.meter.latest_release().await
    }

    async fn check_images(&self, host: &HostName, images: &[PulledImage], freshness: Freshness) -> Result<Vec<Check>> {
        self.engine.check_images(host, images, freshness).await
    }

    async fn operations(&self, filter: OperationFilter) -> Result<Vec<Operation>> {
        self.engine.recover().await?;
        let stored = self.engine.journal.list(filter, &self.access.hosts).await?;
        let stored = stored.into_iter().filter(|operation| self.engine.can_see(operation));
        Ok(stored.map(|stored| self.engine.runs.latest(stored)).collect())
    }

    async fn operation(&self, id: &OperationId) -> Result<Operation> {
        let operation = self.engine.current(id).await?;
        if self.access.reaches(&operation.host) { Ok(operation) } else { Err(unknown_operation(id)) }
    }

    async fn plan_of(&self, id: &OperationId) -> Result<Plan> {
        let operation = self.operation(id).await?;
        self.engine.own_host(&operation)?;
        Ok(self.engine.journal.order(id).await?.plan)
    }

    async fn report(&self, id: &OperationId, watch: Watch) -> Result<Answer> {
        self.follow(id, watch).await
    }
}

impl Engine {
    /// From a sandbox, the operations of other servers that share the state folder do not exist.
    pub(crate) fn can_see(&self, operation: &Operation) -> bool {
        let container = operation.place.as_ref().and_then(|place| place.container.as_ref());
        self.settings.sandbox.as_ref().is_none_or(|sandbox| {
            let is_inside = container.is_some_and(|container| {
                container.name == *sandbox || container.id.as_str().starts_with(sandbox.as_str())
            });
            (is_inside && self.own_host(operation).is_ok()) || operation.owner == *self.journal.owner()
        })
    }
}
