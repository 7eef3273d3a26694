//! Connections to hosts and their Docker engines. Only the engine crate may change a host through them.

mod address;
mod compose;
mod connection;
mod docker;
pub mod dockhand;
mod files;
mod glance;
mod helper;
mod images;
mod jobs;
mod network;
mod places;
pub mod platform;
mod probe;
mod registry;
mod secrets;
mod settings;
mod shell;
mod ssh;
mod storage;
mod system;
mod tls;
mod trace;
mod vault;
mod volumes;
pub mod web;

pub use address::{Address, SshTarget};
pub use connection::Connection;
pub use jobs::{Cursor, Life, Sight};
pub use settings::{HostSettings, Password, SshSettings};
use ssh::Pipe;
pub use vault::Vault;

/// Set in every shell that Quaymaster starts, so that its command line can refuse to act there.
pub const COMMAND_MARK: &str = "QUAYMASTER_COMMAND";

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// No lock here guards an invariant that a panic could break halfway.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Tries again for a while if the host or its engine is away. For what must not be left undone, and does no harm twice.
pub async fn once_back<T, F: Future<Output = quaymaster_model::Result<T>>>(
    attempt: impl Fn() -> F,
) -> quaymaster_model::Result<T> {
    let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(20);
    loop {
        match attempt().await {
            Err(error) if error.code.is_lost_contact() && tokio::time::Instant::now() < deadline => {}
            result => return result,
        }
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    }
}
