//! The state database, which several processes may share.

mod activity;
mod credentials;
mod database;
mod image_checks;
mod marks;
mod operations;
mod output;
mod retention;

pub use activity::ActivityFilter;
pub use database::{Durability, Fault, Journal, Transaction};
pub use marks::Mark;
pub use operations::{Order, StoredOrder, unknown_operation};
pub use output::Piece;
