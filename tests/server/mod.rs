//! The server tools. All that changes a system runs on the lab's systemd host.

mod docker_cli;
mod facts;
mod journal;
mod packages;
mod power;
mod services;
