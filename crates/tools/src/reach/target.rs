//! `NAME[:PORT][/PATH]`, or a URL.

use std::net::IpAddr;

use quaymaster_model::network::{Speech, Target};
use quaymaster_model::system::Protocol;
use url::{Host, Url};

use crate::prelude::*;

const LONGEST: usize = 2048;
/// Services that an HTTP request would only alarm, or make print.
const NOT_HTTP: [u16; 17] = [21, 22, 23, 25, 53, 110, 139, 143, 389, 445, 515, 587, 1883, 3306, 5432, 6379, 27017];
const TLS_ONLY: [u16; 5] = [465, 636, 993, 995, 8883];
const HTTPS: [u16; 3] = [443, 8443, 9443];
const SCHEME_PORTS: [(&str, u16); 10] = [
    ("ssh", 22),
    ("smtp", 25),
    ("mqtt", 1883),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("postgres", 5432),
    ("postgresql", 5432),
    ("amqp", 5672),
    ("redis", 6379),
    ("mongodb", 27017),
];

pub struct Asked {
    pub name: String,
    pub port: Option<u16>,
    pub protocol: Option<Protocol>,
    /// A URL or an IP address is taken as it is. A bare name may be a service's.
    pub is_literal: bool,
    speech: Option<Speech>,
    path: String,
}

pub fn usual_port(scheme: &str) -> Option<u16> {
    let scheme = scheme.split('+').next().unwrap_or(scheme);
    let web = match scheme {
        "http" | "ws" => Some(80),
        "https" | "wss" => Some(443),
        _ => None,
    };
    web.or_else(|| SCHEME_PORTS.iter().find(|(name, _)| *name == scheme).map(|(_, port)| *port))
}

impl Asked {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |why: &str| {
            Error::argument(
                format!("That is no service name or address: {why}."),
                "Write it as db, db:5432 or http://web:8080/health.",
            )
        };
        let text = text.trim();
        if text.len() > LONGEST {
            return Err(invalid("it is too long"));
        }
        let (scheme, rest) =
            text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme.to_lowercase()), rest));
        let rest = if rest.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{rest}]") } else { rest.to_owned() };
        // Under a scheme of the web, the parser would drop port 80, lower the name and read a numeric one as an address.
        let url = Url::parse(&format!("tcp://{}", rest.trim_start_matches('/')))
            .map_err(|cause| invalid(&cause.to_string()))?;
        let name = match url.host() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                return Err(invalid("a probe sends no login, so leave that out"));
            }
            _ if url.port() == Some(0) => return Err(invalid("there is no port 0")),
            Some(Host::Ipv6(address)) => address.to_string(),
            Some(Host::Domain(name)) if is_name(name) => name.to_owned(),
            _ => return Err(invalid("a name has only letters, digits, dots, dashes and underscores")),
        };
        let suffix: Option<Protocol> = url.path().trim_start_matches('/').parse().ok().filter(|_| scheme.is_none());
        let path = &url[url::Position::BeforePath..url::Position::AfterQuery];
        let speech = scheme.as_deref().map(|scheme| match scheme {
            "http" | "ws" => Speech::Http,
            "https" | "wss" => Speech::Https,
            "tls" | "ssl" | "rediss" | "amqps" | "mqtts" | "ldaps" => Speech::Tls,
            _ => Speech::Nothing,
        });
        Ok(Self {
            port: url.port().or(scheme.as_deref().and_then(usual_port)),
            protocol: suffix.or((scheme.as_deref() == Some("udp")).then_some(Protocol::Udp)),
            is_literal: scheme.is_some() || name.parse::<IpAddr>().is_ok() || name == "localhost",
            path: if suffix.is_some() { String::new() } else { path.to_owned() },
            name,
            speech,
        })
    }

    /// `inner_port` is the one that the process has, which says more of it than a published one.
    pub fn target(&self, host: &str, port: u16, inner_port: u16) -> Target {
        let speech = self.speech.unwrap_or(match inner_port {
            port if HTTPS.contains(&port) => Speech::Https,
            _ if !self.path.is_empty() => Speech::Guess,
            port if TLS_ONLY.contains(&port) => Speech::Tls,
            port if NOT_HTTP.contains(&port) => Speech::Nothing,
            _ => Speech::Guess,
        });
        let path = if self.path.starts_with('/') { self.path.clone() } else { format!("/{}", self.path) };
        Target { host: host.to_owned(), port, speech, path }
    }
}

fn is_name(name: &str) -> bool {
    (1..=253).contains(&name.len())
        && !name.starts_with(['-', '.'])
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
