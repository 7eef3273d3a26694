//! Finds the engine of `local` as the Docker CLI does.

use std::path::{Path, PathBuf};

use quaymaster_model::{Code, Error, Result};
use serde_json::Value;

use super::Endpoint;
use super::bridge::Bridge;
use crate::{Address, HostSettings, variable};

const SYSTEM_SOCKET: &str = "/var/run/docker.sock";

pub fn local_endpoint(local: &HostSettings) -> Result<Endpoint> {
    if let Some(socket) = &local.docker_socket {
        return Ok(Endpoint::Unix(socket.clone()));
    }
    if let Some(host) = variable("DOCKER_HOST") {
        let tls = variable("DOCKER_TLS_VERIFY").or(variable("DOCKER_TLS")).map(|_| cert_folder());
        return endpoint(local, &host, tls)
            .map_err(|error| Error { message: format!("DOCKER_HOST: {}", error.message), ..error });
    }
    let current = || Some(read_json(&config_folder().join("config.json"))?["currentContext"].as_str()?.to_owned());
    match variable("DOCKER_CONTEXT").or_else(current) {
        Some(context) if !matches!(context.as_str(), "" | "default") => context_endpoint(local, &context),
        _ => Ok(Endpoint::Unix(first_socket(Path::new(SYSTEM_SOCKET), variable("XDG_RUNTIME_DIR"), &home()))),
    }
}

pub fn cert_folder() -> PathBuf {
    variable("DOCKER_CERT_PATH").map_or_else(config_folder, PathBuf::from)
}

fn config_folder() -> PathBuf {
    variable("DOCKER_CONFIG").map_or_else(|| home().join(".docker"), PathBuf::from)
}

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Docker's own addresses use TLS only when there are files for it.
fn endpoint(local: &HostSettings, address: &str, tls: Option<PathBuf>) -> Result<Endpoint> {
    match address.parse()? {
        Address::Unix(path) => Ok(Endpoint::Unix(path)),
        Address::Tcp { host, port, .. } => Ok(Endpoint::Tcp { host, port, tls }),
        Address::Ssh(target) => Ok(Endpoint::Bridge(Bridge::from_local(local, target).into())),
        Address::Local => Ok(Endpoint::Unix(SYSTEM_SOCKET.into())),
    }
}

fn context_endpoint(local: &HostSettings, name: &str) -> Result<Endpoint> {
    let contexts = config_folder().join("contexts");
    for entry in contexts.join("meta").read_dir().into_iter().flatten().flatten() {
        let Some(meta) = read_json(&entry.path().join("meta.json")).filter(|meta| meta["Name"] == name) else {
            continue;
        };
        let tls = Some(contexts.join("tls").join(entry.file_name()).join("docker")).filter(|folder| folder.is_dir());
        return endpoint(local, meta["Endpoints"]["docker"]["Host"].as_str().unwrap_or_default(), tls);
    }
    Err(Error::new(
        Code::DockerUnavailable,
        format!("The Docker context `{name}` does not exist in {}.", contexts.display()),
        "Choose another with `docker context use`, or set DOCKER_HOST.",
    ))
}

/// Where there is no system socket, a rootless engine, Docker Desktop or Podman may have one.
fn first_socket(system: &Path, runtime_folder: Option<String>, home: &Path) -> PathBuf {
    let in_runtime = |name: &str| runtime_folder.as_ref().map(|folder| Path::new(folder).join(name));
    let candidates = [
        Some(system.to_owned()),
        in_runtime("docker.sock"),
        Some(home.join(".docker/run/docker.sock")),
        in_runtime("podman/podman.sock"),
        Some("/run/podman/podman.sock".into()),
    ];
    candidates.into_iter().flatten().find(|socket| socket.exists()).unwrap_or_else(|| system.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rootless_socket_is_used_only_where_there_is_no_system_one() {
        let folder = tempfile::tempdir().unwrap();
        let (system, rootless) = (folder.path().join("system.sock"), folder.path().join("docker.sock"));
        let found = || first_socket(&system, Some(folder.path().display().to_string()), folder.path());
        std::fs::write(&rootless, "").unwrap();
        assert_eq!(found(), rootless);
        std::fs::write(&system, "").unwrap();
        assert_eq!(found(), system);
    }
}
