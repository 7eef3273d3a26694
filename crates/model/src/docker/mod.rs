//! The parts of the Engine API that tools read.
//!
//! The types are lenient on purpose: Podman and newer engines add values and send null for lists.

mod blueprint;
mod container;
mod differences;
mod labels;
mod listed;
mod path;
mod ports;
mod queries;
mod reference;
mod step;
pub mod swarm;

pub use blueprint::Blueprint;
pub use container::{Container, ContainerState, HELPER_LABEL, Health, Phase, SERVICE_LABEL, STACK_LABEL, bare_cause};
pub use differences::differences;
pub use listed::Listed;
pub use path::ApiPath;
pub use ports::{HostPort, Port};
pub use queries::{Exit, parse};
pub use reference::{DOCKER_HUB, ImageReference, Repository};
pub use step::{Archive, DockerStep, Leftover};
