use std::collections::HashMap;

use quaymaster_model::files::path;
use quaymaster_model::plan::Mode;
use quaymaster_model::storage::VOLUME_FOLDER;

use super::{Users, find_open, is_stopped, name_of};
use crate::docker::{Named, sizes};
use crate::files::{FileLs, FileRead};
use crate::prelude::*;

/// Volumes, largest first, with their sizes and the containers that use them.
#[derive(Deserialize, JsonSchema)]
pub struct ListVolumes {
    /// Part of a name.
    name: Option<String>,
    /// Only those that no container uses.
    #[serde(default)]
    unused: bool,
}

tool!(ListVolumes, "list_volumes", Read, Fleet, [Docker]);

impl ListVolumes {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (volumes, users, sizes) = tokio::join!(super::all(host), Users::read(host), sizes::volumes(host));
        let (volumes, users, mut used_by) = (volumes?, users?, HashMap::<&str, Vec<&str>>::new());
        for container in &users.0 {
            each(&container["Mounts"])
                .for_each(|mount| used_by.entry(text(&mount["Name"])).or_default().push(name_of(container)));
        }
        let row = |volume: &Value| {
            let name = text(&volume["Name"]);
            let is_wanted = given(&self.name).is_none_or(|part| name.contains(part))
                && !(self.unused && used_by.contains_key(name));
            is_wanted.then(|| {
                json!({
                    "name": if name.len() == 64 { name.get(..12) } else { Some(name) },
                    "size_bytes": sizes.get(name).and_then(|known| known.bytes),
                    "stack": super::stack_of(volume),
                    "used_by": used_by.get(name),
                    "driver": Some(&volume["Driver"]).filter(|driver| *driver != "local"),
                })
            })
        };
        let mut rows: Vec<Value> = volumes.values().filter_map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row["size_bytes"].as_u64()));
        Ok(Answer::table("volumes", rows).rest("Filter by name."))
    }
}

/// A volume's size, place, options and labels, and where it is mounted.
#[derive(Deserialize, JsonSchema)]
pub struct InspectVolume {
    name: String,
}

tool!(InspectVolume, "inspect_volume", Read, OneHost, [Docker]);

impl InspectVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (volume, users) = tokio::try_join!(Named::Volume.find(host, &self.name), Users::read(host))?;
        let name = text(&volume["Name"]);
        host.learn_secrets().await;
        let bytes = sizes::volume(host, name).await;
        let mounts = users.of(name).flat_map(|user| {
            let own = each(&user["Mounts"]).filter(|mount| mount["Name"] == name);
            own.map(|it| json!({ "container": name_of(user), "running": !is_stopped(user), "at": it["Destination"], "writable": it["RW"] }))
        });
        Ok(Answer::new(json!({
            "name": name,
            "size_bytes": bytes,
            "driver": volume["Driver"],
            "path": volume["Mountpoint"],
            "options": volume["Options"],
            "labels": volume["Labels"],
            "mounts": mounts.collect::<Vec<_>>(),
        })))
    }
}

/// Calls a file tool in a helper container that has the volume.
async fn look<T: Tool>(cx: &Context<'_>, name: &str, arguments: Value) -> Result<Outcome> {
    let (host, volume) = (cx.host()?, find_open(cx, name).await?);
    let tool: T = serde_json::from_value(arguments).map_err(Error::internal)?;
    let may_pull = cx.server.mode(host.name()) != Mode::ReadOnly;
    let (lease, ()) = tokio::join!(host.storage().open_volume(text(&volume["Name"]), may_pull), host.learn_secrets());
    let lease = lease?;
    let looking = async {
        let (place, fence) = (lease.place(), cx.server.fence(host.name(), &lease.place()).await?);
        tool.call(&Context { place, folder: Some(VOLUME_FOLDER), fence: &fence, ..*cx }).await
    };
    let outcome = looking.await;
    lease.end().await;
    outcome
}

/// Replies give paths from the helper's root, so those are taken too.
fn inside(at: &str) -> String {
    let at = path::normal("/", at);
    path::join(VOLUME_FOLDER, path::below(&at, VOLUME_FOLDER).unwrap_or(&at[1..]))
}

/// List a folder of a volume, whether or not a container uses it.
#[derive(Deserialize, JsonSchema)]
pub struct BrowseVolume {
    name: String,
    path: Option<String>,
}

tool!(BrowseVolume, "browse_volume", Read, OneHost, [Docker]);

impl BrowseVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        look::<FileLs>(cx, &self.name, json!({ "path": inside(given(&self.path).unwrap_or("/")) })).await
    }
}

/// Read a text file in a volume.
#[derive(Deserialize, JsonSchema)]
pub struct ReadVolumeFile {
    name: String,
    path: String,
    /// Lines to skip.
    #[serde(default)]
    offset: u32,
    #[serde(default = "number::<2000>")]
    limit: u32,
}

tool!(ReadVolumeFile, "read_volume_file", Read, OneHost, [Docker]);

impl ReadVolumeFile {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        look::<FileRead>(
            cx,
            &self.name,
            json!({ "file_path": inside(&self.path), "offset": self.offset, "limit": self.limit }),
        )
        .await
    }
}
