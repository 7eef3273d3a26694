//! Disks, and the owners and modes of what containers keep on them.

use std::collections::HashMap;

use async_trait::async_trait;

use crate::docker::Container;
use crate::files::Kind;
use crate::place::Place;
use crate::{ContainerId, Result};

#[async_trait]
pub trait Storage: Send + Sync {
    /// Those that can be written, in memory or not.
    async fn file_systems(&self, place: &Place) -> Result<Vec<FileSystem>>;
    /// The few paths that hold the most, as far as a short look finds them.
    async fn biggest(&self, place: &Place, mount: &str, measure: Measure) -> Result<Vec<(String, u64)>>;
    /// Paths of the host, with None for one that is not there. Leaves out those that Docker's user cannot see.
    async fn samples(&self, paths: &[&str]) -> Result<HashMap<String, Option<Sample>>>;
    /// A path as a container sees it, running or not, with links followed.
    async fn sample_in(&self, container: &ContainerId, path: &str) -> Result<Option<Sample>>;
    /// The sizes of these containers' log files. It pulls no image.
    async fn log_sizes(&self, containers: &[&Container]) -> Result<HashMap<ContainerId, u64>>;
    /// A helper container that has the volume at `VOLUME_FOLDER`, read-only.
    async fn open_volume(&self, name: &str, may_pull: bool) -> Result<Box<dyn Lease + '_>>;
}

pub const VOLUME_FOLDER: &str = "/volume";

#[async_trait]
pub trait Lease: Send + Sync {
    fn place(&self) -> Place;
    /// Dropping it does the same, but does not wait.
    async fn end(self: Box<Self>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Bytes,
    Inodes,
}

#[derive(Clone, Debug)]
pub struct FileSystem {
    pub mount: String,
    pub bytes: Room,
    /// Absent where their number is not fixed.
    pub inodes: Option<Room>,
}

#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub size: u64,
    pub free: u64,
    pub used_percent: u64,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub kind: Kind,
    pub user: u64,
    pub group: u64,
    pub mode: u32,
    pub size: u64,
    pub is_empty_folder: bool,
    /// The start of a container's file. Not masked.
    pub head: Vec<u8>,
}

impl Sample {
    /// The read, write and execute bits that apply to a user with these groups.
    pub fn rights_of(&self, (user, groups): &(u64, Vec<u64>)) -> u32 {
        let shift = match (self.user == *user, groups.contains(&self.group)) {
            (true, _) => 6,
            (_, true) => 3,
            _ => 0,
        };
        (self.mode >> shift) & 0o7
    }
}
