//! Hosts as a whole.

mod hosts;
mod info;

pub use hosts::ListHosts;
pub use info::GetSystemInfo;
