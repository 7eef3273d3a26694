//! The state database, which several processes may share.

mod activity;
mod database;
mod operations;
mod retention;

pub use activity::{ActivityFilter, Refusal};
pub use database::{Durability, Journal, Transaction};
pub use operations::Order;
