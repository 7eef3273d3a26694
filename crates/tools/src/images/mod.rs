//! Image updates.

mod due;
mod origin;
mod report;
mod standing;
mod updates;
mod usage;

pub use due::due;
pub use updates::{CheckImageUpdates, ListImageUpdates};
