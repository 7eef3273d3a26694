//! Teaches the vault the secrets of a container, of its stack's env files, and of its Compose `secrets`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, TryFutureExt, stream};
use quaymaster_model::docker::{ApiPath, Container, Listed};
use quaymaster_model::place::{Place, User};
use quaymaster_model::stacks::{ENV_FILES_LABEL, FOLDER_LABEL};
use quaymaster_model::{Code, ContainerId, Host, Result};
use quaymaster_text::{dotenv, mask, quote};
use serde_json::Value;

use crate::{Connection, Vault, lock};

const MOST_AT_ONCE: usize = 8;
const AFTER_HANG: Duration = Duration::from_secs(60);
const SEPARATOR: &str = "next file";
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
        let hung = || lock(&self.learner.hung);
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
        let files = [(Layout::Env, env_files(container)), (Layout::Whole, secret_files(container))];
        let files: Vec<(Layout, PathBuf)> =
            files.into_iter().flat_map(|(layout, paths)| paths.into_iter().map(move |path| (layout, path))).collect();
        if self.docker().is_ok_and(|docker| docker.endpoint().is_on_this_machine()) {
            self.learner.learn_local_files(files);
        } else if self.shells.opener.ssh.is_some() && !files.is_empty() {
            let read = |(_, path): &(Layout, PathBuf)| {
                let path = quote::path(&path.to_string_lossy());
                format!(
                    "[ -f {path} ] && head -c {LARGEST_ENV_FILE} {path} 2>/dev/null; printf '\\000{SEPARATOR}\\000'\n"
                )
            };
            if let Ok(output) =
                self.query(&Place::host(User::Docker), &files.iter().map(read).collect::<String>()).await
            {
                let (text, separator) = (output.text(), format!("\0{SEPARATOR}\0"));
                self.learner.vault.learn(
                    files.iter().zip(text.split(&separator)).flat_map(|((layout, _), text)| layout.secrets(text)),
                );
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Env,
    /// The file is one secret.
    Whole,
}

impl Layout {
    fn secrets(self, text: &str) -> Vec<mask::Secret> {
        let whole =
            mask::Secret::new(text.trim()).filter(|_| matches!(self, Self::Whole) && !text.trim().contains('\n'));
        whole.into_iter().chain(dotenv::secrets(text)).collect()
    }
}

impl Learner {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { vault, seen: Mutex::default(), newest_surveyed: Default::default(), hung: Mutex::default() }
    }

    fn knows(&self, id: &ContainerId) -> bool {
        lock(&self.seen).contains(&Source::Container(id.clone()))
    }

    pub fn learn_container(&self, container: &Container) {
        self.once(Source::Container(container.id.clone()), || {
            let parts = ["/Config", "/HostConfig/LogConfig", "/HostConfig/Mounts"];
            parts.into_iter().flat_map(|part| mask::secrets_in_json(container.at(part))).collect()
        });
    }

    fn learn_local_files(&self, files: Vec<(Layout, PathBuf)>) {
        for (layout, path) in files {
            let Ok(file) = path.metadata() else { continue };
            if file.is_file() && file.len() <= LARGEST_ENV_FILE {
                let source = Source::File { path: path.clone(), modified: file.modified().ok(), length: file.len() };
                self.once(source, || {
                    layout.secrets(&String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()))
                });
            }
        }
    }

    fn once(&self, source: Source, find: impl FnOnce() -> Vec<mask::Secret>) {
        // Held while learning, so that a parallel call cannot answer before the secrets are known.
        let mut seen = lock(&self.seen);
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

/// Compose binds each of a service's `secrets` there.
fn secret_files(container: &Container) -> Vec<PathBuf> {
    let is_secret = |mount: &&Value| mount["Destination"].as_str().is_some_and(|at| at.starts_with("/run/secrets/"));
    container
        .list("/Mounts")
        .iter()
        .filter(is_secret)
        .filter_map(|mount| mount["Source"].as_str())
        .map(PathBuf::from)
        .collect()
}
