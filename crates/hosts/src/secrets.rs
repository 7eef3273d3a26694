//! Teaches the vault the secrets of a container and of its stack's env files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, TryFutureExt, stream};
use quaymaster_model::docker::{ApiPath, Container, Listed};
use quaymaster_model::place::{Place, User};
use quaymaster_model::stacks::{ENV_FILES_LABEL, FOLDER_LABEL};
use quaymaster_model::{Code, ContainerId, Host, Result};
use quaymaster_text::{dotenv, mask, quote};

use crate::{Connection, Vault};

const MOST_AT_ONCE: usize = 8;
const AFTER_HANG: Duration = Duration::from_secs(60);
const LARGEST_ENV_FILE: u64 = 4 << 20;
/// Forgetting a source only means reading it again.
const MOST_SOURCES: usize = 50_000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    /// A container's settings never change.
    Container(ContainerId),
    File {
        path: PathBuf,
        modified: Option<SystemTime>,
        length: u64,
    },
}

pub struct Learner {
    pub vault: Arc<Vault>,
    seen: Mutex<HashSet<Source>>,
    /// The newest container when all were last inspected.
    newest_surveyed: tokio::sync::Mutex<Option<ContainerId>>,
    /// When the engine last failed to answer in time, so that it holds up few commands.
    hung: Mutex<Option<Instant>>,
}

impl Connection {
    pub(crate) async fn survey(&self) {
        let hung = || self.learner.hung.lock().unwrap_or_else(PoisonError::into_inner);
        if hung().is_none_or(|since| since.elapsed() > AFTER_HANG)
            && self.inspect_new().await.is_err_and(|error| error.code == Code::Timeout)
        {
            *hung() = Some(Instant::now());
        }
    }

    async fn inspect_new(&self) -> Result<()> {
        let host: &dyn Host = self;
        let newest: Vec<Listed> = host.json(&ApiPath::new(["containers", "json"]).query("limit", 1)).await?;
        let newest = newest.into_iter().next().map(|container| container.id);
        let mut surveyed = self.learner.newest_surveyed.lock().await;
        if *surveyed != newest {
            let all = host.containers().await?;
            let unknown = all.iter().filter(|one| !self.learner.knows(&one.id));
            let inspections: Vec<_> = unknown.map(|one| host.container_by_id(&one.id).map_ok(drop)).collect();
            // One that fails must not keep the others' secrets unknown.
            let results: Vec<Result<()>> = stream::iter(inspections).buffer_unordered(MOST_AT_ONCE).collect().await;
            results.into_iter().collect::<Result<()>>()?;
            *surveyed = newest;
        }
        Ok(())
    }

    /// Files that cannot be read have nothing to teach.
    pub(crate) async fn learn_env_files(&self, container: &Container) {
        let paths = env_files(container);
        if self.docker().is_ok_and(|docker| docker.endpoint().is_on_this_machine()) {
            self.learner.learn_local_files(paths);
        } else if self.shells.opener.ssh.is_some() && !paths.is_empty() {
            let read = |path: &PathBuf| {
                format!(
                    "[ -f {0} ] && head -c {LARGEST_ENV_FILE} {0}; printf '\\000'\n",
                    quote::path(&path.to_string_lossy())
                )
            };
            if let Ok(files) = self.query(&Place::host(User::Docker), &paths.iter().map(read).collect::<String>()).await
            {
                self.learner.vault.learn(files.text().split('\0').flat_map(dotenv::secrets));
            }
        }
    }
}

impl Learner {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { vault, seen: Mutex::default(), newest_surveyed: Default::default(), hung: Mutex::default() }
    }

    fn knows(&self, id: &ContainerId) -> bool {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).contains(&Source::Container(id.clone()))
    }

    pub fn learn_container(&self, container: &Container) {
        self.once(Source::Container(container.id.clone()), || {
            let parts = ["/Config", "/HostConfig/LogConfig", "/HostConfig/Mounts"];
            parts.into_iter().flat_map(|part| mask::secrets_in_json(container.at(part))).collect()
        });
    }

    fn learn_local_files(&self, paths: Vec<PathBuf>) {
        for path in paths {
            let Ok(file) = path.metadata() else { continue };
            if file.is_file() && file.len() <= LARGEST_ENV_FILE {
                let source = Source::File { path: path.clone(), modified: file.modified().ok(), length: file.len() };
                self.once(source, || {
                    dotenv::secrets(&String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()))
                });
            }
        }
    }

    fn once(&self, source: Source, find: impl FnOnce() -> Vec<mask::Secret>) {
        // Held while learning, so that a parallel call cannot answer before the secrets are known.
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.len() >= MOST_SOURCES {
            seen.clear();
        }
        if seen.insert(source) {
            self.vault.learn(find());
        }
    }
}

fn env_files(container: &Container) -> Vec<PathBuf> {
    let Some(folder) = container.label(FOLDER_LABEL).map(Path::new) else {
        return Vec::new();
    };
    let named = container.label(ENV_FILES_LABEL).unwrap_or_default().split(',');
    named.filter(|name| !name.is_empty()).chain([".env"]).map(|name| folder.join(name)).collect()
}
