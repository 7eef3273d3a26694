//! The TOML file.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use quaymaster_engine::{Protected, Retention};
use quaymaster_hosts::Password;
use quaymaster_model::Result;
use serde::Deserialize;

use super::{HttpFlags, invalid, resolve};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub approval: Option<String>,
    pub read_only: Option<bool>,
    pub toolsets: Option<Vec<String>>,
    pub state_dir: Option<PathBuf>,
    pub log_level: Option<String>,
    pub container_name: Option<String>,
    pub helper_image: Option<String>,
    pub stacks_dir: Option<String>,
    pub public_url: Option<String>,
    pub release_url: Option<String>,
    pub webhook_url: Option<Password>,
    pub webhook_format: Option<String>,
    pub http: HttpFlags,
    pub dockhand: super::dockhand::InFile,
    pub allow_commands: Vec<String>,
    pub hosts: BTreeMap<String, FileHost>,
    pub protected: Protected,
    pub retention: Retention,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [hosts.nas] with address = \"...\"")]
pub struct FileHost {
    pub address: Option<String>,
    pub approval: Option<String>,
    pub cert_path: Option<PathBuf>,
    pub ssh_user: Option<String>,
    pub ssh_port: Option<NonZeroU16>,
    pub ssh_key: Option<PathBuf>,
    pub ssh_password: Option<Password>,
    pub ssh_strict: Option<bool>,
    pub ssh_config: Option<PathBuf>,
    pub sudo: Option<bool>,
    pub sudo_password: Option<Password>,
    pub root_reads: Option<bool>,
    pub file_roots: Option<Vec<String>>,
    pub docker_socket: Option<String>,
    pub docker_path: Option<String>,
    pub hostname: Option<String>,
    pub self_container: Option<String>,
    pub stacks_dir: Option<String>,
}

impl File {
    /// Relative paths in the file start in its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_string(&mut text));
        let problem = match read {
            Ok(length) if length as u64 > LARGEST_FILE => Some("it is larger than 1 MiB".to_owned()),
            other => other.err().map(|cause| cause.to_string()),
        };
        if let Some(problem) = problem {
            return Err(invalid(
                format!("Cannot read {}: {problem}.", path.display()),
                "The settings file must be TOML, saved as UTF-8.",
            ));
        }
        let mut file: Self = toml::from_str(&text).map_err(|cause| {
            // The parser's own display quotes the line, which may hold a password.
            let start = cause.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
            invalid(format!("{}, line {line}: {}.", path.display(), cause.message().trim()), "Mend that line.")
        })?;
        let folder = path.parent().unwrap_or(path);
        let paths =
            file.hosts.values_mut().flat_map(|host| [&mut host.cert_path, &mut host.ssh_key, &mut host.ssh_config]);
        paths
            .chain([&mut file.state_dir, &mut file.http.tls_cert, &mut file.http.tls_key])
            .flatten()
            .for_each(|path| *path = resolve(path, folder));
        Ok(file)
    }
}
