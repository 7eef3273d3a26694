//! Containers' ports, and who holds a port of the host.

use std::net::IpAddr;

use serde::Deserialize;

use super::{Container, Listed, Phase, STACK_LABEL};
use crate::system::Protocol;
use crate::{Code, Error, Host};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Port {
    #[serde(rename = "Type")]
    pub protocol: String,
    #[serde(rename = "IP")]
    pub address: String,
    pub public_port: Option<u16>,
    pub private_port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostPort {
    /// None: every address.
    pub address: Option<IpAddr>,
    pub number: u16,
    pub protocol: Protocol,
}

impl HostPort {
    pub fn overlaps(&self, other: &Self) -> bool {
        let specific = |port: &Self| port.address.map(|it| it.to_canonical()).filter(|it| !it.is_unspecified());
        (self.number, self.protocol) == (other.number, other.protocol)
            && specific(self).zip(specific(other)).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// The ports that an error of the Engine's may be about: two, if neither it nor what was `wanted` gives the protocol.
    pub fn named_in(message: &str, wanted: &[Self]) -> Vec<Self> {
        // The message also names the container, which may be `cloudpanel` or `udp-relay`.
        let protocols = [Protocol::Tcp, Protocol::Udp];
        let named =
            protocols.iter().find(|it| ["listen ", "/"].iter().any(|by| message.contains(&format!("{by}{it}"))));
        let place = message.split_whitespace().find_map(|word| {
            let word = word.trim_end_matches([':', '.']).split('/').next()?;
            // Newer engines go on with the container's address: `0.0.0.0:80:172.17.0.2:80/tcp`.
            let (address, rest) = word.strip_prefix('[').map_or(word.split_once(':'), |word| word.split_once("]:"))?;
            Some((Some(address.parse().ok()?), rest.split(':').next()?.parse().ok()?))
        });
        let Some((address, number)) = place else { return Vec::new() };
        let meant = named.map_or(&protocols[..], std::slice::from_ref);
        let (own, others): (Vec<Self>, _) = (meant.iter().map(|&protocol| Self { address, number, protocol }))
            .partition(|port| wanted.iter().any(|own| own.overlaps(port)));
        if own.is_empty() { others } else { own }
    }

    pub fn taken_by(&self, host: &dyn Host, holder: &str) -> Error {
        let protocol = if self.protocol == Protocol::Udp { "/udp" } else { "" };
        let message = format!("Port {}{protocol} on {} is taken by {holder}.", self.number, host.name());
        Error::new(Code::PortInUse, message, "Stop what holds the port, or publish another.")
    }
}

impl Port {
    /// The one address that the port is bound to, if it is not bound to all.
    pub fn bound_address(&self) -> Option<IpAddr> {
        self.address.parse().ok().filter(|address: &IpAddr| !address.is_unspecified())
    }

    pub fn on_host(&self) -> Option<HostPort> {
        let number = self.public_port.filter(|&number| number != 0)?;
        Some(HostPort { address: self.bound_address(), number, protocol: self.protocol.parse().ok()? })
    }
}

impl Container {
    pub fn host_ports(&self) -> Vec<HostPort> {
        self.ports().iter().filter_map(Port::on_host).collect()
    }
}

impl Listed {
    pub fn holds(&self, wanted: &HostPort) -> bool {
        let mut held = self.ports.iter().filter_map(Port::on_host);
        self.state.phase() != Phase::Stopped && held.any(|port| port.overlaps(wanted))
    }

    fn has_host_network(&self) -> bool {
        self.host_config.network_mode == "host"
    }

    /// Such as `container shop-web-1 of stack shop`.
    pub fn in_words(&self) -> String {
        let stack = self.label(STACK_LABEL).map(|stack| format!(" of stack {stack}")).unwrap_or_default();
        format!("container {}{stack}", self.name())
    }
}

impl dyn Host + '_ {
    /// The first of these ports that is taken, and by whom. Containers that are `leaving` give theirs up.
    pub async fn taken_port(
        &self,
        wanted: &[HostPort],
        all: &[Listed],
        leaving: &(dyn Fn(&Listed) -> bool + Sync),
    ) -> Option<(HostPort, String)> {
        for port in wanted {
            if let Some(holder) = all.iter().find(|container| container.holds(port) && !leaving(container)) {
                return Some((*port, holder.in_words()));
            }
        }
        let unpublished: Vec<&HostPort> = wanted.iter().filter(|port| !all.iter().any(|one| one.holds(port))).collect();
        // From inside a container, the host's sockets cannot be seen.
        if unpublished.is_empty() || self.own_container(all).is_some_and(|own| !own.has_host_network()) {
            return None;
        }
        for listener in self.system().listeners().await.ok()? {
            let (address, number) = (Some(listener.address.ip()), listener.address.port());
            let held = HostPort { address, number, protocol: listener.protocol };
            let Some(&&port) = unpublished.iter().find(|port| port.overlaps(&held)) else { continue };
            match self.system().socket_owners().await.unwrap_or_default().remove(&listener.inode) {
                Some(owner) => match all.iter().find(|container| owner.cgroups.contains(container.id.as_str())) {
                    Some(container) if leaving(container) => {}
                    Some(container) => return Some((port, container.in_words())),
                    None => return Some((port, format!("the host's process {} (pid {})", owner.program, owner.pid))),
                },
                // It may be one of theirs.
                None if all.iter().any(|one| leaving(one) && one.has_host_network()) => {}
                None => {
                    let suspects =
                        all.iter().filter(|one| one.has_host_network() && one.state.phase() == Phase::Running);
                    let suspects: Vec<String> =
                        suspects.take(5).map(|one| format!(", or {}", one.in_words())).collect();
                    return Some((port, format!("another user's process on the host{}", suspects.concat())));
                }
            }
        }
        None
    }

    /// The Engine names the address that is taken, but not who has it.
    pub async fn name_port_holder(&self, error: Error) -> Error {
        let name = error.message.split_once("on endpoint ").and_then(|(_, rest)| rest.split(' ').next());
        let refused = self.find_container(name.unwrap_or_default()).await.unwrap_or_default();
        let wanted = refused.as_ref().map(Container::host_ports).unwrap_or_default();
        let named = HostPort::named_in(&error.message, &wanted);
        let (Some(first), Ok(all)) = (named.first(), self.containers().await) else { return error };
        let mut said = Vec::new();
        for &port in &named {
            let taken = self.taken_port(&[port], &all, &|_| false).await;
            said.extend(taken.map(|(_, holder)| port.taken_by(self, &holder).message));
        }
        if said.is_empty() {
            said.push(first.taken_by(self, "a process on the host").message);
        }
        Error { message: said.join(" "), ..error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_engine_names_the_port_in_its_own_way() {
        for (message, port) in [
            ("on endpoint a (5c): Bind for 0.0.0.0:8080 failed: port is already allocated", 8080),
            ("listen tcp4 127.0.0.1:81: bind: address already in use", 81),
            ("failed to bind host port for 0.0.0.0:82:172.17.0.2:80/tcp: address already in use", 82),
            ("listen udp6 [::]:53: bind: address already in use", 53),
        ] {
            assert_eq!(HostPort::named_in(message, &[])[0].number, port, "{message}");
        }
    }

    #[test]
    fn a_containers_name_does_not_decide_the_protocol() {
        use Protocol::{Tcp, Udp};
        for (message, protocols) in [
            ("on endpoint cloudpanel (5c): Bind for 0.0.0.0:80 failed: port is already allocated", &[Tcp, Udp][..]),
            ("on endpoint udp-relay (5c): listen tcp4 0.0.0.0:80: bind: address already in use", &[Tcp]),
            ("on endpoint tcp-dns (5c): listen udp4 0.0.0.0:53: bind: address already in use", &[Udp]),
            ("failed to bind host port for 0.0.0.0:53:172.17.0.2:53/udp: address already in use", &[Udp]),
        ] {
            let named: Vec<Protocol> = HostPort::named_in(message, &[]).iter().map(|it| it.protocol).collect();
            assert_eq!(named, protocols, "{message}");
        }
    }
}
