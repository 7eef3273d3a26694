//! What ssh config says about a host. `ssh -G` reads it, so `Include` and `Match` work too.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, io};

use quaymaster_model::{Code, Error, Result};
use tokio::process::Command;

use crate::{Address, HostSettings, Password, SshTarget, variable};

const MOST_HOPS: usize = 8;
const CONFIG_DEADLINE: Duration = Duration::from_secs(10);
/// Per hop, up to the end of the key exchange, unless `ConnectTimeout` says otherwise.
const CONNECT_SECONDS: u64 = 5;
const DEFAULT_KEYS: [&str; 3] = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];

/// The host, or a jump host on the way to it.
pub struct Hop {
    /// What errors call it.
    label: String,
    pub host: String,
    pub port: u16,
    pub user: String,
    pub deadline: Duration,
    pub proxy_command: Option<String>,
    /// Its name in known-hosts files.
    pub key_name: String,
    pub known_hosts: Vec<PathBuf>,
    pub strict: bool,
    /// The key from our settings, which must be usable.
    pub key: Option<PathBuf>,
    pub identities: Vec<PathBuf>,
    pub certificates: Vec<PathBuf>,
    pub identities_only: bool,
    pub agent: Option<PathBuf>,
    /// Never set for a jump host: the password is not its to see.
    pub password: Option<Password>,
}

/// The hops in the order in which they are reached.
pub async fn route(settings: &HostSettings) -> Result<Vec<Hop>> {
    let Address::Ssh(target) = &settings.address else { return Err(Error::internal("the host has no SSH address")) };
    let (user, port) = (target.user.clone().or(settings.ssh.user.clone()), target.port.or(settings.ssh.port));
    let mut pending = vec![SshTarget { user, port, host: target.host.clone() }];
    let mut hops = Vec::new();
    while let Some(target) = pending.pop() {
        let options = Options::of(&target, settings.ssh.config.as_deref()).await?;
        // As in ssh, only the first of a list of jump hosts has a way in of its own.
        if pending.is_empty() {
            for jump in options.get("proxyjump").into_iter().flat_map(|list| list.split(',')) {
                pending.push(SshTarget::parse(jump).ok_or_else(|| invalid(format!("`{jump}` is no jump host")))?);
            }
        }
        hops.push(options.hop(&target, settings, hops.is_empty()));
        if hops.len() > MOST_HOPS {
            return Err(invalid(format!("ProxyJump for {} goes round in a circle", settings.name)));
        }
    }
    hops.reverse();
    Ok(hops)
}

/// The output of `ssh -G`: a lower-case name and its value on each line.
struct Options(String);

impl Options {
    async fn of(target: &SshTarget, file: Option<&Path>) -> Result<Self> {
        let mut ssh = Command::new("ssh");
        ssh.args(["-G", "-T"]).stdin(Stdio::null()).kill_on_drop(true);
        ssh.args(file.iter().flat_map(|file| [Path::new("-F"), file]));
        ssh.args(target.user.iter().flat_map(|user| ["-l", user]));
        ssh.args(target.port.map(|port| format!("-p{port}")));
        match tokio::time::timeout(CONFIG_DEADLINE, ssh.arg("--").arg(&target.host).output()).await {
            Ok(Ok(output)) if output.status.success() => Ok(Self(String::from_utf8_lossy(&output.stdout).into_owned())),
            Ok(Ok(output)) => Err(invalid(String::from_utf8_lossy(&output.stderr).trim().replace(['\r', '\n'], " "))),
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::NotFound && file.is_none() => Ok(Self(String::new())),
            Ok(Err(cause)) => Err(invalid(format!("the `ssh` program, which reads it, does not start: {cause}"))),
            Err(_) => Err(invalid(format!("`ssh -G` did not end in {}s", CONFIG_DEADLINE.as_secs()))),
        }
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
    }

    fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next().filter(|&value| value != "none")
    }

    fn is_on(&self, name: &'static str) -> bool {
        matches!(self.get(name), Some("yes" | "true"))
    }

    fn hop(&self, target: &SshTarget, settings: &HostSettings, is_last: bool) -> Hop {
        let host = self.get("hostname").unwrap_or(&target.host).to_owned();
        let port = self.get("port").and_then(|port| port.parse().ok()).or(target.port).unwrap_or(22);
        let me = variable("USER").or(variable("LOGNAME")).unwrap_or_else(|| "root".to_owned());
        let user = self.get("user").or(target.user.as_deref()).unwrap_or(&me).to_owned();
        let home = std::env::home_dir().unwrap_or_default();
        let (port_text, home_text) = (port.to_string(), home.display().to_string());
        let tokens =
            [('h', &host), ('p', &port_text), ('r', &user), ('n', &target.host), ('d', &home_text), ('u', &me)];
        let path = |text: &str| match expand(text, &tokens) {
            text if text.starts_with("~/") => home.join(&text[2..]),
            text => text.into(),
        };

        let mut identities: Vec<PathBuf> = self.all("identityfile").map(path).collect();
        // The names are printed unquoted, so only a space before another absolute path ends one.
        let files = self.all("userknownhostsfile").chain(self.all("globalknownhostsfile"));
        let files = files.collect::<Vec<_>>().join("\n").replace(" /", "\n/").replace(" ~", "\n~");
        let mut known_hosts: Vec<PathBuf> = files.lines().map(path).collect();
        if self.0.is_empty() {
            identities = DEFAULT_KEYS.map(path).into();
            known_hosts = ["~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"].map(path).into();
        }
        let agent = match self.all("identityagent").next() {
            Some("none") => None,
            None | Some("SSH_AUTH_SOCK") => variable("SSH_AUTH_SOCK").map(PathBuf::from),
            Some(name) if name.starts_with('$') => variable(name.trim_matches(['$', '{', '}'])).map(PathBuf::from),
            Some(socket) => Some(path(socket)),
        };
        let key_name = match self.get("hostkeyalias") {
            Some(alias) => alias.to_owned(),
            None if port == 22 => host.clone(),
            None => format!("[{host}]:{port}"),
        };
        let seconds = self.get("connecttimeout").and_then(|seconds| seconds.parse().ok());
        Hop {
            label: if is_last { settings.name.to_string() } else { format!("the jump host {}", target.host) },
            deadline: Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(CONNECT_SECONDS).min(120)),
            proxy_command: self.get("proxycommand").map(|command| expand(command, &tokens)),
            key_name: key_name.to_lowercase(),
            known_hosts,
            strict: settings.ssh.strict || self.is_on("stricthostkeychecking"),
            key: settings.ssh.key.clone(),
            identities,
            certificates: self.all("certificatefile").map(path).collect(),
            identities_only: self.is_on("identitiesonly"),
            agent,
            password: settings.ssh.password.clone().filter(|_| is_last),
            host,
            port,
            user,
        }
    }
}

fn expand(text: &str, tokens: &[(char, &String)]) -> String {
    let (mut expanded, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        let token = if character == '%' { characters.next() } else { None };
        match tokens.iter().find(|(name, _)| Some(*name) == token) {
            Some((_, value)) => expanded.push_str(value),
            None => expanded.extend([character].into_iter().chain(token.filter(|&token| token != '%'))),
        }
    }
    expanded
}

fn invalid(cause: String) -> Error {
    let message = format!("Cannot use ssh config: {}.", cause.trim_end_matches('.'));
    Error::new(Code::InvalidSettings, message, "Mend it until `ssh -G HOST` works.")
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}@{}:{})", self.label, self.user, self.host, self.port)
    }
}
