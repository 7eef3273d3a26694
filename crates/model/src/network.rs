//! Who listens on a host, and probes from its vantages.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Serialize;

use crate::docker::Container;
use crate::place::ContainerRef;
use crate::system::Listener;
use crate::{ContainerId, Result};

/// Where clouds hand out credentials, outside the link-local ranges.
const METADATA: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254))];

#[async_trait]
pub trait Network: Send + Sync {
    /// What the host is called in addresses.
    async fn public_name(&self) -> Result<String>;
    async fn seat(&self) -> Result<Seat>;
    /// Whether the host's shell has the engine's files and network, as it does not under Docker Desktop.
    async fn shares_engines_view(&self) -> bool;
    /// All that listens in each running container's network namespace. Leaves out those that cannot be looked into.
    async fn listeners_in(&self, containers: &[&Container]) -> HashMap<ContainerId, Vec<Listener>>;
    /// The sockets that each container's own processes hold, as far as that can be seen.
    async fn sockets_of(&self, containers: &[&Container]) -> HashMap<ContainerId, HashSet<u64>>;
    /// Fails with `HelperUnavailable` where the origin cannot be entered.
    async fn probe(&self, origin: &Origin, target: &Target, may_pull: bool) -> Result<Probe>;
}

/// Where Quaymaster runs, seen from a host.
#[derive(Clone, PartialEq, Eq)]
pub enum Seat {
    Host,
    /// By name or id.
    Container(String),
    Elsewhere,
}

pub enum Origin {
    /// Quaymaster's own process.
    Here,
    Host,
    Network(String),
    Container(ContainerRef),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// A name, or an address without brackets.
    pub host: String,
    pub port: u16,
    pub speech: Speech,
    /// With its query.
    pub path: String,
}

/// What to say once connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speech {
    Nothing,
    /// HTTP, over TLS if the service turns out to want that.
    Guess,
    Http,
    Https,
    Tls,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reached {
    #[default]
    Ok,
    UnresolvableName,
    Refused,
    Timeout,
    Unreachable,
    /// The connection was accepted, but what was asked on it got no answer.
    Unanswered,
}

#[derive(Default, Serialize)]
pub struct Probe {
    pub outcome: Reached,
    pub ip: Option<IpAddr>,
    /// Of the connection.
    pub latency_ms: Option<f64>,
    pub http_status: Option<u16>,
    pub server: Option<String>,
    pub redirects_to: Option<String>,
    pub certificate: Option<Certificate>,
    pub server_info: Option<ServerInfo>,
    pub detail: Option<String>,
}

#[derive(Serialize)]
pub struct Certificate {
    pub names: Vec<String>,
    pub issuer: Option<String>,
    pub expires: Timestamp,
    /// Why a client with the usual authorities would refuse it.
    pub problem: Option<String>,
}

#[derive(Serialize, serde::Deserialize)]
pub struct ServerInfo {
    pub name: String,
    pub version: Option<String>,
}

/// No probe goes there: a cloud's metadata service answers with credentials.
pub fn is_off_limits(address: IpAddr) -> bool {
    let is_link_local = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    is_link_local || METADATA.contains(&address.to_canonical())
}

/// `HOST:PORT`, with an IPv6 address in brackets.
pub fn authority(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&authority(&self.host, self.port))
    }
}

#[cfg(test)]
mod tests {
    use super::is_off_limits;

    #[test]
    fn link_local_and_metadata_addresses_are_off_limits() {
        for address in
            ["169.254.169.254", "169.254.0.1", "::ffff:169.254.169.254", "fe80::1", "febf::9", "fd00:ec2::254"]
        {
            assert!(is_off_limits(address.parse().unwrap_or_else(|_| panic!("{address}"))), "{address}");
        }
        for address in ["169.253.0.1", "127.0.0.1", "10.0.0.1", "::1", "fd00::1", "100.100.100.100"] {
            assert!(!is_off_limits(address.parse().unwrap_or_else(|_| panic!("{address}"))), "{address}");
        }
    }
}
