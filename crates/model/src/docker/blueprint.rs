//! All that it takes to make a container again.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Container, Listed, Phase};
use crate::{ContainerId, Digest};

const SHARED: &str = "container:";

/// It holds nothing that changes while the container runs, so that approval can be bound to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blueprint {
    pub id: ContainerId,
    pub name: String,
    /// Empty: whatever its reference stands for when it is made.
    pub image: Digest,
    pub is_running: bool,
    /// The body of the Engine's `create`. Other containers go by their names, which outlast their ids.
    pub settings: Value,
    /// Endpoint settings by network name.
    pub networks: Map<String, Value>,
}

impl Blueprint {
    pub fn of(container: &Container, all: &[Listed]) -> Self {
        let name_of = |id: &str| all.iter().find(|one| one.id.as_str() == id).map_or(id, Listed::name).to_owned();
        let mut settings = container.at("/Config").as_object().cloned().unwrap_or_default();
        let mut host = container.at("/HostConfig").as_object().cloned().unwrap_or_default();
        for namespace in ["NetworkMode", "IpcMode", "PidMode"] {
            if let Some(owner) = host.get(namespace).and_then(|mode| mode.as_str()?.strip_prefix(SHARED)) {
                host.insert(namespace.to_owned(), format!("{SHARED}{}", name_of(owner)).into());
            }
        }
        if container.network_parent().is_some() {
            // These are inherited, and the Engine refuses them beside a shared network.
            settings
                .retain(|key, _| !matches!(key.as_str(), "Hostname" | "Domainname" | "ExposedPorts" | "MacAddress"));
        } else if container.text("/Config/Hostname") == Some(container.id.short()) {
            settings.remove("Hostname");
        }
        let links: Vec<String> = container.list("/HostConfig/Links").iter().filter_map(link).collect();
        for (name, list) in [("Links", json!(links)), ("Mounts", mounts(container).into())] {
            if !list[0].is_null() {
                host.insert(name.to_owned(), list);
            }
        }
        host.remove("VolumesFrom");
        // Podman reports RLIMIT_NOFILE, and takes only nofile.
        for limit in host.get_mut("Ulimits").and_then(Value::as_array_mut).into_iter().flatten() {
            limit["Name"] = json!(limit["Name"].as_str().map(|name| name.trim_start_matches("RLIMIT_").to_lowercase()));
        }
        settings.insert("HostConfig".to_owned(), host.into());
        Self {
            id: container.id.clone(),
            name: container.name().to_owned(),
            image: container.image_id(),
            is_running: container.state().phase() != Phase::Stopped,
            settings: settings.into(),
            networks: networks(container),
        }
    }

    /// Leaves out what it has only from its image, so that another image's defaults can take their place.
    pub fn without_defaults(mut self, image: &Value) -> Self {
        let defaults = &image["Config"];
        let published = self.settings["HostConfig"]["PortBindings"].clone();
        // An entrypoint of its own has cancelled the image's command.
        let has_own_entrypoint = self.settings["Entrypoint"] != defaults["Entrypoint"];
        let Some(settings) = self.settings.as_object_mut() else { return self };
        settings.retain(|key, own| match (key.as_str(), own) {
            ("Env", Value::Array(all)) => {
                all.retain(|entry| !defaults["Env"].as_array().is_some_and(|given| given.contains(entry)));
                true
            }
            ("Labels" | "Volumes" | "ExposedPorts", Value::Object(all)) => {
                all.retain(|name, value| defaults[key].get(name) != Some(value) || published.get(name).is_some());
                true
            }
            ("Cmd", own) => has_own_entrypoint || *own != defaults[key],
            ("Entrypoint" | "User" | "WorkingDir" | "StopSignal" | "Healthcheck" | "Shell" | "OnBuild", own) => {
                *own != defaults[key]
            }
            _ => true,
        });
        self
    }

    /// The settings and the networks, as one value.
    pub fn whole(&self) -> Value {
        let mut whole = self.settings.clone();
        whole["Networks"] = self.networks.clone().into();
        whole
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.settings["Labels"][name].as_str()
    }

    /// The image as it was named.
    pub fn reference(&self) -> &str {
        self.settings["Image"].as_str().unwrap_or_default()
    }

    /// The name of the container whose network it shares.
    pub fn network_parent(&self) -> Option<&str> {
        self.settings["HostConfig"]["NetworkMode"].as_str()?.strip_prefix(SHARED)
    }
}

impl Listed {
    /// Whether it shares the network of that container.
    pub fn is_networked_through(&self, id: &ContainerId, name: &str) -> bool {
        self.host_config.network_mode.strip_prefix(SHARED).is_some_and(|owner| owner == id.as_str() || owner == name)
    }
}

/// Inspect says `/db:/web/alias`, and create wants `db:alias`.
fn link(inspected: &Value) -> Option<String> {
    let (other, alias) = inspected.as_str()?.split_once(':')?;
    Some(format!("{}:{}", other.trim_start_matches('/'), alias.rsplit('/').next()?))
}

/// Anonymous volumes, and what came from other containers, are named outright, so that no data is left behind.
fn mounts(container: &Container) -> Vec<Value> {
    let mut mounts = container.list("/HostConfig/Mounts").to_vec();
    let binds = container.list("/HostConfig/Binds").iter().filter_map(|bind| bind.as_str()?.split(':').nth(1));
    let bound: Vec<&str> = binds.map(|target| target.trim_end_matches('/')).collect();
    for live in container.list("/Mounts") {
        let target = live["Destination"].as_str().unwrap_or_default();
        let source = match live["Type"].as_str() {
            Some("volume") => &live["Name"],
            Some("bind") => &live["Source"],
            _ => continue,
        };
        let is_same =
            |mount: &&mut Value| mount["Target"].as_str().is_some_and(|at| at.trim_end_matches('/') == target);
        match mounts.iter_mut().find(is_same) {
            Some(asked) if live["Type"] == "volume" => asked["Source"] = source.clone(),
            None if !bound.contains(&target) => mounts.push(
                json!({ "Type": live["Type"], "Source": source, "Target": target, "ReadOnly": live["RW"] == false }),
            ),
            _ => {}
        }
    }
    mounts.sort_by(|a, b| a["Target"].as_str().cmp(&b["Target"].as_str()));
    mounts
}

fn networks(container: &Container) -> Map<String, Value> {
    let attached = container.at("/NetworkSettings/Networks").as_object().into_iter().flatten();
    let endpoints = attached.map(|(network, endpoint)| {
        let aliases = endpoint["Aliases"].as_array().into_iter().flatten();
        let aliases: Vec<&Value> = aliases.filter(|alias| *alias != container.id.short()).collect();
        let (addresses, links, options) = (&endpoint["IPAMConfig"], &endpoint["Links"], &endpoint["DriverOpts"]);
        (network.clone(), json!({ "Aliases": aliases, "IPAMConfig": addresses, "Links": links, "DriverOpts": options }))
    });
    endpoints.collect()
}
