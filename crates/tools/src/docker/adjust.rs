//! Changes that need no new container.

use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, STACK_LABEL};
use quaymaster_model::plan::{Condition, EngineCall, Hazard, Resource, Subject, Undo};
use serde_json::Map;

use super::settings::{Limits, check_name};
use crate::prelude::*;

/// Change a container's memory, CPU and process limits or its restart policy, with no restart.
#[derive(Deserialize, JsonSchema)]
pub struct SetContainerLimits {
    name: String,
    #[serde(flatten)]
    limits: Limits,
}

tool!(SetContainerLimits, "set_container_limits", Change, OneHost, [Docker]);

impl SetContainerLimits {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let container = host.container(&self.name).await?;
        let (id, name, now) = (container.id.as_str(), container.name(), container.at("/HostConfig"));
        let changes = self.limits.changes(now)?;
        if changes.is_empty() {
            return Err(Error::argument("No limit is given.", "Give memory, cpus, pids or restart."));
        }
        let earlier: Map<String, Value> = changes.keys().map(|field| (field.clone(), now[field].clone())).collect();
        let plan = |summary: &str, to: &Map<String, Value>, from: &Map<String, Value>| {
            let mut plan = Plan::new(
                host.name(),
                Subject::Container(name.to_owned()),
                format!("{summary} of container {name}"),
                Undo::not_planned(),
            );
            // An engine without swap accounting drops that limit.
            plan.preconditions.extend(from.iter().filter(|(field, _)| *field != "MemorySwap").map(|(field, value)| {
                let (route, pointer) = (ApiPath::new(["containers", id, "json"]), format!("/HostConfig/{field}"));
                Condition::field(route, &pointer, value.clone(), format!("the limits of {name} have changed"))
            }));
            plan.with(EngineCall::post(ApiPath::new(["containers", id, "update"])).with_body(to.clone().into()))
        };
        let mut forward = plan("Set the limits", &changes, &earlier);
        forward.notes.extend(
            container
                .label(STACK_LABEL)
                .map(|stack| format!("Stack {stack} resets this when it recreates the container.")),
        );
        Ok(if earlier.values().any(|value| value.is_null() || *value == 0) {
            Plan { undo: Undo::impossible("the Engine cannot lift a limit in place"), ..forward }
        } else {
            forward.undone_by(plan("Put back the limits", &earlier, &changes))
        })
    }
}

/// Rename a container.
#[derive(Deserialize, JsonSchema)]
pub struct RenameContainer {
    name: String,
    new_name: String,
}

tool!(RenameContainer, "rename_container", Change, OneHost, [Docker]);

impl RenameContainer {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, new) = (cx.host()?, self.new_name.trim());
        let container = host.container(&self.name).await?;
        check_name("container", new)?;
        super::replace::refuse_managed(&container)?;
        let (id, old) = (container.id.as_str(), container.name());
        if cx.server.protects(&Hazard::Removes {
            resource: Resource::Container(old.to_owned()),
            stack: None,
            bytes: None,
        }) {
            let message = format!("The settings protect {old} by its name.");
            return Err(Error::new(Code::Protected, message, "Tell the user. Only they can lift the protection."));
        }
        if host.find_container(new).await?.is_some_and(|other| other.name() == new) {
            return Err(Error::new(
                Code::ContainerNameConflict,
                format!("A container called {new} exists."),
                "Choose another name.",
            ));
        }
        let plan = |from: &str, to: &str| {
            let still = Condition::field(
                ApiPath::new(["containers", id, "json"]),
                "/Name",
                format!("/{from}"),
                format!("{from} has another name"),
            );
            Plan::new(
                host.name(),
                Subject::Container(from.to_owned()),
                format!("Rename container {from} to {to}"),
                Undo::not_planned(),
            )
            .requiring(still)
            .with(EngineCall::post(ApiPath::new(["containers", id, "rename"]).query("name", to)))
        };
        let mut forward = plan(old, new).undone_by(plan(new, old));
        forward.notes.push(format!("Other containers no longer find it as {old}."));
        Ok(forward)
    }
}
