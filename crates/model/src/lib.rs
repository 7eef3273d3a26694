//! Names, errors, plans, the tool trait and the read-only view of a host.

mod access;
pub mod answer;
pub mod command;
pub mod context;
pub mod docker;
pub mod dockhand;
pub mod error;
pub mod fence;
pub mod files;
pub mod host;
pub mod names;
pub mod network;
pub mod operation;
pub mod place;
pub mod plan;
pub mod registry;
mod schema;
pub mod stacks;
pub mod storage;
pub mod system;
pub mod tool;
pub mod updates;
pub mod usage;

pub use access::Access;
pub use answer::Answer;
pub use context::Context;
pub use error::{Changed, Code, Error, Result};
pub use host::Host;
pub use names::{Caller, ContainerId, Digest, HostName, OperationId};
pub use plan::Plan;
pub use tool::{Definition, Outcome, Tool};
