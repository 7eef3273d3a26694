//! Plans the loss of what is at a path: whether it may go, and whether a copy can be kept.

use futures_util::TryStreamExt;
use quaymaster_text::units;
use serde_json::Value;

use super::{Content, Files, Kept, Kind, MOST_BYTES, Planner, Removal, Tree, Volume, path};
use crate::docker::{ApiPath, STACK_LABEL};
use crate::plan::Hazard;
use crate::{Code, Error, Result};

const SYSTEM_FOLDERS: &str = "/ /bin /boot /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /opt /root /run /sbin /srv \
                              /tmp /usr /usr/bin /usr/lib /usr/lib64 /usr/sbin /var /var/lib";
const TOO_LARGE: &str = "it is over 16 MiB";
/// Headers and padding come on top of the contents.
const LARGEST_ARCHIVE: u64 = MOST_BYTES + (1 << 20);

impl Planner<'_> {
    /// Refuses a path from which nothing may be taken away, by a move or for good.
    pub fn admit_removal(&self, resolved: &str) -> Result<()> {
        if SYSTEM_FOLDERS.split(' ').any(|folder| folder == resolved) {
            let message = format!("{resolved} is a system folder, which file tools never remove.");
            return Err(Error::new(Code::Protected, message, "Name something inside it."));
        }
        if self.fence.roots.iter().any(|root| path::is_within(root, resolved)) {
            let message = format!("{resolved} is or holds a file root.");
            return Err(Error::new(Code::Protected, message, "Name something inside it."));
        }
        self.admit_tree(resolved)
    }

    /// Tells the next step which Docker volumes it takes something from.
    pub async fn note_volumes(&mut self, resolved: &str) {
        let volumes = self.volumes_at(resolved).await;
        self.volumes.extend(volumes);
    }

    /// For a next step that destroys what is at a path. If no copy can be kept, that step is destructive.
    pub async fn loss(&mut self, resolved: &str, kind: Kind) -> Result<Removal> {
        self.admit_removal(resolved)?;
        self.note_volumes(resolved).await;
        let files = self.host.files(self.place, None);
        let tree = files.tree(resolved, &|path| self.fence.is_protected(path)).await?;
        let archive = match tree.protected.first() {
            Some(file) => Err(format!("it holds protected files, such as {file}")),
            None if kind == Kind::Special => Err("it is not a regular file".to_owned()),
            None if tree.bytes > MOST_BYTES => Err(TOO_LARGE.to_owned()),
            None => archive(&*files, resolved).await?.map_err(str::to_owned),
        };
        let extent = tree.extent(kind);
        let kept = match archive {
            Ok(archive) => {
                self.note(format!("A copy of {resolved} ({extent}) is kept for undo."));
                Some(Kept { archive, digest: tree.digest })
            }
            Err(reason) => {
                let what = format!("{kind} {resolved}, of which no copy is kept because {reason}");
                self.hazards.push(Hazard::Deletes { what, extent });
                None
            }
        };
        Ok(Removal { kind, kept })
    }

    /// A host without Docker has none, so failures to ask are no errors.
    async fn volumes_at(&self, resolved: &str) -> Vec<Volume> {
        let overlap = |a: &str, b: &str| a.starts_with('/') && (path::is_within(a, b) || path::is_within(b, a));
        let mut on_host = Vec::new();
        match &self.place.container {
            None => on_host.push(resolved.to_owned()),
            Some(container) => {
                let container = self.host.container_by_id(&container.id).await.ok().flatten();
                for mount in container.iter().flat_map(|container| container.list("/Mounts")) {
                    if let (Some(source), Some(target)) = (mount["Source"].as_str(), mount["Destination"].as_str())
                        && overlap(target, resolved)
                    {
                        on_host.push(path::join(source, path::below(resolved, target).unwrap_or_default()));
                    }
                }
            }
        }
        if on_host.is_empty() {
            return Vec::new();
        }
        let Ok(listed) = self.host.json::<Value>(&ApiPath::new(["volumes"])).await else {
            return on_host.iter().filter_map(|path| volume_by_layout(path)).collect();
        };
        let is_hit = |volume: &&Value| {
            let folders = [&volume["Mountpoint"], &volume["Options"]["device"]];
            folders.iter().filter_map(|folder| folder.as_str()).any(|at| on_host.iter().any(|path| overlap(at, path)))
        };
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let mut volumes: Vec<Volume> = (listed["Volumes"].as_array().into_iter().flatten().filter(is_hit))
            .filter_map(|hit| Some(Volume { name: text(&hit["Name"])?, stack: text(&hit["Labels"][STACK_LABEL]) }))
            .collect();
        volumes.sort_by(|a, b| a.name.cmp(&b.name));
        volumes
    }
}

/// For when the engine is down, or not open to this user.
fn volume_by_layout(path: &str) -> Option<Volume> {
    let name = path.split_once("/docker/volumes/")?.1.split('/').next()?;
    Some(Volume { name: name.to_owned(), stack: None })
}

/// The inner error says why there can be none.
async fn archive(files: &dyn Files, resolved: &str) -> Result<Result<Content, &'static str>> {
    let (mut stream, mut bytes) = (files.pack(resolved).await?, Vec::new());
    loop {
        match stream.try_next().await {
            Ok(Some(chunk)) if (bytes.len() + chunk.len()) as u64 > LARGEST_ARCHIVE => return Ok(Err(TOO_LARGE)),
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
            Ok(None) => return Ok(Ok(Content::hidden(bytes))),
            Err(error) if error.code == Code::FileError => return Ok(Err("not all of it can be read")),
            Err(error) => return Err(error),
        }
    }
}

impl Tree {
    /// Such as `3 entries, 1.5KiB`.
    pub fn extent(&self, kind: Kind) -> String {
        let size = units::bytes(self.bytes);
        match self.entries.saturating_sub(1) {
            _ if kind != Kind::Folder => size,
            1 => format!("1 entry, {size}"),
            entries => format!("{entries} entries, {size}"),
        }
    }
}
