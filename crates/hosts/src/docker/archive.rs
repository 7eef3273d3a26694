//! A container's files through the engine, which needs nothing of the container.

use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use hyper::Method;
use quaymaster_model::docker::{ApiPath, parse};
use quaymaster_model::{Changed, Code, ContainerId, Error, Result};
use serde::Deserialize;

use super::Client;
use super::client::{Content, READ_DEADLINE};

const UPLOAD_DEADLINE: Duration = Duration::from_secs(600);

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PathStat {
    /// Go's `FileMode`.
    pub mode: u32,
    /// Where a link leads in the end: absolute, and inside the container.
    pub link_target: String,
}

/// The engine holds a container's lock for as long as it sends this.
pub fn archive_of(id: &ContainerId, path: &str) -> ApiPath {
    ApiPath::new(["containers", id.as_str(), "archive"]).query("path", path)
}

impl Client {
    pub async fn stat(&self, id: &ContainerId, path: &str) -> Result<Option<PathStat>> {
        let route = archive_of(id, path);
        let response = match self.within(READ_DEADLINE, self.request(Method::HEAD, &route, Content::default())).await {
            Err(error) if error.code == Code::NotFound => return Ok(None),
            response => response?,
        };
        let header = response.headers().get("x-docker-container-path-stat");
        parse(&header.and_then(|header| STANDARD.decode(header).ok()).unwrap_or_default()).map(Some)
    }

    /// Unpacks a tar archive with the modes and owners that it names.
    pub async fn unpack(&self, id: &ContainerId, folder: &str, bytes: Bytes) -> Result<()> {
        let route = archive_of(id, folder).query("noOverwriteDirNonDir", 1);
        let content = Content { kind: Some("application/x-tar"), bytes, ..Content::default() };
        let sent = self.within(UPLOAD_DEADLINE, self.request(Method::PUT, &route, content)).await;
        sent.map(drop).map_err(|error: Error| match error.code {
            Code::DockerError | Code::Timeout => error.changed(Changed::Unknown),
            _ => error,
        })
    }
}
