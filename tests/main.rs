//! Drives the real executable against the lab. Run with `scripts/test`.

#![allow(clippy::unwrap_used)]

mod approval;
mod catalog;
mod cli;
mod commands;
mod containers;
mod diagnose;
mod docker;
mod dockhand;
mod files;
mod hosts;
mod http;
mod images;
mod jobs;
mod logs;
mod manual;
mod operations;
mod protocol;
mod python;
mod reach;
mod server;
mod settings;
mod ssh;
mod stacks;
mod stored;
mod support;
mod swarm;
