//! SSH hosts and sudo.

mod config;
mod docker;
mod host_keys;
mod login;
mod rig;
mod sessions;
mod sudo;
mod variables;
