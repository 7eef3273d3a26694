//! The command line.

mod approve;
mod call;
mod doctor;
mod terminal;
mod tools;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Parser, Subcommand};
use quaymaster_engine::{ActivityFilter, Engine, Exit};
use quaymaster_hosts::{COMMAND_MARK, variable};
use quaymaster_model::{Code, Error, OperationId, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::settings::{self, Flags};
use crate::{logging, mcp};
use terminal::Format;

/// How long running operations get after a signal. What is cut off then is recorded as interrupted.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);
const STOPPED_BY_SIGNAL: u8 = 130;

/// Lets an AI agent operate Docker hosts safely. With no command, serves MCP over stdio.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Call one tool. Exits with 1 on failure, and with 3 if the change still needs approval
    Call(call::Arguments),
    /// List the tools, or search them
    Tools {
        words: Vec<String>,
        /// Print the whole reference as Markdown
        #[arg(long, conflicts_with = "words")]
        reference: bool,
    },
    /// Show the plans that wait, and take your answer. Needs a terminal
    Approve { id: Option<String> },
    /// Refuse a plan. Needs a terminal
    Deny { id: String },
    /// Show who changed what, newest first
    Activity {
        /// Only this host
        #[arg(long, value_name = "HOST")]
        on: Option<String>,
        #[arg(long, default_value_t = 50)]
        limit: u32,
        #[command(flatten)]
        format: Format,
    },
    /// Check the settings, the state folder and every host
    Doctor,
}

impl Cli {
    pub async fn run(self) -> ExitCode {
        let loaded = match settings::load(self.flags) {
            Ok(loaded) => loaded,
            Err(error) => return Format::default().show(&Exit::before_start().reply(Err(error))),
        };
        let engine = Engine::new(loaded.settings, quaymaster_tools::all());
        logging::start(loaded.log_level, engine.exit());
        let work = async {
            if let Err(error) = may_act(self.command.as_ref(), &engine).await {
                return Format::default().show(&engine.exit().reply(Err(error)));
            }
            let code = run_command(self.command, &engine, loaded.file.as_deref()).await;
            engine.drain().await;
            code
        };
        tokio::select! {
            code = work => return code,
            Ok(()) = stop_signal() => {}
        }
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, engine.drain()).await;
        ExitCode::from(STOPPED_BY_SIGNAL)
    }
}

/// Otherwise one approved command could approve all others, or start a server that asks nobody.
async fn may_act(command: Option<&Command>, engine: &Engine) -> Result<()> {
    if variable(COMMAND_MARK).is_some() && !matches!(command, Some(Command::Tools { .. })) {
        let message = "Quaymaster does not act inside a command that Quaymaster started.";
        return Err(Error::new(Code::NotApproved, message, "Ask the user to run this in their own terminal."));
    }
    if command.is_none() { engine.check_sandbox().await } else { Ok(()) }
}

async fn run_command(command: Option<Command>, engine: &Arc<Engine>, file: Option<&Path>) -> ExitCode {
    match command {
        None => {
            mcp::serve_stdio(engine).await;
            ExitCode::SUCCESS
        }
        Some(Command::Call(arguments)) => call::run(engine, arguments).await,
        Some(Command::Tools { reference: true, .. }) => terminal::print(&tools::reference(engine.catalog())),
        Some(Command::Tools { words, .. }) => Format::default().show(&tools::list(engine, &words.join(" "))),
        Some(Command::Approve { id }) => approve::approve(engine, id.map(OperationId::new)).await,
        Some(Command::Deny { id }) => approve::deny(engine, &OperationId::new(id)).await,
        Some(Command::Activity { on, limit, format }) => {
            format.show(&engine.activity(ActivityFilter { host: on, limit }).await)
        }
        Some(Command::Doctor) => doctor::run(engine, file).await,
    }
}

async fn stop_signal() -> std::io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}
