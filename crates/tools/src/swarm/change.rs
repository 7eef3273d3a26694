use std::collections::BTreeMap;

use quaymaster_model::Plan;
use quaymaster_model::docker::ImageReference;
use quaymaster_model::docker::swarm::{IMAGE, Kind, Service, SwarmStep, Task, image_of};
use quaymaster_model::plan::{Condition, Step, Subject, Undo};

use super::{name_of, nodes, service};
use crate::docker::settings::merge_variables;
use crate::prelude::*;
use crate::stacks::{ROLLED_BACK, Rollback, downgrade};

pub fn has_data(spec: &Value) -> bool {
    each(&spec["TaskTemplate"]["ContainerSpec"]["Mounts"])
        .any(|mount| mount["Type"] != "tmpfs" && mount["ReadOnly"] != true)
}

pub fn apply(name: &str, spec: &Value, like: Option<&Value>) -> Step {
    SwarmStep::Apply { kind: Kind::Service, name: name.to_owned(), spec: spec.clone(), like: like.cloned() }.into()
}

/// `migrating` has the services' earlier images.
pub fn on_failure(plan: &mut Plan, back: Vec<Step>, migrating: BTreeMap<String, String>, rollback: Option<Rollback>) {
    let migrating =
        (!migrating.is_empty()).then(|| (listed(migrating.keys()), SwarmStep::KeepIfMigrated(migrating).into()));
    rollback.unwrap_or_default().arrange(plan, back, migrating, ROLLED_BACK);
}

/// `is_forward`: false if `new` is an earlier spec.
fn change(
    host: &dyn Host,
    service: &Service,
    new: &Value,
    summary: String,
    rollback: Option<Rollback>,
    is_forward: bool,
) -> Plan {
    let (name, old) = (service.name(), service.spec());
    let may_migrate = image_of(old) != image_of(new) && has_data(new);
    let converge = || Step::from(SwarmStep::Converge(vec![name.to_owned()]));
    let plan = |summary, from: &Value, to: &Value, is_downgrade: bool| {
        let mut plan = Plan::new(host.name(), Subject::Service(name.to_owned()), summary, Undo::not_planned());
        for pointer in [IMAGE, "/Mode", "/TaskTemplate/ContainerSpec/Env"] {
            let value = from.pointer(pointer).filter(|value| **value != json!([])).cloned().unwrap_or_default();
            plan.preconditions.push(Condition::field(
                Kind::Service.route(name),
                &format!("/Spec{pointer}"),
                value,
                format!("service {name} has changed"),
            ));
        }
        plan.check.push(converge());
        plan.with(apply(name, to, Some(from)).risking(is_downgrade.then(|| downgrade(name))))
    };
    let undo = plan(format!("Undo: {summary}"), new, old, may_migrate && is_forward);
    let mut plan = plan(summary, old, new, may_migrate && !is_forward).undone_by(undo);
    let migrating = (may_migrate && is_forward).then(|| (name.to_owned(), service.image().to_owned()));
    on_failure(&mut plan, vec![apply(name, old, None), converge()], migrating.into_iter().collect(), rollback);
    plan
}

/// Set how many replicas a service has, and see them run.
#[derive(Deserialize, JsonSchema)]
pub struct ScaleService {
    name: String,
    #[schemars(range(max = 1000))]
    replicas: u32,
}

tool!(ScaleService, "scale_service", Change, OneHost, [Swarm]);

impl ScaleService {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let service = service(cx.host()?, &self.name).await?;
        let mut spec = service.spec().clone();
        let Some(replicas) = spec.pointer_mut("/Mode/Replicated/Replicas") else {
            return Err(Error::new(
                Code::Conflict,
                format!("{} has no replicas to set.", service.name()),
                "It is global, or a job.",
            ));
        };
        *replicas = self.replicas.into();
        Ok(change(
            cx.host()?,
            &service,
            &spec,
            format!("Scale service {} to {}", service.name(), self.replicas),
            None,
            true,
        ))
    }
}

/// Give a service a new image or variables. It is verified, and rolled back if it fails.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateService {
    name: String,
    image: Option<String>,
    /// KEY=VALUE each.
    #[serde(default)]
    env: Vec<String>,
    #[serde(default)]
    remove_env: Vec<String>,
    /// Replace its tasks even if nothing changes.
    #[serde(default)]
    force: bool,
    /// auto keeps a new image that has run on stored data.
    rollback: Option<Rollback>,
}

tool!(UpdateService, "update_service", Destructive, OneHost, [Swarm], OPEN_WORLD);

impl UpdateService {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let service = service(host, &self.name).await?;
        let mut spec = service.spec().clone();
        let template = &mut spec["TaskTemplate"];
        if let Some(image) = given(&self.image) {
            let reference: ImageReference = image.parse()?;
            let is_bare = reference.tag.is_none() && reference.digest.is_none();
            template["ContainerSpec"]["Image"] = format!("{image}{}", if is_bare { ":latest" } else { "" }).into();
        }
        if !self.env.is_empty() || !self.remove_env.is_empty() {
            merge_variables(host, &mut template["ContainerSpec"]["Env"], &self.env, &self.remove_env)?;
        }
        if self.force {
            template["ForceUpdate"] = (template["ForceUpdate"].as_u64().unwrap_or(0) + 1).into();
        }
        if spec == *service.spec() {
            return Err(Error::argument("That would change nothing.", "Give image, env, or force=true."));
        }
        let mut plan = change(host, &service, &spec, format!("Update service {}", service.name()), self.rollback, true);
        plan.notes.extend(service.stack().map(|stack| format!("The next deploy of stack {stack} resets this.")));
        Ok(plan)
    }
}

/// Give a service the settings that it had before its last change.
#[derive(Deserialize, JsonSchema)]
pub struct RollbackService {
    name: String,
}

tool!(RollbackService, "rollback_service", Destructive, OneHost, [Swarm]);

impl RollbackService {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let service = service(cx.host()?, &self.name).await?;
        let earlier = service.raw.get("PreviousSpec").ok_or_else(|| {
            Error::new(
                Code::CannotUndo,
                format!("Swarm has no earlier settings of {}.", service.name()),
                "Use update_service.",
            )
        })?;
        let mut plan =
            change(cx.host()?, &service, earlier, format!("Roll back service {}", service.name()), None, false);
        let had_them = |task: &&Task| task.0["Spec"]["ContainerSpec"] == earlier["TaskTemplate"]["ContainerSpec"];
        if let Some(failed) = service.tasks.iter().find(had_them).filter(|last| last.has_failed()) {
            plan.notes.insert(
                0,
                format!(
                    "Those settings have failed ({}), so it may have been rolled back already.",
                    failed.problem().unwrap_or_default()
                ),
            );
        }
        Ok(plan)
    }
}

/// Drain a node and see its tasks run elsewhere, pause it, or make it active again.
#[derive(Deserialize, JsonSchema)]
pub struct SetNodeAvailability {
    /// Its host name or id.
    node: String,
    availability: Availability,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Availability {
    Drain,
    Pause,
    Active,
}

tool!(SetNodeAvailability, "set_node_availability", Change, OneHost, [Swarm]);

impl SetNodeAvailability {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, asked) = (cx.host()?, self.node.trim());
        let (nodes, services) = tokio::try_join!(nodes(host), host.services())?;
        let node = match nodes
            .iter()
            .filter(|it| name_of(it) == asked || (asked.len() >= 8 && text(&it["ID"]).starts_with(asked)))
            .collect::<Vec<_>>()[..]
        {
            [node] => node,
            [] => return Err(super::missing("node", asked, nodes.iter().map(name_of), "list_nodes")),
            _ => {
                return Err(Error::new(
                    Code::Ambiguous,
                    format!("Several nodes are called {asked}."),
                    "Give its id, from list_nodes.",
                ));
            }
        };
        let (id, name, old) = (text(&node["ID"]), name_of(node), &node["Spec"]);
        let mut new = old.clone();
        new["Availability"] = self.availability.to_string().into();
        let plan = |from: &Value, to: &Value| {
            let still =
                Condition::field(Kind::Node.route(id), "/Spec", from.clone(), format!("node {name} has changed"));
            let summary = format!("Set node {name} to {}", text(&to["Availability"]));
            let step =
                SwarmStep::Apply { kind: Kind::Node, name: id.to_owned(), spec: to.clone(), like: Some(from.clone()) };
            Plan::new(host.name(), Subject::Node(name.to_owned()), summary, Undo::not_planned())
                .requiring(still)
                .with(step)
        };
        let mut forward = plan(old, &new).undone_by(plan(&new, old));
        let is_there =
            |service: &&Service| service.tasks.iter().any(|task| task.is_wanted() && task.text("/NodeID") == id);
        let moving: Vec<&Service> = services.iter().filter(is_there).collect();
        if self.availability == Availability::Drain && !moving.is_empty() {
            let stored = listed(moving.iter().filter(|it| has_data(it.spec())).map(|it| it.name()));
            let hazard = (!stored.is_empty())
                .then(|| format!("{stored} may start on another node without the data on this one"));
            forward.steps[0].hazards.extend(hazard.map(quaymaster_model::plan::Hazard::Other));
            forward.check = vec![
                SwarmStep::Vacate(id.to_owned()).into(),
                SwarmStep::Converge(moving.iter().map(|it| it.name().to_owned()).collect()).into(),
            ];
            forward
                .on_failure
                .push(SwarmStep::Apply { kind: Kind::Node, name: id.to_owned(), spec: old.clone(), like: None }.into());
            forward.notes.push("If they cannot run elsewhere, the node is put back.".to_owned());
        }
        Ok(forward)
    }
}
