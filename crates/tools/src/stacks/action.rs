use std::collections::BTreeSet;

use quaymaster_model::docker::{Phase, SERVICE_LABEL};
use quaymaster_model::plan::Subject;
use quaymaster_model::{ContainerId, Plan};

use super::Rollback;
use super::deploy::{self, Deploy, Options};
use super::edit::Edit;
use super::find::Stack;
use super::lifecycle::{Selection, Switch};
use crate::docker::batch;
use crate::prelude::*;

const MOST_STACKS: usize = 100;

/// Act on a stack. A deploy is verified, and rolled back if it fails. update pulls first; *-updates take only services with a new image.
#[derive(Deserialize, JsonSchema)]
pub struct StackAction {
    /// One, or a comma list.
    name: String,
    action: Verb,
    #[serde(default)]
    services: Vec<String>,
    #[serde(default)]
    build: bool,
    #[serde(default)]
    pull: bool,
    #[serde(default)]
    force_recreate: bool,
    /// For down.
    #[serde(default)]
    remove_volumes: bool,
    /// auto keeps a new image that has run on stored data.
    rollback: Option<Rollback>,
    /// Archive its volumes first, so that a failure rolls back data too.
    #[serde(default)]
    backup: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Verb {
    Deploy,
    Start,
    Stop,
    Restart,
    Down,
    Pull,
    Update,
    PullUpdates,
    DeployUpdates,
}

/// A plan, or why none is needed.
enum Planned {
    Plan(Box<Plan>),
    Nothing(String),
}

tool!(StackAction, "stack_action", Destructive, OneHost, [Core, Stacks], OPEN_WORLD);

impl StackAction {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        self.check_options()?;
        let (host, (all, _)) = (cx.host()?, Stack::all(cx).await?);
        let mut stacks: Vec<&Stack> = Vec::new();
        for name in batch::names(&self.name) {
            let stack = Stack::among(&all, host, name)?;
            if stacks.iter().all(|known| known.name != stack.name) {
                stacks.push(stack);
            }
        }
        if !(1..=MOST_STACKS).contains(&stacks.len()) {
            return Err(Error::argument(
                format!("`name` must name from 1 to {MOST_STACKS} stacks."),
                "list_stacks shows the names.",
            ));
        }
        let (mut plans, mut notes) = (Vec::new(), Vec::new());
        for stack in &stacks {
            match self.plan(cx, stack).await {
                Ok(Planned::Plan(plan)) => plans.push(*plan),
                Ok(Planned::Nothing(why)) => notes.push(format!("{}: {why}", stack.name)),
                Err(error) if stacks.len() > 1 => {
                    return Err(Error { message: format!("{}: {}", stack.name, error.message), ..error });
                }
                Err(error) => return Err(error),
            }
        }
        let Some(mut plan) = batch::as_one(host, plans, Subject::Stack, &format!("Run {} on stacks", self.action))
        else {
            return Ok(Answer::new(json!({ "note": notes })).into());
        };
        plan.notes.extend(notes);
        Ok(plan.into())
    }

    fn check_options(&self) -> Result<()> {
        let deploys = matches!(self.action, Verb::Deploy | Verb::Update | Verb::DeployUpdates);
        let options = [
            ("build", self.build, deploys),
            ("pull", self.pull, deploys || matches!(self.action, Verb::Pull | Verb::PullUpdates)),
            ("force_recreate", self.force_recreate, deploys),
            ("backup", self.backup, deploys),
            ("remove_volumes", self.remove_volumes, self.action == Verb::Down),
        ];
        match options.into_iter().find(|&(_, is_set, fits)| is_set && !fits) {
            Some((name, ..)) => {
                Err(Error::argument(format!("`{name}` does not go with {}.", self.action), "Leave it out."))
            }
            None => Ok(()),
        }
    }

    async fn plan(&self, cx: &Context<'_>, stack: &Stack) -> Result<Planned> {
        if let Some(folder) = &stack.namesake {
            let message = format!("Compose gives {folder} the same name, and would act on that stack's containers.");
            return Err(Error::new(
                Code::Conflict,
                message,
                "Give this one a `name:` of its own with update_stack_files.",
            ));
        }
        let services =
            self.services.iter().flat_map(|names| names.split(',')).map(str::trim).filter(|name| !name.is_empty());
        let services: Vec<String> = services.map(str::to_owned).collect();
        let switch = match self.action {
            Verb::Start => Some(Switch::Start),
            Verb::Stop => Some(Switch::Stop),
            Verb::Restart => Some(Switch::Restart),
            Verb::Down => None,
            Verb::PullUpdates | Verb::DeployUpdates => return self.plan_updates(cx, stack, services).await,
            Verb::Deploy | Verb::Update | Verb::Pull => return self.plan_on_files(cx, stack, services).await,
        };
        let selection = Selection::new(cx.host()?, stack, &services).await?;
        let plan = match switch {
            Some(Switch::Start | Switch::Restart) if selection.is_empty() => {
                return Err(Error::new(
                    Code::NotRunning,
                    format!("Stack {} has no such containers.", stack.name),
                    "Use deploy.",
                ));
            }
            Some(switch) => selection.switch(switch).await?,
            None if selection.is_empty() && !self.remove_volumes => None,
            None => Some(selection.down(self.remove_volumes).await?),
        };
        Ok(plan.map_or(Planned::Nothing("It is so already.".to_owned()), |plan| Planned::Plan(Box::new(plan))))
    }

    async fn plan_on_files(&self, cx: &Context<'_>, stack: &Stack, services: Vec<String>) -> Result<Planned> {
        let part = if services.is_empty() { String::new() } else { format!("{} in ", listed(&services)) };
        let target = format!("{part}stack {}", stack.name);
        let options = Options {
            services,
            build: self.build,
            pull: self.pull || self.action != Verb::Deploy,
            force_recreate: self.force_recreate,
            rollback: self.rollback.unwrap_or_default(),
            backup: self.backup,
        };
        let plan = match self.action {
            Verb::Pull | Verb::PullUpdates => {
                deploy::pull(cx, stack, &options, format!("Pull the images of {target}")).await?
            }
            Verb::Deploy => Some(Deploy::plan(cx, &Edit::new(stack), &options, format!("Deploy {target}")).await?),
            _ => Some(Deploy::plan(cx, &Edit::new(stack), &options, format!("Update {target}")).await?),
        };
        Ok(plan.map_or(Planned::Nothing("None of its images comes from a registry.".to_owned()), |plan| {
            Planned::Plan(Box::new(plan))
        }))
    }

    async fn plan_updates(&self, cx: &Context<'_>, stack: &Stack, services: Vec<String>) -> Result<Planned> {
        stack.project()?;
        let mut members = stack.chosen(&services)?;
        // An update must not start what somebody has stopped.
        members.retain(|one| self.action == Verb::PullUpdates || one.state.phase() != Phase::Stopped);
        let containers = cx.host()?.inspect_all(&members).await?;
        let due = crate::images::due(cx, &containers).await?;
        let service = |id: &ContainerId| {
            containers.iter().find(|one| one.id == *id).and_then(|one| one.label(SERVICE_LABEL)).unwrap_or_default()
        };
        let available: BTreeSet<&str> = due.available.iter().map(service).collect();
        let mut unknown: Vec<String> =
            due.unknown.iter().map(|(id, why)| format!("{} could not be checked: {why}", service(id))).collect();
        unknown.dedup();
        if available.is_empty() {
            let nothing = if containers.is_empty() { "Nothing of it runs." } else { "No update is known." };
            return Ok(Planned::Nothing([nothing.to_owned()].into_iter().chain(unknown).collect::<Vec<_>>().join(" ")));
        }
        let mut planned = self.plan_on_files(cx, stack, available.into_iter().map(str::to_owned).collect()).await?;
        if let Planned::Plan(plan) = &mut planned {
            plan.notes.extend(unknown);
        }
        Ok(planned)
    }
}

/// Start, stop, restart, recreate, pull or update one service of a stack.
#[derive(Deserialize, JsonSchema)]
pub struct ServiceAction {
    name: String,
    service: String,
    action: ServiceVerb,
    rollback: Option<Rollback>,
    #[serde(default)]
    backup: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ServiceVerb {
    Start,
    Stop,
    Restart,
    Recreate,
    Pull,
    Update,
}

tool!(ServiceAction, "service_action", Destructive, OneHost, [Stacks], OPEN_WORLD);

impl ServiceAction {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        if self.service.trim_matches([',', ' ']).is_empty() {
            return Err(Error::argument("`service` is empty.", "Name one, or use stack_action for all."));
        }
        let action = match self.action {
            ServiceVerb::Start => Verb::Start,
            ServiceVerb::Stop => Verb::Stop,
            ServiceVerb::Restart => Verb::Restart,
            ServiceVerb::Recreate => Verb::Deploy,
            ServiceVerb::Pull => Verb::Pull,
            ServiceVerb::Update => Verb::Update,
        };
        let (name, services, rollback) = (self.name, vec![self.service], self.rollback);
        let force_recreate = self.action == ServiceVerb::Recreate;
        StackAction {
            name,
            action,
            services,
            build: false,
            pull: false,
            force_recreate,
            remove_volumes: false,
            rollback,
            backup: self.backup,
        }
        .run(cx)
        .await
    }
}
