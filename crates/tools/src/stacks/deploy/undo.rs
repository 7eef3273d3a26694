//! Plans the undo of a deploy or a down, from the release that it recorded.

use std::collections::BTreeSet;

use quaymaster_model::Plan;
use quaymaster_model::context::Server;
use quaymaster_model::docker::{Blueprint, Listed, SERVICE_LABEL};
use quaymaster_model::files::{Content, Kind};
use quaymaster_model::operation::Operation;
use quaymaster_model::plan::{Action, Condition, Subject, Undo};
use quaymaster_model::stacks::{Member, Release, Version};

use super::way_back::WayBack;
use crate::prelude::*;
use crate::stacks::commands::Commands;
use crate::stacks::file;
use crate::stacks::find::service_of;
use crate::stacks::risks::{Risks, removal_of};
use crate::stacks::rollback::downgrade;
use crate::stacks::shape::Shape;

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
    if let Some(first) = steps.first_mut() {
        first.hazards.extend(hazards);
    }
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
