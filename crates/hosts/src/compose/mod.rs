//! Asks the host's own Compose, in ways that change nothing.

mod drafts;
mod survey;

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_model::command::Start;
use quaymaster_model::place::{Place, User};
use quaymaster_model::stacks::{Compose, Draft, Profiles, Project, Survey, Verdict};
use quaymaster_model::{Changed, Code, ContainerId, Error, Result};
use quaymaster_text::mask::Secret;
use quaymaster_text::quote;
use serde_json::{Value, json};

use crate::helper::HelperSpec;
use crate::shell::Output;
use crate::{Address, Connection};

const DEADLINE: Duration = Duration::from_secs(60);
const DELETING: Duration = Duration::from_secs(3600);
/// Measuring walks the files, and a preview is better without a size than late.
const MEASURING: Duration = Duration::from_secs(15);

/// The engine binds a container's `/etc/hostname` from a folder that is named after its id.
static OWN_CONTAINER: LazyLock<Option<ContainerId>> = LazyLock::new(|| {
    let mounts = std::fs::read_to_string("/proc/self/mountinfo").ok()?;
    let line = mounts.lines().rfind(|line| line.split(' ').nth(4) == Some("/etc/hostname"))?;
    let is_id = |part: &&str| part.len() == 64 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    line.split(' ').nth(3)?.rsplit('/').find(is_id).map(ContainerId::new)
});

impl Connection {
    /// Leaves a folder that is all the login user's own as it is, for a plain delete.
    pub async fn empty_folder(&self, folder: &str) -> Result<()> {
        let foreign = format!("find {} ! -user \"$(id -u)\" 2>&1 | head -n 1", quote::path(folder));
        if self.query(&Place::host(User::Docker), &foreign).await?.bytes.is_empty() {
            return Ok(());
        }
        let mount = json!({ "Type": "bind", "Source": folder, "Target": "/doomed" });
        let access = json!({ "Mounts": [mount], "CapAdd": ["DAC_OVERRIDE", "FOWNER"] });
        let helper = self.helper(HelperSpec { access, is_kept: false, may_pull: true }).await?;
        let output = self
            .change(&helper.place(User::Default), "find /doomed -mindepth 1 -maxdepth 1 -exec rm -rf {} +", DELETING)
            .await;
        self.dismiss(helper).await;
        let output = output?;
        match output.text().lines().next().filter(|_| output.code != 0) {
            None => Ok(()),
            Some(complaint) => {
                let message =
                    format!("Not all of {folder} could be deleted: {}.", complaint.replace("/doomed", folder));
                Err(Error::new(Code::FileError, message, "Delete the rest with file_delete and as_root.")
                    .changed(Changed::Yes))
            }
        }
    }

    /// It is let run to its end, so that it can clean up after itself.
    async fn ask_compose(&self, script: &str) -> Result<Output> {
        let start = Start::for_compose(self.docker_cli().await?, None);
        let output = self.change(&start.place, &(start.script() + script), DEADLINE).await;
        let output = output.map_err(|error| error.changed(Changed::No))?;
        let is_missing = ["is not a docker command", "unknown command: docker compose", "Usage:  docker ["];
        if output.code != 0 && is_missing.iter().any(|words| output.text().contains(words)) {
            let message = format!("Docker on {} has no Compose plugin.", self.settings.name);
            return Err(Error::new(Code::DockerUnavailable, message, "Install Docker Compose 2.20 or later there."));
        }
        Ok(output)
    }
}

#[async_trait]
impl Compose for Connection {
    async fn version(&self) -> Result<String> {
        let output = self.ask_compose("docker compose version --short").await?;
        match output.text().trim().lines().last().unwrap_or_default() {
            version if output.code == 0 => Ok(version.to_owned()),
            complaint => Err(Error::new(
                Code::DockerUnavailable,
                format!("Compose does not run on {}: {complaint}", self.settings.name),
                "Install it again.",
            )),
        }
    }

    async fn survey(&self, folders: &[&str], files: &[&str]) -> Result<Survey> {
        survey::read(self, folders, files).await
    }

    async fn config(&self, project: &Project, drafts: &[Draft], profiles: Profiles) -> Result<Verdict> {
        drafts::config(self, project, drafts, profiles).await
    }

    async fn hashes(&self, model: &Value) -> Result<HashMap<String, String>> {
        let model = quote::printf(model.to_string().as_bytes());
        let script = format!("{model} | docker compose --env-file /dev/null -f - --profile '*' config --hash '*'");
        let output = self.ask_compose(&script).await?;
        let text = output.text();
        let pairs = text.lines().filter_map(|line| line.split_once(' ')).filter(|_| output.code == 0);
        Ok(pairs.map(|(service, hash)| (service.to_owned(), hash.to_owned())).collect())
    }

    async fn disk_use(&self, paths: &[&str]) -> Result<Vec<Option<u64>>> {
        let measure = |path: &&str| {
            // Blocks say little of a small file.
            let path = quote::path(path);
            format!(
                "if [ -f {path} ]; then wc -c <{path} || echo; \
                 elif s=$(du -sk {path}); then echo $((${{s%%[!0-9]*}} * 1024)); else echo; fi 2>/dev/null\n"
            )
        };
        let script: String = paths.iter().map(measure).collect();
        let mut sizes: Vec<Option<u64>> =
            match tokio::time::timeout(MEASURING, self.query(&Place::host(User::Docker), &script)).await {
                Ok(output) => output?.text().lines().map(|line| line.trim().parse().ok()).collect(),
                Err(_) => Vec::new(),
            };
        sizes.resize(paths.len(), None);
        Ok(sizes)
    }

    fn own_container(&self) -> Option<ContainerId> {
        (self.settings.address == Address::Local).then(|| OWN_CONTAINER.clone())?
    }

    fn learn(&self, secrets: Vec<Secret>) {
        self.learner.vault.learn(secrets);
    }
}
