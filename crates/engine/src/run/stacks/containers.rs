//! Makes and removes a stack's containers without Compose, which knows only the files as they are now.

use std::collections::BTreeMap;

use quaymaster_hosts::Connection;
use quaymaster_model::Digest;
use quaymaster_model::docker::{Blueprint, Container, Phase, SERVICE_LABEL};
use quaymaster_model::stacks::in_start_order;
use quaymaster_model::{Host, Result};

use super::verify::members;
use crate::run::recreate::{self, Recreation};

pub async fn migrated(host: &dyn Host, stack: &str, images: &BTreeMap<String, Option<Digest>>) -> Result<Vec<String>> {
    let containers = members(host, stack, None).await?;
    let has_run_another = |service: &String, earlier: &Option<Digest>| {
        let mut own = containers.iter().filter(|container| container.label(SERVICE_LABEL) == Some(service));
        own.any(|container| container.time("/State/StartedAt").is_some() && Some(container.image_id()) != *earlier)
    };
    Ok(images.iter().filter(|(service, image)| has_run_another(service, image)).map(|(name, _)| name.clone()).collect())
}

pub async fn discard(host: &Connection, stack: &str, services: &[String]) -> Result<Option<String>> {
    let doomed = members(host, stack, Some(services)).await?;
    for container in &doomed {
        recreate::stop_and_remove(host, container).await?;
    }
    let names: Vec<&str> = doomed.iter().map(Container::name).collect();
    Ok((!names.is_empty()).then(|| format!("removed {}", names.join(", "))))
}

pub async fn restore(host: &Connection, stack: &str, wanted: &[Blueprint]) -> Result<Option<String>> {
    let services: Vec<String> = wanted.iter().filter_map(|one| one.label(SERVICE_LABEL)).map(str::to_owned).collect();
    let present = members(host, stack, Some(&services)).await?;
    let survivor = |wanted: &Blueprint| {
        let fitting = present.iter().filter(|container| wanted.is_same_version(&Blueprint::of(container, &[])));
        fitting.max_by_key(|container| (container.id == wanted.id, container.name() == wanted.name))
    };
    let kept: Vec<&Container> = wanted.iter().filter_map(survivor).collect();
    // These go first, as one may hold a port or a name that another is to have back.
    for container in present.iter().filter(|container| kept.iter().all(|kept| kept.id != container.id)) {
        recreate::stop_and_remove(host, container).await?;
    }
    for blueprint in in_start_order(wanted) {
        match survivor(blueprint) {
            Some(container) if !is_cut_off(host, container, blueprint).await? => {
                recreate::put_right(host, container, blueprint).await?;
            }
            old => Recreation { host, blueprint }.replace(old).await?,
        }
    }
    let stopped: Vec<&str> = wanted.iter().filter(|it| !it.is_running).map(|it| it.name.as_str()).collect();
    Ok((!stopped.is_empty()).then(|| format!("Stopped, as when this was planned: {}", stopped.join(", "))))
}

/// The engine keeps the id of the container whose network is shared, so a restart cannot find a new one.
async fn is_cut_off(host: &dyn Host, container: &Container, blueprint: &Blueprint) -> Result<bool> {
    let Some(name) = blueprint.network_parent() else { return Ok(false) };
    let Some(parent) = host.find_container(name).await? else { return Ok(false) };
    let is_joined = container.text("/HostConfig/NetworkMode") == Some(&format!("container:{}", parent.id));
    let is_older = container.time("/State/StartedAt") < parent.time("/State/StartedAt");
    Ok(!is_joined || (is_older && container.state().phase() != Phase::Stopped))
}

pub async fn rejoin(host: &Connection, blueprint: &Blueprint) -> Result<Option<String>> {
    let (name, recreation) = (&blueprint.name, Recreation { host, blueprint });
    let Some(container) = recreation.present().await? else { return Ok(None) };
    if !is_cut_off(host, &container, blueprint).await? {
        return Ok(None);
    }
    recreation.replace(Some(&container)).await?;
    Ok(Some(format!("{name} is recreated on the network of {}", blueprint.network_parent().unwrap_or_default())))
}
