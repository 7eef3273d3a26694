//! Reads a host's operating system. Each module holds the scripts for one subject, and reads their output.

mod cgroups;
pub(crate) mod facts;
mod journal;
mod packages;
mod processes;
pub(crate) mod sockets;
mod units;
mod window;

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_model::place::{Place, User};
use quaymaster_model::system::{
    DockerCli, Facts, Journal, JournalQuery, ListedUnit, Listener, Package, PackageManager, PackageName, Power,
    Process, SocketOwner, System, Unit, UnitName, Update, Usage,
};
use quaymaster_model::{Changed, Code, ContainerId, Error, Result};

use crate::Connection;
use crate::shell::Output;

const POWER_DEADLINE: Duration = Duration::from_secs(20);
/// Exit codes above this mean a signal.
const SIGNALLED: i32 = 128;

impl Connection {
    /// Losing the host is what is wanted, so only a refusal is a failure.
    pub async fn switch_power(&self, power: Power) -> Result<()> {
        match self.change(&Place::host(User::Root), &power.script(), POWER_DEADLINE).await {
            Ok(output) if (1..=SIGNALLED).contains(&output.code) => Err(self.refusal(&power.to_string(), &output)),
            Err(error) if error.changed == Changed::No => Err(error),
            _ => Ok(()),
        }
    }

    /// In the C locale, so that the output can be parsed.
    async fn ask(&self, user: &User, script: &str) -> Result<Output> {
        self.query(&Place::host(user.clone()), &format!("export LC_ALL=C\n{script}")).await
    }

    async fn ask_text(&self, user: &User, what: &str, script: &str) -> Result<String> {
        match self.ask(user, script).await? {
            output if output.code == 0 => Ok(output.text().into_owned()),
            output => Err(self.refusal(what, &output)),
        }
    }

    fn refusal(&self, what: &str, output: &Output) -> Error {
        let text = output.text();
        // Whole lines, since a cut could leave part of a secret.
        let mut lines: Vec<&str> = text.trim().lines().rev().take(4).collect();
        lines.reverse();
        let message = format!("`{what}` failed on {} with exit code {}.", self.settings.name, output.code);
        Error::new(Code::CommandFailed, message, "Its output says why.").with("text", lines.join("\n"))
    }
}

#[async_trait]
impl System for Connection {
    async fn login(&self) -> Result<String> {
        Ok(self.ask_text(&User::Default, "id", "id -un 2>/dev/null || :").await?.trim().to_owned())
    }

    async fn facts(&self) -> Result<Facts> {
        facts::read(self).await
    }

    async fn boot_id(&self) -> Result<String> {
        let script = "read -r id </proc/sys/kernel/random/boot_id && echo \"$id\"";
        Ok(self.ask_text(&User::Default, "read boot_id", script).await?.trim().to_owned())
    }

    async fn processes(&self, user: &User) -> Result<Vec<Process>> {
        processes::read(self, user).await
    }

    async fn usage(&self, containers: &[&ContainerId]) -> Result<HashMap<ContainerId, Usage>> {
        cgroups::read(self, containers).await
    }

    async fn docker_cli(&self) -> Result<DockerCli> {
        Connection::docker_cli(self).await
    }

    async fn listeners(&self) -> Result<Vec<Listener>> {
        Ok(sockets::listeners(self, &Place::host(User::Default)).await?.unwrap_or_default())
    }

    async fn socket_owners(&self) -> Result<HashMap<u64, SocketOwner>> {
        sockets::owners(self, &Place::host(User::Docker)).await
    }

    async fn unit(&self, user: &User, name: &UnitName) -> Result<Unit> {
        units::show(self, user, name).await
    }

    async fn units(&self, user: &User) -> Result<Vec<ListedUnit>> {
        units::list(self, user).await
    }

    async fn journal(&self, user: &User, query: JournalQuery<'_>) -> Result<Journal> {
        journal::read(self, user, query).await
    }

    async fn package_manager(&self) -> Result<PackageManager> {
        packages::manager(self).await
    }

    async fn updates(&self, user: &User, manager: PackageManager) -> Result<Vec<Update>> {
        packages::updates(self, user, manager).await
    }

    async fn search(&self, user: &User, manager: PackageManager, words: &[PackageName]) -> Result<Vec<Package>> {
        packages::search(self, user, manager, words).await
    }

    async fn removal(
        &self,
        user: &User,
        manager: PackageManager,
        names: &[PackageName],
    ) -> Result<Option<Vec<String>>> {
        packages::removal(self, user, manager, names).await
    }
}
