//! A stack's files, deployed across the swarm.

use std::collections::BTreeMap;

use quaymaster_model::Plan;
use quaymaster_model::command::{Command, Start};
use quaymaster_model::docker::Blueprint;
use quaymaster_model::docker::swarm::{IMAGE, Kind, Service, SwarmStep};
use quaymaster_model::plan::{Action, Condition, Hazard, Resource, Step, Subject, Undo};
use quaymaster_model::system::DOCKER_VARIABLES;
use quaymaster_text::quote;

use super::change::{apply, has_data, on_failure};
use crate::prelude::*;
use crate::stacks::{Config, Risks, Rollback, Shape, Stack, downgrade};

/// Deploy a stack's saved files (see create_stack) across the swarm. It is verified, and rolled back if it fails.
#[derive(Deserialize, JsonSchema)]
pub struct DeploySwarmStack {
    name: String,
    /// auto keeps a new image that has run on stored data.
    rollback: Option<Rollback>,
}

tool!(DeploySwarmStack, "deploy_swarm_stack", Destructive, OneHost, [Swarm], OPEN_WORLD);

impl DeploySwarmStack {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let (mut present, stack) = tokio::try_join!(host.services(), Stack::find(cx, &self.name))?;
        let (name, config) = (stack.name.as_str(), Config::load(host, &stack, &[]).await?);
        present.retain(|service| service.stack() == Some(name));
        if !config.unset.is_empty() {
            return Err(Error::new(
                Code::EnvMissingVariable,
                format!("Not set: {}.", listed(&config.unset)),
                "Set them with update_stack_env.",
            ));
        }
        if let Some(other) = stack.members().first() {
            return Err(Error::new(
                Code::Conflict,
                format!("Compose runs this stack, as {}.", other.name()),
                "Take it down first.",
            ));
        }
        let mut plan = Plan::new(
            host.name(),
            Subject::Stack(name.to_owned()),
            format!("Deploy stack {name} to the swarm"),
            Undo::not_planned(),
        );
        let mut undo =
            Plan::new(host.name(), plan.subject.clone(), format!("Undo: {}", plan.summary), Undo::not_planned());
        let (mut risks, mut migrating, mut names, mut added) =
            (Risks::default(), BTreeMap::new(), Vec::new(), Vec::new());
        for service in config.services() {
            let (full, image, shape) =
                (format!("{name}_{}", service.name), service.image(), Shape::of_service(service));
            if service.settings["image"].is_null() {
                return Err(Error::new(
                    Code::ComposeInvalid,
                    format!("{} has no image, and Swarm builds none.", service.name),
                    "Build and push one, and name it.",
                ));
            }
            let old = present.iter().find(|old| old.name() == full);
            let before = old.map(shape_of).unwrap_or_default();
            risks.compare(service.name, &before, &shape);
            risks.check_binds(cx, service.name, &before, &shape).await?;
            let image = if image.rsplit('/').next().is_some_and(|last| last.contains(':')) {
                image
            } else {
                format!("{image}:latest")
            };
            match old {
                None => added.push(full.clone()),
                Some(old) if old.image() != image => {
                    plan.notes.push(format!("{}: from {} to {image}", service.name, old.image()));
                    migrating.extend(has_data(old.spec()).then(|| (full.clone(), old.image().to_owned())));
                }
                Some(_) => {}
            }
            undo.preconditions.push(Condition::field(
                Kind::Service.route(&full),
                &format!("/Spec{IMAGE}"),
                image,
                format!("service {full} has changed"),
            ));
            names.push(full);
        }
        let (kept, gone): (Vec<&Service>, Vec<&Service>) =
            present.iter().partition(|old| names.iter().any(|name| name == old.name()));
        let (hazards, notes) = risks.finish(host).await?;
        plan.notes.extend((!added.is_empty()).then(|| format!("New: {}", listed(&added))).into_iter().chain(notes));
        plan.steps.push(Step::from(deployment(host, &stack, &config).await?).risking(hazards));
        plan.check.push(SwarmStep::Converge(names).into());
        if !gone.is_empty() {
            plan.check
                .push(Step::from(SwarmStep::RemoveServices(names_of(&gone))).risking(losses(name, &names_of(&gone))));
        }
        let mut back: Vec<Step> = kept.iter().map(|old| apply(old.name(), old.spec(), None)).collect();
        back.extend((!added.is_empty()).then(|| SwarmStep::RemoveServices(added.clone()).into()));
        back.extend((!kept.is_empty()).then(|| SwarmStep::Converge(names_of(&kept)).into()));
        undo.steps.clone_from(&back);
        if let Some(first) = undo.steps.first_mut() {
            first.hazards.extend(migrating.keys().map(|service| downgrade(service)).chain(losses(name, &added)));
        }
        on_failure(&mut plan, back, migrating, self.rollback);
        plan.preconditions.push(stack.unchanged(Some(config.meaning())));
        plan.stack = Some(name.to_owned());
        Ok(if gone.is_empty() {
            plan.undone_by(undo)
        } else {
            Plan { undo: Undo::impossible("it removes services"), ..plan }
        })
    }
}

fn names_of(services: &[&Service]) -> Vec<String> {
    services.iter().map(|service| service.name().to_owned()).collect()
}

fn losses(stack: &str, services: &[String]) -> Vec<Hazard> {
    let loss = |name: &String| Hazard::Removes {
        resource: Resource::Container(format!("{name}.*")),
        stack: Some(stack.to_owned()),
        bytes: None,
    };
    services.iter().map(loss).collect()
}

fn shape_of(service: &Service) -> Shape {
    let container = &service.spec()["TaskTemplate"]["ContainerSpec"];
    let settings = json!({ "HostConfig": { "Mounts": container["Mounts"], "CapAdd": container["CapabilityAdd"] } });
    Shape::of_container(&Blueprint { settings, ..Blueprint::default() })
}

/// `docker stack` reads no `.env`, so its variables are handed over, but for those that would steer Docker itself.
async fn deployment(host: &dyn Host, stack: &Stack, config: &Config) -> Result<SwarmStep> {
    let project = stack.project()?;
    let steers = |name: &str| {
        DOCKER_VARIABLES.contains(&name) || ["LD_", "DOCKER_", "BASH_"].iter().any(|start| name.starts_with(start))
    };
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') && !name.starts_with(char::is_numeric)
    };
    let variables = config
        .variables
        .clone()
        .into_iter()
        .filter(|(name, _)| is_name(name) && !steers(name) && name != "IFS")
        .collect();
    let files: String = project.files.iter().map(|file| format!(" -c {}", quote::word(project.short(file)))).collect();
    let start =
        Start { is_for_compose: false, ..Start::for_compose(host.system().docker_cli().await?, Some(&project.folder)) };
    let line = format!("docker stack deploy --with-registry-auth{files} {} </dev/null", quote::word(&stack.name));
    Ok(SwarmStep::Deploy { command: Command::of_tool(start, line), variables })
}

/// Remove a stack's services, networks, configs and secrets from the swarm. Its volumes and files stay.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveSwarmStack {
    name: String,
}

tool!(RemoveSwarmStack, "remove_swarm_stack", Destructive, OneHost, [Swarm]);

impl RemoveSwarmStack {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name) = (cx.host()?, self.name.trim());
        let all = host.services().await?;
        let own: Vec<&Service> = all.iter().filter(|service| service.stack() == Some(name)).collect();
        if own.is_empty() {
            return Err(super::missing("stack", name, all.iter().filter_map(Service::stack), "list_swarm_services"));
        }
        let mut plan = Plan::new(
            host.name(),
            Subject::Stack(name.to_owned()),
            format!("Remove stack {name} from the swarm"),
            Undo::impossible("its services and secrets are gone for good"),
        );
        plan.stack = Some(name.to_owned());
        let removal = Step::from(SwarmStep::RemoveServices(names_of(&own))).risking(losses(name, &names_of(&own)));
        Ok(match host.system().docker_cli().await {
            Ok(docker) => {
                let rest = Command::of_tool(
                    Start::for_compose(docker, None),
                    format!("docker stack rm {}", quote::word(name)),
                );
                plan.with(removal).with(Action::Run(rest))
            }
            Err(_) => Plan {
                notes: vec!["This host has no shell, so its networks, configs and secrets stay.".to_owned()],
                ..plan.with(removal)
            },
        })
    }
}
