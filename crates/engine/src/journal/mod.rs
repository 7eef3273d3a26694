//! The state database, which several processes may share.

mod activity;
mod database;
mod marks;
mod operations;
mod retention;

pub use activity::ActivityFilter;
pub use database::{Durability, Journal, Transaction};
pub use marks::Mark;
pub use operations::Order;
