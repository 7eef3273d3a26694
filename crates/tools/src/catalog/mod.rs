//! The way to the tools that are not listed.

mod call;
mod find;

pub use call::{CallChangeTool, CallReadTool};
pub use find::{FindTools, search};
