//! Swarm, through one of its managers.

mod change;
mod read;
mod stacks;

use quaymaster_model::Definition;
use quaymaster_model::docker::ApiPath;
use quaymaster_model::docker::swarm::Service;
use quaymaster_text::nearest::nearest;

use crate::prelude::*;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<read::ListNodes>(),
        Definition::of::<read::ListSwarmServices>(),
        Definition::of::<read::ListTasks>(),
        Definition::of::<read::GetServiceLogs>(),
        Definition::of::<change::ScaleService>(),
        Definition::of::<change::UpdateService>(),
        Definition::of::<change::RollbackService>(),
        Definition::of::<change::SetNodeAvailability>(),
        Definition::of::<stacks::DeploySwarmStack>(),
        Definition::of::<stacks::RemoveSwarmStack>(),
    ]
}

/// Compose cannot see a stack that Swarm runs.
pub async fn refuse_deployed(host: &dyn Host, stack: &str) -> Result<()> {
    if host.services().await.unwrap_or_default().iter().any(|service| service.stack() == Some(stack)) {
        return Err(Error::new(
            Code::Conflict,
            format!("Swarm runs stack {stack}."),
            "Use deploy_swarm_stack or remove_swarm_stack.",
        ));
    }
    Ok(())
}

fn missing<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>, list: &str) -> Error {
    Error::new(
        Code::NotFound,
        format!("The swarm has no {kind} `{name}`."),
        nearest(name, known).or(&format!("{list} shows them.")),
    )
}

async fn service(host: &dyn Host, name: &str) -> Result<Service> {
    let mut all = host.services().await?;
    match all.iter().position(|service| service.name() == name.trim()) {
        Some(at) => Ok(all.swap_remove(at)),
        None => Err(missing("service", name, all.iter().map(Service::name), "list_swarm_services")),
    }
}

async fn nodes(host: &dyn Host) -> Result<Vec<Value>> {
    let mut nodes: Vec<Value> = host.of_swarm(&ApiPath::new(["nodes"])).await?;
    nodes.sort_by(|a, b| name_of(a).cmp(name_of(b)));
    Ok(nodes)
}

fn name_of(node: &Value) -> &str {
    text(&node["Description"]["Hostname"])
}
