//! The container tools, on both real engines.

mod actions;
mod inspect;
mod list;
mod stats;
