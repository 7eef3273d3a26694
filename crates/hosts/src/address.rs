use std::fmt;
use std::net::Ipv6Addr;
use std::path::PathBuf;
use std::str::FromStr;

use quaymaster_model::{Code, Error};
use url::Url;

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
    Ssh(SshTarget),
}

/// `[user@]host[:port]`. What is left out comes from the settings or from ssh config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SshTarget {
    pub user: Option<String>,
    /// A name, an address or an ssh config alias.
    pub host: String,
    pub port: Option<u16>,
}

impl SshTarget {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("ssh://").unwrap_or(text).trim_end_matches('/');
        let (user, rest) = text.rsplit_once('@').map_or((None, text), |(user, rest)| (Some(user), rest));
        let is_ipv6 = |host: &str| host.parse::<Ipv6Addr>().is_ok();
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !is_ipv6(rest) && !rest.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (rest, None),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        // Both reach `ssh -G`, and a shell through ProxyCommand.
        let is_name = |name: &str, extra: &str| {
            !name.is_empty() && !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || extra.contains(c))
        };
        let is_valid = (is_name(host, "._-+") || is_ipv6(host)) && user.is_none_or(|user| is_name(user, "._-+@\\"));
        (is_valid && port != Some(0)).then(|| Self { user: user.map(str::to_owned), host: host.to_owned(), port })
    }
}

impl fmt::Display for SshTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ssh://")?;
        if let Some(user) = &self.user {
            write!(f, "{user}@")?;
        }
        if self.host.contains(':') { write!(f, "[{}]", self.host) } else { f.write_str(&self.host) }?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let invalid = || {
            Error::new(
                Code::InvalidSettings,
                format!("`{text}` is not a host address."),
                "Use local, ssh://[USER@]HOST[:PORT], unix:///PATH, tcp://HOST:PORT (TLS) or http://HOST:PORT (no TLS).",
            )
        };
        if text.eq_ignore_ascii_case("local") {
            return Ok(Self::Local);
        }
        let (scheme, rest) = text.split_once("://").ok_or_else(invalid)?;
        let tls = match scheme.to_ascii_lowercase().as_str() {
            "unix" if !rest.is_empty() => return Ok(Self::Unix(rest.into())),
            "ssh" => return SshTarget::parse(rest).map(Self::Ssh).ok_or_else(invalid),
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
            Self::Ssh(target) => target.fmt(f),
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
            ("SSH://nas/", "ssh://nas"),
            ("ssh://me@corp@[::1]:2222", "ssh://me@corp@[::1]:2222"),
            ("ssh://fd00::1", "ssh://[fd00::1]"),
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
        for given in ["ssh://", "ssh://-oProxyCommand", "ssh://me:word@nas", "ssh://nas:0", "ssh://a b", "ssh://@nas"] {
            assert!(given.parse::<Address>().is_err(), "{given}");
        }
    }
}
