//! The addresses that lead to a service, or why none does.

use std::fmt;
use std::net::IpAddr;

use quaymaster_model::ContainerId;
use quaymaster_model::network::authority;
use quaymaster_model::system::Protocol;

use super::service::Socket;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Resolved,
    HostOnly,
    NotAttached,
    UnresolvableName,
    UnknownPort,
    Ambiguous,
    UnknownNetwork,
    UnknownContainer,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
    pub protocol: Protocol,
    /// The port that the process listens on.
    pub inner_port: u16,
}

pub struct Route {
    pub status: Status,
    pub reason: String,
    /// Not empty if, and only if, it is resolved.
    pub addresses: Vec<Address>,
    /// These lead there too, but are less to be relied on.
    pub instead: Vec<Address>,
    /// What an ambiguous name could mean.
    pub candidates: Vec<ContainerId>,
}

impl Route {
    pub fn miss(status: Status, reason: String) -> Self {
        Self { status, reason, addresses: Vec::new(), instead: Vec::new(), candidates: Vec::new() }
    }

    pub fn found(addresses: Vec<Address>, reason: String) -> Self {
        Self { addresses: distinct(addresses), ..Self::miss(Status::Resolved, reason) }
    }

    pub fn or_instead(self, instead: Vec<Address>) -> Self {
        Self { instead: distinct(instead), ..self }
    }

    /// For a miss.
    pub fn answer(&self) -> Answer {
        Answer::new(json!({ "status": self.status, "reason": self.reason }))
    }

    /// Keeps the addresses of one port.
    pub fn narrow(self, port: u16, protocol: Option<Protocol>) -> Self {
        let fits =
            |it: &&Address| (it.port == port || it.inner_port == port) && protocol.is_none_or(|own| own == it.protocol);
        let mut addresses: Vec<Address> = self.addresses.iter().filter(fits).cloned().collect();
        addresses.sort_by_key(|it| it.port != port);
        if self.status == Status::Resolved && addresses.is_empty() {
            let reason = format!("Nothing of it answers on port {port} from there.");
            return Self::miss(Status::UnknownPort, reason).or_instead(self.addresses);
        }
        Self { addresses, instead: self.instead.iter().filter(fits).cloned().collect(), ..self }
    }
}

fn distinct(addresses: Vec<Address>) -> Vec<Address> {
    let mut seen = std::collections::HashSet::new();
    addresses.into_iter().filter(|address| seen.insert(address.to_string())).collect()
}

impl Address {
    pub fn at(host: impl ToString, socket: &Socket) -> Self {
        Self { host: host.to_string(), port: socket.port, protocol: socket.protocol, inner_port: socket.port }
    }

    pub fn is_loopback(&self) -> bool {
        self.host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", authority(&self.host, self.port), if self.protocol == Protocol::Udp { "/udp" } else { "" })
    }
}

impl Serialize for Address {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
