//! Reads the structure of Compose files. What a file means is for the host's Compose to say.

mod holder;
mod outline;
mod project;
mod retag;
#[cfg(test)]
mod tests;
mod yaml;

pub use outline::{Outline, ServiceOutline, line_of, outline};
pub use retag::{RetagError, Retagged, retag};
pub use yaml::YamlError;
