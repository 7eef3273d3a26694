//! What a change from one shape to another leaves behind or hands over.

use futures_util::future::join_all;
use quaymaster_model::docker::{Listed, STACK_LABEL};
use quaymaster_model::files::Links;
use quaymaster_model::plan::{Hazard, Resource};
use quaymaster_text::units;

use super::config::Config;
use super::file;
use super::shape::{Shape, Source, power_of};
use crate::docker::sizes;
use crate::prelude::*;

#[derive(Default)]
pub struct Risks {
    /// In words, with where its data is.
    detached: Vec<(String, Source)>,
    pub hazards: Vec<Hazard>,
    pub notes: Vec<String>,
}

impl Risks {
    pub fn compare(&mut self, service: &str, old: &Shape, new: &Shape) {
        for power in new.powers.difference(&old.powers) {
            self.hazards.push(Hazard::Other(format!("{service} gets {power}, which hands it the host")));
        }
        for (target, source) in old.data() {
            match (source, new.mounts.get(target).map(|mount| &mount.source)) {
                (_, Some(now)) if now == source => {}
                // A container's may come from its image, and then Compose hands it on.
                (Source::Anonymous(Some(_)), None) | (Source::Anonymous(_), Some(Source::Anonymous(_))) => {}
                _ => self.detach(format!("{service} no longer has {source} at {target}"), source),
            }
        }
    }

    /// For a service that goes: its data, unless another service takes that over.
    pub fn abandon(&mut self, service: &str, old: &Shape, config: &Config) {
        let taken: Vec<Source> =
            config.services().flat_map(|it| Shape::of_service(it).mounts.into_values()).map(|it| it.source).collect();
        for (target, source) in
            old.data().filter(|(_, source)| matches!(source, Source::Anonymous(_)) || !taken.contains(source))
        {
            self.detach(format!("{service} goes, and leaves {source} at {target}"), source);
        }
    }

    pub fn detach(&mut self, words: String, source: &Source) {
        if self.detached.iter().all(|(known, _)| *known != words) {
            self.detached.push((words, source.clone()));
        }
    }

    pub fn has_detached(&self, source: &Source) -> bool {
        self.detached.iter().any(|(_, known)| known == source)
    }

    /// Looks at the binds that a service did not have, since a path can be missing, or a link to anywhere.
    /// Returns those that exist.
    pub async fn check_binds(
        &mut self,
        cx: &Context<'_>,
        service: &str,
        old: &Shape,
        new: &Shape,
    ) -> Result<Vec<String>> {
        let host = cx.host()?;
        let (files, fence) = (host.files(&file::place(), None), cx.server.fence(host.name(), &file::place()).await?);
        let files = &files;
        let looks = new.binds().map(|(at, mount)| async move { (at, mount, files.locate(at, Links::Follow).await) });
        let mut existing = Vec::new();
        for (at, mount, located) in join_all(looks).await {
            // What this user cannot look into, Docker still can.
            let Ok(located) = located else {
                existing.push(at.to_owned());
                continue;
            };
            match located.metadata {
                Some(_) => existing.push(at.to_owned()),
                None => self
                    .notes
                    .push(format!("{service}: {at} does not exist. Docker mounts an empty folder for it, or fails.")),
            }
            if old.binds().any(|(_, had)| had.source == mount.source && had.is_writable >= mount.is_writable) {
                continue;
            }
            let is_own =
                fence.holds_own(&located.path) || fence.clone().for_stacks().check_reach(&located.path).is_err();
            let power =
                power_of(&located.path, mount.is_writable).or(is_own.then(|| "Quaymaster's own files".to_owned()));
            if let Some(power) = power.filter(|power| !new.powers.contains(power)) {
                self.hazards
                    .push(Hazard::Other(format!("{service} gets {power} through {at}, which hands it the host")));
            }
        }
        Ok(existing)
    }

    /// Measures what is detached. What was never made is no loss.
    pub async fn finish(mut self, host: &dyn Host) -> Result<(Vec<Hazard>, Vec<String>)> {
        if !self.detached.is_empty() {
            let (volumes, files) = (sizes::volumes(host).await, host.files(&file::place(), None));
            for (what, source) in self.detached {
                let bytes = match &source {
                    Source::Bind(at) if files.locate(at, Links::Follow).await.is_ok_and(|it| it.metadata.is_none()) => {
                        continue;
                    }
                    Source::Bind(at) => host.compose().disk_use(&[at]).await?[0],
                    Source::Volume(name) | Source::Anonymous(Some(name)) => match volumes.get(name) {
                        None if !volumes.is_empty() || !crate::volumes::all(host).await?.contains_key(name) => continue,
                        volume => volume.and_then(|volume| volume.bytes),
                    },
                    Source::Anonymous(None) => None,
                };
                self.hazards.push(Hazard::Deletes { what, extent: format!("{}, left unused", size(bytes)) });
            }
        }
        Ok((self.hazards, self.notes))
    }
}

pub fn size(bytes: Option<u64>) -> String {
    bytes.map_or("size unknown".to_owned(), units::bytes)
}

pub async fn removal_of(host: &dyn Host, containers: &[&Listed]) -> Vec<Hazard> {
    let hazards = containers.iter().map(|one| async {
        let (resource, stack) = (Resource::Container(one.name().to_owned()), one.label(STACK_LABEL).map(str::to_owned));
        Hazard::Removes { resource, stack, bytes: sizes::container(host, &one.id).await }
    });
    join_all(hazards).await
}
