//! The parts of the Engine API that tools read.
//!
//! The types are lenient on purpose: Podman and newer engines add values and send null for lists.

mod container;
mod labels;
mod path;
mod queries;
mod reference;

pub use container::{Container, ContainerState, HELPER_LABEL, Health, Listed, Phase, Port, SERVICE_LABEL, STACK_LABEL};
pub use path::ApiPath;
pub use queries::{Exit, parse};
pub use reference::{DOCKER_HUB, ImageReference, Repository};
