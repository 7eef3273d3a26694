//! The state folder's plain files: the key, and the marks by which processes see each other.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use quaymaster_hosts::platform::create_private_folder;
use quaymaster_model::operation::{Digest, Owner, Seed};
use quaymaster_text::mask::TagKey;
use serde_json::Value;
use tempfile::NamedTempFile;

/// Lower-case letters and digits that are hard to misread.
pub fn random_name(length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    random_bytes().iter().take(length).map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// The key behind mask tags and digests. It is a file of its own, so that reads never wait for
/// the database.
pub struct Keys([u8; 32]);

impl Keys {
    /// With no usable state folder, the key lasts for this process only: reads still work.
    pub fn load(folder: &Path) -> Self {
        let path = folder.join("key");
        let read = || fs::read(&path).ok()?.try_into().ok();
        let create = || {
            create_private_folder(folder).ok()?;
            let mut file = NamedTempFile::new_in(folder).ok()?;
            file.write_all(&random_bytes()).ok()?;
            // When two processes start together, the first key wins. A damaged one is replaced.
            let is_damaged = path.metadata().is_ok_and(|existing| existing.len() != 32);
            let _ = if is_damaged { file.persist(&path) } else { file.persist_noclobber(&path) };
            read()
        };
        read().or_else(create).map_or_else(Self::temporary, Self)
    }

    pub fn temporary() -> Self {
        Self(random_bytes())
    }

    pub fn tag_key(&self) -> TagKey {
        TagKey::new(blake3::derive_key("quaymaster mask tags", &self.0))
    }

    pub fn entropy(&self, seed: &Seed) -> [u8; 32] {
        *blake3::keyed_hash(&blake3::derive_key("quaymaster generated secrets", &self.0), seed.0.as_bytes()).as_bytes()
    }

    pub fn digest(&self, mut value: Value) -> Digest {
        value.sort_all_objects();
        Digest(blake3::keyed_hash(&self.0, value.to_string().as_bytes()).to_hex().to_string())
    }
}

/// A file that stays locked for as long as its process lives. Unlike a process id, that holds
/// across containers and reboots.
pub struct Presence {
    _locked: NamedTempFile,
}

impl Presence {
    pub fn announce(state_dir: &Path, owner: &Owner) -> io::Result<Self> {
        let folder = processes(state_dir);
        create_private_folder(&folder)?;
        for other in
            fs::read_dir(&folder)?.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        {
            if !is_locked(&other.path()) {
                let _ = fs::remove_file(other.path());
            }
        }
        // It takes its name only once it is locked, so that nobody takes it for a leftover.
        let file = NamedTempFile::new_in(&folder)?;
        file.as_file().lock()?;
        let path = folder.join(&owner.0);
        let file = file.persist(&path)?;
        Ok(Self { _locked: NamedTempFile::from_parts(file, tempfile::TempPath::try_from_path(path)?) })
    }

    pub fn is_alive(state_dir: &Path, owner: &Owner) -> bool {
        is_locked(&processes(state_dir).join(&owner.0))
    }
}

fn processes(state_dir: &Path) -> PathBuf {
    state_dir.join("processes")
}

/// When in doubt, a process counts as alive: taking over its work could run a step twice.
fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => {
            matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_)))
        }
        Err(cause) => cause.kind() != io::ErrorKind::NotFound,
    }
}
