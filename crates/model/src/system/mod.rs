//! What can be read about a host's operating system.

mod docker_cli;
mod packages;
mod sockets;
mod units;

pub use docker_cli::{DOCKER_VARIABLES, DockerCli};
pub use packages::{Package, PackageManager, PackageName, Update};
pub use sockets::{Listener, Protocol, SocketOwner, parse_listeners};
pub use units::{Journal, JournalEntry, JournalQuery, ListedUnit, Unit, UnitName, UnitState};

use std::collections::HashMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::place::User;
use crate::{ContainerId, Result};

/// Everything here needs a shell on the host itself, and fails with `NoShell` without one.
#[async_trait]
pub trait System: Send + Sync {
    /// The login user's name.
    async fn login(&self) -> Result<String>;
    async fn facts(&self) -> Result<Facts>;
    /// Differs after every boot.
    async fn boot_id(&self) -> Result<String>;
    /// Watches them for a moment. Their arguments are not masked.
    async fn processes(&self, user: &User) -> Result<Vec<Process>>;
    /// Watches them for a moment. Leaves out those whose cgroups cannot be read here.
    async fn usage(&self, containers: &[&ContainerId]) -> Result<HashMap<ContainerId, Usage>>;
    async fn docker_cli(&self) -> Result<DockerCli>;
    async fn listeners(&self) -> Result<Vec<Listener>>;
    /// By inode. Leaves out the processes that Docker's user cannot look into.
    async fn socket_owners(&self) -> Result<HashMap<u64, SocketOwner>>;

    async fn unit(&self, user: &User, name: &UnitName) -> Result<Unit>;
    /// The services that are not at rest, and failed units of any kind.
    async fn units(&self, user: &User) -> Result<Vec<ListedUnit>>;
    async fn journal(&self, user: &User, query: JournalQuery<'_>) -> Result<Journal>;

    async fn package_manager(&self) -> Result<PackageManager>;
    /// Going by the index on the host, which is not refreshed.
    async fn updates(&self, user: &User, manager: PackageManager) -> Result<Vec<Update>>;
    async fn search(&self, user: &User, manager: PackageManager, words: &[PackageName]) -> Result<Vec<Package>>;
    /// Every package that removing these would remove. None: this user cannot find out.
    async fn removal(&self, user: &User, manager: PackageManager, names: &[PackageName])
    -> Result<Option<Vec<String>>>;
}

#[derive(Default, Serialize)]
pub struct Facts {
    pub hostname: Option<String>,
    pub os: Option<String>,
    pub kernel: Option<String>,
    pub architecture: Option<String>,
    pub cpus: Option<u64>,
    /// Over 1, 5 and 15 minutes.
    pub load: Option<String>,
    pub uptime_seconds: Option<u64>,
    pub memory_bytes: Option<u64>,
    pub memory_available_bytes: Option<u64>,
    pub swap_bytes: Option<u64>,
    pub swap_used_bytes: Option<u64>,
    pub init: Option<String>,
    pub package_manager: Option<PackageManager>,
    /// The sign that it is, if there is one.
    pub reboot_needed: Option<String>,
    pub login: Option<String>,
    pub disks: Vec<Disk>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Disk {
    pub mount: String,
    pub size_bytes: u64,
    pub free_bytes: u64,
    pub used_percent: u64,
}

pub struct Process {
    pub pid: u32,
    pub user: String,
    /// The kernel's letter, such as `R` or `Z`.
    pub state: String,
    /// Of one core.
    pub cpu_percent: f64,
    pub memory_bytes: u64,
    pub age_seconds: u64,
    pub name: String,
    /// Empty for a kernel thread or a zombie.
    pub arguments: Vec<String>,
}

/// What a container uses. Network and disk count from its start.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Usage {
    /// Of one core.
    pub cpu_percent: Option<f64>,
    pub memory_bytes: Option<u64>,
    pub limit_bytes: Option<u64>,
    pub processes: Option<u64>,
    pub net_in_bytes: Option<u64>,
    pub net_out_bytes: Option<u64>,
    pub disk_read_bytes: Option<u64>,
    pub disk_write_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Power {
    Reboot,
    Poweroff,
}

impl Power {
    pub fn script(self) -> String {
        format!("if [ -d /run/systemd/system ]; then systemctl {self}; else {self}; fi")
    }
}
