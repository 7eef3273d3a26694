//! Backups of volumes: tar files on their host.

use std::collections::BTreeSet;

use quaymaster_model::Plan;
use quaymaster_model::docker::{Archive, Blueprint, Container, DockerStep};
use quaymaster_model::files::{Hash, Kind, Links, check_tree, path};
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Step, Subject, Undo};

use super::change::{creation, filled};
use super::{Users, find_open, loss_of};
use crate::docker::settings::check_name;
use crate::docker::{Named, is_own, sizes};
use crate::prelude::*;
use crate::stacks::{Shape, Source, power_of};

/// For a host with no shell, and so no stacks folder.
const BACKUPS: &str = "/var/backups/quaymaster";

/// Resolved where there is a shell to ask, and with what is there if that is known.
async fn locate(cx: &Context<'_>, asked: &str) -> Result<(String, Option<Option<Kind>>)> {
    let (host, place) = (cx.host()?, Place::host(User::Docker));
    let (at, kind) = match host.files(&place, None).locate(asked, Links::Follow).await {
        Ok(located) if host.network().shares_engines_view().await => (located.path.clone(), Some(located.kind())),
        Err(error) if error.code.is_lost_contact() => return Err(error),
        _ if asked.starts_with('/') => (path::normal("/", asked), None),
        _ => return Err(Error::argument(format!("`{asked}` is no absolute path."), "Start it with /.")),
    };
    let fence = cx.server.fence(host.name(), &place).await?;
    fence.check(&at).and(check_tree(&fence, &at))?;
    let is_archive = [".tar", ".tar.gz", ".tgz"].iter().any(|ending| at.ends_with(ending));
    if !is_archive || at.contains(':') || power_of(&at, true).is_some() {
        let next = "Use a name that ends in .tar or .tar.gz and has no colon, outside the system's folders.";
        return Err(Error::argument(format!("{at} cannot be an archive."), next));
    }
    Ok((at, kind))
}

pub async fn archive_of(cx: &Context<'_>, volume: &str, asked: Option<&str>) -> Result<Archive> {
    let asked = match asked {
        Some(asked) => asked.to_owned(),
        None => {
            let survey = cx.host()?.compose().survey(&[], &[]).await;
            let folder = survey.map_or(BACKUPS.to_owned(), |it| path::join(&it.home, ".backups"));
            let mark = Hash::of(&[volume.as_bytes(), &cx.server.entropy()].concat()).to_string();
            format!("{folder}/{volume:.200}-{mark:.8}.tar")
        }
    };
    match locate(cx, &asked).await? {
        (at, Some(Some(_))) => Err(Error::new(Code::Conflict, format!("{at} exists."), "Choose a new name.")),
        (at, _) => Ok(Archive { volume: volume.to_owned(), path: at }),
    }
}

pub fn in_use_note(users: &Users, volume: &str) -> Option<String> {
    let running = Some(users.running(volume)).filter(|names| !names.is_empty())?;
    Some(format!("{} may write to it meanwhile. For a database, stop that first.", listed(running)))
}

/// An archive for each volume that these containers write to.
pub async fn snapshot(cx: &Context<'_>, containers: &[Container]) -> Result<Vec<Archive>> {
    let (host, mut archives) = (cx.host()?, Vec::new());
    let mounts = containers.iter().flat_map(|container| container.list("/Mounts"));
    let volumes: BTreeSet<&str> =
        mounts.filter(|it| it["Type"] == "volume" && it["RW"] == true).map(|it| text(&it["Name"])).collect();
    let users = Users::read(host).await?;
    for container in containers {
        if !volumes.is_empty() && is_own(host, container).await {
            return Err(Error::new(
                Code::Conflict,
                "A backup would stop Quaymaster itself.",
                "Leave `backup` out, or name the other services.",
            ));
        }
    }
    for volume in volumes {
        if let Some(other) =
            users.running(volume).into_iter().find(|user| containers.iter().all(|own| own.name() != *user))
        {
            let message = format!("{other} also uses volume {volume}, and a rollback would lose what it writes.");
            return Err(Error::new(Code::Conflict, message, "Update them together, or stop it first."));
        }
        find_open(cx, volume).await?;
        archives.push(archive_of(cx, volume, None).await?);
    }
    Ok(archives)
}

/// The folders of the host that it writes to, which no backup covers.
pub fn unsaved(container: &Container) -> Vec<String> {
    let shape = Shape::of_container(&Blueprint::of(container, &[]));
    shape.data().filter(|(_, source)| matches!(source, Source::Bind(_))).map(|(_, source)| source.to_string()).collect()
}

pub fn unsaved_note(container: &Container) -> Option<String> {
    let folders = unsaved(container);
    if !folders.is_empty() {
        return Some(format!("The backup has volumes only, and not {}.", listed(folders)));
    }
    let has_volume = container.list("/Mounts").iter().any(|mount| mount["Type"] == "volume");
    (!has_volume).then(|| format!("{} has no volume to back up.", container.name()))
}

/// Archive a volume to a new tar file on its host, with owners and modes. file_copy takes that to another host.
#[derive(Deserialize, JsonSchema)]
pub struct BackupVolume {
    name: String,
    /// Ends in .tar or .tar.gz. Default: in .backups, in the stacks folder.
    path: Option<String>,
}

tool!(BackupVolume, "backup_volume", Change, OneHost, [Docker]);

impl BackupVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, volume) = (cx.host()?, find_open(cx, &self.name).await?);
        let name = text(&volume["Name"]);
        let archive = archive_of(cx, name, given(&self.path)).await?;
        let mut plan = Plan::new(
            host.name(),
            Subject::Volume(name.to_owned()),
            format!("Back up volume {name}"),
            Undo::impossible("it only adds a file"),
        );
        plan.notes.extend(in_use_note(&Users::read(host).await?, name));
        Ok(plan.with(DockerStep::Archive(archive)))
    }
}

/// Fill a volume from an archive on its host. A new one is created; an existing one loses what it has.
#[derive(Deserialize, JsonSchema)]
pub struct RestoreVolume {
    name: String,
    path: String,
}

tool!(RestoreVolume, "restore_volume", Destructive, OneHost, [Docker]);

impl RestoreVolume {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name) = (cx.host()?, self.name.trim());
        let (at, kind) = locate(cx, self.path.trim()).await?;
        if kind.is_some_and(|kind| kind != Some(Kind::File)) {
            return Err(Error::new(Code::NotFound, format!("There is no file {at}."), "file_ls shows what is there."));
        }
        let summary = format!("Restore volume {name} from {at}");
        if Named::Volume.find(host, name).await.is_err_and(|error| error.code == Code::VolumeNotFound) {
            check_name("volume", name)?;
            let restore = DockerStep::Restore(Archive { volume: name.to_owned(), path: at });
            return Ok(filled(creation(host, summary, &json!({ "Name": name })), name, restore));
        }
        let (volume, users) = (find_open(cx, name).await?, Users::read(host).await?);
        let name = text(&volume["Name"]);
        if let Some(user) = users.running(name).first() {
            return Err(Error::new(Code::Conflict, format!("{user} runs on volume {name}."), "Stop it first."));
        }
        let loss = loss_of(&volume, sizes::volume(host, name).await);
        let mut plan = Plan::new(
            host.name(),
            Subject::Volume(name.to_owned()),
            summary,
            Undo::impossible("no copy of what it holds now is kept"),
        );
        plan.notes.push("backup_volume saves what it holds now.".to_owned());
        Ok(plan.with(Step::from(DockerStep::Restore(Archive { volume: name.to_owned(), path: at })).risking([loss])))
    }
}
