//! Plans and their runs.

mod cancel;
mod read;
mod undo;

pub use cancel::CancelOperation;
pub use read::{GetOperation, ListOperations, page};
pub use undo::UndoOperation;
