//! A client for the Engine API that passes JSON through untouched.

mod bridge;
mod client;
mod discover;
mod endpoint;
mod exec;
mod locate;
mod refusal;
mod version;

pub use client::Client;
pub use endpoint::{Duplex, Endpoint};
pub use locate::Locator;
