//! The read-only view of a host.

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use jiff::Timestamp;
use quaymaster_text::shell::ReadCommand;

use crate::command::{Glance, Start};
use crate::docker::{ApiPath, Container};
use crate::fence::Fence;
use crate::files::Files;
use crate::network::Network;
use crate::place::Place;
use crate::registry::Registries;
use crate::stacks::Compose;
use crate::storage::Storage;
use crate::system::System;
use crate::{HostName, Result};

pub type ByteStream = BoxStream<'static, Result<Bytes>>;

#[async_trait]
pub trait Host: Send + Sync {
    fn name(&self) -> &HostName;
    /// Where the host is. For `local`, this names the engine that was found.
    fn address(&self) -> String;
    fn system(&self) -> &dyn System;
    fn compose(&self) -> &dyn Compose;
    fn network(&self) -> &dyn Network;
    fn storage(&self) -> &dyn Storage;

    /// Connects if need be, and says what was agreed with the engine.
    async fn engine(&self) -> Result<EngineLink>;
    /// A GET request to the Engine API.
    async fn get(&self, path: &ApiPath) -> Result<Bytes>;
    async fn stream(&self, path: &ApiPath) -> Result<ByteStream>;
    /// Inspects a container, and teaches the masker its secrets and those of its stack's env files.
    async fn inspect(&self, path: &ApiPath) -> Result<Container>;
    /// Teaches the masker the secrets of every container. Quick unless one is new.
    /// A host without Docker has none to teach.
    async fn learn_secrets(&self);
    /// Contacts no registry until it is asked something.
    async fn registries(&self) -> Result<Box<dyn Registries>>;

    /// Relative paths start in `folder`, or else where the place's shell starts.
    fn files(&self, place: &Place, folder: Option<&str>) -> Box<dyn Files + '_>;

    /// Runs a command that is proven to read, and kills it at the limit.
    async fn glance(&self, start: &Start, read: &ReadCommand, fence: &Fence, limit: GlanceLimit) -> Result<Glance>;
}

pub struct EngineLink {
    pub api_version: String,
    /// Its address on the host, where it is reached through SSH or sudo.
    pub daemon: Option<String>,
    /// The time on the engine's clock, never later than it really is.
    pub now: Timestamp,
}

#[derive(Clone, Copy)]
pub struct GlanceLimit {
    pub time: std::time::Duration,
    pub bytes: usize,
}
