use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, Blueprint, DockerStep, ImageReference, Listed};
use quaymaster_model::plan::{EngineCall, Hazard, Step, Subject, Undo};
use quaymaster_model::stacks::{StackStep, Verify};

use super::Named;
use super::settings::{Settings, check_name, host_ports};
use crate::prelude::*;
use crate::stacks::{Risks, Shape};

/// Create and start a container, and see that it stays up. For more than one, make a stack.
#[derive(Deserialize, JsonSchema)]
pub struct RunContainer {
    image: String,
    name: Option<String>,
    /// Pull even if the image is there.
    #[serde(default)]
    pull: bool,
    #[serde(flatten)]
    settings: Settings,
}

tool!(RunContainer, "run_container", Destructive, OneHost, [Docker], OPEN_WORLD);

impl RunContainer {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, image) = (cx.host()?, self.image.trim());
        let (all, stem) = (host.containers().await?, image.parse::<ImageReference>()?.repository.path);
        let made_up = || format!("{}-{}", stem.rsplit('/').next().unwrap_or_default(), stamp(cx));
        let name = given(&self.name).map_or_else(made_up, str::to_owned);
        check_name("container", &name)?;
        if all.iter().any(|other| other.name() == name) {
            let message = format!("A container called {name} exists.");
            return Err(Error::new(
                Code::ContainerNameConflict,
                message,
                "Change it with update_container, or choose another name.",
            ));
        }
        let settings = json!({ "Image": image, "HostConfig": {} });
        let mut blueprint = Blueprint { name: name.clone(), is_running: true, settings, ..Blueprint::default() };
        self.settings.apply(host, &mut blueprint, &[])?;
        let mut plan = Plan::new(
            host.name(),
            Subject::Container(name.clone()),
            format!("Run container {name} from {image}"),
            Undo::Replace(None),
        );
        fetch_image(host, &mut blueprint, self.pull, &mut plan).await?;
        let hazards = weigh(cx, &Shape::default(), &blueprint, &all, &mut plan).await?;
        let is_server = !host_ports(&blueprint).is_empty();
        plan.check.push(verify(&name, is_server));
        plan.on_failure.push(DockerStep::Unmake.into());
        Ok(plan.with(Step::from(DockerStep::Create { blueprint, like: None }).risking(hazards)).with(start(&name)))
    }
}

/// Tells one plan's names from another's, and stays the same from its preview to its run.
fn stamp(cx: &Context<'_>) -> String {
    cx.server.entropy().iter().rev().take(3).map(|byte| format!("{byte:02x}")).collect()
}

/// Pins the image that the blueprint's reference stands for, or plans its pull.
pub async fn fetch_image(host: &dyn Host, blueprint: &mut Blueprint, pull: bool, plan: &mut Plan) -> Result<()> {
    blueprint.image = host.image_id(blueprint.reference()).await?.filter(|_| !pull).unwrap_or_default();
    if blueprint.image.as_str().is_empty() {
        blueprint.reference().parse::<ImageReference>()?;
        plan.steps.push(DockerStep::Pull(blueprint.reference().to_owned()).into());
    }
    Ok(())
}

/// Refuses what is sure to fail, and gives what the new container would leave behind or get hold of.
pub async fn weigh(
    cx: &Context<'_>,
    old: &Shape,
    new: &Blueprint,
    all: &[Listed],
    plan: &mut Plan,
) -> Result<Vec<Hazard>> {
    let (host, shape, mut risks) = (cx.host()?, Shape::of_container(new), Risks::default());
    let wanted = if new.is_running { host_ports(new) } else { Vec::new() };
    if let Some((port, holder)) = host.taken_port(&wanted, all, &|other| other.id == new.id).await {
        return Err(port.taken_by(host, &holder));
    }
    // Podman lists its default network by another name.
    for network in new.networks.keys().filter(|name| *name != "podman") {
        Named::Network.find(host, network).await?;
    }
    risks.compare(&new.name, old, &shape);
    risks.check_binds(cx, &new.name, old, &shape).await?;
    for volume in shape.volumes().filter(|volume| old.volumes().all(|had| had != *volume)) {
        let found = Named::Volume.find(host, volume).await.unwrap_or_default();
        risks.hazards.extend(crate::volumes::device_hazard(cx, volume, &found["Options"]).await?);
    }
    let (hazards, notes) = risks.finish(host).await?;
    plan.notes.extend(notes);
    Ok(hazards)
}

pub fn start(name: &str) -> DockerStep {
    DockerStep::Ensure(EngineCall::post(ApiPath::new(["containers", name, "start"])))
}

/// `is_lasting`: even exit code 0 is a failure.
pub fn verify(name: &str, is_lasting: bool) -> Step {
    let services = vec![name.to_owned()];
    let lasting = if is_lasting { services.clone() } else { Vec::new() };
    StackStep::Verify(Verify { stack: String::new(), services, lasting, spared: Vec::new() }).into()
}
