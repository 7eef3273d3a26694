//! Where a host's engine stands to its shell and to Quaymaster, and what listens in its containers.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use quaymaster_model::docker::{ApiPath, Container, ContainerState};
use quaymaster_model::network::{Network, Origin, Probe, Seat, Target};
use quaymaster_model::place::{Place, User};
use quaymaster_model::stacks::Compose;
use quaymaster_model::system::Listener;
use quaymaster_model::{ContainerId, Error, Host, Result};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::system::sockets;
use crate::{Address, Connection, ssh};

const MOST_SHELLS_AT_ONCE: usize = 8;

/// They say which machine this is, and so do not change under a connection.
#[derive(Default)]
pub(crate) struct Names {
    engine: OnceCell<String>,
    shell: OnceCell<String>,
    ssh: OnceCell<String>,
}

impl Connection {
    async fn engine_name(&self) -> Result<&String> {
        let ask = || async {
            let info: Value = (self as &dyn Host).json(&ApiPath::new(["info"])).await?;
            Ok(info["Name"].as_str().unwrap_or_default().to_owned())
        };
        self.names.engine.get_or_try_init(ask).await
    }

    /// The name of an engine on a socket here. `local` is a host even without one.
    async fn near_name(&self) -> Result<String> {
        match self.engine_name().await {
            Err(_) if self.settings.address == Address::Local => Ok(crate::platform::machine_name()),
            name => name.cloned(),
        }
    }

    pub(crate) async fn shares_engines_network(&self) -> bool {
        let ask = || async { Ok::<_, Error>(self.peek(&Place::default(), "uname -n").await?.text().trim().to_owned()) };
        let (engine, shell) = tokio::join!(self.engine_name(), self.names.shell.get_or_try_init(ask));
        shell.is_ok_and(|shell| engine.map_or(true, |engine| engine == shell))
    }

    pub(crate) async fn is_this_machine(&self) -> Result<bool> {
        let is_near = matches!(self.settings.address, Address::Local | Address::Unix(_));
        Ok(is_near && self.near_name().await? == crate::platform::machine_name())
    }
}

/// Asks each running container's own shell.
async fn inside<'a, T, F: Future<Output = Option<T>>>(
    containers: impl Iterator<Item = &'a &'a Container>,
    ask: impl Fn(Place) -> F,
) -> Vec<(ContainerId, T)> {
    let running = containers.filter(|one| one.state() == ContainerState::Running);
    let asked = running.map(|one| (one.id.clone(), ask(Place::container(one, User::Default))));
    let asked: Vec<_> = asked.map(|(id, answer)| async { Some((id, answer.await?)) }).collect();
    let answers: Vec<_> = stream::iter(asked).buffer_unordered(MOST_SHELLS_AT_ONCE).collect().await;
    answers.into_iter().flatten().collect()
}

#[async_trait]
impl Network for Connection {
    async fn public_name(&self) -> Result<String> {
        match (&self.settings.hostname, &self.settings.address) {
            (Some(name), _) => Ok(name.clone()),
            (None, Address::Ssh(_)) => self.names.ssh.get_or_try_init(|| ssh::real_host(&self.settings)).await.cloned(),
            (None, Address::Tcp { host, .. }) => Ok(host.trim_matches(['[', ']']).to_owned()),
            (None, Address::Local | Address::Unix(_)) => self.near_name().await,
        }
    }

    async fn seat(&self) -> Result<Seat> {
        let own = self.settings.self_container.clone().or(self.own_container().map(|id| id.to_string()));
        if let Some(own) = own
            && (self.settings.self_container.is_some() || (self as &dyn Host).find_container(&own).await?.is_some())
        {
            return Ok(Seat::Container(own));
        }
        Ok(if self.is_this_machine().await? { Seat::Host } else { Seat::Elsewhere })
    }

    async fn shares_engines_view(&self) -> bool {
        self.shares_engines_network().await && !matches!(self.seat().await, Ok(Seat::Container(_)))
    }

    async fn listeners_in(&self, containers: &[&Container]) -> HashMap<ContainerId, Vec<Listener>> {
        let mut found = sockets::listeners_from_host(self, containers).await;
        let unseen: Vec<&Container> = containers.iter().copied().filter(|one| !found.contains_key(&one.id)).collect();
        found.extend(inside(unseen.iter(), |place| async move { sockets::listeners(self, &place).await.ok()? }).await);
        found
    }

    async fn sockets_of(&self, containers: &[&Container]) -> HashMap<ContainerId, HashSet<u64>> {
        if containers.is_empty() {
            return HashMap::new();
        }
        let owners = sockets::owners(self, &Place::host(User::Docker)).await.unwrap_or_default();
        let held = |one: &&Container| {
            let own = owners.iter().filter(|(_, owner)| owner.cgroups.contains(one.id.as_str()));
            Some((one.id.clone(), own.map(|(inode, _)| *inode).collect::<HashSet<u64>>())).filter(|it| !it.1.is_empty())
        };
        let mut found: HashMap<_, _> = containers.iter().filter_map(held).collect();
        // Where processes are shared, the container's shell sees those of others too.
        let is_unseen = |one: &&Container| !found.contains_key(&one.id) && one.text("/HostConfig/PidMode").is_none();
        let unseen: Vec<&Container> = containers.iter().copied().filter(is_unseen).collect();
        let ask = |place| async move { Some(sockets::owners(self, &place).await.ok()?.into_keys().collect()) };
        found.extend(inside(unseen.iter(), ask).await);
        found
    }

    async fn probe(&self, origin: &Origin, target: &Target, may_pull: bool) -> Result<Probe> {
        self.probe_from(origin, target, may_pull).await
    }
}
