use quaymaster_model::Plan;
use quaymaster_model::docker::{DockerStep, Leftover};
use quaymaster_model::plan::{EngineCall, Step, Subject, Undo};

use super::archives::{archive_of, in_use_note};
use super::{Users, device_hazard, find_open, loss_of};
use crate::docker::settings::object;
use crate::docker::{Named, sizes};
use crate::prelude::*;

/// `volume` is as the Engine describes one.
pub fn creation(host: &dyn Host, summary: String, volume: &Value) -> Plan {
    let name = text(&volume["Name"]);
    let body = json!({ "Name": name, "Driver": volume["Driver"], "DriverOpts": volume["Options"], "Labels": volume["Labels"] });
    let (free, create) = Named::Volume.creation(body);
    let plan = |summary| Plan::new(host.name(), Subject::Volume(name.to_owned()), summary, Undo::not_planned());
    let removal = Step::from(EngineCall::delete(Named::Volume.route(name))).risking([loss_of(volume, None)]);
    plan(summary)
        .requiring(free)
        .with(DockerStep::Ensure(create))
        .undone_by(plan(format!("Remove volume {name}")).with(removal))
}

/// Takes the new volume away again if it cannot be filled.
pub fn filled(creation: Plan, name: &str, filling: DockerStep) -> Plan {
    Plan { on_failure: vec![EngineCall::delete(Named::Volume.route(name)).into()], ..creation.with(filling) }
}

/// Create a volume.
#[derive(Deserialize, JsonSchema)]
pub struct CreateVolume {
    name: String,
    driver: Option<String>,
    /// The driver's, KEY=VALUE each.
    #[serde(default)]
    options: Vec<String>,
    /// KEY=VALUE each.
    #[serde(default)]
    labels: Vec<String>,
}

tool!(CreateVolume, "create_volume", Destructive, OneHost, [Docker]);

impl CreateVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name) = (cx.host()?, self.name.trim());
        Named::Volume.require_free(host, name).await?;
        let (options, labels) = (object("options", &self.options)?, object("labels", &self.labels)?);
        let hazard = device_hazard(cx, name, &options).await?;
        let volume = json!({ "Name": name, "Driver": given(&self.driver), "Options": options, "Labels": labels });
        let mut plan = creation(host, format!("Create volume {name}"), &volume);
        plan.steps[0].hazards.extend(hazard);
        Ok(plan)
    }
}

/// Copy a volume into a new one, with owners and modes.
#[derive(Deserialize, JsonSchema)]
pub struct CloneVolume {
    name: String,
    new_name: String,
}

tool!(CloneVolume, "clone_volume", Change, OneHost, [Docker]);

impl CloneVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, to) = (cx.host()?, self.new_name.trim().to_owned());
        let from = text(&find_open(cx, &self.name).await?["Name"]).to_owned();
        Named::Volume.require_free(host, &to).await?;
        let mut plan = creation(host, format!("Clone volume {from} to {to}"), &json!({ "Name": to }));
        plan.notes.extend(in_use_note(&Users::read(host).await?, &from));
        Ok(filled(plan, &to.clone(), DockerStep::CopyVolume { from, to }))
    }
}

/// Remove a volume that no container uses, and all its data.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveVolume {
    name: String,
    /// Archive it first, so that this can be undone.
    #[serde(default)]
    backup: bool,
}

tool!(RemoveVolume, "remove_volume", Destructive, OneHost, [Docker]);

impl RemoveVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let volume =
            if self.backup { find_open(cx, &self.name).await? } else { Named::Volume.find(host, &self.name).await? };
        let (name, users) = (text(&volume["Name"]), Users::read(host).await?);
        if users.of(name).next().is_some() {
            let message = format!("Volume {name} is used by {}.", listed(users.names(name)));
            return Err(Error::new(
                Code::Conflict,
                message,
                "Ask the user whether those containers, and this data, are to go.",
            ));
        }
        let loss = loss_of(&volume, sizes::volume(host, name).await);
        let leftover = Leftover::Volume { name: name.to_owned(), created: text(&volume["CreatedAt"]).to_owned() };
        let removal = Step::from(DockerStep::Sweep(vec![leftover])).risking([loss]);
        let mut plan = Plan::new(
            host.name(),
            Subject::Volume(name.to_owned()),
            format!("Remove volume {name}"),
            Undo::impossible("no copy is kept"),
        );
        if let Some(device) = volume["Options"]["device"].as_str() {
            plan.notes.push(format!("Its data is at {device}, where Docker leaves it."));
            return Ok(plan.with(removal));
        }
        if !self.backup {
            plan.notes.push("With backup=true it is archived first, and this can be undone.".to_owned());
            return Ok(plan.with(removal));
        }
        let archive = archive_of(cx, name, None).await?;
        let again = creation(host, format!("Restore volume {name} from {}", archive.path), &volume);
        let again = filled(again, name, DockerStep::Restore(archive.clone()));
        Ok(plan.with(DockerStep::Archive(archive)).with(removal).undone_by(again))
    }
}
