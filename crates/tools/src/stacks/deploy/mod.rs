//! Plans a deploy: write, pull, `up`, verify, and the way back if that fails.

mod baseline;
mod forecast;
mod obstacles;
mod pulling;
mod undo;
mod way_back;
mod weighing;

use std::collections::BTreeMap;

use quaymaster_model::Digest;
use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, Archive, Blueprint, Container, DockerStep, Listed, Phase, SERVICE_LABEL};
use quaymaster_model::files::{Expected, FileCondition, Hash};
use quaymaster_model::plan::{Condition, Hazard, Step, Undo};
use quaymaster_model::stacks::{Member, Project, Release, StackStep, Verify};

pub use baseline::unchanged_files;
pub use pulling::pull;
pub use undo::undo;
pub use way_back::dependants;

use super::commands::Commands;
use super::config::{Config, Service};
use super::edit::{Edit, Validated};
use super::file;
use super::find::{Stack, service_of};
use super::risks::{Risks, removal_of};
use super::rollback::{ROLLED_BACK, Rollback};
use super::shape::Shape;
use crate::prelude::*;
use baseline::Baseline;
use forecast::Fate;
use pulling::Images;
use way_back::WayBack;

const FORCE: &str = "up -d --no-deps --force-recreate";

#[derive(Default)]
pub struct Options {
    /// Empty: the whole stack.
    pub services: Vec<String>,
    pub build: bool,
    pub pull: bool,
    pub force_recreate: bool,
    pub rollback: Rollback,
    pub backup: bool,
}

pub struct Deploy<'a> {
    host: &'a dyn Host,
    stack: &'a Stack,
    options: &'a Options,
    project: Project,
    config: &'a Config,
    /// The services that Compose is to bring up.
    scope: Vec<Service<'a>>,
    /// The containers of services that the files no longer have.
    orphans: Vec<&'a Listed>,
    /// Those of the scope, and the orphans.
    containers: Vec<Container>,
    baseline: Baseline,
    images: Images,
    commands: Commands,
    /// Empty unless a backup is asked for.
    archives: Vec<Archive>,
}

impl<'a> Deploy<'a> {
    pub async fn plan(cx: &Context<'_>, edit: &Edit<'_>, options: &Options, summary: String) -> Result<Plan> {
        let (host, stack) = (cx.host()?, edit.stack);
        let configs = edit.validate(host).await?;
        let mut deploy = Deploy::gather(cx, edit, &configs, options).await?;
        let fates = deploy.forecast();
        let mut plan = edit.saving(host, &deploy.project.name, summary).await?;
        plan.notes.extend(fates.iter().filter_map(|(service, fate)| fate.in_words(service)));
        plan.notes.extend(deploy.check_variables(configs.before.as_ref())?);
        deploy.check_obstacles(&fates).await?;

        let mut risks = Risks::default();
        let mut migrating = deploy.weigh(cx, &configs, &mut risks).await?;
        if options.backup {
            let is_saved = |one: &&Container| crate::volumes::unsaved(one).is_empty();
            migrating.retain(|service, _| !deploy.containers_of(service).iter().all(is_saved));
            plan.notes.extend(deploy.containers.iter().filter_map(crate::volumes::unsaved_note));
        }
        edit.check_name(host, &mut risks).await?;
        let (hazards, notes) = risks.finish(host).await?;
        plan.notes.extend(deploy.weigh_layers(&fates).await);
        deploy.add_steps(&mut plan, &fates, hazards).await?;
        plan.notes.extend(notes.into_iter().chain(deploy.commands.warning()));
        let is_new_store =
            |it: &Service<'_>| matches!(fates[it.name], Fate::Create) && Shape::of_service(*it).data().next().is_some();
        if deploy.scope.iter().any(is_new_store) {
            let kept =
                listed(deploy.baseline.keep_new_secrets(&deploy.project.env_files(), !deploy.containers.is_empty()));
            plan.notes
                .extend((!kept.is_empty()).then(|| format!("A rollback keeps {kept}, on which new data may depend.")));
        }
        deploy.add_way_back(&mut plan, edit, migrating).await?;

        for version in unchanged_files(stack, host).await?.into_iter().filter(|_| !edit.is_creation()) {
            let expected =
                version.then.map_or(Expected::Nothing, |content| Expected::Content(Hash::of(&content.bytes)));
            plan.preconditions.push(Condition::File(FileCondition {
                place: file::place(),
                path: version.path,
                expected,
            }));
        }
        // A rollback stops what is recorded as stopped, so that must still be true. By name, as a rejoin changes ids.
        for one in deploy.containers.iter().filter(|one| one.state().phase() == Phase::Stopped) {
            let (route, otherwise) = (
                ApiPath::new(["containers", one.name(), "json"]),
                format!("container {} is no longer stopped", one.name()),
            );
            plan.preconditions.push(Condition::field(route, "/State/Running", false, otherwise));
        }
        let (name, meaning) = (deploy.project.name, Some(configs.after.meaning()));
        plan.preconditions.push(Condition::Stack {
            members: Member::all_of(&name, &stack.scene.containers),
            name,
            meaning,
        });
        Ok(plan)
    }

    async fn gather(
        cx: &'a Context<'_>,
        edit: &'a Edit<'_>,
        configs: &'a Validated,
        options: &'a Options,
    ) -> Result<Self> {
        let (host, stack, config) = (cx.host()?, edit.stack, &configs.after);
        let project = Project { name: config.name().to_owned(), ..stack.project()?.clone() };
        if let Some(other) =
            stack.scene.containers.iter().find(|one| project.name != stack.name && one.stack() == Some(&project.name))
        {
            let message =
                format!("Compose names this stack {}, and so would replace {}.", project.name, other.in_words());
            return Err(Error::new(Code::Conflict, message, "Give it another `name:`."));
        }
        let scope = scope(stack, config, &options.services)?;
        let names: Vec<String> = scope.iter().map(|service| service.name.to_owned()).collect();
        let is_orphan = |one: &&Listed| {
            options.services.is_empty() && config.service(service_of(one)).is_none() && stack.is_from_here(one)
        };
        let orphans: Vec<&Listed> = stack.members().into_iter().filter(is_orphan).collect();
        let containers = host.inspect_all(&[stack.members_of(&names), orphans.clone()].concat()).await?;
        let (baseline, images, commands) = tokio::try_join!(
            Baseline::find(cx, edit, configs, &containers),
            Images::of(host, &scope),
            Commands::new(host, &project.name, &stack.scene.containers),
        )?;
        crate::swarm::refuse_deployed(host, &stack.name).await?;
        let archives = if options.backup { crate::volumes::snapshot(cx, &containers).await? } else { Vec::new() };
        Ok(Self {
            host,
            stack,
            options,
            project,
            config,
            scope,
            orphans,
            containers,
            baseline,
            images,
            commands,
            archives,
        })
    }

    fn containers_of(&self, service: &str) -> Vec<&Container> {
        self.containers.iter().filter(|container| container.label(SERVICE_LABEL) == Some(service)).collect()
    }

    fn blueprint(&self, container: &Container) -> Blueprint {
        Blueprint::of(container, &self.stack.scene.containers)
    }

    fn names(&self) -> Vec<String> {
        self.scope.iter().map(|service| service.name.to_owned()).collect()
    }

    /// With the services that share their networks.
    fn outdated(&self) -> Vec<String> {
        let is_outdated = |name: &str| self.baseline.comparison.outdated.contains(name);
        let services =
            self.scope.iter().filter(|it| is_outdated(it.name) || it.network_parent().is_some_and(is_outdated));
        services.map(|service| service.name.to_owned()).collect()
    }

    async fn add_steps(&self, plan: &mut Plan, fates: &BTreeMap<&str, Fate>, mut hazards: Vec<Hazard>) -> Result<()> {
        let Self { options, commands, project, .. } = self;
        let names = self.names();
        if options.pull {
            plan.steps.extend(self.images.pull_step(commands, project, &mut plan.notes));
        }
        let built: Vec<String> = self.scope.iter().filter(|it| it.is_built()).map(|it| it.name.to_owned()).collect();
        if options.build && !built.is_empty() {
            plan.steps.push(commands.on_files(project, if options.pull { "build --pull" } else { "build" }, &built));
        }
        if !self.archives.is_empty() {
            plan.steps.push(DockerStep::Snapshot(self.archives.clone()).into());
        }
        let mut removal = None;
        if !self.orphans.is_empty() {
            let mut services: Vec<String> = self.orphans.iter().map(|one| service_of(one).to_owned()).collect();
            services.dedup();
            plan.notes.extend(services.iter().map(|name| format!("{name}: remove, as it is no longer in the files")));
            let has_wanted_name =
                |one: &&Listed| self.scope.iter().any(|it| it.settings["container_name"] == one.name());
            let action = StackStep::Discard { stack: project.name.clone(), services: services.clone() };
            let step = Step { hazards: removal_of(self.host, &self.orphans).await, ..action.into() };
            // They are kept until the deploy has worked, unless they are in its way.
            if self.orphans.iter().any(has_wanted_name) {
                plan.steps.push(step);
            } else {
                plan.steps.push(commands.on_containers("stop", &services));
                removal = Some(step);
            }
        }
        for service in &self.scope {
            let members = self.stack.members_of(&[service.name.to_owned()]);
            hazards.extend(removal_of(self.host, members.get(service.replicas()..).unwrap_or_default()).await);
        }
        let is_usual = options.services.is_empty() && names.len() == self.config.usual.len();
        let no_deps = if options.services.is_empty() { "" } else { " --no-deps" };
        let verb = format!("up -d{no_deps}{}", if options.force_recreate { " --force-recreate" } else { "" });
        plan.steps.push(Step { hazards, ..commands.on_files(project, &verb, if is_usual { &[] } else { &names }) });

        let outdated = self.outdated();
        if !outdated.is_empty() && !options.force_recreate {
            plan.steps.push(commands.on_files(project, FORCE, &outdated));
        }

        let may_be_replaced =
            |one: &&Container| one.label(SERVICE_LABEL).and_then(|name| fates.get(name)).is_some_and(Fate::may_restart);
        let parents: Vec<Blueprint> =
            self.containers.iter().filter(may_be_replaced).map(|one| self.blueprint(one)).collect();
        for dependant in way_back::dependants(self.host, &self.stack.scene.containers, &parents).await? {
            plan.notes.push(format!("Container {} shares a network here, and is recreated with it.", dependant.name));
            plan.steps.push(StackStep::Rejoin(dependant).into());
        }
        let is_lasting = |service: &&Service<'_>| {
            let was_running = self.containers_of(service.name).iter().any(|one| one.state().phase() == Phase::Running);
            (was_running || !service.list("ports").is_empty()) && !service.is_awaited_to_finish()
        };
        let lasting = self.scope.iter().filter(is_lasting).map(|service| service.name.to_owned()).collect();
        let running =
            self.containers.iter().filter(|one| one.state().phase() != Phase::Stopped && self.archives.is_empty());
        let spared = running.map(|one| one.id.clone()).collect();
        plan.check
            .push(StackStep::Verify(Verify { stack: project.name.clone(), services: names, lasting, spared }).into());
        plan.check.extend(removal);
        if self.orphans.is_empty() && fates.values().all(|fate| matches!(fate, Fate::Stays)) {
            plan.notes.push("The containers match the files already.".to_owned());
        }
        Ok(())
    }

    async fn add_way_back(
        &self,
        plan: &mut Plan,
        edit: &Edit<'_>,
        migrating: BTreeMap<String, Option<Digest>>,
    ) -> Result<()> {
        let mut services = self.names();
        services.extend(self.orphans.iter().map(|one| service_of(one).to_owned()));
        let release = Release {
            project: self.baseline.project.clone().unwrap_or(self.project.clone()),
            services,
            containers: self.containers.iter().map(|one| self.blueprint(one)).collect(),
            files: self.baseline.files.clone(),
            is_reproducible: self.baseline.is_reproducible,
            outdated: self.outdated(),
        };
        let moving = self.scope.iter().filter(|it| self.may_fetch_image(**it)).map(|service| service.image()).collect();
        let ill = self.containers.iter().filter(|one| one.is_ailing()).map(|one| one.id.clone()).collect();
        let way_back =
            WayBack { host: self.host, all: &self.stack.scene.containers, commands: &self.commands, moving, ill };
        let (mut steps, verify) = way_back.steps(&release, &self.project.name).await?;
        steps.extend(verify);
        if !self.archives.is_empty() {
            steps.insert(0, DockerStep::Rewind(self.archives.clone()).into());
        }
        let usual = if edit.is_creation() {
            "If it fails, its containers are removed and its files stay."
        } else if !release.containers.is_empty() && !release.is_reproducible {
            "If it fails, the containers are rolled back. Changes to the files that were made elsewhere stay."
        } else {
            ROLLED_BACK
        };
        let migrating = (!migrating.is_empty() && !edit.is_creation()).then(|| {
            (
                listed(migrating.keys()),
                StackStep::KeepIfMigrated { stack: self.project.name.clone(), images: migrating }.into(),
            )
        });
        self.options.rollback.arrange(plan, steps, migrating, usual);
        plan.undo = Undo::Return(Box::new(release));
        Ok(())
    }
}

/// The wanted services, with what they need that is not running, and what shares their network.
fn scope<'a>(stack: &Stack, config: &'a Config, wanted: &[String]) -> Result<Vec<Service<'a>>> {
    super::require_services(stack, wanted, &config.services().map(|service| service.name).collect::<Vec<_>>())?;
    let members = stack.members();
    let has = |name: &str, phase: Option<Phase>| {
        members.iter().any(|one| service_of(one) == name && phase.is_none_or(|phase| one.state.phase() == phase))
    };
    let mut names: Vec<&str> = match wanted {
        [] => (config.services().map(|it| it.name))
            .filter(|name| config.usual.iter().any(|usual| usual == name) || has(name, Some(Phase::Running)))
            .collect(),
        wanted => wanted.iter().map(String::as_str).collect(),
    };
    loop {
        let is_in = |name: &str| names.contains(&name);
        let is_needed = |it: &Service<'_>| {
            let is_there = has(it.name, (!it.is_awaited_to_finish()).then_some(Phase::Running)) && !wanted.is_empty();
            let mut users = config.services().filter(|other| is_in(other.name));
            !is_there && users.any(|other| other.dependencies().any(|name| name == it.name))
        };
        let follows = |it: &Service<'_>| it.network_parent().is_some_and(is_in) && has(it.name, Some(Phase::Running));
        match config.services().find(|it| !is_in(it.name) && (is_needed(it) || follows(it))) {
            Some(more) => names.push(more.name),
            None => break,
        }
    }
    let scope: Vec<Service<'_>> = config.services().filter(|service| names.contains(&service.name)).collect();
    if scope.is_empty() {
        let next = "Name some in `services`, or turn a profile on with COMPOSE_PROFILES.";
        return Err(Error::new(Code::ComposeInvalid, format!("Stack {} has no service to run.", stack.name), next));
    }
    Ok(scope)
}
