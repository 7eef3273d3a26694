//! What a destructive command puts at risk, by name where that can be told.

use std::collections::BTreeSet;

use quaymaster_model::docker::STACK_LABEL;
use quaymaster_model::plan::{Hazard, Resource, ResourceKind};
use quaymaster_text::shell::{Danger, Kind, Removed};

use crate::docker::sizes;
use crate::prelude::*;

const UNLISTED: &str = "all the data in those volumes is deleted for good, and they cannot all be listed here: \
    prune what=volumes and stack_action remove_volumes name each with its size, and remove only those";

pub async fn hazards(dangers: Vec<Danger>, host: &dyn Host) -> Vec<Hazard> {
    let removes_volume = |removed: &Removed| volume_name(removed).is_some();
    let names_volumes = |danger: &Danger| danger.removes.iter().any(removes_volume) || emptied_stack(danger).is_some();
    let volumes = if dangers.iter().any(names_volumes) { sizes::volumes(host).await } else { Default::default() };
    let volume = |name: &str| {
        let known = volumes.get(name).cloned().unwrap_or_default();
        Hazard::Removes { resource: Resource::Volume(name.to_owned()), stack: known.stack, bytes: known.bytes }
    };
    let mut hazards = Vec::new();
    for danger in dangers {
        hazards.push(Hazard::Other(danger.what.clone()));
        if let Some(stack) = emptied_stack(&danger) {
            let own = volumes.iter().filter(|(_, known)| known.stack.as_deref() == Some(stack));
            let names: BTreeSet<&str> = own.map(|(name, _)| name.as_str()).collect();
            hazards.extend(names.into_iter().map(volume));
        }
        for removed in danger.removes {
            if let Some(name) = volume_name(&removed) {
                hazards.push(volume(name));
                continue;
            }
            match (removed.kind, removed.name.clone()) {
                (Kind::Container, Some(name)) => hazards.push(container(name, host).await),
                (Kind::Stack, Some(name)) => {
                    hazards.push(Hazard::Removes { resource: Resource::Stack(name), stack: None, bytes: None });
                }
                _ => hazards.extend(unnamed(&removed)),
            }
        }
    }
    if hazards.iter().any(|hazard| matches!(hazard, Hazard::RemovesUnnamed(ResourceKind::Volume))) {
        hazards.push(Hazard::Other(UNLISTED.to_owned()));
    }
    hazards
}

/// A removal by its kind alone.
pub fn unnamed(removed: &Removed) -> Option<Hazard> {
    Some(Hazard::RemovesUnnamed(match removed.kind {
        Kind::Container => ResourceKind::Container,
        Kind::Stack => ResourceKind::Stack,
        Kind::Volume => ResourceKind::Volume,
        Kind::Path => volume_name(removed).map(|_| ResourceKind::Volume)?,
    }))
}

/// The stack of `compose -p NAME down -v`. Its anonymous volumes go too, but have no label to be found by.
fn emptied_stack(danger: &Danger) -> Option<&str> {
    match &danger.removes[..] {
        [Removed { kind: Kind::Stack, name }, Removed { kind: Kind::Volume, name: None }] => name.as_deref(),
        _ => None,
    }
}

/// Deleting a volume's folder is removing the volume.
fn volume_name(removed: &Removed) -> Option<&str> {
    let name = removed.name.as_deref()?;
    match removed.kind {
        Kind::Volume => Some(name),
        Kind::Path => name.split_once("/docker/volumes/")?.1.split('/').next().filter(|volume| !volume.is_empty()),
        Kind::Container | Kind::Stack => None,
    }
}

/// The command may give an id, but protection goes by name and stack.
async fn container(reference: String, host: &dyn Host) -> Hazard {
    let Ok(Some(found)) = host.container_by_id(&quaymaster_model::ContainerId::new(&reference)).await else {
        return Hazard::Removes { resource: Resource::Container(reference), stack: None, bytes: None };
    };
    let (stack, bytes) = (found.label(STACK_LABEL).map(str::to_owned), sizes::container(host, &found.id).await);
    Hazard::Removes { resource: Resource::Container(found.name().to_owned()), stack, bytes }
}
