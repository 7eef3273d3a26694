//! Teaches the vault the secrets of a container and of its stack's env files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use quaymaster_model::ContainerId;
use quaymaster_model::docker::Container;
use quaymaster_text::{dotenv, mask};

use crate::Vault;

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
    vault: Arc<Vault>,
    seen: Mutex<HashSet<Source>>,
}

impl Learner {
    pub fn new(vault: Arc<Vault>) -> Self {
        Self { vault, seen: Mutex::default() }
    }

    pub fn knows(&self, id: &ContainerId) -> bool {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).contains(&Source::Container(id.clone()))
    }

    pub fn learn_container(&self, container: &Container) {
        self.once(Source::Container(container.id.clone()), || {
            let parts = ["/Config", "/HostConfig/LogConfig", "/HostConfig/Mounts"];
            parts.into_iter().flat_map(|part| mask::secrets_in_json(container.at(part))).collect()
        });
    }

    /// Reads the env files of a stack that lives on this machine.
    pub fn learn_env_files(&self, container: &Container) {
        for path in env_files(container) {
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
    let Some(folder) = container.label("com.docker.compose.project.working_dir").map(Path::new) else {
        return Vec::new();
    };
    let named = container.label("com.docker.compose.project.environment_file").unwrap_or_default().split(',');
    named.filter(|name| !name.is_empty()).chain([".env"]).map(|name| folder.join(name)).collect()
}
