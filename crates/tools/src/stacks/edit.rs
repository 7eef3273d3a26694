//! New content for a stack's files, and the plan that validates and saves it.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::Plan;
use quaymaster_model::fence::Fence;
use quaymaster_model::files::{Change, Content, Links, Planner, path};
use quaymaster_model::plan::{Hazard, Subject};
use quaymaster_model::stacks::{DEFAULT_FILES, Draft, OVERRIDE_FILES, Version};
use quaymaster_text::mask::is_secret_variable;
use quaymaster_text::{compose, dotenv};

use super::config::{self, Config};
use super::deploy::{Deploy, Options};
use super::file::{self, Role, StackFile};
use super::find::Stack;
use super::project;
use super::risks::Risks;
use super::shape::{Shape, Source};
use crate::prelude::*;
use crate::volumes;

pub struct Edit<'a> {
    pub(super) stack: &'a Stack,
    writes: Vec<(StackFile, Vec<u8>)>,
    notes: Vec<String>,
    hazards: Vec<Hazard>,
    /// Its deploy archives the volumes first.
    pub backup: bool,
}

/// What Compose makes of the files before the edit, if they are valid, and after it.
pub struct Validated {
    pub before: Option<Config>,
    pub after: Config,
}

impl<'a> Edit<'a> {
    pub fn new(stack: &'a Stack) -> Self {
        Self { stack, writes: Vec::new(), notes: Vec::new(), hazards: Vec::new(), backup: false }
    }

    /// Nothing is written if nothing differs.
    pub fn write(&mut self, file: StackFile, bytes: Vec<u8>) {
        if file.content() != bytes || (file.bytes.is_none() && file.role == Role::Compose) {
            self.writes.push((file, bytes));
        }
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Names the variables that go, and the secrets that change, as a diff shows only their masks.
    pub fn note_variables(&mut self, old: &[u8], new: &[u8]) {
        let variables = |bytes| -> BTreeMap<String, String> {
            let entries = dotenv::parse(&String::from_utf8_lossy(bytes), &|_| None).unwrap_or_default();
            entries.into_iter().map(|entry| (entry.key, entry.value.unwrap_or_default())).collect()
        };
        let (old, new) = (variables(old), variables(new));
        let gone = listed(old.keys().filter(|key| !new.contains_key(*key)));
        let is_changed = |(key, value): &(&String, &String)| {
            is_secret_variable(key, value) && new.get(*key).is_some_and(|now| now != *value)
        };
        let changed = listed(old.iter().filter(is_changed).map(|(key, _)| key));
        self.notes.extend((!gone.is_empty()).then(|| format!("Variables that go: {gone}.")));
        self.notes.extend((!changed.is_empty()).then(|| format!("Secrets that change: {changed}.")));
    }

    /// Makes the plan need a person.
    pub fn warn(&mut self, hazard: String) {
        self.hazards.push(Hazard::Other(hazard));
    }

    pub async fn plan(mut self, cx: &Context<'_>, summary: String, deploy: bool) -> Result<Outcome> {
        if deploy {
            let options = Options { backup: self.backup, ..Options::default() };
            return Ok(Deploy::plan(cx, &self, &options, format!("{summary}, and deploy it")).await?.into());
        }
        if self.writes.is_empty() {
            return Ok(Answer::new(json!({ "stack": self.stack.name, "note": "There is nothing to change." })).into());
        }
        let (hazards, notes) = self.review(cx).await?;
        self.hazards.extend(hazards);
        self.notes.extend(notes);
        self.note("Nothing is deployed yet: stack_action(action=deploy) does that.".to_owned());
        Ok(self.saving(cx.host()?, &self.stack.name, summary).await?.into())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub(super) fn is_creation(&self) -> bool {
        let first = self.stack.project.as_ref().and_then(|project| project.files.first());
        self.writes.iter().any(|(file, _)| Some(&file.named) == first && file.bytes.is_none())
    }

    pub(super) fn drafts(&self) -> Vec<Draft> {
        self.writes
            .iter()
            .map(|(file, bytes)| Draft { path: file.named.clone(), bytes: Some(bytes.clone().into()) })
            .collect()
    }

    pub(super) fn versions(&self) -> Vec<Version> {
        let version = |(file, bytes): &(StackFile, Vec<u8>)| Version {
            named: file.named.clone(),
            path: file.path.clone(),
            then: file.bytes.clone().map(Content::shown),
            afterwards: Some(Content::shown(bytes.clone())),
        };
        self.writes.iter().map(version).collect()
    }

    pub(super) async fn validate(&self, host: &dyn Host) -> Result<Validated> {
        for (file, bytes) in &self.writes {
            if bytes.len() as u64 > file::MOST_BYTES {
                return Err(file::too_large(&file.named));
            }
            if file.role == Role::Env {
                file::learn(host, bytes);
                // Included from the Compose text, it could have Compose fill in and report another env file's values.
                if compose::outline(&String::from_utf8_lossy(bytes))
                    .is_ok_and(|it| it.has_include || !it.services.is_empty())
                {
                    return Err(Error::argument("`env` holds Compose text.", "Give it KEY=value lines."));
                }
            }
        }
        let drafts = self.drafts();
        let before = async {
            if self.is_empty() || self.is_creation() { None } else { Config::load(host, self.stack, &[]).await.ok() }
        };
        let (before, after) = tokio::join!(before, Config::load(host, self.stack, &drafts));
        let after = after?;
        Ok(Validated { before: if self.is_empty() { Some(after.clone()) } else { before }, after })
    }

    /// What saving would set up for the next deploy, whoever makes that.
    pub(super) async fn review(&self, cx: &Context<'_>) -> Result<(Vec<Hazard>, Vec<String>)> {
        let host = cx.host()?;
        match self.validate(host).await {
            // Variables can be set one at a time, and whatever is wrong with the other files.
            Err(error) if self.only_sets_variables() && Config::load(host, self.stack, &[]).await.is_err() => {
                Ok((Vec::new(), vec![format!("The stack is still not valid: {}", error.message)]))
            }
            validated => self.assess(cx, &validated?).await,
        }
    }

    fn only_sets_variables(&self) -> bool {
        let is_sound = |bytes| dotenv::parse(&String::from_utf8_lossy(bytes), &|_| None).is_ok();
        self.writes.iter().all(|(file, bytes)| file.role == Role::Env && is_sound(bytes))
    }

    pub(super) async fn assess(&self, cx: &Context<'_>, configs: &Validated) -> Result<(Vec<Hazard>, Vec<String>)> {
        let (host, Validated { before, after }) = (cx.host()?, configs);
        let mut risks = Risks::default();
        for service in after.services() {
            let old = before.as_ref().and_then(|config| config.service(service.name)).map(Shape::of_service);
            let (old, new) = (old.unwrap_or_default(), Shape::of_service(service));
            risks.compare(service.name, &old, &new);
            risks.check_binds(cx, service.name, &old, &new).await?;
        }
        self.check_name(host, &mut risks).await?;
        let gone = before.iter().flat_map(Config::services).filter(|service| after.service(service.name).is_none());
        for service in gone {
            risks.notes.push(format!("{} is no longer in the files.", service.name));
            risks.abandon(service.name, &Shape::of_service(service), after);
        }
        let known = before.as_ref().map(|config| config.unset.clone()).unwrap_or_default();
        let newly: BTreeSet<&String> = after.unset.difference(&known).collect();
        risks
            .notes
            .extend((!newly.is_empty()).then(|| format!("Not set, which will stop a deploy: {}.", listed(&newly))));
        risks.notes.extend(unset_note(after.unset.intersection(&known)));
        risks.finish(host).await
    }

    /// A stack's volumes go by its name.
    pub(super) async fn check_name(&self, host: &dyn Host, risks: &mut Risks) -> Result<()> {
        let project = self.stack.project()?;
        let old = project::own_name(project, &self.stack.scene.survey);
        let new = project::own_name(project, &config::as_drafted(self.stack, &self.drafts()));
        if old == new || new == self.stack.name || self.is_creation() {
            return Ok(());
        }
        let name = &self.stack.name;
        if project.is_name_fixed {
            let words = format!(
                "the files rename the project to {new}: it stays {name} here, but Compose run by hand would start a second stack"
            );
            risks.hazards.push(Hazard::Other(words));
        }
        for (volume, _) in volumes::all(host).await?.into_iter().filter(|(_, it)| volumes::is_of(it, name)) {
            risks.detach(
                format!("under the name {new}, the stack no longer has volume {volume}"),
                &Source::Volume(volume),
            );
        }
        Ok(())
    }

    /// The plan that writes the files and does no more.
    pub(super) async fn saving(&self, host: &dyn Host, stack: &str, summary: String) -> Result<Plan> {
        let (place, fence) = (file::place(), Fence::default());
        let mut planner = Planner::new(host, &place, &fence);
        planner.make_parents(self.writes.first().map_or(&[], |(file, _)| &file.missing_parents));
        for Version { path, then, afterwards, .. } in self.versions() {
            planner.push(&path, Change::Write { before: then, after: afterwards });
        }
        let mut plan = Plan {
            subject: Subject::Stack(stack.to_owned()),
            stack: Some(stack.to_owned()),
            ..planner.finish(summary, "")
        };
        // If a later file cannot be written, the earlier ones must not stay.
        if self.writes.len() > 1 {
            plan.on_failure.splice(..0, self.versions().iter().rev().map(Version::put_back));
        }
        plan.steps.last_mut().into_iter().for_each(|last| last.hazards.extend(self.hazards.iter().cloned()));
        plan.notes.extend(self.notes.iter().cloned());
        if !self.is_empty() && host.system().docker_cli().await?.needs_sudo {
            plan.notes.push("The files are written as root.".to_owned());
        }
        Ok(plan)
    }
}

pub fn unset_note<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    Some(listed(names)).filter(|names| !names.is_empty()).map(|names| format!("Not set, as before, so blank: {names}."))
}

/// Validates a file tool's write if it goes to a stack's Compose file, and makes it take its turn with the stack's.
pub async fn check_file_change(cx: &Context<'_>, plan: &mut Plan) -> Result<()> {
    let Some(step) = plan.file_changes().next_back() else { return Ok(()) };
    let Change::Write { before, after: Some(after) } = &step.change else { return Ok(()) };
    let is_yaml = [".yaml", ".yml"].iter().any(|ending| step.path.to_lowercase().ends_with(ending));
    // Compose's errors would tell of a file that only root may read.
    if step.place.container.is_some() || !is_yaml || after.is_hidden {
        return Ok(());
    }
    // Without Docker there are no stacks.
    let Ok((stacks, scene)) = Stack::all(cx).await else { return Ok(()) };
    let (files, name) = (cx.host()?.files(&file::place(), None), path::name(&step.path));
    let old = before.as_ref().map(|content| &content.bytes);
    for (stack, project) in stacks.iter().filter_map(|stack| Some((stack, stack.project.as_ref()?))) {
        let may_join =
            old.is_none() && !project.are_files_fixed && [DEFAULT_FILES, OVERRIDE_FILES].concat().contains(&name);
        let alike =
            project.files.iter().filter(|file| old.is_some() && scene.survey.file(file).map(|it| &it.bytes) == old);
        for named in alike.cloned().chain(may_join.then(|| path::join(&project.folder, name))) {
            if !files.locate(&named, Links::Follow).await.is_ok_and(|located| located.path == step.path) {
                continue;
            }
            let mut edit = Edit::new(stack);
            edit.write(StackFile::read(cx, &named, Role::Compose).await?, after.bytes.to_vec());
            let (hazards, notes) = edit.review(cx).await?;
            plan.steps.last_mut().into_iter().for_each(|last| last.hazards.extend(hazards.iter().cloned()));
            plan.notes.extend(notes);
            plan.notes
                .push(format!("Compose accepts it. stack_action(name={}, action=deploy) applies it.", stack.name));
            plan.stack = Some(stack.name.clone());
            return Ok(());
        }
    }
    Ok(())
}
