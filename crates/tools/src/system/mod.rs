//! Hosts as a whole.

mod hosts;
mod info;

pub use hosts::{ListHosts, standings};
pub use info::GetSystemInfo;
