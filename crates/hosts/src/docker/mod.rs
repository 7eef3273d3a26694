//! A client for the Engine API that passes JSON through untouched.

mod archive;
mod bridge;
mod client;
mod discover;
mod endpoint;
mod exec;
mod locate;
mod refusal;
mod version;

pub use archive::{PathStat, archive_of};
pub use client::{Client, Content, READ_DEADLINE};
pub use endpoint::{Duplex, Endpoint};
pub use locate::Locator;
