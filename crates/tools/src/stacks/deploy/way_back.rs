//! The steps that bring a stack back to a release, after a failed deploy or on request.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{Blueprint, Listed, Phase, SERVICE_LABEL};
use quaymaster_model::plan::Step;
use quaymaster_model::stacks::{Release, StackStep, Verify, Version};

use crate::prelude::*;
use crate::stacks::commands::Commands;
use crate::stacks::find::service_of;

pub struct WayBack<'a> {
    pub host: &'a dyn Host,
    pub all: &'a [Listed],
    pub commands: &'a Commands,
    /// The image names that a pull or a build may have moved by then.
    pub moving: BTreeSet<String>,
    /// Containers that were failing as it was, and so prove nothing by failing again.
    pub ill: Vec<ContainerId>,
}

impl WayBack<'_> {
    /// The steps, and their check. `stack` is its name at present.
    pub async fn steps(&self, release: &Release, stack: &str) -> Result<(Vec<Step>, Option<Step>)> {
        let mut steps: Vec<Step> =
            release.files.iter().filter(|it| it.differs()).rev().map(Version::put_back).collect();
        steps.extend(self.container_steps(release, stack).await?);
        let well = release.containers.iter().filter(|one| one.is_running && !self.ill.contains(&one.id));
        let services = services_of(well.clone());
        let spared = well.filter(|one| self.is_running(&one.id)).map(|one| one.id.clone()).collect();
        let verify = Verify { stack: stack.to_owned(), lasting: Vec::new(), services, spared };
        Ok((steps, (!verify.services.is_empty()).then(|| StackStep::Verify(verify).into())))
    }

    fn is_running(&self, id: &ContainerId) -> bool {
        self.all.iter().any(|one| one.id == *id && one.state.phase() == Phase::Running)
    }

    async fn container_steps(&self, release: &Release, stack: &str) -> Result<Vec<Step>> {
        let (had, mut steps) = (services_of(release.containers.iter()), Vec::new());
        let is_concerned =
            |one: &Listed| one.stack() == Some(stack) && release.services.iter().any(|name| name == service_of(one));
        let added: Vec<String> = release.services.iter().filter(|name| !had.contains(name)).cloned().collect();
        if !added.is_empty() {
            steps.push(StackStep::Discard { stack: stack.to_owned(), services: added }.into());
        }
        if had.is_empty() {
            let leaves_none = self.all.iter().all(|one| one.stack() != Some(stack) || is_concerned(one));
            steps.extend(leaves_none.then(|| self.commands.on_containers("down", &[])));
            return Ok(steps);
        }
        let named = release.containers.iter().filter(|one| !one.reference().contains("sha256:"));
        let images: BTreeMap<&str, _> = named.map(|one| (one.reference(), &one.image)).collect();
        let mut afterwards = Vec::new();
        for (reference, image) in images {
            let present = self.host.image_id(reference).await?;
            if self.moving.contains(reference) || present.as_ref() != Some(image) {
                steps.push(StackStep::Tag { image: image.clone(), reference: reference.to_owned() }.into());
            }
            // Or the next deploy of another stack would go back with this one.
            let is_used = |present: &_| self.all.iter().any(|one| one.image_id == *present && !is_concerned(one));
            if let Some(present) = present.filter(|present| present != image && is_used(present)) {
                afterwards.push(StackStep::Tag { image: present, reference: reference.to_owned() }.into());
            }
        }
        // Compose alone can make networks and copy configs in. Whatever it cannot make as it was, the next step does.
        let running = services_of(release.containers.iter().filter(|one| one.is_running));
        let is_down = self.all.iter().all(|one| one.stack() != Some(stack));
        if release.is_reproducible && !running.is_empty() {
            steps.push(self.commands.try_on_files(
                &release.project,
                "up -d --no-deps --no-build --pull never",
                &running,
            ));
        } else if is_down {
            steps.push(self.commands.try_on_files(
                &release.project,
                "up --no-start --no-deps --no-build --pull never",
                &had,
            ));
        }
        if !release.outdated.is_empty() {
            steps.push(self.commands.try_on_files(&release.project, super::FORCE, &release.outdated));
        }
        steps.push(StackStep::Restore { stack: stack.to_owned(), containers: release.containers.clone() }.into());
        steps.extend(afterwards);
        let present: Vec<&Listed> = self.all.iter().filter(|one| is_concerned(one)).collect();
        let parents: Vec<Blueprint> =
            self.host.inspect_all(&present).await?.iter().map(|one| Blueprint::of(one, self.all)).collect();
        steps.extend(
            dependants(self.host, self.all, &parents).await?.into_iter().map(|one| StackStep::Rejoin(one).into()),
        );
        Ok(steps)
    }
}

fn services_of<'a>(containers: impl Iterator<Item = &'a Blueprint>) -> Vec<String> {
    let names: BTreeSet<&str> = containers.filter_map(|one| one.label(SERVICE_LABEL)).collect();
    names.into_iter().map(str::to_owned).collect()
}

/// The other containers that share the network of one of these, by name.
pub async fn dependants(host: &dyn Host, all: &[Listed], parents: &[Blueprint]) -> Result<Vec<Blueprint>> {
    let is_dependant = |one: &&Listed| {
        parents.iter().all(|parent| parent.id != one.id)
            && parents.iter().any(|it| one.is_networked_through(&it.id, &it.name))
    };
    let mut found: Vec<&Listed> = all.iter().filter(is_dependant).collect();
    found.sort_by_key(|one| one.name());
    Ok(host.inspect_all(&found).await?.iter().map(|one| Blueprint::of(one, all)).collect())
}
