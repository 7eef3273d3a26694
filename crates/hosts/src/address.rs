use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use quaymaster_model::plan::Mode;
use quaymaster_model::{Code, Error, HostName};
use url::Url;

#[derive(Clone, Debug)]
pub struct HostSettings {
    pub name: HostName,
    pub address: Address,
    /// Can only tighten the server's mode.
    pub approval: Option<Mode>,
    /// The folder that holds `ca.pem`, `cert.pem` and `key.pem`.
    pub cert_path: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// This machine, with the engine that the Docker CLI would use.
    Local,
    Unix(PathBuf),
    Tcp {
        host: String,
        port: u16,
        tls: bool,
    },
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let invalid = || {
            Error::new(
                Code::InvalidSettings,
                format!("`{text}` is not a host address."),
                "Use local, unix:///PATH, tcp://HOST:PORT (TLS) or http://HOST:PORT (no TLS).",
            )
        };
        if text.eq_ignore_ascii_case("local") {
            return Ok(Self::Local);
        }
        let (scheme, rest) = text.split_once("://").ok_or_else(invalid)?;
        let tls = match scheme.to_ascii_lowercase().as_str() {
            "unix" if !rest.is_empty() => return Ok(Self::Unix(rest.into())),
            "tcp" | "https" => true,
            "http" => false,
            _ => return Err(invalid()),
        };
        // Under `http`, the parser would drop an explicit port 80.
        let url = Url::parse(&format!("tcp://{rest}")).map_err(|_| invalid())?;
        let is_bare = url.username().is_empty() && url.password().is_none() && matches!(url.path(), "" | "/");
        let host = url.host_str().filter(|_| is_bare).ok_or_else(invalid)?;
        Ok(Self::Tcp { host: host.to_owned(), port: url.port().unwrap_or(if tls { 2376 } else { 2375 }), tls })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
            Self::Tcp { host, port, tls: true } => write!(f, "tcp://{host}:{port}"),
            Self::Tcp { host, port, tls: false } => write!(f, "http://{host}:{port}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_get_their_default_ports() {
        for (given, shown) in [
            ("Local", "local"),
            ("unix:///run/my docker.sock", "unix:///run/my docker.sock"),
            ("TCP://nas", "tcp://nas:2376"),
            ("http://[::1]:80/", "http://[::1]:80"),
        ] {
            assert_eq!(given.parse::<Address>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn what_is_not_an_address_is_refused() {
        for given in ["", "nas", "unix://", "tcp://", "tcp://nas:99999", "tcp://nas/path", "ftp://nas"] {
            assert!(given.parse::<Address>().is_err(), "{given}");
        }
    }
}
