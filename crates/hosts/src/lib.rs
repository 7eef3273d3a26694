//! Connections to hosts and their Docker engines. Only the engine crate may change a host through them.

mod address;
mod connection;
mod docker;
mod files;
mod secrets;
mod ssh;
mod vault;

pub use address::{Address, HostSettings};
pub use connection::Connection;
pub use vault::Vault;

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
