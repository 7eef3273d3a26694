//! Every secret value that this process has come across.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::lock;
use quaymaster_text::mask::{Masker, Secret, TagKey};

/// Values are never forgotten: a password that was changed is still in the logs.
pub struct Vault {
    key: TagKey,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    secrets: HashSet<Secret>,
    masker: Option<Arc<Masker>>,
}

impl Vault {
    pub fn new(key: TagKey) -> Self {
        Self { key, known: Mutex::default() }
    }

    pub fn learn(&self, secrets: impl IntoIterator<Item = Secret>) {
        let mut known = self.known();
        for secret in secrets {
            if known.secrets.insert(secret) {
                known.masker = None;
            }
        }
    }

    pub fn masker(&self) -> Arc<Masker> {
        let Known { secrets, masker } = &mut *self.known();
        masker.get_or_insert_with(|| Arc::new(Masker::new(&self.key, secrets.iter()))).clone()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        lock(&self.known)
    }
}
