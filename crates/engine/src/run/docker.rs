//! Runs the steps on containers, images and volumes.

use quaymaster_hosts::Connection;
use quaymaster_model::docker::{ApiPath, Archive, Blueprint, DockerStep, HELPER_LABEL, Phase};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::{Changed, Code, ContainerId, Error, Host, Result};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::recreate::{self, Recreation};
use super::runner::Runner;
use super::{cancelled, sweep};

/// A refusal over a taken port says who holds it.
pub(super) async fn send(host: &Connection, call: &EngineCall) -> Result<()> {
    match host.send(call).await {
        Err(error) if error.code == Code::PortInUse => Err((host as &dyn Host).name_port_holder(error).await),
        sent => sent.map(drop),
    }
}

impl Runner<'_> {
    pub(super) async fn docker_step(
        &mut self,
        host: &Connection,
        step: &DockerStep,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let (view, progress): (&dyn Host, _) = (host, self.progress());
        let cut_short = || Err(cancelled().changed(Changed::Unknown));
        match step {
            DockerStep::Ensure(call) => send(host, call).await.map(|()| None),
            DockerStep::Pull(image) => cancel
                .run_until_cancelled(host.pull(&image.parse()?, &progress))
                .await
                .unwrap_or_else(cut_short)
                .map(|said| Some(format!("pull: {said}"))),
            DockerStep::Push(image) => cancel
                .run_until_cancelled(host.push(&image.parse()?, &progress))
                .await
                .unwrap_or_else(cut_short)
                .map(Some),
            DockerStep::SetAside { id, name } => {
                if view.container_by_id(id).await?.is_some_and(|old| old.name() == name) {
                    recreate::rename(host, id.as_str(), &format!("{name}-quaymaster-old")).await?;
                }
                Ok(None)
            }
            DockerStep::Create { blueprint, .. } => {
                // One that was cut off may lack some of its networks.
                if let Some(half_made) = view.find_container(&blueprint.name).await?.filter(|_| resumed)
                    && half_made.time("/State/StartedAt").is_none()
                    && half_made.id != blueprint.id
                {
                    recreate::remove(host, half_made.id.as_str()).await?;
                }
                self.operation.made =
                    Some(ContainerId::new(Recreation { host, blueprint }.create(&blueprint.name).await?));
                Ok(None)
            }
            DockerStep::Unmake => {
                let made = self.made(host).await?;
                if let Some(made) = &made {
                    recreate::stop_and_remove(host, made).await?;
                }
                self.operation.made = None;
                Ok(made.map(|made| format!("The new {} is removed", made.name())))
            }
            DockerStep::KeepIfMigrated(earlier) => {
                let made = self.made(host).await?;
                let migrated =
                    made.filter(|made| made.time("/State/StartedAt").is_some() && made.image_id() != *earlier);
                self.keep(&migrated.map(|made| made.name().to_owned()).into_iter().collect::<Vec<_>>())
            }
            DockerStep::Settle(old) => settle(host, old).await,
            DockerStep::Archive(archive) => {
                let work = host.archive_volume(archive, resumed, &progress);
                cancel.run_until_cancelled(work).await.ok_or_else(cancelled)?.map(|()| Some(saved(archive)))
            }
            // Half a restore is worse than a whole one, so a cancel does not cut it short.
            DockerStep::Restore(archive) if !running_users(host, std::slice::from_ref(archive)).await?.is_empty() => {
                let message = format!("A container has started on volume {} meanwhile.", archive.volume);
                Err(Error::new(Code::Conflict, message, "Stop it first."))
            }
            DockerStep::Restore(archive) => host.restore_volume(archive, &progress).await.map(|()| None),
            DockerStep::Snapshot(archives) => {
                stop_users(host, archives).await.map_err(|error| error.changed(Changed::Yes))?;
                for archive in archives {
                    let made = cancel.run_until_cancelled(host.archive_volume(archive, resumed, &progress)).await;
                    made.unwrap_or_else(|| Err(cancelled())).map_err(|error| error.changed(Changed::Yes))?;
                }
                self.operation.archived_by = Some(self.engine.journal.owner().clone());
                Ok(Some(archives.iter().map(saved).collect::<Vec<_>>().join("; ")))
            }
            DockerStep::Rewind(_) if self.operation.archived_by.is_none() => Ok(None),
            DockerStep::Rewind(archives) => {
                stop_users(host, archives).await?;
                // While nobody watched, the new version may have run for days.
                let was_unwatched = self.operation.archived_by.as_ref() != Some(self.engine.journal.owner());
                for archive in archives {
                    if was_unwatched {
                        let later = Archive {
                            path: format!("{}-later.tar", archive.path.trim_end_matches(".tar")),
                            ..archive.clone()
                        };
                        host.archive_volume(&later, true, &progress).await?;
                        self.note(&format!("With what was written since, {}", saved(&later)));
                    }
                    host.restore_volume(archive, &progress).await?;
                }
                Ok(Some("The volumes are as they were".to_owned()))
            }
            DockerStep::CopyVolume { from, to } => cancel
                .run_until_cancelled(host.copy_volume(from, to, &progress))
                .await
                .ok_or_else(cancelled)?
                .map(|()| None),
            DockerStep::Sweep(leftovers) => sweep::sweep(host, leftovers, cancel, &progress).await.map(Some),
        }
    }

    async fn made(&self, host: &dyn Host) -> Result<Option<quaymaster_model::docker::Container>> {
        match &self.operation.made {
            Some(id) => host.container_by_id(id).await,
            None => Ok(None),
        }
    }
}

fn saved(archive: &Archive) -> String {
    format!("volume {} is in {}", archive.volume, archive.path)
}

async fn settle(host: &Connection, blueprint: &Blueprint) -> Result<Option<String>> {
    let view: &dyn Host = host;
    let Some(old) = view.container_by_id(&blueprint.id).await? else { return Ok(None) };
    if view.find_container(&blueprint.name).await?.is_some_and(|holder| holder.id != old.id) {
        return recreate::stop_and_remove(host, &old).await.map(|()| None);
    }
    let was_touched = old.name() != blueprint.name || (old.state().phase() == Phase::Stopped && blueprint.is_running);
    recreate::put_right(host, &old, blueprint).await?;
    Ok(was_touched.then(|| format!("Rolled back: the old {} is back", blueprint.name)))
}

async fn running_users(host: &dyn Host, archives: &[Archive]) -> Result<Vec<Value>> {
    let volumes: Vec<&str> = archives.iter().map(|it| it.volume.as_str()).collect();
    let mut users: Vec<Value> =
        host.json(&ApiPath::new(["containers", "json"]).query("filters", json!({ "volume": volumes }))).await?;
    users.retain(|user| user["Labels"][HELPER_LABEL].is_null());
    Ok(users)
}

async fn stop_users(host: &Connection, archives: &[Archive]) -> Result<()> {
    let (view, users): (&dyn Host, _) = (host, running_users(host, archives).await?);
    for id in users.iter().filter_map(|user| user["Id"].as_str()) {
        if let Some(user) = view.container_by_id(&ContainerId::new(id)).await? {
            host.send(&EngineCall::stop(&user)).await.map_err(|error: Error| error.changed(Changed::Yes))?;
        }
    }
    Ok(())
}
