//! Makes a container from a blueprint, in place of another that stays until the new one runs.

use quaymaster_hosts::Connection;
use quaymaster_model::docker::{ApiPath, Blueprint, Container, Phase, parse};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::{Code, Host, Result};
use serde_json::{Value, json};

pub struct Recreation<'a> {
    pub host: &'a Connection,
    pub blueprint: &'a Blueprint,
}

impl Recreation<'_> {
    fn interim_name(&self) -> String {
        format!("{}-quaymaster-new", self.blueprint.name)
    }

    /// The container that has the blueprint's name, once a recreation that was cut off is cleared up.
    pub async fn present(&self) -> Result<Option<Container>> {
        let (view, name): (&dyn Host, _) = (self.host, &self.blueprint.name);
        match (view.find_container(name).await?, view.find_container(&self.interim_name()).await?) {
            (Some(old), Some(unfinished)) => stop_and_remove(self.host, &unfinished).await.map(|()| Some(old)),
            (None, Some(new)) => {
                put_right(self.host, &new, self.blueprint).await?;
                view.find_container(name).await
            }
            (old, None) => Ok(old),
        }
    }

    pub async fn replace(&self, old: Option<&Container>) -> Result<()> {
        let (host, interim) = (self.host, self.interim_name());
        remove(host, &interim).await?;
        let new = self.create(&interim).await?;
        if let Some(old) = old {
            host.send(&EngineCall::stop(old)).await?;
        }
        if self.blueprint.is_running
            && let Err(error) = post(host, ["containers", &new, "start"]).await
        {
            remove(host, &new).await?;
            if let Some(old) = old.filter(|old| old.state().phase() == Phase::Running) {
                // Why the new one failed matters more than whether the old one still starts.
                let _ = post(host, ["containers", old.id.as_str(), "start"]).await;
            }
            return Err(error);
        }
        if let Some(old) = old {
            remove(host, old.id.as_str()).await?;
        }
        rename(host, &new, &self.blueprint.name).await
    }

    pub async fn create(&self, name: &str) -> Result<String> {
        let (view, blueprint): (&dyn Host, _) = (self.host, self.blueprint);
        let mut settings = blueprint.settings.clone();
        // The name is kept where it can be, since update checks go by it.
        let is_pinned = !blueprint.image.as_str().is_empty();
        if is_pinned && view.image_id(blueprint.reference()).await?.as_ref() != Some(&blueprint.image) {
            settings["Image"] = json!(blueprint.image);
        }
        // Podman reports these under cgroup v2, and then cannot start a container that has them.
        let limits = &mut settings["HostConfig"];
        if !limits["MemorySwappiness"].is_null()
            && view.json::<Value>(&ApiPath::new(["info"])).await?["CgroupVersion"] == "2"
        {
            (limits["MemorySwappiness"], limits["OomKillDisable"]) = (Value::Null, Value::Null);
        }
        // Before API 1.44, only one network can be given at first.
        let mode = settings["HostConfig"]["NetworkMode"].as_str().unwrap_or_default().to_owned();
        let mode = if mode == "default" { "bridge" } else { &mode };
        let first = blueprint.networks.keys().find(|network| *network == mode);
        settings["NetworkingConfig"] =
            json!({ "EndpointsConfig": first.map(|name| json!({ name: blueprint.networks[name] })) });
        let create = EngineCall::post(ApiPath::new(["containers", "create"]).query("name", name)).with_body(settings);
        let id = parse::<Value>(&self.host.send(&create).await?)?["Id"].as_str().unwrap_or(name).to_owned();
        for (network, endpoint) in blueprint.networks.iter().filter(|(network, _)| Some(*network) != first) {
            let connect = EngineCall::post(ApiPath::new(["networks", network, "connect"]));
            if let Err(error) =
                self.host.send(&connect.with_body(json!({ "Container": id, "EndpointConfig": endpoint }))).await
            {
                remove(self.host, &id).await?;
                return Err(error);
            }
        }
        Ok(id)
    }
}

/// Gives a container the blueprint's name, and starts or stops it to match.
pub async fn put_right(host: &Connection, container: &Container, blueprint: &Blueprint) -> Result<()> {
    if container.name() != blueprint.name {
        rename(host, container.id.as_str(), &blueprint.name).await?;
    }
    match (container.state().phase(), blueprint.is_running) {
        (Phase::Stopped, true) => post(host, ["containers", container.id.as_str(), "start"]).await,
        (Phase::Running, false) => host.send(&EngineCall::stop(container)).await.map(drop),
        _ => Ok(()),
    }
}

pub async fn stop_and_remove(host: &Connection, container: &Container) -> Result<()> {
    host.send(&EngineCall::stop(container)).await?;
    remove(host, container.id.as_str()).await
}

/// Its volumes stay.
pub async fn remove(host: &Connection, container: &str) -> Result<()> {
    match host.send(&EngineCall::delete(ApiPath::new(["containers", container]).query("force", 1))).await {
        Err(error) if error.code != Code::NotFound => Err(error),
        _ => Ok(()),
    }
}

pub async fn rename(host: &Connection, id: &str, name: &str) -> Result<()> {
    host.send(&EngineCall::post(ApiPath::new(["containers", id, "rename"]).query("name", name))).await.map(drop)
}

async fn post(host: &Connection, route: [&str; 3]) -> Result<()> {
    host.send(&EngineCall::post(ApiPath::new(route))).await.map(drop)
}
