//! Finds stacks where they are: by their containers' labels, in the stacks folders, and in the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quaymaster_model::docker::{Listed, SERVICE_LABEL};
use quaymaster_model::files::{Hash, path};
use quaymaster_model::operation::{OperationFilter, State};
use quaymaster_model::plan::{Condition, Subject, Undo};
use quaymaster_model::stacks::{FOLDER_LABEL, Member, Project, Survey};
use quaymaster_text::compose::{self, ServiceOutline};
use quaymaster_text::nearest::nearest;

use super::project::{self, Trace};
use crate::prelude::*;

const OPERATIONS_RECALLED: u32 = 200;

/// All that was read of a host to find its stacks.
pub struct Scene {
    pub containers: Vec<Listed>,
    pub survey: Survey,
    /// Why no file could be read, if none could.
    pub no_files: Option<Error>,
}

#[derive(Clone)]
pub struct Stack {
    pub name: String,
    pub scene: Arc<Scene>,
    /// Absent if its files are out of reach.
    pub(super) project: Option<Project>,
    /// How it was last deployed, as its containers or the journal say.
    pub(super) trace: Option<Trace>,
    /// The folder of another stack for which Compose would take this one.
    pub(super) namesake: Option<String>,
}

impl Stack {
    /// By name.
    pub async fn all(cx: &Context<'_>) -> Result<(Vec<Self>, Arc<Scene>)> {
        let host = cx.host()?;
        let (containers, ()) = tokio::join!(host.containers(), host.learn_secrets());
        let containers = containers?;
        let mut traces: BTreeMap<String, Option<Trace>> = BTreeMap::new();
        // The list is newest first, and the newest container knows the latest file list.
        for (name, container) in containers.iter().filter_map(|one| Some((one.stack()?, one))) {
            traces.entry(name.to_owned()).or_insert_with(|| Trace::of(name, container));
        }
        let recalled = recall(cx, host, &traces).await;
        let known = traces.values().flatten().chain(&recalled).map(|trace| &trace.project);
        let (survey, no_files) = match survey(host, &known.collect::<Vec<_>>()).await {
            Ok(survey) => (survey, None),
            Err(error) if error.code == Code::NoShell => (Survey::default(), Some(error)),
            Err(error) => return Err(error),
        };
        let scene = Arc::new(Scene { containers, survey, no_files });
        let traced = |name: String, trace: Option<Trace>| {
            let project = trace.as_ref().and_then(|trace| trace.follow(&scene.survey));
            Self { name, scene: scene.clone(), project, trace, namesake: None }
        };
        let mut stacks: Vec<Self> = traces.into_iter().map(|(name, trace)| traced(name, trace)).collect();
        for trace in recalled {
            let stack = traced(trace.project.name.clone(), Some(trace));
            if stack.project.is_some() && stacks.iter().all(|other| other.folder() != stack.folder()) {
                stacks.push(stack);
            }
        }
        let claimed: BTreeSet<String> = stacks.iter().filter_map(|stack| stack.folder().map(str::to_owned)).collect();
        for folder in scene.survey.folders.iter().filter(|folder| !claimed.contains(*folder)) {
            if let Some(project) = project::in_folder(folder, &scene.survey) {
                add_folder(&mut stacks, Self::in_folder(project, &scene));
            }
        }
        stacks.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((stacks, scene))
    }

    pub fn in_folder(project: Project, scene: &Arc<Scene>) -> Self {
        Self { name: project.name.clone(), scene: scene.clone(), project: Some(project), trace: None, namesake: None }
    }

    pub async fn find(cx: &Context<'_>, name: &str) -> Result<Self> {
        Self::among(&Self::all(cx).await?.0, cx.host()?, name).cloned()
    }

    /// By its name, or else by its folder's.
    pub fn among<'a>(stacks: &'a [Self], host: &dyn Host, name: &str) -> Result<&'a Self> {
        let name = name.trim();
        let is_in = |stack: &&Self| stack.folder().is_some_and(|folder| folder == name || path::name(folder) == name);
        let by_name = stacks.iter().find(|stack| stack.name.eq_ignore_ascii_case(name));
        match (by_name, &stacks.iter().filter(is_in).collect::<Vec<_>>()[..]) {
            (Some(stack), _) | (None, &[stack]) => Ok(stack),
            _ if name == "*" => {
                Err(Error::argument("`*` is no stack's name.", "Name them: stack_action takes a list with commas."))
            }
            _ => {
                let next =
                    nearest(name, stacks.iter().map(|stack| stack.name.as_str())).or("list_stacks shows the names.");
                Err(Error::new(Code::NotFound, format!("No stack on {} is called `{name}`.", host.name()), next))
            }
        }
    }

    pub fn project(&self) -> Result<&Project> {
        self.project.as_ref().ok_or_else(|| {
            let next = "It can still be read, started and stopped. To edit or deploy it, reach its folder over SSH, \
                        or mount that at the same path.";
            Error::new(
                Code::Unsupported,
                format!("The files of stack {} are out of reach: {}.", self.name, self.why_out_of_reach()),
                next,
            )
        })
    }

    pub fn why_out_of_reach(&self) -> String {
        let files = self.trace.iter().flat_map(|trace| &trace.project.files);
        match (&self.scene.no_files, files.clone().find(|file| self.scene.survey.file(file).is_none())) {
            (Some(_), _) => "the host has no shell".to_owned(),
            (None, Some(file)) if self.scene.survey.files.contains_key(file) => format!("{file} cannot be read"),
            (None, Some(file)) => format!("{file} is not there"),
            (None, None) => "its containers do not say where they are".to_owned(),
        }
    }

    pub fn folder(&self) -> Option<&str> {
        self.project.as_ref().or(self.trace.as_ref().map(|trace| &trace.project)).map(|project| project.folder.as_str())
    }

    /// By name.
    pub fn members(&self) -> Vec<&Listed> {
        let mut own: Vec<&Listed> =
            self.scene.containers.iter().filter(|one| one.stack() == Some(&self.name)).collect();
        own.sort_by_key(|one| one.name());
        own
    }

    pub fn members_of(&self, services: &[String]) -> Vec<&Listed> {
        self.members().into_iter().filter(|one| services.iter().any(|name| name == service_of(one))).collect()
    }

    /// The containers of the services that a caller has named, or of all.
    pub fn chosen(&self, services: &[String]) -> Result<Vec<&Listed>> {
        let (members, declared) = (self.members(), self.outline().unwrap_or_default());
        let known: Vec<&str> =
            members.iter().map(|one| service_of(one)).chain(declared.iter().map(|it| it.name.as_str())).collect();
        super::require_services(self, services, &known)?;
        Ok(if services.is_empty() { members } else { self.members_of(services) })
    }

    /// That its containers are still these. `meaning` is that of its files, if the plan rests on them.
    pub fn unchanged(&self, meaning: Option<Hash>) -> Condition {
        Condition::Stack {
            name: self.name.clone(),
            members: Member::all_of(&self.name, &self.scene.containers),
            meaning,
        }
    }

    /// Two folders of one name make one project, and each takes the other's containers for orphans.
    pub fn is_from_here(&self, container: &Listed) -> bool {
        container.label(FOLDER_LABEL) == self.folder()
    }

    /// The services that its own files declare, or what is wrong with one of those.
    pub fn outline(&self) -> Result<Vec<ServiceOutline>, String> {
        let mut services: Vec<ServiceOutline> = Vec::new();
        for (project, file) in
            self.project.iter().flat_map(|project| project.files.iter().map(move |file| (project, file)))
        {
            let name = project.short(file);
            let text = project::text(&self.scene.survey, file).ok_or_else(|| format!("{name} cannot be read"))?;
            let outline =
                compose::outline(&text).map_err(|error| format!("{name} line {}: {}", error.line, error.problem))?;
            for service in outline.services {
                match services.iter_mut().find(|known| known.name == service.name) {
                    Some(known) => known.has_profiles |= service.has_profiles,
                    None => services.push(service),
                }
            }
        }
        Ok(services)
    }
}

pub fn service_of(container: &Listed) -> &str {
    container.label(SERVICE_LABEL).unwrap_or(container.name())
}

fn add_folder(stacks: &mut Vec<Stack>, found: Stack) {
    let content = |stack: &Stack| project::text(&stack.scene.survey, stack.project.as_ref()?.files.first()?);
    match stacks.iter_mut().find(|stack| stack.name == found.name) {
        None => stacks.push(found),
        // Its labels hold a path from inside the program that deployed it.
        Some(stack) if stack.project.is_none() => {
            stack.project = found.project.map(|project| Project { is_name_fixed: true, ..project });
        }
        // The same folder, through a link.
        Some(stack) if stack.trace.is_some() && content(stack) == content(&found) => {}
        Some(stack) => {
            let (name, namesake) = (found.folder().unwrap_or_default().to_owned(), stack.folder().map(str::to_owned));
            stacks.push(Stack { name, namesake, ..found });
        }
    }
}

async fn survey(host: &dyn Host, known: &[&Project]) -> Result<Survey> {
    let folders: Vec<&str> = known.iter().map(|project| project.folder.as_str()).collect();
    let named = known.iter().flat_map(|project| project.files.iter().chain(&project.named_env_files));
    let mut files: Vec<&str> = named.map(String::as_str).collect();
    let first = host.compose().survey(&folders, &files).await?;
    // A `.env` can name more files.
    let projects = first.folders.iter().map(|folder| project::new(folder)).chain(known.iter().copied().cloned());
    let more = projects.filter_map(|project| project::usual_files(&project, &first)).flatten();
    let more: Vec<String> = more.filter(|file| !first.files.contains_key(file)).collect();
    if more.is_empty() {
        return Ok(first);
    }
    files.extend(more.iter().map(String::as_str));
    host.compose().survey(&folders, &files).await
}

/// A stack that was taken down has no labels left to say where it is, or under what name its volumes are.
async fn recall(cx: &Context<'_>, host: &dyn Host, running: &BTreeMap<String, Option<Trace>>) -> Vec<Trace> {
    let filter = OperationFilter { stack: None, state: Some(State::Succeeded), limit: OPERATIONS_RECALLED };
    let (mut traces, mut seen) = (Vec::new(), BTreeSet::new());
    for operation in cx.server.operations(filter).await.unwrap_or_default() {
        if let (Subject::Stack(name), Some(ended)) = (&operation.subject, operation.ended)
            && operation.host == *host.name()
            && (operation.members.is_some() || operation.tool == <super::delete::DeleteStack as Tool>::NAME)
            && !running.contains_key(name)
            && seen.insert(name.clone())
            && let Ok(Undo::Return(release)) = cx.server.plan_of(&operation.id).await.map(|plan| plan.undo)
        {
            traces.push(Trace { project: release.project, at: ended.as_second() });
        }
    }
    traces
}
