//! Docker's rules for which address leads from a standpoint to a service.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use quaymaster_model::docker::Container;

use super::route::{Address, Route, Status};
use super::service::{Service, Socket};
use super::topology::{self, Attachment, Topology};
use super::vantage::Standpoint;

pub fn route(topology: &Topology, from: &Standpoint<'_>, service: &Service<'_>) -> Route {
    let Some(&container) = service.containers.first() else { return to_host(topology, from, service) };
    let (owner, name) = (topology.owner(container), container.name());
    if !container.is_alive() {
        let reason = format!("{name} is {}, so it has no name or address.", container.state());
        return Route::miss(Status::UnresolvableName, reason);
    }
    if topology.is_stranded(container) {
        let reason = format!("{name} has no network: the container whose network it shared has stopped or restarted.");
        return Route::miss(Status::NotAttached, reason);
    }
    let rules = Rules { topology, service, owner };
    match from {
        _ if owner.has_host_network() => to_host(topology, from, service),
        Standpoint::Inside { owner: Some(asker), .. } if asker.id == owner.id => rules.within_namespace(),
        Standpoint::Inside { networks, owner: asker } => rules.across_networks(networks, *asker),
        Standpoint::Host => rules.through_host(true),
        Standpoint::Outside => rules.through_host(false),
    }
}

/// For what listens in the host's own network namespace.
fn to_host(topology: &Topology, from: &Standpoint<'_>, service: &Service<'_>) -> Route {
    let kind = if service.containers.is_empty() { "is a process of the host" } else { "uses the host's network" };
    let what = format!("{} {kind}", service.title());
    let on_host = service.sockets.iter().map(|socket| (Some(socket.address), Address::at("", socket)));
    let on_host: Vec<(Option<IpAddr>, Address)> = on_host.collect();
    let addresses = via_host(topology, from, &on_host);
    match from {
        Standpoint::Inside { .. } if addresses.is_empty() => Route::miss(
            Status::HostOnly,
            format!("{what}, so it has no name on any network, and no way to it is open from there."),
        ),
        Standpoint::Inside { .. } => {
            let reason = format!(
                "{what}, so it has no name on any network. The host's firewall must let the gateway address in."
            );
            Route::miss(Status::HostOnly, reason).or_instead(addresses)
        }
        _ if service.sockets.is_empty() => {
            Route::miss(Status::UnknownPort, format!("{what}, and no port of its own is seen."))
        }
        _ if addresses.is_empty() => {
            Route::miss(Status::HostOnly, format!("{what}, and listens only on its loopback."))
        }
        _ => Route::found(addresses, format!("{what}.")),
    }
}

/// Spells ports of the host for a standpoint. Each comes with the address that it is bound to.
fn via_host(topology: &Topology, from: &Standpoint<'_>, ports: &[(Option<IpAddr>, Address)]) -> Vec<Address> {
    let gateway = match from {
        Standpoint::Inside { networks, .. } => networks.iter().find_map(|name| topology.networks.get(name)?.gateway()),
        _ => None,
    };
    let spell = |(bound, address): &(Option<IpAddr>, Address)| {
        let host = match (from, bound.filter(|bound| !bound.is_unspecified())) {
            (Standpoint::Host | Standpoint::Outside, None) => topology.host_name.clone(),
            (Standpoint::Host, Some(bound)) => bound.to_string(),
            (_, Some(bound)) if bound.is_loopback() => return None,
            (Standpoint::Outside, Some(bound)) => bound.to_string(),
            (Standpoint::Inside { .. }, bound) => bound.filter(IpAddr::is_ipv4).unwrap_or(gateway?).to_string(),
        };
        let is_unroutable =
            matches!(from, Standpoint::Inside { .. }) && bound.is_some_and(|it| it.is_ipv6() && !it.is_unspecified());
        (!is_unroutable).then(|| Address { host, ..address.clone() })
    };
    ports.iter().filter_map(spell).collect()
}

struct Rules<'a> {
    topology: &'a Topology,
    service: &'a Service<'a>,
    /// Its networks and published ports are the service's.
    owner: &'a Container,
}

impl Rules<'_> {
    fn within_namespace(&self) -> Route {
        let loopback = |socket: &Socket| match socket.address {
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) | IpAddr::V4(Ipv4Addr::UNSPECIFIED) => {
                Address::at(Ipv4Addr::LOCALHOST, socket)
            }
            bound => Address::at(bound, socket),
        };
        match self.service.sockets.iter().map(loopback).collect::<Vec<_>>() {
            none if none.is_empty() => self.no_port(),
            addresses => Route::found(addresses, "They share one network namespace.".to_owned()),
        }
    }

    fn across_networks(&self, networks: &[String], asker: Option<&Container>) -> Route {
        let (name, attachments) = (self.service.title(), self.topology.attachments(self.owner));
        // From an internal network, the host's own processes can be reached, but no published port.
        let leads_out = |name: &&String| self.topology.networks.get(*name).is_some_and(|it| !it.is_internal());
        let from = Standpoint::Inside { networks: networks.iter().filter(leads_out).cloned().collect(), owner: None };
        let detours = via_host(self.topology, &from, &self.published());
        let shared: Vec<&Attachment<'_>> =
            attachments.iter().filter(|it| networks.iter().any(|own| own == it.network.name())).collect();
        let links = self.topology.links(asker);
        let link = links.iter().find(|(other, _)| *other == self.owner.name()).map(|(_, alias)| *alias);
        let open: Vec<&Attachment<'_>> =
            shared.iter().copied().filter(|it| link.is_some() || it.network.lets_members_talk()).collect();
        let Some(first) = open.first() else {
            let own: Vec<&str> = attachments.iter().map(|it| it.network.name()).collect();
            let reason = match (shared.first(), &own[..]) {
                (Some(closed), _) => {
                    format!("Network {} does not let its containers talk to each other.", closed.network.name())
                }
                (None, []) => format!("{name} is on no network."),
                (None, own) => format!("{name} is only on {}, so its name does not resolve there.", own.join(", ")),
            };
            return Route::miss(Status::NotAttached, reason).or_instead(detours);
        };
        let asked = self.service.name.as_str();
        let named = open.iter().filter_map(|it| {
            let by_link = link.filter(|link| *link == asked || !it.network.has_names());
            Some((*it, it.known_as(asked).or(by_link).or(it.known_as(self.owner.name()))?))
        });
        let named: Vec<(&Attachment<'_>, &str)> = named.collect();
        let Some(&(attachment, spelling)) =
            named.iter().find(|(_, it)| it.eq_ignore_ascii_case(asked)).or(named.first())
        else {
            let reason = "The default bridge has no names: put both on a network of their own. Its IP address works until it restarts.";
            return Route::miss(Status::UnresolvableName, reason.to_owned())
                .or_instead([self.by_ip(first), detours].concat());
        };
        let listed = asker.into_iter().flat_map(|it| it.words("/HostConfig/ExtraHosts"));
        let mut listed = listed.filter_map(|entry| entry.split_once([':', '='])).filter(|(name, _)| *name == spelling);
        if let Some((_, other)) =
            listed.find(|(_, to)| !attachment.addresses().iter().any(|own| own.to_string() == *to))
        {
            let reason = format!("Its `extra_hosts` sends the name {spelling} to {other}.");
            return Route::miss(Status::UnresolvableName, reason).or_instead(self.by_ip(attachment));
        }
        let sockets = self.service.sockets.iter().filter(|socket| takes(socket, attachment));
        let addresses: Vec<Address> = sockets.map(|socket| Address::at(spelling, socket)).collect();
        if addresses.is_empty() {
            return self.no_port();
        }
        let mut reason = format!("Both are on {}.", attachment.network.name());
        if self.owner.name() != name {
            reason += &format!(" {name} shares the network of {}, and has no name of its own.", self.owner.name());
        }
        let replicas = self.service.containers.iter().filter(|one| one.is_alive()).count();
        if replicas > 1 && spelling != name {
            reason += &format!(" {replicas} replicas answer to the name.");
        }
        Route::found(addresses, reason)
    }

    fn through_host(&self, is_on_host: bool) -> Route {
        let (name, published) = (self.service.title(), self.published());
        let from = if is_on_host { Standpoint::Host } else { Standpoint::Outside };
        let addresses = via_host(self.topology, &from, &published);
        let attachments = self.topology.attachments(self.owner);
        let is_on_lan = |it: &&Attachment<'_>| matches!(it.network.driver(), "macvlan" | "ipvlan");
        let on_lan: Vec<Address> = attachments.iter().filter(is_on_lan).flat_map(|it| self.by_ip(it)).collect();
        if !addresses.is_empty() {
            let is_host_only = addresses.iter().all(Address::is_loopback);
            let reason = if is_host_only {
                "It is published on the host's loopback: host-only."
            } else {
                "It is published on the host."
            };
            return Route::found(addresses, reason.to_owned());
        }
        if !is_on_host && !on_lan.is_empty() {
            return Route::found(on_lan, "It has an address of its own on the local network.".to_owned());
        }
        if !published.is_empty() {
            return Route::miss(Status::HostOnly, format!("{name} is published only on the host's loopback."));
        }
        let routed =
            attachments.iter().filter(|it| is_on_host && it.network.driver() == "bridge" && !it.network.is_internal());
        let direct: Vec<Address> = routed.take(1).flat_map(|it| self.by_ip(it)).collect();
        let is_deaf = attachments.iter().all(|it| self.by_ip(it).is_empty());
        match topology::published(self.owner).first().map(|it| it.private_port) {
            _ if is_deaf && !attachments.is_empty() => self.no_port(),
            Some(port) => {
                let reason = format!(
                    "{name} publishes its port {port}, but listens on {}.",
                    self.service.socket_names().join(", ")
                );
                Route::miss(Status::UnknownPort, reason).or_instead(direct)
            }
            None => {
                let why = match attachments.iter().all(|it| it.network.is_internal()) {
                    true => "is on no network that leads out, so no port can be published",
                    false if on_lan.is_empty() => "publishes no port",
                    false => "is on a macvlan network, which its own host cannot reach",
                };
                Route::miss(
                    Status::NotAttached,
                    format!("{name} {why}, and its name means nothing outside its networks."),
                )
                .or_instead(direct)
            }
        }
    }

    /// The ports of the host that lead to a socket of the service or of a replica.
    fn published(&self) -> Vec<(Option<IpAddr>, Address)> {
        let attachments = self.topology.attachments(self.owner);
        let replicas = self.service.containers.iter().filter(|one| one.is_alive());
        let ports: Vec<_> = replicas.flat_map(|one| self.topology.owner(one).ports()).collect();
        let sockets = self
            .service
            .sockets
            .iter()
            .filter(|socket| attachments.iter().any(|it| !it.network.is_internal() && takes(socket, it)));
        let leads_to = |socket: &Socket| {
            let on_host =
                ports.iter().filter(|port| port.private_port == socket.port).filter_map(|port| port.on_host());
            let matching = on_host.filter(|port| port.protocol == socket.protocol);
            matching
                .map(|port| (port.address, Address { port: port.number, ..Address::at("", socket) }))
                .collect::<Vec<_>>()
        };
        sockets.flat_map(leads_to).collect()
    }

    fn by_ip(&self, attachment: &Attachment<'_>) -> Vec<Address> {
        let own = attachment.addresses();
        let address =
            |socket: &Socket| if socket.address.is_unspecified() { own.first().copied() } else { Some(socket.address) };
        let sockets = self.service.sockets.iter().filter(|socket| takes(socket, attachment));
        sockets.filter_map(|socket| Some(Address::at(address(socket)?, socket))).collect()
    }

    fn no_port(&self) -> Route {
        let (name, sockets) = (self.service.title(), self.service.socket_names().join(", "));
        let reason = match &self.service.sockets[..] {
            [] if self.service.is_seen => format!("Nothing listens in {name}."),
            [] => format!("{name} declares no port, and its sockets cannot be seen."),
            all if all.iter().all(|it| it.address.is_loopback()) => {
                format!("{name} listens only on its own loopback: {sockets}.")
            }
            _ => format!("{name} listens only on addresses that do not lead there: {sockets}."),
        };
        Route::miss(Status::UnknownPort, reason)
    }
}

/// Whether a socket gets what is sent to its container on that network.
fn takes(socket: &Socket, attachment: &Attachment<'_>) -> bool {
    socket.address.is_unspecified() || attachment.addresses().contains(&socket.address)
}
