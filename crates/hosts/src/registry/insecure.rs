//! The registries that an engine asks without checking a certificate, or without TLS.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

#[derive(Default)]
pub struct Insecure {
    names: Vec<String>,
    networks: Vec<IpNet>,
}

impl Insecure {
    /// From the engine's `/info`.
    pub fn of(info: &Value) -> Self {
        let config = &info["RegistryConfig"];
        let named = config["IndexConfigs"].as_object().into_iter().flatten();
        let networks = config["InsecureRegistryCIDRs"].as_array().into_iter().flatten();
        Self {
            names: named.filter(|(_, index)| index["Secure"] == false).map(|(name, _)| name.clone()).collect(),
            networks: networks.filter_map(|network| network.as_str()?.parse().ok()).collect(),
        }
    }

    /// `registry` is `HOST[:PORT]`.
    pub fn has(&self, registry: &str) -> bool {
        let host = registry.rsplit_once(':').filter(|_| !registry.ends_with(']')).map_or(registry, |(host, _)| host);
        self.names.iter().any(|name| name.eq_ignore_ascii_case(registry))
            || is_loopback(host)
            || address(host).is_some_and(|address| self.networks.iter().any(|network| network.contains(&address)))
    }
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || address(host).is_some_and(|address| address.is_loopback())
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}
