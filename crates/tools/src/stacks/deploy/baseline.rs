//! The files from which the running containers were made, which need not be those on disk.

use jiff::Timestamp;
use quaymaster_model::docker::{Container, SERVICE_LABEL};
use quaymaster_model::files::{Change, Content, Links};
use quaymaster_model::operation::{OperationFilter, State};
use quaymaster_model::stacks::{Draft, Project, Version};
use quaymaster_text::dotenv::{EnvFile, Variables};
use quaymaster_text::mask::is_secret_variable;

use crate::prelude::*;
use crate::stacks::config::{Comparison, Config};
use crate::stacks::edit::{Edit, Validated};
use crate::stacks::file;
use crate::stacks::find::Stack;

const MOST_EDITS: u32 = 100;

pub struct Baseline {
    /// What those files say, if they are known.
    pub config: Option<Config>,
    /// Only where it is not the stack's present one.
    pub project: Option<Project>,
    /// The files that a rollback puts back: those that Quaymaster changed, and never a person's own edit.
    pub files: Vec<Version>,
    pub is_reproducible: bool,
    /// With the files that are to be deployed.
    pub comparison: Comparison,
}

impl Baseline {
    pub async fn find(
        cx: &Context<'_>,
        edit: &Edit<'_>,
        configs: &Validated,
        containers: &[Container],
    ) -> Result<Self> {
        let (host, stack) = (cx.host()?, edit.stack);
        let of_before = async {
            match configs.before.as_ref().filter(|_| !edit.is_empty()) {
                Some(before) => before.compare(host, stack).await,
                None => Ok(Comparison::default()),
            }
        };
        let (comparison, of_before) = tokio::try_join!(configs.after.compare(host, stack), of_before)?;
        let explains_all = |Comparison { in_step, .. }: &Comparison| {
            containers.iter().all(|container| container.label(SERVICE_LABEL).is_some_and(|name| in_step.contains(name)))
        };
        let is_reproducible =
            !containers.is_empty() && explains_all(if edit.is_empty() { &comparison } else { &of_before });
        let files = if edit.is_creation() { Vec::new() } else { edit.versions() };
        let mut baseline = Self { config: None, project: None, files, is_reproducible, comparison };
        if is_reproducible || edit.is_creation() {
            return Ok(Self { config: configs.before.clone(), ..baseline });
        }

        let now = unchanged_files(stack, host).await?;
        let earlier = before_edits(cx, stack, containers, &now).await?;
        // A file may have joined the stack since.
        let deployed = stack
            .trace
            .as_ref()
            .map(|trace| &trace.project)
            .filter(|it| Some(&it.files) != stack.project.as_ref().map(|it| &it.files));
        if earlier.is_empty() && deployed.is_none() {
            let has_worked = containers.is_empty() && (stack.trace.is_some() || !edit.is_empty());
            return Ok(Self { config: configs.before.clone().filter(|_| has_worked), ..baseline });
        }
        let then = Stack { project: deployed.cloned().or(stack.project.clone()), ..stack.clone() };
        let draft =
            |version: &Version| Draft { path: version.named.clone(), bytes: version.then.clone().map(|it| it.bytes) };
        let Ok(config) = Config::load(host, &then, &earlier.iter().map(draft).collect::<Vec<_>>()).await else {
            return Ok(baseline);
        };
        if containers.is_empty() && stack.trace.is_none() {
            // It has never run, so the earlier files are no better than these.
            baseline.config = Some(config);
        } else if explains_all(&config.compare(host, stack).await?) {
            for version in earlier {
                match baseline.files.iter_mut().find(|own| own.path == version.path) {
                    Some(own) => own.then = version.then,
                    None => baseline.files.push(version),
                }
            }
            (baseline.config, baseline.project, baseline.is_reproducible) =
                (Some(config), deployed.cloned(), !containers.is_empty());
        }
        Ok(baseline)
    }

    /// A database takes its password when it first starts, and a rollback leaves its volume. Returns the keys that stay.
    pub fn keep_new_secrets(&mut self, env_files: &[String], is_in_use: bool) -> Vec<String> {
        let read = |content: &Option<Content>| {
            let file = EnvFile::read(content.as_ref().map_or(&[], |content| &content.bytes)).ok()?;
            Some(Variables::new(Vec::new(), file))
        };
        let mut kept = Vec::new();
        for version in self.files.iter_mut().filter(|version| env_files.contains(&version.named)) {
            let (Some(mut then), Some(afterwards)) = (read(&version.then), read(&version.afterwards)) else { continue };
            let (old, new, count) = (then.values(), afterwards.values(), kept.len());
            for (key, value) in afterwards.keys().into_iter().filter_map(|key| Some((key, new.get(key)?))) {
                let is_new = old.get(key).is_none_or(|old| old.is_empty() || (!is_in_use && old != value));
                if is_new && is_secret_variable(key, value) && then.set(key, value).is_ok() {
                    kept.push(key.to_owned());
                }
            }
            if kept.len() > count {
                version.then = then.files().last().map(|file| Content::shown(file.bytes().to_vec()));
            }
        }
        kept
    }
}

/// The stack's files as they were found, each as a version that stays the same.
pub async fn unchanged_files(stack: &Stack, host: &dyn Host) -> Result<Vec<Version>> {
    let (survey, files, mut versions) = (&stack.scene.survey, host.files(&file::place(), None), Vec::new());
    for named in stack.project()?.all_files() {
        if survey.files.get(&named).is_none_or(Option::is_some) {
            let content = survey.file(&named).map(|file| Content::shown(file.bytes.clone()));
            let path = files.locate(&named, Links::Follow).await?.path;
            versions.push(Version { named, path, then: content.clone(), afterwards: content });
        }
    }
    Ok(versions)
}

/// Each file as it was before the edits that were saved since the last deploy.
async fn before_edits(
    cx: &Context<'_>,
    stack: &Stack,
    containers: &[Container],
    now: &[Version],
) -> Result<Vec<Version>> {
    let host = cx.host()?;
    let clock_lead = host.engine().await?.now.duration_since(Timestamp::now());
    let deployed = containers.iter().filter_map(|container| container.time("/Created")).max().map(|at| at - clock_lead);
    let filter = OperationFilter { stack: Some(stack.name.clone()), state: Some(State::Succeeded), limit: MOST_EDITS };
    let operations = cx.server.operations(filter).await?.into_iter().filter(|operation| operation.host == *host.name());
    let bytes = |content: &Option<Content>| content.as_ref().map(|content| content.bytes.clone());
    let mut versions = now.to_vec();
    for operation in operations.take_while(|operation| operation.ended > deployed && operation.members.is_none()) {
        let Ok(plan) = cx.server.plan_of(&operation.id).await else { break };
        for step in plan.file_changes().rev() {
            if let Change::Write { before, after } = &step.change
                && let Some(version) =
                    versions.iter_mut().find(|it| it.path == step.path && bytes(&it.then) == bytes(after))
            {
                version.then.clone_from(before);
            }
        }
    }
    versions.retain(|version| bytes(&version.then) != bytes(&version.afterwards));
    Ok(versions)
}
