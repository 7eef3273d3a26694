//! A host's networks, and as many of its containers as a question needs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;

use futures_util::future::try_join_all;
use quaymaster_model::ContainerId;
use quaymaster_model::docker::{ApiPath, Container, Listed, Port, SERVICE_LABEL};
use quaymaster_model::system::Listener;

use crate::prelude::*;

pub const SWARM_SERVICE_LABEL: &str = "com.docker.swarm.service.name";

pub struct Topology {
    /// What the host is called in addresses.
    pub host_name: String,
    /// Why there are no containers, on a host whose shell answers.
    pub no_engine: Option<Error>,
    pub listed: Vec<Listed>,
    /// By name.
    pub networks: BTreeMap<String, Network>,
    pub inspected: HashMap<ContainerId, Container>,
    /// The inspected containers by each name that they may go by, in lower case.
    by_name: HashMap<String, Vec<ContainerId>>,
    /// The ids and names of the containers whose networks others share.
    parents: HashSet<String>,
    /// All that listens in a container's network namespace.
    pub listeners: HashMap<ContainerId, Vec<Listener>>,
    /// The sockets that are a container's own, where others share that namespace.
    pub own_sockets: HashMap<ContainerId, HashSet<u64>>,
}

pub struct Network(pub Value);

/// A container on one network.
pub struct Attachment<'a> {
    pub network: &'a Network,
    container: &'a Container,
    endpoint: &'a Value,
}

impl Topology {
    pub async fn read(host: &dyn Host) -> Result<Self> {
        let route = ApiPath::new(["networks"]);
        let (engine, host_name) = tokio::join!(
            async { tokio::try_join!(host.containers(), host.json::<Vec<Value>>(&route)) },
            host.network().public_name()
        );
        let ((listed, networks), no_engine) = match engine {
            // Its own processes can still be reached.
            Err(error) if error.code == Code::DockerUnavailable && host.system().login().await.is_ok() => {
                (Default::default(), Some(error))
            }
            engine => (engine?, None),
        };
        let host_name = host_name?;
        let networks = networks.into_iter().map(Network).map(|network| (network.name().to_owned(), network)).collect();
        let (inspected, by_name, listeners, own_sockets) = Default::default();
        let listed: Vec<Listed> = listed;
        let parents = listed
            .iter()
            .filter_map(|one| one.host_config.network_mode.strip_prefix("container:"))
            .map(str::to_owned)
            .collect();
        Ok(Self { host_name, no_engine, listed, networks, inspected, by_name, parents, listeners, own_sockets })
    }

    /// An engine that is down is an error, never an empty list.
    pub fn require_engine(&self) -> Result<()> {
        self.no_engine.clone().map_or(Ok(()), Err)
    }

    /// With every container inspected.
    pub async fn read_all(host: &dyn Host) -> Result<Self> {
        let mut topology = Self::read(host).await?;
        topology.inspect(host, &|_| true).await?;
        Ok(topology)
    }

    /// Those whose networks they share come along.
    pub async fn inspect(&mut self, host: &dyn Host, wanted: &(dyn Fn(&Listed) -> bool + Sync)) -> Result<()> {
        let chosen: Vec<&Listed> = self.listed.iter().filter(|one| wanted(one)).collect();
        let parents: HashSet<&str> =
            chosen.iter().filter_map(|one| one.host_config.network_mode.strip_prefix("container:")).collect();
        let is_needed =
            |one: &&Listed| wanted(one) || parents.contains(one.id.as_str()) || parents.contains(one.name());
        let new: Vec<&Listed> =
            self.listed.iter().filter(is_needed).filter(|one| !self.inspected.contains_key(&one.id)).collect();
        let found = host.inspect_all(&new).await?;
        for container in found {
            let aliases = self.attachments(&container).into_iter().flat_map(|it| it.aliases());
            let own = [container.name(), container.id.short()].into_iter().chain(container.label(SERVICE_LABEL));
            for name in own.chain(aliases).map(str::to_lowercase).collect::<HashSet<String>>() {
                self.by_name.entry(name).or_default().push(container.id.clone());
            }
            self.inspected.insert(container.id.clone(), container);
        }
        Ok(())
    }

    /// The inspected containers that go by this name somewhere. `NAME.NETWORK` counts too.
    pub fn going_by(&self, name: &str) -> Vec<&Container> {
        let name = name.to_lowercase();
        let is_network = |suffix: &str| self.networks.keys().any(|network| network.eq_ignore_ascii_case(suffix));
        let bare = || self.by_name.get(name.split_once('.').filter(|(_, suffix)| is_network(suffix))?.0);
        self.by_name.get(&name).or_else(bare).into_iter().flatten().filter_map(|id| self.inspected.get(id)).collect()
    }

    /// Only an inspection shows a container's aliases.
    pub async fn inspect_members(&mut self, host: &dyn Host, networks: &[String]) -> Result<()> {
        let named = networks.iter().filter_map(|name| self.networks.get(name)).filter(|network| network.has_names());
        let routes: Vec<ApiPath> = named.map(|network| ApiPath::new(["networks", network.id()])).collect();
        let details: Vec<Value> = try_join_all(routes.iter().map(|route| host.json(route))).await?;
        self.inspect(host, &|one| details.iter().any(|it| it["Containers"].get(one.id.as_str()).is_some())).await
    }

    pub async fn listen(&mut self, host: &dyn Host, ids: &[ContainerId]) {
        let alive: Vec<&Container> =
            ids.iter().filter_map(|id| self.inspected.get(id)).filter(|it| it.is_alive()).collect();
        let sharing: Vec<&Container> = alive.iter().copied().filter(|one| self.shares_namespace(one)).collect();
        let (listeners, own) = tokio::join!(host.network().listeners_in(&alive), host.network().sockets_of(&sharing));
        self.listeners.extend(listeners);
        self.own_sockets.extend(own);
    }

    pub async fn listen_to_all(&mut self, host: &dyn Host) {
        let ids: Vec<ContainerId> = self.inspected.keys().cloned().collect();
        self.listen(host, &ids).await;
    }

    pub fn shares_namespace(&self, container: &Container) -> bool {
        let is_parent = || self.parents.contains(container.id.as_str()) || self.parents.contains(container.name());
        container.has_host_network() || container.network_parent().is_some() || is_parent()
    }

    /// By name.
    pub fn containers(&self) -> Vec<&Container> {
        let mut all: Vec<&Container> = self.inspected.values().collect();
        all.sort_by_key(|one| one.name());
        all
    }

    pub fn parent(&self, container: &Container) -> Option<&Container> {
        let parent = container.network_parent()?;
        let by_name = || self.inspected.values().find(|one| one.name() == parent);
        self.inspected.get(&ContainerId::new(parent)).or_else(by_name)
    }

    /// The container whose network namespace this one is in.
    pub fn owner<'a>(&'a self, container: &'a Container) -> &'a Container {
        self.parent(container).unwrap_or(container)
    }

    /// A parent that starts again gets a new namespace, and leaves this one behind in the old.
    pub fn is_stranded(&self, container: &Container) -> bool {
        let started = |one: &Container| one.time("/State/StartedAt");
        container.network_parent().is_some()
            && self
                .parent(container)
                .is_none_or(|it| !it.is_alive() || (container.is_alive() && started(it) > started(container)))
    }

    pub fn attachments<'a>(&'a self, container: &'a Container) -> Vec<Attachment<'a>> {
        let endpoints = container.at("/NetworkSettings/Networks").as_object().into_iter().flatten();
        let attached = endpoints
            .filter_map(|(name, endpoint)| Some(Attachment { network: self.networks.get(name)?, container, endpoint }));
        attached.filter(|it| !matches!(it.network.driver(), "host" | "null")).collect()
    }

    pub fn network_names(&self, container: &Container) -> Vec<String> {
        self.attachments(container).iter().map(|it| it.network.name().to_owned()).collect()
    }

    /// The other containers that it was linked to, each with the name that it has for them.
    pub fn links<'a>(&'a self, container: Option<&'a Container>) -> Vec<(&'a str, &'a str)> {
        container.iter().flat_map(|it| self.attachments(it)).flat_map(|it| it.links()).collect()
    }
}

/// The ports that lead to it from the host.
pub fn published(container: &Container) -> Vec<Port> {
    container.ports().into_iter().filter(|port| port.on_host().is_some()).collect()
}

impl Network {
    pub fn name(&self) -> &str {
        text(&self.0["Name"])
    }

    pub fn id(&self) -> &str {
        text(&self.0["Id"])
    }

    pub fn driver(&self) -> &str {
        text(&self.0["Driver"])
    }

    pub fn is_internal(&self) -> bool {
        self.0["Internal"] == true
    }

    /// Docker's name server does not serve the default bridge.
    pub fn has_names(&self) -> bool {
        !matches!(self.name(), "bridge" | "podman" | "host" | "none" | "ingress")
    }

    pub fn lets_members_talk(&self) -> bool {
        self.0["Options"]["com.docker.network.bridge.enable_icc"] != "false"
    }

    pub fn settings(&self, field: &str) -> impl Iterator<Item = &str> {
        each(&self.0["IPAM"]["Config"]).filter_map(move |range| range[field].as_str())
    }

    /// The host's own address on it.
    pub fn gateway(&self) -> Option<IpAddr> {
        let first_address = || {
            let network: std::net::Ipv4Addr = self.settings("Subnet").next()?.split('/').next()?.parse().ok()?;
            Some(IpAddr::V4((u32::from(network).checked_add(1)?).into()))
        };
        let stated = self.settings("Gateway").filter_map(|it| it.parse().ok()).find(IpAddr::is_ipv4);
        stated.or_else(first_address).filter(|_| self.driver() == "bridge")
    }
}

impl<'a> Attachment<'a> {
    pub fn addresses(&self) -> Vec<IpAddr> {
        ["IPAddress", "GlobalIPv6Address"]
            .iter()
            .filter_map(|field| self.endpoint[field].as_str()?.parse().ok())
            .collect()
    }

    /// Without the container's own name and id.
    pub fn aliases(&self) -> Vec<&'a str> {
        let lists = ["Aliases", "DNSNames"].into_iter().flat_map(|field| each(&self.endpoint[field]));
        let mut aliases: Vec<&str> =
            lists.filter_map(Value::as_str).chain(self.container.label(SWARM_SERVICE_LABEL)).collect();
        aliases.retain(|&alias| alias != self.container.name() && alias != self.container.id.short());
        aliases.sort_unstable();
        aliases.dedup();
        aliases
    }

    /// The spelling under which this network's name server knows it as `name`.
    pub fn known_as(&self, name: &str) -> Option<&'a str> {
        let bare = name.strip_suffix(self.network.name()).and_then(|it| it.strip_suffix('.')).unwrap_or(name);
        let mut names = [self.container.name(), self.container.id.short()].into_iter().chain(self.aliases());
        names
            .find(|own| own.eq_ignore_ascii_case(name) || own.eq_ignore_ascii_case(bare))
            .filter(|_| self.network.has_names())
    }

    fn links(&self) -> Vec<(&'a str, &'a str)> {
        let own = each(&self.endpoint["Links"]).filter_map(Value::as_str);
        let legacy = self.container.words("/HostConfig/Links").filter(|_| !self.network.has_names());
        let link = |text: &'a str| {
            let (other, alias) = text.split_once(':').unwrap_or((text, text));
            (other.trim_start_matches('/'), alias.rsplit('/').next().unwrap_or(alias))
        };
        own.chain(legacy).map(link).collect()
    }
}
