use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use quaymaster_model::HostName;
use quaymaster_model::plan::Mode;
use serde::de::{Deserialize, Deserializer, Error};

use crate::Address;

#[derive(Clone, Debug)]
pub struct HostSettings {
    pub name: HostName,
    pub address: Address,
    /// Can only tighten the server's mode.
    pub approval: Option<Mode>,
    /// The folder that holds `ca.pem`, `cert.pem` and `key.pem`.
    pub cert_path: Option<PathBuf>,
    pub ssh: SshSettings,
    /// Docker is reached through sudo.
    pub sudo: bool,
    /// The SSH password, unless another was given.
    pub sudo_password: Option<Password>,
    /// Reads as root need no approval.
    pub root_reads: bool,
    /// Absolute folders that the file tools stay inside. Empty means anywhere.
    pub file_roots: Vec<String>,
    pub docker_socket: Option<PathBuf>,
    pub docker_path: Option<String>,
    /// Never empty. New stacks go in the first.
    pub stacks_dirs: Vec<String>,
    /// What it is called in addresses.
    pub hostname: Option<String>,
    /// The container that Quaymaster runs in there, if that cannot be detected.
    pub self_container: Option<String>,
    pub helper_image: String,
    /// Quaymaster's state folder, on this machine.
    pub state_dir: PathBuf,
}

/// A user or port in the address beats these, which beat ssh config.
#[derive(Clone, Debug, Default)]
pub struct SshSettings {
    pub user: Option<String>,
    pub port: Option<u16>,
    pub key: Option<PathBuf>,
    pub password: Option<Password>,
    /// Unknown host keys are refused.
    pub strict: bool,
    /// Read instead of `~/.ssh/config`.
    pub config: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Password(Arc<str>);

impl Password {
    pub fn new(password: String) -> Self {
        Self(password.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

impl<'de> Deserialize<'de> for Password {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        // The usual error would quote a password that was written as a number.
        String::deserialize(from).map(Self::new).map_err(|_| D::Error::custom("a password must be in quotes"))
    }
}
