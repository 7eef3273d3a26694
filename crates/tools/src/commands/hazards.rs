//! What a destructive command puts at risk, by name where that can be told.

use quaymaster_model::docker::STACK_LABEL;
use quaymaster_model::plan::{Hazard, Resource, ResourceKind};
use quaymaster_text::shell::{Danger, Kind, Removed};

use crate::docker::sizes;
use crate::prelude::*;

pub async fn hazards(dangers: Vec<Danger>, host: &dyn Host) -> Vec<Hazard> {
    let removes_volume = |removed: &Removed| volume_name(removed).is_some();
    let volumes = if dangers.iter().flat_map(|danger| &danger.removes).any(removes_volume) {
        sizes::volumes(host).await
    } else {
        Default::default()
    };
    let mut hazards = Vec::new();
    for danger in dangers {
        hazards.push(Hazard::Other(danger.what));
        for removed in danger.removes {
            if let Some(name) = volume_name(&removed) {
                let known = volumes.get(name).cloned().unwrap_or_default();
                hazards.push(Hazard::Removes {
                    resource: Resource::Volume(name.to_owned()),
                    stack: known.stack,
                    bytes: known.bytes,
                });
                continue;
            }
            hazards.push(match (removed.kind, removed.name) {
                (Kind::Container, Some(name)) => container(name, host).await,
                (Kind::Stack, Some(name)) => {
                    Hazard::Removes { resource: Resource::Stack(name), stack: None, bytes: None }
                }
                (Kind::Container, None) => Hazard::RemovesUnnamed(ResourceKind::Container),
                (Kind::Stack, None) => Hazard::RemovesUnnamed(ResourceKind::Stack),
                (Kind::Volume, _) => Hazard::RemovesUnnamed(ResourceKind::Volume),
                (Kind::Path, _) => continue,
            });
        }
    }
    if hazards.iter().any(|hazard| matches!(hazard, Hazard::RemovesUnnamed(ResourceKind::Volume))) {
        let better = "volumes that nobody has seen listed: prune what=volumes and stack_action remove_volumes name each with its size, and remove only those";
        hazards.push(Hazard::Other(better.to_owned()));
    }
    hazards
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
