//! Starts, stops, restarts and takes down a stack's containers as they are, without applying its files.

use std::collections::BTreeSet;

use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, Blueprint, Container, Listed, Phase, SERVICE_LABEL};
use quaymaster_model::plan::{Action, Condition, EngineCall, Hazard, Resource, Step, Subject, Undo};
use quaymaster_model::stacks::{Release, StackStep, Verify, in_start_order};

use super::commands::Commands;
use super::config::Config;
use super::find::Stack;
use super::project;
use super::risks::{self, removal_of};
use super::shape::{Shape, Source};
use crate::docker::sizes;
use crate::prelude::*;
use crate::volumes;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Switch {
    Start,
    Stop,
    Restart,
}

/// Some of a stack's services, or all, with their containers in the order in which they start.
pub struct Selection<'a> {
    host: &'a dyn Host,
    stack: &'a Stack,
    is_whole: bool,
    listed: Vec<&'a Listed>,
    containers: Vec<Container>,
    /// Absent on a host without a shell or Compose, where the Engine is called instead.
    commands: Option<Commands>,
}

impl<'a> Selection<'a> {
    pub async fn new(host: &'a dyn Host, stack: &'a Stack, services: &[String]) -> Result<Self> {
        let listed = stack.chosen(services)?;
        let mut containers = host.inspect_all(&listed).await?;
        let blueprints: Vec<Blueprint> =
            containers.iter().map(|one| Blueprint::of(one, &stack.scene.containers)).collect();
        let order = in_start_order(&blueprints);
        containers.sort_by_key(|container| order.iter().position(|one| one.id == container.id));
        let commands = match Commands::new(host, &stack.name, &stack.scene.containers).await {
            Err(error) if matches!(error.code, Code::NoShell | Code::DockerUnavailable) => None,
            commands => Some(commands?),
        };
        Ok(Self { host, stack, is_whole: services.is_empty(), listed, containers, commands })
    }

    pub fn is_empty(&self) -> bool {
        self.containers.is_empty()
    }

    pub fn blueprints(&self) -> Vec<Blueprint> {
        self.containers.iter().map(|one| Blueprint::of(one, &self.stack.scene.containers)).collect()
    }

    pub fn plan(&self, verb: &str, undo: Undo) -> Plan {
        let name = &self.stack.name;
        let part = if self.is_whole { String::new() } else { format!("{} in ", listed(services_of(&self.containers))) };
        let mut plan =
            Plan::new(self.host.name(), Subject::Stack(name.clone()), format!("{verb} {part}stack {name}"), undo);
        plan.preconditions.push(self.stack.unchanged(None));
        plan.stack = Some(name.clone());
        plan.notes.extend(self.commands.as_ref().and_then(Commands::warning));
        plan
    }

    /// None if there is nothing to do.
    pub async fn switch(&self, switch: Switch) -> Result<Option<Plan>> {
        let is_running = |container: &Container| container.state().phase() != Phase::Stopped;
        let declared = self.stack.outline().unwrap_or_default();
        let is_optional = |container: &Container| {
            self.is_whole && declared.iter().any(|it| it.has_profiles && Some(it.name.as_str()) == service(container))
        };
        // A profile that was stopped on its own stays so. One that was stopped with the stack comes back with it.
        let is_stack_up = self.containers.iter().any(is_running);
        let is_concerned = |container: &&Container| match switch {
            Switch::Stop => is_running(container),
            Switch::Start if is_running(container) => false,
            Switch::Start | Switch::Restart => is_running(container) || !(is_stack_up && is_optional(container)),
        };
        let concerned: Vec<Container> = self.containers.iter().filter(is_concerned).cloned().collect();
        if concerned.is_empty() {
            return Ok(None);
        }
        let mut plan = self.switching(switch, &concerned);
        let stopped: Vec<&Container> = concerned.iter().filter(|one| !is_running(one)).collect();
        let wanted = stopped.iter().flat_map(|one| one.host_ports());
        if let Some((port, holder)) =
            self.host.taken_port(&wanted.collect::<Vec<_>>(), &self.stack.scene.containers, &|_| false).await
        {
            return Err(port.taken_by(self.host, &holder));
        }
        let opposite = match switch {
            Switch::Start => Some((Switch::Stop, Phase::Running)),
            Switch::Stop => Some((Switch::Start, Phase::Stopped)),
            Switch::Restart => None,
        };
        if let Some((opposite, phase)) = opposite {
            let mut undo = self.switching(opposite, &concerned);
            // A job may well have finished.
            let lasting = concerned.iter().filter(|one| phase == Phase::Stopped || one.is_server());
            undo.preconditions.extend(lasting.map(|one| Condition::container(one, phase)));
            plan.undo = Undo::By(Box::new(undo));
        }
        Ok(Some(plan))
    }

    fn switching(&self, switch: Switch, concerned: &[Container]) -> Plan {
        let mut plan =
            self.plan(&switch.to_string(), Undo::Impossible("a restart leaves nothing to put back".to_owned()));
        let (verb, services) = (switch.to_string().to_lowercase(), services_of(concerned));
        plan.steps = self.steps(&verb, concerned);
        let all = &self.stack.scene.containers;
        let is_dependant = |other: &&Listed| {
            concerned.iter().all(|one| one.id != other.id)
                && other.state.phase() == Phase::Running
                && concerned.iter().any(|one| other.is_networked_through(&one.id, one.name()))
        };
        let mut dependants: Vec<&Listed> = all.iter().filter(is_dependant).collect();
        dependants.sort_by_key(|one| one.name());
        if switch == Switch::Stop {
            plan.notes.extend(
                dependants.iter().map(|one| format!("{} shares a network that stops with it.", one.in_words())),
            );
            return plan;
        }
        // A container that starts gets a new network, which only a restart lets the others join.
        for dependant in dependants {
            let restart = EngineCall::post(ApiPath::new(["containers", dependant.id.as_str(), "restart"]));
            plan.steps.push(Action::Engine(restart).into());
            plan.notes.push(format!("{} shares the network, and is restarted too.", dependant.in_words()));
        }
        let lasting: Vec<Container> = concerned.iter().filter(|one| one.is_server()).cloned().collect();
        let verify =
            Verify { stack: self.stack.name.clone(), services, lasting: services_of(&lasting), spared: Vec::new() };
        plan.check.push(StackStep::Verify(verify).into());
        plan
    }

    fn steps(&self, verb: &str, concerned: &[Container]) -> Vec<Step> {
        let Some(commands) = &self.commands else {
            let call = |one: &Container| {
                EngineCall::post(ApiPath::new(["containers", one.id.as_str(), verb])).waiting_for(one, None)
            };
            let mut steps: Vec<Step> = concerned.iter().map(|one| Action::Engine(call(one)).into()).collect();
            if verb == "stop" {
                steps.reverse();
            }
            return steps;
        };
        let (verb, services) = (if verb == "restart" { "restart --no-deps" } else { verb }, services_of(concerned));
        // Hooks are all that Compose cannot read from the containers.
        let has_hooks = |file: &String| {
            project::text(&self.stack.scene.survey, file)
                .is_some_and(|text| text.contains("pre_stop") || text.contains("post_start"))
        };
        let declared = self.stack.outline().unwrap_or_default();
        let are_declared = services.iter().all(|name| declared.iter().any(|service| service.name == *name));
        vec![match self.stack.project.as_ref().filter(|project| are_declared && project.files.iter().any(has_hooks)) {
            Some(project) => commands.on_files(project, verb, &services),
            None => commands.on_containers(verb, &services),
        }]
    }

    /// Removes the containers, and with `remove_volumes` the volumes that only they use.
    pub async fn removal(&self, plan: &mut Plan, remove_volumes: bool) -> Result<()> {
        let (name, services) = (&self.stack.name, services_of(&self.containers));
        let removal = match self.commands.as_ref().filter(|_| self.is_whole) {
            Some(commands) => commands.on_containers("down", &[]),
            None => StackStep::Discard { stack: name.clone(), services }.into(),
        };
        plan.steps.push(removal.risking(removal_of(self.host, &self.listed).await));

        let all = volumes::all(self.host).await?;
        let mounts = self.blueprints().into_iter().flat_map(|one| Shape::of_container(&one).mounts.into_values());
        let mounted: Vec<Source> = mounts.map(|mount| mount.source).collect();
        let is_own = |(volume, about): &(&String, &Value)| {
            let is_in_scope = self.is_whole || mounted.contains(&Source::Volume((*volume).clone()));
            (volumes::is_of(about, name) && is_in_scope)
                || mounted.contains(&Source::Anonymous(Some((*volume).clone())))
        };
        let own: Vec<_> = all.iter().filter(is_own).collect();
        if own.is_empty() {
            return Ok(());
        }
        let (usage, mut kept) = (sizes::volumes(self.host).await, Vec::new());
        for (volume, about) in own {
            let bytes = usage.get(volume).and_then(|volume| volume.bytes);
            let users =
                ApiPath::new(["containers", "json"]).query("all", 1).query("filters", json!({ "volume": [volume] }));
            let users: Vec<Listed> = if remove_volumes { self.host.json(&users).await? } else { Vec::new() };
            match users.iter().find(|user| self.listed.iter().all(|own| own.id != user.id)) {
                Some(user) => plan.notes.push(format!("Volume {volume} is kept, as {} uses it.", user.in_words())),
                None if remove_volumes => plan.steps.push(Step {
                    action: Action::Engine(EngineCall {
                        deadline_seconds: 3600,
                        ..EngineCall::delete(ApiPath::new(["volumes", volume]))
                    }),
                    hazards: vec![Hazard::Removes {
                        resource: Resource::Volume(volume.clone()),
                        stack: Some(name.clone()),
                        bytes,
                    }],
                }),
                None if volumes::is_of(about, name) => kept.push(format!("{volume} ({})", risks::size(bytes))),
                None => {
                    plan.notes.push(format!(
                        "Anonymous volume {volume} ({}) is kept, but a new deploy will not find it.",
                        risks::size(bytes)
                    ));
                }
            }
        }
        plan.notes.extend((!kept.is_empty()).then(|| format!("Volumes are kept: {}.", listed(kept))));
        Ok(())
    }

    pub async fn down(&self, remove_volumes: bool) -> Result<Plan> {
        let mut plan = self.plan("Take down", Undo::Impossible("its files are out of reach".to_owned()));
        self.removal(&mut plan, remove_volumes).await?;
        if plan.hazards().any(|hazard| matches!(hazard, Hazard::Removes { resource: Resource::Volume(_), .. })) {
            plan.undo = Undo::Impossible("the volumes are gone for good".to_owned());
        } else if let Some(project) = &self.stack.project {
            let services = services_of(&self.containers);
            let in_step = match Config::load(self.host, self.stack, &[]).await {
                Ok(config) => config.compare(self.host, self.stack).await?.in_step,
                Err(_) => Default::default(),
            };
            let is_reproducible = services.iter().all(|service| in_step.contains(service));
            let files = super::deploy::unchanged_files(self.stack, self.host).await?;
            let release = Release {
                project: project.clone(),
                services,
                containers: self.blueprints(),
                files,
                is_reproducible,
                outdated: Vec::new(),
            };
            plan.undo = Undo::Return(Box::new(release));
        }
        Ok(plan)
    }
}

fn service(container: &Container) -> Option<&str> {
    container.label(SERVICE_LABEL)
}

fn services_of(containers: &[Container]) -> Vec<String> {
    let names: BTreeSet<&str> = containers.iter().filter_map(service).collect();
    names.into_iter().map(str::to_owned).collect()
}
