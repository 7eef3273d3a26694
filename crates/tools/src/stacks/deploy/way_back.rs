//! The steps that bring a stack back to a release, after a failed deploy or on request.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::context::Server;
use quaymaster_model::docker::{Blueprint, Listed, Phase, SERVICE_LABEL};
use quaymaster_model::files::{Content, Kind};
use quaymaster_model::operation::Operation;
use quaymaster_model::plan::{Action, Condition, Hazard, Step, Subject, Undo};
use quaymaster_model::stacks::{Member, Release, StackStep, Verify, Version};
use quaymaster_model::{ContainerId, Plan};

use crate::prelude::*;
use crate::stacks::commands::Commands;
use crate::stacks::file;
use crate::stacks::find::service_of;
use crate::stacks::risks::{Risks, removal_of};
use crate::stacks::shape::Shape;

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

pub fn downgrade(services: &str) -> Hazard {
    Hazard::Other(format!("{services} goes back to another image, on data that the later one may have migrated"))
}

/// Fails with `changed_since` unless the stack is as the operation left it.
pub async fn undo(server: &dyn Server, operation: &Operation, release: Release) -> Result<Plan> {
    let (host, id) = (server.host(&operation.host)?, &operation.id);
    let (stack, all) = (operation.stack.clone().unwrap_or_default(), host.containers().await?);
    host.learn_secrets().await;
    let members = Member::all_of(&stack, &all);
    let in_scope = |members: &[Member]| -> Vec<Member> {
        members.iter().filter(|it| release.services.contains(&it.service)).cloned().collect()
    };
    if operation.members.as_ref().is_some_and(|left| in_scope(left) != in_scope(&members)) {
        return Err(Error::changed_since(id, &format!("stack {stack} has been deployed or taken down since")));
    }
    let summary =
        operation.summary.strip_prefix("Undo: ").map_or(format!("Undo: {}", operation.summary), str::to_owned);
    let mut plan = Plan::new(host.name(), Subject::Stack(stack.clone()), summary, Undo::not_planned());
    (plan.stack, plan.undoes) = (Some(stack.clone()), Some(id.clone()));
    let versions = write_back(host, operation, &release.files, &mut plan).await?;

    let listed: Vec<&Listed> = all
        .iter()
        .filter(|it| it.stack() == Some(&stack) && release.services.iter().any(|name| name == service_of(it)))
        .collect();
    let mut present: Vec<Blueprint> =
        host.inspect_all(&listed).await?.iter().map(|one| Blueprint::of(one, &all)).collect();
    present.sort_by(|a, b| a.name.cmp(&b.name));
    let is_back =
        |old: &Blueprint| present.iter().any(|now| now.is_same_version(old) && now.is_running == old.is_running);
    if versions.is_empty() && present.len() == release.containers.len() && release.containers.iter().all(is_back) {
        return Err(Error::new(
            Code::CannotUndo,
            format!("Stack {stack} is as it was before {id}."),
            "Nothing needs doing.",
        ));
    }
    let mut risks = Risks::default();
    for old in &release.containers {
        if host.image(old.image.as_str()).await?.is_none() {
            let message = format!("The image that {} had ({}) is no longer on the host.", old.name, old.image.short());
            return Err(Error::new(Code::CannotUndo, message, "Set the earlier tag with set_service_image instead."));
        }
        let service = old.label(SERVICE_LABEL).unwrap_or(&old.name);
        let now = present.iter().find(|now| now.label(SERVICE_LABEL) == Some(service));
        let (from, to) = (now.map(Shape::of_container).unwrap_or_default(), Shape::of_container(old));
        risks.compare(service, &from, &to);
        if now.is_some_and(|now| now.image != old.image) && to.data().next().is_some() {
            risks.hazards.push(downgrade(service));
        }
    }
    let is_added = |one: &&Listed| {
        release.containers.iter().all(|old| old.name != one.name() && old.label(SERVICE_LABEL) != Some(service_of(one)))
    };
    risks.hazards.extend(removal_of(host, &listed.iter().copied().filter(is_added).collect::<Vec<_>>()).await);

    let commands = Commands::new(host, &stack, &all).await?;
    let way_back = WayBack { host, all: &all, commands: &commands, moving: BTreeSet::new(), ill: Vec::new() };
    let (mut steps, check) = way_back.steps(&Release { files: Vec::new(), ..release.clone() }, &stack).await?;
    let hazards = risks.finish(host).await?.0;
    steps.first_mut().into_iter().for_each(|first| first.hazards.extend(hazards.iter().cloned()));
    plan.steps.extend(steps);
    plan.check.extend(check);
    plan.notes.extend(commands.warning());
    plan.preconditions.push(Condition::Stack { name: stack, members, meaning: None });
    plan.undo =
        Undo::Return(Box::new(Release { containers: present, files: versions, is_reproducible: false, ..release }));
    Ok(plan)
}

/// Returns the versions that undo this undo.
async fn write_back(
    host: &dyn Host,
    operation: &Operation,
    files: &[Version],
    plan: &mut Plan,
) -> Result<Vec<Version>> {
    let mut versions = Vec::new();
    for version in files {
        let head = host.files(&file::place(), None).read(&version.path, file::MOST_BYTES).await?;
        let now = (head.kind == Some(Kind::File)).then_some(&*head.bytes);
        let is = |content: &Option<Content>| content.as_ref().map(|content| &*content.bytes) == now;
        if is(&version.then) {
            continue;
        }
        if !is(&version.afterwards) {
            return Err(Error::changed_since(&operation.id, &format!("{} has changed", version.path)));
        }
        let step = version.reversal();
        step.contents().for_each(|bytes| file::learn(host, bytes));
        plan.preconditions.extend(step.conditions().into_iter().map(Condition::File));
        plan.steps.push(Action::File(step).into());
        versions.push(Version {
            then: version.afterwards.clone(),
            afterwards: version.then.clone(),
            ..version.clone()
        });
    }
    Ok(versions)
}
