//! Volumes.

mod archives;
mod change;
mod read;

use std::collections::BTreeMap;

use quaymaster_model::Definition;
use quaymaster_model::docker::swarm::NAMESPACE_LABEL;
use quaymaster_model::docker::{ApiPath, HELPER_LABEL, STACK_LABEL};
use quaymaster_model::files::check_tree;
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Hazard, Resource};

pub use archives::{snapshot, unsaved, unsaved_note};

use crate::docker::Named;
use crate::prelude::*;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<read::ListVolumes>(),
        Definition::of::<read::InspectVolume>(),
        Definition::of::<read::BrowseVolume>(),
        Definition::of::<read::ReadVolumeFile>(),
        Definition::of::<change::CreateVolume>(),
        Definition::of::<change::CloneVolume>(),
        Definition::of::<change::RemoveVolume>(),
        Definition::of::<archives::BackupVolume>(),
        Definition::of::<archives::RestoreVolume>(),
    ]
}

/// By name, as the Engine describes them.
pub async fn all(host: &dyn Host) -> Result<BTreeMap<String, Value>> {
    let listed: Value = host.json(&ApiPath::new(["volumes"])).await?;
    Ok(each(&listed["Volumes"]).map(|volume| (text(&volume["Name"]).to_owned(), volume.clone())).collect())
}

/// Whether Compose made it for that stack.
pub fn is_of(volume: &Value, stack: &str) -> bool {
    volume["Labels"][STACK_LABEL] == stack
}

/// The Engine's whole list of containers, with their mounts and networks.
pub struct Users(pub Vec<Value>);

impl Users {
    pub async fn read(host: &dyn Host) -> Result<Self> {
        let mut all: Vec<Value> = host.json(&ApiPath::new(["containers", "json"]).query("all", 1)).await?;
        all.retain(|container| container["Labels"][HELPER_LABEL].is_null());
        all.sort_by(|a, b| name_of(a).cmp(name_of(b)));
        Ok(Self(all))
    }

    pub fn of(&self, volume: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |container| each(&container["Mounts"]).any(|mount| mount["Name"] == volume))
    }

    pub fn names(&self, volume: &str) -> Vec<&str> {
        self.of(volume).map(name_of).collect()
    }

    pub fn running(&self, volume: &str) -> Vec<&str> {
        self.of(volume).filter(|container| !is_stopped(container)).map(name_of).collect()
    }
}

pub fn name_of(container: &Value) -> &str {
    each(&container["Names"])
        .map(|name| text(name).trim_start_matches('/'))
        .find(|name| !name.contains('/'))
        .unwrap_or_default()
}

pub fn is_stopped(container: &Value) -> bool {
    matches!(text(&container["State"]), "exited" | "created" | "dead" | "stopped" | "configured")
}

/// Of Compose or of Swarm.
pub fn stack_of(thing: &Value) -> Option<String> {
    [STACK_LABEL, NAMESPACE_LABEL].iter().find_map(|label| thing["Labels"][label].as_str()).map(str::to_owned)
}

pub fn loss_of(volume: &Value, bytes: Option<u64>) -> Hazard {
    let stack = stack_of(volume);
    Hazard::Removes { resource: Resource::Volume(text(&volume["Name"]).to_owned()), stack, bytes }
}

/// A volume can be any folder or disk of the host under another name.
pub async fn device_hazard(cx: &Context<'_>, name: &str, options: &Value) -> Result<Option<Hazard>> {
    let Some(device) = options["device"].as_str().filter(|device| device.starts_with('/')) else { return Ok(None) };
    let (host, place) = (cx.host()?, Place::host(User::Docker));
    let located = host.files(&place, None).locate(device, quaymaster_model::files::Links::Follow).await;
    let device = located.map_or(device.to_owned(), |located| located.path);
    let is_fenced = check_tree(&cx.server.fence(host.name(), &place).await?, &device).is_err();
    let power =
        crate::stacks::power_of(&device, true).or(is_fenced.then(|| format!("{device}, which file tools keep out of")));
    Ok(power.map(|power| Hazard::Other(format!("volume {name} gives {power}"))))
}

/// For a volume whose files Quaymaster itself is to read or write.
async fn find_open(cx: &Context<'_>, name: &str) -> Result<Value> {
    let volume = Named::Volume.find(cx.host()?, name).await?;
    let own = text(&volume["Name"]);
    let holds_own_state = match cx.host()?.compose().own_container() {
        Some(id) => Users::read(cx.host()?).await?.of(own).any(|user| user["Id"] == id.as_str()),
        None => false,
    };
    let refusal = device_hazard(cx, own, &volume["Options"]).await?.map(|hazard| hazard.to_string());
    match refusal.or(holds_own_state.then(|| format!("volume {own} is Quaymaster's own"))) {
        Some(why) => Err(Error::new(Code::Protected, format!("This is refused, as {why}."), "Tell the user.")),
        None => Ok(volume),
    }
}
