use std::collections::BTreeMap;

use quaymaster_model::docker::Container;

use super::route::{Route, Status};
use super::rules::route;
use super::service::{Meaning, Service, host_processes, identity};
use super::target::Asked;
use super::topology::Topology;
use super::vantage::{Standpoint, Vantage};
use super::verified;
use crate::prelude::*;

const MOST_CANDIDATES: usize = 5;

/// The address of a service from a vantage, or why it has none there.
#[derive(Deserialize, JsonSchema)]
pub struct ResolveService {
    /// A container, service, alias or host process; :PORT picks a port.
    name: String,
    /// host, network:NAME, container:NAME or self.
    from_vantage: String,
}

tool!(ResolveService, "resolve_service", Read, OneHost, [Core, Reach]);

impl ResolveService {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, asked) = (cx.host()?, Asked::parse(&self.name)?);
        let mut topology = Topology::read(host).await?;
        let vantage = Vantage::find(host, &mut topology, &self.from_vantage).await?;
        let meaning =
            Meaning::read(host, &mut topology, vantage.as_ref().unwrap_or(&Vantage::Host), &asked.name).await?;
        let mut candidates = meaning.as_ref().err().map(|miss| miss.candidates.clone()).unwrap_or_default();
        candidates.truncate(MOST_CANDIDATES);
        topology.listen(host, &candidates).await;
        let service = meaning.map(|meaning| Service::of(&topology, &asked.name, &meaning));
        let candidates = candidates.iter().filter_map(|id| topology.inspected.get(id));
        let candidates: Vec<Service<'_>> = candidates.map(|one| Service::alone(&topology, one.name(), one)).collect();
        let mut elsewhere: Vec<Value> =
            service.iter().chain(&candidates).flat_map(|it| places(&topology, it)).collect();
        let (from, seen) = (vantage.as_ref().ok().map(ToString::to_string), service.as_ref().ok().map(|it| it.is_seen));
        let found = match (vantage, service) {
            (Ok(vantage), Ok(service)) => resolve(&topology, &vantage, &service, &asked),
            (Err(miss), _) | (_, Err(miss)) => miss,
        };
        elsewhere.retain(|row| found.status != Status::Resolved || row["vantage"] != json!(from));
        verified(Answer::new(json!({
            "status": found.status,
            "address": found.addresses.first(),
            "other_ports": found.addresses.get(1..),
            "reason": found.reason,
            "instead": found.instead,
            "note": (seen == Some(false) && found.status == Status::Resolved).then_some("Its sockets cannot be seen, so these are the ports that it declares."),
            "vantage": from,
            "reachable_from": elsewhere,
        })))
    }
}

pub fn resolve(topology: &Topology, vantage: &Vantage, service: &Service<'_>, asked: &Asked) -> Route {
    let found = route(topology, &vantage.standpoint(topology), service);
    match asked.port {
        Some(port) => found.narrow(port, asked.protocol),
        None => found,
    }
}

/// Each vantage from which it has an address. Its container's name is used, as an alias may be shared there.
pub fn places(topology: &Topology, service: &Service<'_>) -> Vec<Value> {
    let service = Service {
        name: service.title().to_owned(),
        containers: service.containers.clone(),
        sockets: service.sockets.clone(),
        ..*service
    };
    let owner = service.containers.first().map(|first| topology.owner(first));
    let networks = owner.into_iter().flat_map(|owner| topology.network_names(owner)).map(Vantage::Network);
    let row = |vantage: Vantage| {
        let found = route(topology, &vantage.standpoint(topology), &service);
        let addresses = if matches!(vantage, Vantage::Network(_)) && found.status == Status::UnresolvableName {
            found.instead
        } else {
            found.addresses
        };
        let spelled = addresses.iter().map(|it| {
            if it.is_loopback() && vantage == Vantage::Host { format!("{it} (host-only)") } else { it.to_string() }
        });
        (!addresses.is_empty())
            .then(|| json!({ "vantage": vantage.to_string(), "address": spelled.collect::<Vec<_>>() }))
    };
    let rows: Vec<Value> = [Vantage::Host].into_iter().chain(networks).filter_map(row).collect();
    if rows.is_empty() { owner.map(Vantage::of).and_then(row).into_iter().collect() } else { rows }
}

/// The services that have an address from a vantage, and why the others have none.
#[derive(Deserialize, JsonSchema)]
pub struct ListServices {
    /// host, network:NAME, container:NAME or self.
    #[serde(default = "own_vantage")]
    from_vantage: String,
}

fn own_vantage() -> String {
    "self".to_owned()
}

tool!(ListServices, "list_services", Read, Fleet, [Reach]);

impl ListServices {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let mut topology = Topology::read_all(host).await?;
        let vantage = match Vantage::find(host, &mut topology, &self.from_vantage).await? {
            Ok(vantage) => vantage,
            Err(miss) => return verified(miss.answer()),
        };
        topology.listen_to_all(host).await;
        let from = vantage.standpoint(&topology);
        let mut replicas: BTreeMap<(&str, &str), Vec<&Container>> = BTreeMap::new();
        for container in topology.containers().into_iter().filter(|one| one.is_alive()) {
            replicas.entry(identity(container)).or_default().push(container);
        }
        let mut services: Vec<Service<'_>> = Vec::new();
        for ((_, short), containers) in replicas {
            let ids: Vec<_> = containers.iter().map(|one| one.id.clone()).collect();
            let is_own = super::service::containers_called(&topology, &from, short).is_ok_and(|meant| meant == ids);
            services.push(Service::of(
                &topology,
                if is_own { short } else { containers[0].name() },
                &Meaning::Containers(ids),
            ));
        }
        let processes = host_processes(host, &topology).await;
        services.extend(
            processes.into_iter().map(|(name, sockets)| Service::of(&topology, &name, &Meaning::Process(sockets))),
        );
        let (mut rows, mut others) = (Vec::new(), BTreeMap::<String, Vec<&str>>::new());
        for service in &services {
            let found = route(&topology, &from, service);
            let is_detour = matches!(from, Standpoint::Inside { .. }) && found.status != Status::NotAttached;
            match if found.addresses.is_empty() && is_detour { &found.instead } else { &found.addresses } {
                none if none.is_empty() => others.entry(found.status.to_string()).or_default().push(service.title()),
                addresses => {
                    let status = Some(found.status).filter(|&status| status != Status::Resolved);
                    rows.push(json!({ "name": service.title(), "address": addresses, "only_by_ip": status }));
                }
            }
        }
        let answer =
            Answer::table("services", rows).with("no_address", json!(others)).with("vantage", vantage.to_string());
        let answer = answer.with("docker_problem", topology.no_engine.as_ref().map(ToString::to_string));
        verified(answer.rest("resolve_service takes any one."))
    }
}
