//! Files in a container that has no shell, or is stopped or paused.
//!
//! Reads go through the engine's archive API. Changes run the shell backend in a helper container where
//! one can reach the path, and are otherwise uploaded.

mod account;
mod change;
mod dispatch;
mod members;
mod read;
mod resolve;
mod route;
mod sample;
mod upload;

pub(crate) use dispatch::{AnyFiles, WithoutShell};
