//! The list of hosts.

use std::collections::BTreeMap;

use quaymaster_hosts::{Address, HostSettings, variable};
use quaymaster_model::{Error, HostName, Result};

use super::file::FileHost;
use super::{choice, invalid};

/// Hosts named by flag or variable replace the file's list, but keep its options for their names.
pub fn merge(named: &[String], mut in_file: BTreeMap<String, FileHost>) -> Result<Vec<HostSettings>> {
    let mut entries: Vec<(String, FileHost)> = Vec::new();
    for pair in named {
        let (name, address) = match pair.split_once('=') {
            Some(split) => split,
            None if pair == "local" => ("local", "local"),
            None => {
                return Err(invalid(format!("The host `{pair}` has no name."), "Write it as NAME=ADDRESS."));
            }
        };
        let key = in_file.keys().find(|key| key.eq_ignore_ascii_case(name.trim())).cloned();
        let options = key.and_then(|key| in_file.remove(&key)).unwrap_or_default();
        entries.push((name.trim().to_owned(), FileHost { address: Some(address.to_owned()), ..options }));
    }
    if entries.is_empty() {
        entries.extend(in_file);
    }
    if entries.is_empty() {
        entries.push(("local".to_owned(), FileHost::default()));
    }
    let mut hosts: Vec<HostSettings> = Vec::new();
    for (name, entry) in entries {
        if hosts.iter().any(|host| host.name.as_str().eq_ignore_ascii_case(&name)) {
            return Err(invalid(format!("Two hosts are called `{name}`."), "Give each its own name."));
        }
        hosts.push(host(name, entry)?);
    }
    Ok(hosts)
}

fn host(name: String, entry: FileHost) -> Result<HostSettings> {
    if name.is_empty() || !name.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character)) {
        return Err(invalid(
            format!("`{name}` cannot be a host's name."),
            "Use letters, digits, dots, dashes and underscores.",
        ));
    }
    let address = match entry.address {
        Some(address) => {
            address.parse().map_err(|error: Error| invalid(format!("Host `{name}`: {}", error.message), error.next))?
        }
        None if name == "local" => Address::Local,
        None => {
            return Err(invalid(format!("The host `{name}` has no address."), "Add `address` to its table."));
        }
    };
    let address = match (address, variable("DOCKER_SOCKET")) {
        (Address::Local, Some(socket)) => Address::Unix(socket.trim().trim_start_matches("unix://").into()),
        (address, _) => address,
    };
    let approval = entry.approval.map(|mode| choice("approval", &mode)).transpose()?;
    Ok(HostSettings { name: HostName::new(name), address, approval, cert_path: entry.cert_path })
}
