//! The list of hosts.

use std::collections::BTreeMap;
use std::path::Path;

use quaymaster_hosts::{Address, HostSettings, Password, SshSettings, variable};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Error, HostName, Result};

use super::file::FileHost;
use super::variables::{Found, for_all, for_host, list};
use super::{absolute, choice, invalid};

const STACKS_DIR: &str = "/opt/stacks";

/// What every host takes from the server's own settings.
pub struct Shared<'a> {
    pub state_dir: &'a Path,
    pub helper_image: &'a str,
    pub flag_stacks_dir: Option<String>,
    pub file_stacks_dir: Option<String>,
}

/// Hosts named by flag or variable replace the file's list, but keep its options for their names.
pub fn merge(named: &[String], mut in_file: BTreeMap<String, FileHost>, shared: &Shared) -> Result<Vec<HostSettings>> {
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
    let (mut hosts, is_alone) = (Vec::<HostSettings>::new(), entries.len() == 1);
    for (name, entry) in entries {
        if hosts.iter().any(|host| host.name.as_str().eq_ignore_ascii_case(&name)) {
            return Err(invalid(format!("Two hosts are called `{name}`."), "Give each its own name."));
        }
        hosts.push(host(name, entry, shared, is_alone)?);
    }
    Ok(hosts)
}

fn host(name: String, entry: FileHost, shared: &Shared, is_alone: bool) -> Result<HostSettings> {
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
    let found = |setting: &str| for_host(&name, setting).or_else(|| for_all(setting));
    let text = |setting: &str| found(setting).map(Found::text);
    let path = |setting: &str| text(setting).map(|path| absolute(path.as_ref()));
    let password = |setting: &str| found(setting).map(|found| Password::new(found.value));
    let switch =
        |setting: &str, in_file: Option<bool>| found(setting).map_or(Ok(in_file.unwrap_or_default()), Found::switch);

    let ssh = SshSettings {
        user: text("SSH_USER").or(entry.ssh_user),
        port: found("SSH_PORT").map(Found::port).transpose()?.or(entry.ssh_port).map(u16::from),
        key: path("SSH_KEY").or(entry.ssh_key),
        password: password("SSH_PASSWORD").or(entry.ssh_password),
        strict: switch("SSH_STRICT", entry.ssh_strict)?,
        config: path("SSH_CONFIG").or(entry.ssh_config),
    };
    let is_read_only = for_host(&name, "READ_ONLY").map(Found::switch).transpose()?.unwrap_or_default();
    let approval = for_host(&name, "APPROVAL").map(Found::text).or(entry.approval);
    let approval = approval.map(|mode| choice("approval", &mode)).transpose()?;
    let local_socket = variable("DOCKER_SOCKET").filter(|_| address == Address::Local);
    let socket = text("DOCKER_SOCKET").or(local_socket).or(entry.docker_socket);
    let roots = text("FILE_ROOTS").map(|roots| list(&roots.replace(":/", ",/")).map(str::to_owned).collect());
    let stacks_dirs =
        [shared.flag_stacks_dir.clone(), text("STACKS_DIR"), entry.stacks_dir, shared.file_stacks_dir.clone()];
    let stacks_dirs = stacks_dirs.iter().flatten().find(|folders| list(folders).next().is_some());
    let stacks_dirs = list(stacks_dirs.map_or(STACKS_DIR, String::as_str)).map(|folder| match address {
        Address::Local => absolute(folder.as_ref()).display().to_string(),
        _ => folder.to_owned(),
    });
    // These describe one machine, so among several hosts a bare variable is about this one.
    let is_meant = is_alone || address == Address::Local;
    let own = |setting: &str| for_host(&name, setting).or(for_all(setting).filter(|_| is_meant)).map(Found::text);
    Ok(HostSettings {
        hostname: own("HOSTNAME").or(entry.hostname),
        self_container: own("SELF_CONTAINER").or(entry.self_container),
        approval: if is_read_only { Some(Mode::ReadOnly) } else { approval },
        cert_path: entry.cert_path,
        sudo: switch("SUDO", entry.sudo)?,
        sudo_password: password("SUDO_PASSWORD").or(entry.sudo_password).or(ssh.password.clone()),
        ssh,
        root_reads: switch("ROOT_READS", entry.root_reads)?,
        file_roots: file_roots(&name, &address, roots.or(entry.file_roots).unwrap_or_default())?,
        docker_socket: socket.map(|socket| socket.trim().trim_start_matches("unix://").into()),
        docker_path: text("DOCKER_PATH").or(entry.docker_path),
        stacks_dirs: stacks_dirs.collect(),
        helper_image: shared.helper_image.to_owned(),
        state_dir: shared.state_dir.to_owned(),
        address,
        name: HostName::new(name),
    })
}

/// Only this machine's home folder is known before connecting.
fn file_roots(host: &str, address: &Address, roots: Vec<String>) -> Result<Vec<String>> {
    let checked = |root: String| match address {
        _ if root.starts_with('/') => Ok(root),
        Address::Local if Path::new(&root).starts_with("~") => Ok(absolute(root.as_ref()).display().to_string()),
        _ => Err(invalid(format!("Host `{host}`: the file root `{root}` is not absolute."), "Start it with `/`.")),
    };
    roots.into_iter().map(checked).collect()
}
