use quaymaster_model::docker::{Container, STACK_LABEL};
use quaymaster_model::network::Seat;

use super::resolve::places;
use super::service::{Meaning, Service};
use super::target::Asked;
use super::topology::{Topology, published};
use super::vantage::Vantage;
use super::verified;
use crate::docker::words;
use crate::prelude::*;

/// A service's networks, IP addresses, aliases, real and published ports, and where it can be reached from.
#[derive(Deserialize, JsonSchema)]
pub struct DescribeService {
    /// A container, service, alias or host process.
    name: String,
}

tool!(DescribeService, "describe_service", Read, OneHost, [Reach]);

impl DescribeService {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, asked) = (cx.host()?, Asked::parse(&self.name)?);
        let mut topology = Topology::read(host).await?;
        let service = match Meaning::read(host, &mut topology, &Vantage::Host, &asked.name).await? {
            Ok(meaning) => Service::of(&topology, &asked.name, &meaning),
            Err(miss) => return verified(miss.answer()),
        };
        let first = service.containers.first().copied();
        let owner = first.map(|first| topology.owner(first));
        let replicas = service.containers.iter().skip(1).map(|one| one.name());
        let answer = Answer::new(json!({
            "name": service.title(),
            "state": first.map_or("host process".to_owned(), |first| first.state().to_string()),
            "stack": first.and_then(|first| first.label(STACK_LABEL)),
            "replicas": replicas.collect::<Vec<_>>(),
            "network_mode": first.and_then(|first| network_mode(&topology, first)),
            "networks": owner.map(|owner| attachments(&topology, owner)),
            if service.is_seen { "listens_on" } else { "declared_ports" }: service.socket_names(),
            "published": owner.map(|owner| words::ports(&published(owner))),
            "reachable_from": places(&topology, &service),
        }));
        verified(answer)
    }
}

fn network_mode(topology: &Topology, container: &Container) -> Option<String> {
    let mode = container
        .text("/HostConfig/NetworkMode")
        .filter(|mode| matches!(*mode, "host" | "none") || mode.starts_with("container:"));
    topology.parent(container).map(|parent| format!("container:{}", parent.name())).or(mode.map(str::to_owned))
}

fn attachments(topology: &Topology, container: &Container) -> Vec<Value> {
    let rows = topology.attachments(container).into_iter().map(|it| {
        let internal = it.network.is_internal().then_some(true);
        json!({ "name": it.network.name(), "ip": it.addresses(), "aliases": it.aliases(), "internal": internal })
    });
    rows.collect()
}

/// Docker networks with their running members, and the containers that bridge networks.
#[derive(Deserialize, JsonSchema)]
pub struct ListNetworks {}

tool!(ListNetworks, "list_networks", Read, Fleet, [Reach, Docker]);

impl ListNetworks {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let topology = Topology::read_all(cx.host()?).await?;
        topology.require_engine()?;
        let mut members: std::collections::HashMap<&str, Vec<&str>> = Default::default();
        let mut bridges = Vec::new();
        for container in topology.containers().into_iter().filter(|one| one.is_alive()) {
            let networks = topology.owner(container).at("/NetworkSettings/Networks").as_object().into_iter().flatten();
            let networks: Vec<&str> = networks.map(|(name, _)| name.as_str()).collect();
            networks.iter().for_each(|name| members.entry(name).or_default().push(container.name()));
            if networks.len() > 1 {
                bridges.push(json!({ "container": container.name(), "networks": networks }));
            }
        }
        let rows = topology.networks.values().map(|network| {
            json!({
                "name": network.name(),
                "driver": network.driver(),
                "subnet": network.settings("Subnet").collect::<Vec<_>>(),
                "internal": network.is_internal().then_some(true),
                "members": members.get(network.name()),
            })
        });
        verified(
            Answer::table("networks", rows.collect::<Vec<_>>())
                .with("bridges", bridges)
                .rest("describe_service shows one container's."),
        )
    }
}

/// Where Quaymaster itself stands to a host: the vantage that `self` means.
#[derive(Deserialize, JsonSchema)]
pub struct Whoami {}

tool!(Whoami, "whoami", Read, Fleet, [Reach]);

impl Whoami {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let mut topology = Topology::read(host).await?;
        let vantage = Vantage::find(host, &mut topology, "self").await?.map_err(|miss| {
            Error::new(Code::InvalidSettings, miss.reason, "Mend `self_container` or NAS_REACH_SELF_CONTAINER.")
        })?;
        let own = if let Vantage::Container { id, .. } = &vantage { topology.inspected.get(id) } else { None };
        let sees = match host.network().seat().await? {
            Seat::Elsewhere => "Only ports that the host publishes beyond its loopback.",
            Seat::Container(_) if !own.is_some_and(|own| topology.owner(own).has_host_network()) => {
                "The containers on its networks, by name."
            }
            _ => "The host's ports. Container names do not resolve here.",
        };
        verified(Answer::new(json!({
            "vantage": vantage.to_string(),
            "host_name": topology.host_name,
            "network_mode": own.and_then(|own| network_mode(&topology, own)),
            "networks": own.map(|own| attachments(&topology, topology.owner(own))),
            "reaches": sees,
        })))
    }
}
