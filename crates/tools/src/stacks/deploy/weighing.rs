//! What a deploy puts at risk.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use quaymaster_model::Digest;
use quaymaster_model::docker::Container;
use quaymaster_text::units;

use super::Deploy;
use super::forecast::Fate;
use crate::docker::sizes;
use crate::prelude::*;
use crate::stacks::edit::Validated;
use crate::stacks::find::service_of;
use crate::stacks::risks::Risks;
use crate::stacks::shape::{Shape, Source};
use crate::volumes;

/// Less than this is caches and temporary files.
const NOTABLE_BYTES: u64 = 10 << 20;

impl Deploy<'_> {
    /// Finds what is detached or handed over. Returns the services in which a new image may meet stored data,
    /// with the image that each has now.
    pub(super) async fn weigh(
        &self,
        cx: &Context<'_>,
        configs: &Validated,
        risks: &mut Risks,
    ) -> Result<BTreeMap<String, Option<Digest>>> {
        let (volumes, mut migrating) = (volumes::all(self.host).await?, BTreeMap::new());
        let sees_binds = self.host.own_container(&self.stack.scene.containers).is_none();
        for &service in &self.scope {
            let (name, new) = (service.name, Shape::of_service(service));
            let container = self.containers_of(name).first().copied();
            let mut old = container.map(|one| Shape::of_container(&self.blueprint(one))).unwrap_or_default();
            let declared =
                self.baseline.config.as_ref().or(configs.before.as_ref()).and_then(|config| config.service(name));
            if let Some(declared) = declared.map(Shape::of_service) {
                // Some of these leave no sign on a container, such as a volume that is really a folder of the host.
                if container.is_some() && self.baseline.is_reproducible {
                    old.powers.extend(declared.powers);
                    old.indirect = declared.indirect;
                }
                let is_dropped =
                    |target: &String| declared.mounts.contains_key(target) && !new.mounts.contains_key(target);
                for (target, mount) in old.mounts.iter().filter(|(target, it)| it.holds_data() && is_dropped(target)) {
                    risks.detach(format!("{name} no longer has {} at {target}", mount.source), &mount.source);
                }
                if container.is_none() {
                    old.mounts = declared.mounts;
                }
            }
            // What it borrows from other containers is in its own mounts only once it exists.
            if !service.list("volumes_from").is_empty() {
                old.mounts.retain(|target, _| new.mounts.contains_key(target));
            }
            risks.compare(name, &old, &new);
            let notes_before = risks.notes.len();
            let binds = risks.check_binds(cx, name, &old, &new).await?;
            if !sees_binds {
                risks.notes.truncate(notes_before);
            }
            let is_stored = |(_, source): (&str, &Source)| match source {
                Source::Volume(volume) => volumes.contains_key(volume),
                Source::Bind(at) => binds.contains(at) || !sees_binds,
                Source::Anonymous(volume) => volume.is_some(),
            };
            let has_data = new.data().any(is_stored)
                || old.data().any(|(_, source)| matches!(source, Source::Anonymous(Some(_))))
                || !service.list("volumes_from").is_empty();
            let may_be_new = match container {
                Some(container) => self.may_get_another_image(service, container),
                None => !self.baseline.files.is_empty() && declared.is_none_or(|it| it.image() != service.image()),
            };
            if has_data && may_be_new {
                migrating.insert(name.to_owned(), container.map(Container::image_id));
            }
        }
        for (orphan, container) in
            self.orphans.iter().filter_map(|it| Some((it, self.containers.iter().find(|one| one.id == it.id)?)))
        {
            risks.abandon(service_of(orphan), &Shape::of_container(&self.blueprint(container)), self.config);
        }
        self.weigh_forgotten_volumes(&volumes, risks);
        self.weigh_volume_options(&volumes, risks);
        Ok(migrating)
    }

    /// With no container to compare, a volume that was renamed shows as one to be made beside one that is left over.
    fn weigh_forgotten_volumes(&self, volumes: &BTreeMap<String, Value>, risks: &mut Risks) {
        let sources = |service| Shape::of_service(service).mounts.into_values().map(|mount| mount.source);
        let used: Vec<Source> = self.config.services().flat_map(sources).collect();
        let mut fresh =
            self.scope.iter().filter(|it| self.containers_of(it.name).is_empty()).copied().flat_map(sources);
        if fresh.any(|source| matches!(source, Source::Volume(name) if !volumes.contains_key(&name))) {
            let own = volumes.iter().filter(|(_, volume)| volumes::is_of(volume, &self.project.name));
            for source in own.map(|(name, _)| Source::Volume(name.clone())).filter(|source| !used.contains(source)) {
                if !risks.has_detached(&source) {
                    risks.detach(format!("the stack starts with a new volume, and without its {source}"), &source);
                }
            }
        }
    }

    /// Compose never changes a volume that exists.
    fn weigh_volume_options(&self, volumes: &BTreeMap<String, Value>, risks: &mut Risks) {
        let keys =
            self.scope.iter().flat_map(|service| service.list("volumes")).filter_map(|mount| mount["source"].as_str());
        for declared in keys.map(|key| self.config.volume(key)).filter(|declared| declared["external"] != true) {
            let Some((name, volume)) = declared["name"].as_str().and_then(|name| volumes.get_key_value(name)) else {
                continue;
            };
            let options = |all: &Value| all.as_object().cloned().unwrap_or_default();
            let note =
                format!("Volume {name} keeps the driver_opts that it was made with. For new ones, give it a new name.");
            if options(&declared["driver_opts"]) != options(&volume["Options"]) && !risks.notes.contains(&note) {
                risks.notes.push(note);
            }
        }
    }

    /// What a container has written outside its mounts goes with it.
    pub(super) async fn weigh_layers(&self, fates: &BTreeMap<&str, Fate>) -> Vec<String> {
        let replaced = fates.iter().filter(|(_, fate)| fate.may_recreate());
        let notes = replaced.flat_map(|(service, _)| self.containers_of(service)).map(|container| async {
            let bytes = sizes::container(self.host, &container.id).await.filter(|&bytes| bytes >= NOTABLE_BYTES)?;
            Some(format!(
                "{} has written {} outside its mounts, which a recreate loses for good.",
                container.name(),
                units::bytes(bytes)
            ))
        });
        join_all(notes.collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }
}
