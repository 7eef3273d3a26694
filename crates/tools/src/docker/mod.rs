//! Containers.

mod action;
mod inspect;
mod list;
pub mod sizes;
mod stats;
pub mod words;

pub use action::ContainerAction;
pub use inspect::InspectContainer;
pub use list::ListContainers;
pub use stats::GetStats;
