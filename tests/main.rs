//! Drives the real executable against the lab. Run with `scripts/test`.

#![allow(clippy::unwrap_used)]

mod approval;
mod catalog;
mod operations;
mod support;
