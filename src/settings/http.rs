//! The settings of `quaymaster serve`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use quaymaster_hosts::web::WebAddress;
use quaymaster_model::Result;
use serde::Deserialize;

use super::variables::{Found, for_all, list, text};
use super::{absolute, invalid};

/// As flags, and as the file's `[http]` table.
#[derive(clap::Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpFlags {
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// [default: 8080]
    #[arg(long)]
    port: Option<u16>,
    /// Let anybody who reaches the port call tools, with no token
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, value_name = "BOOL")]
    no_auth: Option<bool>,
    /// The only Host headers that are served, each NAME or NAME:PORT
    #[arg(long, value_name = "LIST")]
    allowed_hosts: Vec<String>,
    /// Web pages that may call, such as https://chat.example
    #[arg(long, value_name = "LIST")]
    allowed_origins: Vec<String>,
    /// Addresses and networks whose X-Forwarded-For is believed
    #[arg(long, value_name = "LIST")]
    trusted_proxies: Vec<String>,
    /// Serve TLS with this PEM chain
    #[arg(long, value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    #[arg(long, value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// The most MCP sessions that are kept [default: 0, no limit]
    #[arg(long, value_name = "N")]
    max_sessions: Option<usize>,
    /// How long an idle session is kept [default: 1800]
    #[arg(long, value_name = "N")]
    session_ttl_seconds: Option<u32>,
    /// [default: 300]
    #[arg(long, value_name = "N")]
    session_cleanup_interval_seconds: Option<u32>,
}

#[derive(Default)]
pub struct Http {
    /// An address or a name.
    pub listen: String,
    pub port: u16,
    pub needs_token: bool,
    /// In lower case, as are the origins.
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub trusted_proxies: Vec<IpNet>,
    /// The certificate chain and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Zero: no limit.
    pub max_sessions: usize,
    pub session_ttl: Duration,
    pub session_cleanup: Duration,
}

impl Http {
    pub fn load(flags: HttpFlags, file: HttpFlags) -> Result<Self> {
        let items = |flag: Vec<String>, setting: &str, in_file: Vec<String>| -> Vec<String> {
            let given =
                if flag.is_empty() { text(setting).unwrap_or_else(|| in_file.join(",")) } else { flag.join(",") };
            list(&given).map(str::to_lowercase).collect()
        };
        let path =
            |flag: Option<PathBuf>, setting: &str| flag.or(text(setting).map(Into::into)).map(|it| absolute(&it));
        let certificate = path(flags.tls_cert, "TLS_CERT").or(file.tls_cert);
        let key = path(flags.tls_key, "TLS_KEY").or(file.tls_key);
        if certificate.is_some() != key.is_some() {
            return Err(invalid("TLS needs a certificate and its key.", "Set both --tls-cert and --tls-key."));
        }
        let seconds = |flag: Option<u32>, setting: &str, in_file: Option<u32>, default: u32| -> Result<Duration> {
            let given = flag.or(number(setting)?).or(in_file).filter(|&seconds| seconds > 0);
            Ok(Duration::from_secs(given.unwrap_or(default).into()))
        };
        let session_ttl = seconds(flags.session_ttl_seconds, "SESSION_TTL_SECONDS", file.session_ttl_seconds, 1800)?;
        let (flag, in_file) = (flags.session_cleanup_interval_seconds, file.session_cleanup_interval_seconds);
        let listen = flags.listen.or(text("LISTEN")).or(file.listen).unwrap_or_else(|| "127.0.0.1".to_owned());
        let (listen, own_port) = match listen.parse::<std::net::SocketAddr>() {
            Ok(both) => (both.ip().to_string(), Some(both.port())),
            Err(_) => (listen.trim_matches(['[', ']']).to_owned(), None),
        };
        let no_auth = flags.no_auth.or(for_all("NO_AUTH").map(Found::switch).transpose()?).or(file.no_auth);
        let hosts = items(flags.allowed_hosts, "ALLOWED_HOSTS", file.allowed_hosts);
        let origins = items(flags.allowed_origins, "ALLOWED_ORIGINS", file.allowed_origins);
        let proxies = items(flags.trusted_proxies, "TRUSTED_PROXIES", file.trusted_proxies);
        Ok(Self {
            listen,
            port: flags.port.or(own_port).or(number("PORT")?).or(file.port).unwrap_or(8080),
            needs_token: no_auth != Some(true),
            allowed_hosts: hosts.iter().map(|host| authority(host)).collect(),
            allowed_origins: origins.iter().map(|given| origin(given)).collect::<Result<_>>()?,
            trusted_proxies: proxies.iter().map(|given| network(given)).collect::<Result<_>>()?,
            tls: certificate.zip(key),
            max_sessions: flags.max_sessions.or(number("MAX_SESSIONS")?).or(file.max_sessions).unwrap_or(0),
            session_cleanup: seconds(flag, "SESSION_CLEANUP_INTERVAL_SECONDS", in_file, 300)?.min(session_ttl),
            session_ttl,
        })
    }

    /// Any free port, and loopback names only.
    pub fn loopback() -> Self {
        Self { listen: "127.0.0.1".to_owned(), ..Self::default() }
    }

    /// Where a client on this machine connects.
    pub fn origin(&self, port: u16) -> String {
        let host = match self.listen.parse::<IpAddr>() {
            Ok(all) if all.is_unspecified() => "127.0.0.1".to_owned(),
            Ok(IpAddr::V6(address)) => format!("[{address}]"),
            _ => self.listen.clone(),
        };
        format!("http{}://{host}:{port}", if self.tls.is_some() { "s" } else { "" })
    }

    pub fn own_origin(&self) -> String {
        self.origin(self.port)
    }
}

fn number<T: std::str::FromStr>(setting: &str) -> Result<Option<T>> {
    for_all(setting).map(Found::number).transpose()
}

/// People paste whole addresses.
fn authority(given: &str) -> String {
    given.rsplit("://").next().unwrap_or(given).trim_end_matches('/').to_owned()
}

fn origin(given: &str) -> Result<String> {
    match given.parse::<WebAddress>() {
        Ok(address) => Ok(address.to_string()),
        // Such as a browser extension's.
        Err(()) if given.contains("://") => Ok(given.trim_end_matches('/').to_owned()),
        Err(()) => Err(invalid(format!("`{given}` is no origin."), "Write each as https://NAME or http://NAME:PORT.")),
    }
}

fn network(given: &str) -> Result<IpNet> {
    given.parse().or_else(|_| given.parse::<IpAddr>().map(Into::into)).map_err(|_| {
        invalid(format!("The trusted proxy `{given}` is no address."), "Write each as 10.0.0.5 or 10.0.0.0/8.")
    })
}
