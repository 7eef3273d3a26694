//! The command line.

mod approve;
mod call;
mod credentials;
mod doctor;
mod serve;
mod terminal;
mod tools;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};
use quaymaster_engine::{ActivityFilter, Engine, Exit};
use quaymaster_hosts::{Address, COMMAND_MARK, platform, variable};
use quaymaster_model::{Code, Error, OperationId, Result};
use tracing::level_filters::LevelFilter;

use crate::connect::{self, App};
use crate::logging::Style;
use crate::settings::{self, Flags, Http, HttpFlags};
use crate::{logging, mcp};
pub use credentials::rights;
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
    /// Serve MCP over HTTP, REST and the console
    Serve(HttpFlags),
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
    /// Make, list and revoke the tokens for `serve`
    #[command(subcommand)]
    Token(credentials::TokenCommand),
    /// Set the console's password. Reads it from stdin where there is no terminal
    Password,
    /// Print the set-up for an MCP client
    Connect {
        client: App,
        /// Where the client reaches `quaymaster serve` [default: from the settings]
        #[arg(long)]
        url: Option<String>,
    },
    /// Check the settings, the state folder and every host
    Doctor,
    /// Ask the `serve` of these settings whether it answers
    Health,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// What is left of the settings once the engine has its own.
struct Rest {
    http: HttpFlags,
    /// The mode that the command line itself names.
    typed_mode: Option<String>,
    typed_flags: Vec<String>,
}

impl Cli {
    pub fn is_shared(&self) -> bool {
        matches!(self.command, Some(Command::Serve(_)))
    }

    pub async fn run(self) -> ExitCode {
        let is_shared = self.is_shared();
        let read_only = self.flags.read_only.filter(|&is_on| is_on).map(|_| "read-only".to_owned());
        let typed_mode = read_only.or(self.flags.approval.clone());
        let loaded = match settings::load(self.flags) {
            Ok(loaded) => loaded,
            Err(error) => return Format::default().show(&Exit::before_start().reply(Err(error))),
        };
        let typed_flags =
            loaded.flags.as_typed(loaded.settings.hosts.iter().all(|host| host.address == Address::Local));
        let catalog = match &loaded.settings.dockhand {
            Some(dockhand) => quaymaster_tools::with_dockhand(dockhand.stands_in),
            None => quaymaster_tools::all(),
        };
        let engine = Engine::new(loaded.settings, catalog);
        let (level, style) =
            if is_shared { (LevelFilter::INFO, Style::Json) } else { (LevelFilter::WARN, Style::Text) };
        logging::start(loaded.log_level.unwrap_or(level), style, engine.exit());
        let work = async {
            let done = run_command(self.command, &engine, Rest { http: loaded.http, typed_mode, typed_flags }).await;
            let code = done.unwrap_or_else(|error| Format::default().show(&engine.exit().reply(Err(error))));
            engine.drain().await;
            code
        };
        let mut work = std::pin::pin!(work);
        let code = tokio::select! {
            biased;
            Ok(()) = stop_signal() => if is_shared {
                engine.stopping().cancel();
                tokio::time::timeout(SHUTDOWN_GRACE, work).await.unwrap_or(ExitCode::SUCCESS)
            } else {
                let _ = tokio::time::timeout(SHUTDOWN_GRACE, engine.drain()).await;
                ExitCode::from(STOPPED_BY_SIGNAL)
            },
            code = &mut work => code,
        };
        logging::STDOUT.flush();
        logging::STDERR.flush();
        code
    }
}

/// Otherwise one approved command could approve all others, or start a server that asks nobody.
async fn may_act(command: Option<&Command>, engine: &Engine) -> Result<()> {
    if variable(COMMAND_MARK).is_some()
        && !matches!(command, Some(Command::Tools { .. } | Command::Health | Command::Completions { .. }))
    {
        let message = "Quaymaster does not act inside a command that Quaymaster started.";
        return Err(Error::new(Code::NotApproved, message, "Ask the user to run this in their own terminal."));
    }
    if matches!(command, None | Some(Command::Serve(_))) { engine.check_sandbox().await } else { Ok(()) }
}

async fn run_command(command: Option<Command>, engine: &Arc<Engine>, rest: Rest) -> Result<ExitCode> {
    may_act(command.as_ref(), engine).await?;
    Ok(match command {
        Some(Command::Serve(flags)) => serve::run(engine, Http::load(flags, rest.http)?).await?,
        Some(Command::Token(command)) => credentials::token(engine, command, rest.typed_mode).await?,
        Some(Command::Password) => credentials::password(engine).await?,
        Some(Command::Connect { client, url }) => {
            let own = Http::load(HttpFlags::default(), rest.http)?.own_origin();
            let url = url.or(engine.settings().public_url.as_ref().map(ToString::to_string)).unwrap_or(own);
            terminal::print(&connect::guide(client, &url, &rest.typed_flags, &engine.settings().state_dir))
        }
        None => {
            mcp::serve_stdio(engine).await;
            ExitCode::SUCCESS
        }
        Some(Command::Call(arguments)) => call::run(engine, arguments).await,
        Some(Command::Tools { reference: true, .. }) => terminal::print(&tools::reference(engine.catalog())),
        Some(Command::Tools { words, .. }) => Format::default().show(&tools::list(engine, &words.join(" "))),
        Some(Command::Approve { id }) => approve::approve(engine, id.map(OperationId::new)).await?,
        Some(Command::Deny { id }) => approve::deny(engine, &OperationId::new(id)).await?,
        Some(Command::Activity { on, limit, format }) => {
            format.show(&engine.activity(ActivityFilter { host: on, limit }).await)
        }
        Some(Command::Health) => serve::health(&Http::load(HttpFlags::default(), rest.http)?).await?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "quaymaster", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
        Some(Command::Doctor) => doctor::run(engine).await,
    })
}

async fn stop_signal() -> std::io::Result<()> {
    tokio::select! {
        asked = platform::termination() => asked,
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}
