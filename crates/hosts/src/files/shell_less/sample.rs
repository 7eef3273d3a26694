//! One look at a container's path, which needs nothing of the container.

use quaymaster_model::files::Kind;
use quaymaster_model::storage::Sample;
use quaymaster_model::{Code, ContainerId, Result};

use super::members::Members;
use crate::Connection;
use crate::docker::archive_of;

const HEAD_BYTES: u64 = 16 << 10;

impl Connection {
    pub(crate) async fn sample_archive(&self, container: &ContainerId, path: &str) -> Result<Option<Sample>> {
        let docker = self.docker()?;
        let Some(stat) = docker.stat(container, path).await? else { return Ok(None) };
        let resolved = if stat.link_target.is_empty() { path } else { &stat.link_target };
        let mut members = match docker.stream(&archive_of(container, resolved)).await {
            Err(error) if error.code == Code::NotFound => return Ok(None),
            archive => Members::new(archive?),
        };
        let Some(top) = members.next().await? else { return Ok(None) };
        let (kind, head) = (top.metadata().kind, members.content(HEAD_BYTES).await?);
        let is_empty_folder = kind == Kind::Folder && members.next().await?.is_none();
        let (user, group) = (top.owner.user, top.owner.group);
        Ok(Some(Sample { kind, user, group, mode: top.mode, size: top.size, is_empty_folder, head }))
    }
}
