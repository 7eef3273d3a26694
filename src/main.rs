//! Quaymaster: an MCP server through which an AI agent operates Docker hosts and Linux servers.

mod cli;
mod connect;
mod console;
mod http;
mod logging;
mod manual;
mod mcp;
mod settings;

use std::process::ExitCode;

use clap::Parser;
use quaymaster_hosts::lock;
use tokio::runtime::Builder;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    // Calls mostly wait for a host, and for one client one thread answers soonest.
    let mut builder = if cli.is_shared() { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let runtime = builder.enable_all().build().expect("the runtime starts");
    let code = runtime.block_on(cli.run());
    // A read of stdin cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    code
}
