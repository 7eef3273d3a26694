//! Connections to hosts and their Docker engines. Only the engine crate may change a host through them.

mod address;
mod connection;
mod docker;
mod files;
mod secrets;
mod settings;
mod ssh;
mod vault;

pub use address::{Address, SshTarget};
pub use connection::Connection;
pub use settings::{HostSettings, Password, SshSettings};
pub use ssh::Ssh;
pub use vault::Vault;

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
