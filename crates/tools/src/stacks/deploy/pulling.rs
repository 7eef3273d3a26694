//! The images of a stack's services: which are on the host, and which can be pulled.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use quaymaster_model::Digest;
use quaymaster_model::Plan;
use quaymaster_model::plan::{Step, Subject, Undo};
use quaymaster_model::stacks::Project;

use super::{Options, scope};
use crate::prelude::*;
use crate::stacks::commands::Commands;
use crate::stacks::config::{Config, Service};
use crate::stacks::find::Stack;

pub struct Images {
    /// By reference.
    ids: BTreeMap<String, Digest>,
    pulled: Vec<String>,
    /// Services whose image was built or loaded here. A registry's image of that name would be somebody else's.
    local: Vec<String>,
}

impl Images {
    pub async fn of(host: &dyn Host, services: &[Service<'_>]) -> Result<Self> {
        let references: Vec<String> = services.iter().map(Service::image).collect();
        let look = |reference| async move {
            match host.image(reference).await {
                // Compose says best what is wrong with a name.
                Err(error) if error.code == Code::DockerError => Ok(None),
                found => found,
            }
        };
        let found = try_join_all(references.iter().map(|reference| look(reference))).await?;
        let mut images = Self { ids: BTreeMap::new(), pulled: Vec::new(), local: Vec::new() };
        for ((service, reference), image) in services.iter().zip(&references).zip(found) {
            let has_no_origin = image.as_ref().is_some_and(|it| it["RepoDigests"].as_array().is_none_or(Vec::is_empty));
            let names_a_registry = reference.split_once('/').is_some_and(|(start, _)| start.contains(['.', ':']));
            let is_local = service.is_built()
                || service.settings["pull_policy"] == "never"
                || (has_no_origin && !names_a_registry);
            if is_local { &mut images.local } else { &mut images.pulled }.push(service.name.to_owned());
            images.ids.extend(image.and_then(|image| Some((reference.clone(), Digest::new(image["Id"].as_str()?)))));
        }
        Ok(images)
    }

    pub fn id(&self, reference: &str) -> Option<Digest> {
        self.ids.get(reference).cloned()
    }

    pub fn is_pulled(&self, service: &str) -> bool {
        self.pulled.iter().any(|name| name == service)
    }

    pub fn pull_step(&self, commands: &Commands, project: &Project, notes: &mut Vec<String>) -> Option<Step> {
        notes.extend(
            (!self.local.is_empty())
                .then(|| format!("Not pulled, as their images were made here: {}.", listed(&self.local))),
        );
        (!self.pulled.is_empty()).then(|| commands.on_files(project, "pull", &self.pulled))
    }
}

/// None if nothing can be pulled.
pub async fn pull(cx: &Context<'_>, stack: &Stack, options: &Options, summary: String) -> Result<Option<Plan>> {
    let (host, name) = (cx.host()?, &stack.name);
    let config = Config::load(host, stack, &[]).await?;
    let mut services = scope(stack, &config, &options.services)?;
    services.retain(|it| options.services.is_empty() || options.services.iter().any(|name| name == it.name));
    let commands = Commands::new(host, name, &stack.scene.containers).await?;
    let undo = Undo::Impossible("it changes no container".to_owned());
    let mut plan =
        Plan { stack: Some(name.clone()), ..Plan::new(host.name(), Subject::Stack(name.clone()), summary, undo) };
    plan.preconditions.push(stack.unchanged(Some(config.meaning())));
    plan.steps.extend(Images::of(host, &services).await?.pull_step(&commands, stack.project()?, &mut plan.notes));
    Ok((!plan.steps.is_empty()).then_some(plan))
}
