//! Quaymaster: an MCP server through which an AI agent operates Docker hosts and Linux servers.

mod cli;
mod logging;
mod mcp;
mod settings;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    // Calls mostly wait for a host, and one thread answers soonest.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the runtime starts");
    let code = runtime.block_on(cli.run());
    // A read of stdin cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    code
}
