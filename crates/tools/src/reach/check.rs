use quaymaster_model::ContainerId;
use quaymaster_model::docker::ContainerState;
use quaymaster_model::network::{Origin, Probe, Reached, Target};
use quaymaster_model::plan::Mode;
use quaymaster_model::system::Protocol;

use super::resolve::resolve;
use super::route::{Address, Route, Status};
use super::service::{Meaning, Service};
use super::target::Asked;
use super::topology::Topology;
use super::vantage::Vantage;
use super::verified;
use crate::prelude::*;

const WEB_PORT: u16 = 80;
const MOST_STAND_INS: usize = 3;

/// Connects from inside a vantage: outcome, latency, HTTP status, certificate, MCP serverInfo.
#[derive(Deserialize, JsonSchema)]
pub struct CheckReachable {
    /// A service, HOST:PORT or a URL.
    name_or_url: String,
    /// host, network:NAME, container:NAME or self.
    from_vantage: String,
}

/// A probe, and where it ran.
struct Made {
    probe: Probe,
    target: Target,
    from: Vantage,
    is_as_requested: bool,
    /// Why it did not run in the usual way.
    obstacle: Option<String>,
}

tool!(CheckReachable, "check_reachable", Read, OneHost, [Core, Reach], OPEN_WORLD);

impl CheckReachable {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (host, asked) = (cx.host()?, Asked::parse(&self.name_or_url)?);
        // A server's headers can repeat what its container was given.
        let (topology, ()) = tokio::join!(Topology::read(host), host.learn_secrets());
        let mut topology = topology?;
        let vantage = match Vantage::find(host, &mut topology, &self.from_vantage).await? {
            Ok(vantage) => vantage,
            Err(miss) => return verified(unprobed(&miss)),
        };
        let meaning = match asked.is_literal {
            true => None,
            false => Some(Meaning::read(host, &mut topology, &vantage, &asked.name).await?),
        };
        let (service, found) = match meaning.map(|it| it.map(|it| Service::of(&topology, &asked.name, &it))) {
            Some(Ok(service)) => {
                let found = resolve(&topology, &vantage, &service, &asked);
                (Some(service), Some(found))
            }
            Some(Err(miss)) if miss.status == Status::Ambiguous => return verified(unprobed(&miss)),
            Some(Err(miss)) => (None, Some(miss)),
            None => (None, None),
        };
        let is_beyond = matches!(vantage, Vantage::Host | Vantage::Outside);
        let is_deaf = is_beyond && found.as_ref().is_some_and(|found| found.status == Status::UnknownPort);
        let target = match service.as_ref().filter(|_| is_deaf).and_then(|it| publication(&topology, it, &asked)) {
            Some(target) => target,
            None => aim(&asked, service.as_ref(), found.as_ref())?,
        };
        let may_pull = cx.server.mode(host.name()) != Mode::ReadOnly;
        let prober = Prober { host, topology: &topology, service: service.as_ref(), asked: &asked, may_pull };
        let is_self = self.from_vantage.trim().eq_ignore_ascii_case("self");
        let made = prober.probe(vantage, is_self, target).await?;
        let miss = found.filter(|found| found.status != Status::Resolved && made.probe.outcome != Reached::Ok);
        let mut answer = Answer::new(json!({ "outcome": made.probe.outcome, "address": made.target.to_string() }));
        answer.data.extend(Answer::new(&made.probe).data);
        verified(
            answer
                .with("status", json!(miss.as_ref().map(|miss| miss.status)))
                .with("reason", miss.as_ref().map(|miss| miss.reason.as_str()))
                .with("instead", json!(miss.as_ref().map(|miss| &miss.instead)))
                .with("probed_from", made.from.to_string())
                .with("confirms_requested_vantage", made.is_as_requested)
                .with("note", made.obstacle),
        )
    }
}

fn unprobed(miss: &Route) -> Answer {
    miss.answer().with("confirms_requested_vantage", false)
}

/// The published port that was meant, though nothing is seen behind it.
fn publication(topology: &Topology, service: &Service<'_>, asked: &Asked) -> Option<Target> {
    topology.owner(service.containers.first()?).ports().iter().find_map(|port| {
        let outer = port.on_host().filter(|outer| outer.protocol == Protocol::Tcp)?;
        let host = port.bound_address().map_or(topology.host_name.clone(), |address| address.to_string());
        let is_meant = asked.port.is_none_or(|wanted| wanted == outer.number || wanted == port.private_port);
        is_meant.then(|| asked.target(&host, outer.number, port.private_port))
    })
}

/// A name that has no address there is tried as it stands, so that the outcome is a real one.
fn aim(asked: &Asked, service: Option<&Service<'_>>, found: Option<&Route>) -> Result<Target> {
    let addresses = found.map_or(&[][..], |found| &found.addresses);
    let is_tcp = |address: &&Address| address.protocol == Protocol::Tcp;
    match addresses.iter().find(is_tcp) {
        Some(address) => Ok(asked.target(&address.host, address.port, address.inner_port)),
        None if asked.protocol == Some(Protocol::Udp) || !addresses.is_empty() => Err(Error::argument(
            "UDP has no handshake, so a probe cannot tell silence from success.",
            "resolve_service says whether something listens there, and at what address.",
        )),
        None => {
            let own = service.and_then(|it| it.sockets.iter().find(|socket| socket.protocol == Protocol::Tcp));
            let port = asked.port.or(own.map(|socket| socket.port)).unwrap_or(WEB_PORT);
            Ok(asked.target(&asked.name, port, port))
        }
    }
}

struct Prober<'a> {
    host: &'a dyn Host,
    topology: &'a Topology,
    service: Option<&'a Service<'a>>,
    asked: &'a Asked,
    may_pull: bool,
}

impl Prober<'_> {
    async fn probe(&self, vantage: Vantage, is_self: bool, target: Target) -> Result<Made> {
        let origin = self.origin(&vantage, is_self)?;
        match self.host.network().probe(&origin, &target, self.may_pull).await {
            Ok(probe) => Ok(Made { probe, target, from: vantage, is_as_requested: true, obstacle: None }),
            Err(error) if error.code == Code::HelperUnavailable => {
                self.probe_nearby(&vantage, target, &error).await.ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    fn origin(&self, vantage: &Vantage, is_self: bool) -> Result<Origin> {
        let (id, name) = match vantage {
            Vantage::Host => return Ok(Origin::Host),
            Vantage::Outside => return Ok(Origin::Here),
            Vantage::Network(name) => return Ok(Origin::Network(name.clone())),
            Vantage::Container { id, name } => (id, name),
        };
        let is_detected = self.host.compose().own_container().as_ref() == Some(id);
        match self.topology.inspected.get(id).filter(|one| one.is_alive()) {
            Some(_) if is_self && is_detected => Ok(Origin::Here),
            Some(container) => Ok(Origin::Container(container.into())),
            None => Err(Error::new(
                Code::NotRunning,
                format!("Container {name} is not running, so nothing can connect from it."),
                "Probe from one of its networks, with network:NAME.",
            )),
        }
    }

    /// With no helper, a member of the network can lend its shell. Failing that, the host can try the service itself.
    async fn probe_nearby(&self, vantage: &Vantage, target: Target, obstacle: &Error) -> Option<Made> {
        let (network, obstacle) = (self.host.network(), Some(obstacle.message.clone()));
        let is_target = |id: &ContainerId| self.service.is_some_and(|it| it.containers.iter().any(|one| one.id == *id));
        let mut members = self.topology.containers();
        members.retain(|one| {
            let networks = self.topology.network_names(one).into_iter().map(Vantage::Network);
            one.state() == ContainerState::Running && !is_target(&one.id) && networks.eq([vantage.clone()])
        });
        for member in members.into_iter().take(MOST_STAND_INS) {
            if let Ok(probe) = network.probe(&Origin::Container(member.into()), &target, false).await {
                return Some(Made { probe, target, from: Vantage::of(member), is_as_requested: true, obstacle: None });
            }
        }
        let found = resolve(self.topology, &Vantage::Host, self.service?, self.asked);
        let address = found.addresses.iter().chain(&found.instead).find(|it| it.protocol == Protocol::Tcp)?;
        let target = self.asked.target(&address.host, address.port, address.inner_port);
        let probe = network.probe(&Origin::Host, &target, false).await.ok()?;
        Some(Made { probe, target, from: Vantage::Host, is_as_requested: false, obstacle })
    }
}
