//! One of a stack's files, as it is on the host now.

use quaymaster_model::fence::Fence;
use quaymaster_model::files::{Kind, path};
use quaymaster_model::place::{Place, User};
use quaymaster_text::dotenv;

use crate::prelude::*;

/// Twenty times the largest Compose files in use.
pub const MOST_BYTES: u64 = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Compose,
    Env,
}

#[derive(Clone)]
pub struct StackFile {
    /// As the project names it.
    pub named: String,
    /// With links resolved.
    pub path: String,
    /// Absent only if there is no such file.
    pub bytes: Option<Vec<u8>>,
    pub role: Role,
    pub(super) missing_parents: Vec<String>,
}

/// Stack files are read and written by whoever runs Compose.
pub fn place() -> Place {
    Place::host(User::Docker)
}

impl StackFile {
    /// Also teaches the masker the secrets of an env file.
    pub async fn read(cx: &Context<'_>, named: &str, role: Role) -> Result<Self> {
        let host = cx.host()?;
        let head = host.files(&place(), None).read(named, MOST_BYTES).await?;
        let fence = cx.server.fence(host.name(), &place()).await?;
        admit(&fence, &head.path, role)?;
        let bytes = match head.kind {
            None => None,
            Some(Kind::File) if head.is_cut => return Err(too_large(named)),
            Some(Kind::File) => Some(head.bytes),
            Some(kind) => return Err(Error::new(Code::FileError, format!("{named} is a {kind}."), "Move it away.")),
        };
        if role == Role::Env {
            learn(host, bytes.as_deref().unwrap_or_default());
        }
        Ok(Self { named: named.to_owned(), path: head.path, bytes, role, missing_parents: head.missing_parents })
    }

    /// Empty if there is no such file.
    pub fn content(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }
}

/// Labels and links can name any file as a stack's, such as a private key.
fn admit(fence: &Fence, resolved: &str, role: Role) -> Result<()> {
    let is_env_file = role == Role::Env && path::name(resolved).to_lowercase().split('.').any(|part| part == "env");
    let guards_secrets = fence.guards_secrets && !is_env_file;
    Fence { guards_secrets, ..fence.clone().for_stacks() }.check(resolved)
}

pub fn learn(host: &dyn Host, env_file: &[u8]) {
    host.compose().learn(dotenv::secrets(&String::from_utf8_lossy(env_file)));
}

pub fn too_large(name: &str) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{name} is or would be over {} MiB.", MOST_BYTES >> 20),
        "Split a Compose file with `include`, and keep large values in files of their own.",
    )
}
