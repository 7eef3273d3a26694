//! Addresses that lead nowhere. They are judged by the same rules as `resolve_service` uses.

use quaymaster_model::docker::{Container, STACK_LABEL};
use quaymaster_model::system::Protocol;

use crate::diagnose::facts::Facts;
use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::mentions::{Mention, Source};
use crate::diagnose::patient::Patient;
use crate::diagnose::scope::meant_by;
use crate::prelude::*;
use crate::reach::route::{Route, Status};
use crate::reach::rules::route;
use crate::reach::service::{Service, Socket, identity, sockets};
use crate::reach::vantage::Vantage;

fn route_to(facts: &Facts, asker: &Container, name: &str, peer: &Container) -> Route {
    route(
        &facts.topology,
        &Vantage::of(asker).standpoint(&facts.topology),
        &Service::alone(&facts.topology, name, peer),
    )
}

const SLOW_START: jiff::SignedDuration = jiff::SignedDuration::from_mins(2);

/// The TCP ports that it is seen to listen on.
fn listening(facts: &Facts, container: &Container) -> Vec<Socket> {
    let (all, is_seen) = sockets(&facts.topology, container);
    all.into_iter().filter(|it| is_seen && it.protocol == Protocol::Tcp).collect()
}

/// Pairs of the host's port and the container's.
fn published(facts: &Facts, container: &Container) -> Vec<(u16, u16)> {
    let ports = facts.topology.owner(container).ports().into_iter().filter(|port| port.protocol == "tcp");
    ports.filter_map(|port| Some((port.on_host()?.number, port.private_port))).collect()
}

fn named_peers<'a>(facts: &'a Facts, patient: &'a Patient) -> impl Iterator<Item = (&'a Mention, &'a Container)> {
    let named = patient.mentions.iter().filter(|mention| !mention.is_loopback());
    named.filter_map(|mention| Some((mention, *meant_by(&facts.topology, &patient.container, &mention.host).first()?)))
}

fn quoting<'a>(patient: &'a Patient, mention: &Mention) -> impl Iterator<Item = String> + use<'a> {
    let line = patient.failure_with(|line| line.contains(&mention.host));
    let setting = (mention.source != Source::Log).then(|| mention.in_words());
    setting.into_iter().chain(line.map(str::to_owned))
}

pub fn dead_network_parent(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = Some(&patient.container).filter(|it| facts.topology.is_stranded(it))?;
    let restart = facts.act(container, "restart");
    let (problem, fix) = match facts.topology.parent(container) {
        None => ("The container whose network it shares no longer exists.".to_owned(), facts.recreate(container)),
        Some(parent) if parent.is_alive() => {
            (format!("{} has restarted, and left it behind in a dead network.", parent.name()), restart)
        }
        Some(_) if !container.is_alive() && !patient.is_ailing() => return None,
        Some(parent) => {
            let problem = format!("It shares the network of {}, which is {}.", parent.name(), parent.state());
            (problem, format!("{}, then {restart}", facts.act(parent, "start")))
        }
    };
    let mode = container.network_parent().map(|parent| format!("its network mode is container:{:.12}", parent));
    Some(Finding::new(Cause::DeadNetworkParent, patient.name(), problem, fix).shown_by(mode))
}

pub fn listens_on_loopback(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = Some(&patient.container).filter(|it| !facts.topology.owner(it).has_host_network())?;
    let all = listening(facts, container);
    let closed = all.iter().filter(|one| all.iter().all(|it| it.port != one.port || it.address.is_loopback()));
    let is_deaf = all.iter().all(|it| it.address.is_loopback()) && !facts.topology.shares_namespace(container);
    let findings = closed.filter_map(|socket| {
        let publication = published(facts, container).into_iter().find(|(_, inner)| *inner == socket.port);
        let caller = facts.patients.iter().find_map(|other| {
            let is_apart = facts.topology.owner(&other.container).id != facts.topology.owner(container).id;
            let mut mentions =
                other.mentions.iter().filter(|it| is_apart && it.port.map_or(is_deaf, |port| port == socket.port));
            let mention = mentions.find(|it| {
                meant_by(&facts.topology, &other.container, &it.host).iter().any(|peer| peer.id == container.id)
            })?;
            Some(format!("in {}, {}", other.name(), mention.in_words()))
        });
        let is_exposed = container.at("/Config/ExposedPorts").get(format!("{}/tcp", socket.port)).is_some();
        let is_wanted = publication.is_some() || caller.is_some() || (is_deaf && is_exposed);
        let is_networked = !facts.topology.attachments(container).is_empty();
        (is_wanted || (is_deaf && is_networked && patient.is_named)).then(|| {
            let problem = format!("It listens only on {socket}, which nothing outside the container can reach.");
            let fix = facts.reconfigure(container, &format!("have it listen on 0.0.0.0:{}", socket.port));
            let publication = publication.map(|(outer, _)| format!("the host's port {outer} leads to it"));
            Finding::new(Cause::ListensOnLoopback, patient.name(), problem, fix)
                .shown_by(publication)
                .shown_by(caller)
                .warning_unless(is_wanted)
        })
    });
    findings.min_by_key(|finding| finding.weight)
}

pub fn peer_on_other_network(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = &patient.container;
    let is_listed = |name: &str| {
        container.words("/HostConfig/ExtraHosts").any(|entry| entry.split([':', '=']).next() == Some(name))
    };
    named_peers(facts, patient).filter(|(mention, peer)| peer.is_alive() && !is_listed(&mention.host)).find_map(
        |(mention, peer)| {
            let found = route_to(facts, container, &mention.host, peer);
            let is_reached = found.status == Status::UnknownPort
                || found.addresses.iter().any(|it| it.host.eq_ignore_ascii_case(&mention.host));
            let is_from_host = facts.topology.owner(container).has_host_network();
            if (is_reached && !is_from_host)
                || facts.topology.is_stranded(peer)
                || mention.host == facts.topology.host_name
            {
                return None;
            }
            let networks = facts.topology.attachments(facts.topology.owner(peer));
            let change = match (
                found.addresses.first(),
                networks.iter().find(|it| it.network.has_names()),
                found.instead.first(),
            ) {
                (Some(address), ..) => format!("use {address}"),
                (_, Some(other), _) if !is_from_host => format!("join network {}", other.network.name()),
                (.., Some(address)) if found.status != Status::UnresolvableName => format!("use {address}"),
                _ => format!("put it on one user-defined network with {}", peer.name()),
            };
            let fix = match change.strip_prefix("join network ").filter(|_| facts.service_of(container).is_none()) {
                Some(network) => facts.call("connect_network", json!({ "name": container.name(), "network": network })),
                None => facts.reconfigure(container, &change),
            };
            let problem =
                format!("The name {} does not lead to {} from there. {}", mention.host, peer.name(), found.reason);
            Some(
                Finding::new(Cause::PeerOnOtherNetwork, patient.name(), problem, fix)
                    .shown_by(quoting(patient, mention)),
            )
        },
    )
}

pub fn localhost_for_peer(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let (container, topology) = (&patient.container, &facts.topology);
    let owner = Some(topology.owner(container)).filter(|owner| !owner.has_host_network())?;
    let inside = topology.listeners.get(&container.id).into_iter().flatten().map(|listener| listener.address.port());
    let own: Vec<u16> = inside
        .chain(owner.ports().iter().flat_map(|port| [port.private_port, port.public_port.unwrap_or(0)]))
        .collect();
    let is_in_stack = |peer: &Container| {
        container.label(STACK_LABEL).is_some() && peer.label(STACK_LABEL) == container.label(STACK_LABEL)
    };
    patient.mentions.iter().filter(|mention| mention.is_loopback()).find_map(|mention| {
        let is_felt = patient.is_ailing()
            || patient.failure_with(|line| line.contains("127.0.0.1") || line.contains("localhost")).is_some();
        let is_unseen = container.is_alive() && !topology.listeners.contains_key(&container.id) && !is_felt;
        let port = mention.port.filter(|port| !own.contains(port) && !is_unseen);
        let serves = |peer: &Container| {
            let (all, port) = (sockets(topology, peer).0, port.or_else(|| sole_database(mention, peer, facts))?);
            // In a web address, a published port may be meant for a browser.
            let by_host =
                published(facts, peer).into_iter().find(|(outer, _)| *outer == port && (is_felt || !mention.is_web));
            all.iter().map(|it| it.port).find(|own| *own == port).or(by_host.map(|(_, inner)| inner))
        };
        let shares_network = |peer: &Container| {
            let theirs = topology.attachments(peer);
            topology
                .attachments(owner)
                .iter()
                .any(|it| theirs.iter().any(|other| other.network.name() == it.network.name()))
        };
        let others = topology
            .containers()
            .into_iter()
            .filter(|peer| topology.owner(peer).id != owner.id && identity(peer) != identity(container));
        let mut peers: Vec<(&Container, u16)> = others
            .filter(|it| is_in_stack(it) || (it.is_alive() && shares_network(it)))
            .filter_map(|it| Some((it, serves(it)?)))
            .collect();
        peers.sort_by_key(|(peer, _)| !is_in_stack(peer));
        let is_clear = |peer: &Container| is_felt || is_in_stack(peer) || peers.len() == 1;
        let (meant, change) = match peers.first().filter(|(peer, _)| is_clear(peer)) {
            Some(&(peer, port)) => {
                let name = if is_in_stack(peer) { identity(peer).1 } else { peer.name() };
                let address = route_to(facts, container, name, peer)
                    .narrow(port, None)
                    .addresses
                    .first()
                    .map(ToString::to_string);
                (
                    peer.name().to_owned(),
                    address.map_or(format!("share a user-defined network with it, and use {name}:{port}"), |it| {
                        format!("use {it}")
                    }),
                )
            }
            None if is_felt && facts.host_listeners.iter().any(|it| Some(it.address.port()) == port) => {
                ("the host".to_owned(), "use host.docker.internal, mapped to host-gateway in extra_hosts".to_owned())
            }
            None => return None,
        };
        let is_published = |(peer, _): &(&Container, u16)| published(facts, peer).iter().any(|it| Some(it.0) == port);
        let suits_browser = mention.is_web && peers.iter().any(is_published);
        let problem =
            format!("In a container, {} is that container itself. What it wants is served by {meant}.", mention.host);
        Some(
            Finding::new(Cause::LocalhostForPeer, patient.name(), problem, facts.reconfigure(container, &change))
                .shown_by(quoting(patient, mention))
                .warning_unless(is_felt || !suits_browser),
        )
    })
}

/// The port that `DB_HOST=localhost` most likely means, where none is given.
fn sole_database(mention: &Mention, peer: &Container, facts: &Facts) -> Option<u16> {
    let is_about_one = matches!(&mention.source, Source::Variable(name) if mention.port.is_none() && (name.contains("DB") || name.contains("DATABASE")));
    listening(facts, peer).iter().map(|it| it.port).find(|port| is_about_one && [3306, 5432, 27017].contains(port))
}

pub fn wrong_port_of_peer(facts: &Facts, patient: &Patient) -> Option<Finding> {
    named_peers(facts, patient).find_map(|(mention, peer)| {
        let (port, open) = (mention.port?, listening(facts, peer));
        let found = route_to(facts, &patient.container, &mention.host, peer);
        let inner = published(facts, peer)
            .into_iter()
            .find(|(outer, inner)| *outer == port && *inner != port)
            .map(|(_, inner)| inner);
        if found.status != Status::Resolved
            || open.iter().any(|it| it.port == port)
            || (open.is_empty() && inner.is_none())
        {
            return None;
        }
        let right = inner.or(found.addresses.first().map(|it| it.inner_port))?;
        let problem = match inner {
            Some(_) => format!(
                "{port} is the published port of {}, on the host. Between containers it is {right}.",
                peer.name()
            ),
            None => format!("{} listens on {right}, not on {port}.", peer.name()),
        };
        let fix = facts.reconfigure(&patient.container, &format!("use {}:{right}", mention.host));
        Some(Finding::new(Cause::WrongPort, patient.name(), problem, fix).shown_by(quoting(patient, mention)))
    })
}

pub fn wrong_port_published(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = Some(&patient.container).filter(|it| !facts.topology.shares_namespace(it))?;
    let (ports, open) = (published(facts, container), listening(facts, container));
    let (&(outer, inner), real) = ports.first().zip(open.iter().find(|it| !it.address.is_loopback()))?;
    ports.iter().all(|(_, inner)| open.iter().all(|it| it.port != *inner)).then(|| {
        let problem = format!("The host's port {outer} leads to its port {inner}, but it listens on {}.", real.port);
        Finding::new(
            Cause::WrongPort,
            patient.name(),
            problem,
            facts.reconfigure(container, &format!("publish {outer}:{}", real.port)),
        )
    })
}

pub fn nothing_behind_port(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = Some(&patient.container).filter(|it| !facts.topology.shares_namespace(it))?;
    let &(outer, inner) = published(facts, container).first()?;
    let (open, is_seen) = sockets(&facts.topology, container);
    // A container that crashes or fails its check has more to tell. DNS servers publish TCP and may serve only UDP.
    (is_seen && open.is_empty() && container.is_alive() && !patient.is_ailing()).then(|| {
        let is_settled = container.time("/State/StartedAt").is_some_and(|at| at + SLOW_START < facts.now);
        let doubt = if is_settled { "" } else { " It may still be starting." };
        let problem = format!("The host's port {outer} leads to its port {inner}, but nothing listens in it.{doubt}");
        let fix = format!("get_logs name={} may say why its server is not running.", patient.name());
        Finding::new(Cause::WrongPort, patient.name(), problem, fix).warning_unless(is_settled)
    })
}
