//! What a name stands for, and what that listens on.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{Container, Listed, SERVICE_LABEL, STACK_LABEL};
use quaymaster_model::system::{Listener, Protocol};
use quaymaster_text::nearest::nearest;

use super::route::{Route, Status};
use super::topology::{SWARM_SERVICE_LABEL, Topology, published};
use super::vantage::{Standpoint, Vantage};
use crate::prelude::*;

/// Docker's name server, inside each container.
const RESOLVER: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 11));
/// A UDP socket from here up is most likely a client's.
const FIRST_EPHEMERAL_PORT: u16 = 32_768;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Socket {
    pub protocol: Protocol,
    pub port: u16,
    pub address: IpAddr,
}

pub struct Service<'a> {
    /// As it was asked for.
    pub name: String,
    /// Replicas, the living first. None for a process of the host.
    pub containers: Vec<&'a Container>,
    /// The likeliest first.
    pub sockets: Vec<Socket>,
    /// Whether the sockets were seen, or are only declared.
    pub is_seen: bool,
}

/// A service before its sockets are read.
pub enum Meaning {
    Containers(Vec<ContainerId>),
    Process(Vec<Socket>),
}

impl Socket {
    pub fn of(listener: &Listener) -> Self {
        Self { protocol: listener.protocol, port: listener.address.port(), address: listener.address.ip() }
    }
}

impl std::fmt::Display for Socket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.address.is_unspecified() {
            true => write!(f, "{}", self.port)?,
            false => write!(f, "{}", std::net::SocketAddr::new(self.address, self.port))?,
        }
        if self.protocol == Protocol::Udp { f.write_str("/udp") } else { Ok(()) }
    }
}

impl Meaning {
    /// Reads all that `Service::of` needs.
    pub async fn read(
        host: &dyn Host,
        topology: &mut Topology,
        from: &Vantage,
        name: &str,
    ) -> Result<Result<Self, Route>> {
        topology.inspect(host, &|one| is_called(one, name)).await?;
        let mut found = containers_called(topology, &from.standpoint(topology), name);
        if found.as_ref().is_ok_and(Vec::is_empty) {
            topology.inspect(host, &|_| true).await?;
            found = containers_called(topology, &from.standpoint(topology), name);
        }
        let ids = match found {
            Ok(ids) if !ids.is_empty() => ids,
            Ok(_) => {
                let process = host_processes(host, topology).await.remove(name).map(Self::Process);
                if process.is_none() && !name.contains('.') {
                    topology.require_engine()?;
                }
                return Ok(process.ok_or_else(|| {
                    let known =
                        topology.listed.iter().flat_map(|one| [Some(one.name()), one.label(SERVICE_LABEL)]).flatten();
                    let next = nearest(name, known).or("list_services shows what there is.");
                    let reason = format!("No container, alias or visible host process is called `{name}`. {next}");
                    Route::miss(Status::UnresolvableName, reason)
                }));
            }
            Err(ambiguity) => return Ok(Err(ambiguity)),
        };
        topology.listen(host, &ids[..1]).await;
        Ok(Ok(Self::Containers(ids)))
    }
}

impl<'a> Service<'a> {
    pub fn of(topology: &'a Topology, name: &str, meaning: &Meaning) -> Self {
        let (containers, (sockets, is_seen)) = match meaning {
            Meaning::Process(sockets) => (Vec::new(), (sockets.clone(), true)),
            Meaning::Containers(ids) => {
                let containers: Vec<&Container> = ids.iter().filter_map(|id| topology.inspected.get(id)).collect();
                let sockets = containers.first().map(|first| sockets(topology, first)).unwrap_or_default();
                (containers, sockets)
            }
        };
        Self { name: name.to_owned(), containers, sockets, is_seen }
    }

    pub fn alone(topology: &'a Topology, name: &str, container: &Container) -> Self {
        Self::of(topology, name, &Meaning::Containers(vec![container.id.clone()]))
    }

    pub fn title(&self) -> &str {
        self.containers.first().map_or(&self.name, |first| first.name())
    }

    pub fn socket_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.sockets.iter().map(ToString::to_string).collect();
        names.dedup();
        names
    }
}

fn is_called(container: &Listed, name: &str) -> bool {
    let mut names = [Some(container.name()), container.label(SERVICE_LABEL)].into_iter().flatten();
    names.any(|own| own.eq_ignore_ascii_case(name)) || container.has_id_prefix(name)
}

/// Replicas are one service.
pub fn identity(container: &Container) -> (&str, &str) {
    let in_stack = container.label(STACK_LABEL).zip(container.label(SERVICE_LABEL));
    let in_swarm = || container.label(SWARM_SERVICE_LABEL).map(|name| ("", name));
    in_stack.or_else(in_swarm).unwrap_or(("", container.name()))
}

/// What the vantage's own name server would answer, or else the likeliest thing that is meant.
pub fn containers_called(topology: &Topology, from: &Standpoint<'_>, name: &str) -> Result<Vec<ContainerId>, Route> {
    let (networks, asker) = match from {
        Standpoint::Inside { networks, owner } => (&networks[..], *owner),
        Standpoint::Host | Standpoint::Outside => (&[][..], None),
    };
    let links = topology.links(asker);
    let is_known = |one: &Container, is_near: bool| {
        let attachments = topology.attachments(one);
        let mut counted =
            attachments.iter().filter(|it| !is_near || networks.iter().any(|near| near == it.network.name()));
        counted.any(|it| it.known_as(name).is_some())
    };
    let is_named = |one: &Container| {
        one.label(SERVICE_LABEL).is_some_and(|own| own.eq_ignore_ascii_case(name)) || is_known(one, false)
    };
    let own_stack = asker.and_then(|it| it.label(STACK_LABEL));
    let meanings: [&dyn Fn(&Container) -> bool; 7] = [
        &|one| links.contains(&(one.name(), name)),
        &|one| one.is_alive() && is_known(one, true),
        &|one| one.name().eq_ignore_ascii_case(name),
        &|one| own_stack.is_some() && one.label(STACK_LABEL) == own_stack && is_named(one),
        &|one| is_known(one, true),
        &|one| one.is_alive() && is_named(one),
        &is_named,
    ];
    let linked = links.iter().filter(|(_, alias)| *alias == name).flat_map(|(other, _)| topology.going_by(other));
    let mut known: Vec<&Container> = linked.chain(topology.going_by(name)).collect();
    known.dedup_by_key(|one| &one.id);
    let meant =
        |is_meant: &&dyn Fn(&Container) -> bool| known.iter().copied().filter(|one| is_meant(one)).collect::<Vec<_>>();
    let by_id = || {
        let may_be_id = name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if may_be_id {
            topology.inspected.values().filter(|one| one.id.as_str().starts_with(name)).collect()
        } else {
            Vec::new()
        }
    };
    let mut found = meanings.iter().map(meant).find(|found| !found.is_empty()).unwrap_or_else(by_id);
    found.sort_by_key(|one| (!one.is_alive(), one.name()));
    if found.iter().all(|one| identity(one) == identity(found[0])) {
        return Ok(found.into_iter().map(|one| one.id.clone()).collect());
    }
    let names: Vec<&str> = found.iter().map(|one| one.name()).collect();
    let effect =
        if found.iter().all(|one| is_known(one, true)) { ", so a connection may go to any of them" } else { "" };
    let reason = format!("{} containers answer to `{name}`{effect}. Name one: {}.", names.len(), names.join(", "));
    Err(Route {
        candidates: found.iter().map(|one| one.id.clone()).collect(),
        ..Route::miss(Status::Ambiguous, reason)
    })
}

/// Those that it really listens on, and `true`. Where they cannot be seen, those that it declares.
pub fn sockets(topology: &Topology, container: &Container) -> (Vec<Socket>, bool) {
    let protocol_and_port = |text: &str| {
        let (port, protocol) = text.split_once('/').unwrap_or((text, "tcp"));
        Some((protocol.parse::<Protocol>().ok()?, port.parse::<u16>().ok()?))
    };
    let exposed = container.at("/Config/ExposedPorts").as_object().into_iter().flatten();
    let mut declared: Vec<(Protocol, u16)> = exposed.filter_map(|(port, _)| protocol_and_port(port)).collect();
    let published = published(topology.owner(container));
    let published: Vec<(Protocol, u16)> =
        published.iter().filter_map(|it| Some((it.protocol.parse().ok()?, it.private_port))).collect();
    declared.extend(published.iter().filter(|_| container.network_parent().is_none()));
    let own = topology.own_sockets.get(&container.id).filter(|own| !own.is_empty());
    let listeners = topology.listeners.get(&container.id);
    let is_sharing = listeners.is_some() && topology.shares_namespace(container);
    let is_its = |listener: &&Listener| {
        let key = (listener.protocol, listener.address.port());
        let is_client = key.0 == Protocol::Udp && key.1 >= FIRST_EPHEMERAL_PORT && !declared.contains(&key);
        let is_own = match own {
            // A parent's name leads to all that is in its namespace.
            _ if !is_sharing || (!container.has_host_network() && container.network_parent().is_none()) => true,
            Some(own) => own.contains(&listener.inode),
            None => declared.contains(&key),
        };
        is_own && !is_client && listener.address.ip() != RESOLVER
    };
    let mut sockets: Vec<Socket> = match listeners {
        Some(listeners) => listeners.iter().filter(is_its).map(Socket::of).collect(),
        None => declared
            .iter()
            .map(|&(protocol, port)| Socket { protocol, port, address: Ipv4Addr::UNSPECIFIED.into() })
            .collect(),
    };
    sockets.sort_by_key(|it| {
        let key = (it.protocol, it.port);
        (it.protocol, !published.contains(&key), !declared.contains(&key), *it)
    });
    sockets.dedup();
    (sockets, listeners.is_some())
}

/// The programs that listen on the host and are in no container, as far as Docker's user can see them.
pub async fn host_processes(host: &dyn Host, topology: &Topology) -> BTreeMap<String, Vec<Socket>> {
    let mut processes: BTreeMap<String, Vec<Socket>> = BTreeMap::new();
    if !host.network().shares_engines_view().await {
        return processes;
    }
    let Ok((listeners, owners)) = tokio::try_join!(host.system().listeners(), host.system().socket_owners()) else {
        return processes;
    };
    for listener in
        listeners.iter().filter(|it| it.protocol == Protocol::Tcp || it.address.port() < FIRST_EPHEMERAL_PORT)
    {
        if let Some(owner) = owners.get(&listener.inode)
            && owner.program != "docker-proxy"
            && topology.listed.iter().all(|one| !owner.cgroups.contains(one.id.as_str()))
        {
            processes.entry(owner.program.clone()).or_default().push(Socket::of(listener));
        }
    }
    processes.values_mut().for_each(|sockets| sockets.sort());
    processes
}
