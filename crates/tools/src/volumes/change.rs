use quaymaster_model::Plan;
use quaymaster_model::docker::{ApiPath, DockerStep, Leftover};
use quaymaster_model::plan::{Condition, EngineCall, Step, Subject, Undo};

use super::archives::{archive_of, in_use_note};
use super::{Users, device_hazard, find, find_open, loss_of};
use crate::docker::settings::{check_name, object};
use crate::docker::sizes;
use crate::prelude::*;
use crate::stacks::listed;

/// `volume` is as the Engine describes one.
pub fn creation(host: &dyn Host, summary: String, volume: &Value) -> Plan {
    let name = text(&volume["Name"]);
    let mut body = json!({ "Name": name, "Driver": volume["Driver"], "DriverOpts": volume["Options"], "Labels": volume["Labels"] });
    body.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null() && *value != json!({})));
    let plan = |summary| Plan::new(host.name(), Subject::Volume(name.to_owned()), summary, Undo::not_planned());
    let route = ApiPath::new(["volumes", name]);
    let removal = Step::from(EngineCall::delete(route.clone())).risking([loss_of(volume, None)]);
    plan(summary)
        .requiring(Condition::field(route, "/Name", Value::Null, format!("a volume called {name} exists")))
        .with(DockerStep::Ensure(EngineCall::post(ApiPath::new(["volumes", "create"])).with_body(body)))
        .undone_by(plan(format!("Remove volume {name}")).with(removal))
}

/// Takes the new volume away again if it cannot be filled.
pub fn filled(creation: Plan, name: &str, filling: DockerStep) -> Plan {
    Plan { on_failure: vec![EngineCall::delete(ApiPath::new(["volumes", name])).into()], ..creation.with(filling) }
}

async fn require_free(host: &dyn Host, name: &str) -> Result<()> {
    check_name("volume", name)?;
    match find(host, name).await {
        Ok(_) => Err(Error::new(Code::Conflict, format!("A volume called {name} exists."), "Choose another name.")),
        Err(error) if error.code == Code::VolumeNotFound => Ok(()),
        Err(error) => Err(error),
    }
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
        require_free(host, name).await?;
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
        require_free(host, &to).await?;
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
        let volume = if self.backup { find_open(cx, &self.name).await? } else { find(host, &self.name).await? };
        let (name, users) = (text(&volume["Name"]), Users::read(host).await?);
        if users.of(name).next().is_some() {
            let message = format!("Volume {name} is used by {}.", listed(users.names(name)));
            return Err(Error::new(
                Code::Conflict,
                message,
                "Ask the user whether those containers, and this data, are to go.",
            ));
        }
        let loss = loss_of(&volume, sizes::volumes(host).await.get(name).and_then(|known| known.bytes));
        let leftover = Leftover::Volume { name: name.to_owned(), created: text(&volume["CreatedAt"]).to_owned() };
        let removal = Step::from(DockerStep::Sweep(vec![leftover])).risking([loss]);
        let mut plan = Plan::new(
            host.name(),
            Subject::Volume(name.to_owned()),
            format!("Remove volume {name}"),
            Undo::impossible("no copy is kept"),
        );
        let device = volume["Options"]["device"].as_str();
        plan.notes.extend(device.map(|device| format!("Its data is at {device}, where Docker leaves it.")));
        if !self.backup || device.is_some() {
            plan.notes.extend(
                device.is_none().then(|| "With backup=true it is archived first, and this can be undone.".to_owned()),
            );
            return Ok(plan.with(removal));
        }
        let archive = archive_of(cx, name, None).await?;
        let again = creation(host, format!("Restore volume {name} from {}", archive.path), &volume);
        Ok(plan.with(DockerStep::Archive(archive.clone())).with(removal).undone_by(filled(
            again,
            name,
            DockerStep::Restore(archive),
        )))
    }
}
