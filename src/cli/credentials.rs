//! `quaymaster token` and `quaymaster password`.

use std::io;
use std::process::ExitCode;

use quaymaster_engine::Engine;
use quaymaster_model::{Access, Answer, Caller, Error, HostName, Result};
use serde_json::json;

use super::terminal::{self, Format};
use crate::settings::choice;

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Print a new token. --approval or --read-only gives it a mode of its own
    Create {
        name: String,
        /// The only hosts that it reaches, separated by commas [default: all]
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        hosts: Vec<String>,
        /// How long it lasts, such as 12h or 30d [default: until it is revoked]
        #[arg(long, value_name = "TIME")]
        expires: Option<String>,
    },
    /// Show the tokens' names and rights
    List(Format),
    /// End a token at once, and cancel its plans
    Revoke { name: String },
}

pub async fn token(engine: &Engine, command: TokenCommand, mode: Option<String>) -> Result<ExitCode> {
    let by = Caller::Shell(terminal::user());
    match command {
        TokenCommand::Create { name, hosts, expires } => {
            if hosts.iter().any(|host| host.trim().is_empty()) {
                return Err(Error::argument("--hosts has an empty name.", "Name each host, or leave it out for all."));
            }
            let hosts = hosts.iter().map(|host| HostName::new(host.trim())).collect();
            let access = Access { mode: mode.map(|mode| choice("approval", &mode)).transpose()?, hosts };
            let secret = engine.create_token(&name, access.clone(), expires.as_deref(), by).await?;
            // Not an error, since the server may be started with other hosts than this command.
            for host in &access.hosts {
                if !engine.reachable().any(|known| known.as_str().eq_ignore_ascii_case(host.as_str())) {
                    terminal::say(&format!("Warning: these settings have no host `{host}`."));
                }
            }
            if terminal::has_person() {
                let (mode, hosts) = rights(&access);
                terminal::say(&format!("Approval: {mode}. Hosts: {hosts}. It is shown only this once."));
            }
            Ok(terminal::print(&secret))
        }
        TokenCommand::List(format) => {
            let rows = engine.tokens().await?.into_iter().map(|token| {
                let (mode, hosts) = rights(&token.access);
                let time = |time: Option<jiff::Timestamp>| time.map(|time| format!("{time:.0}"));
                json!({
                    "name": token.name,
                    "approval": mode,
                    "hosts": hosts,
                    "created": time(Some(token.created)),
                    "expires": if token.has_expired() { Some("expired".to_owned()) } else { time(token.expires) },
                    "last_used": time(token.last_used),
                })
            });
            let table =
                Answer::table("tokens", rows.collect::<Vec<_>>()).budget(quaymaster_model::answer::PERSON_BUDGET);
            Ok(format.show(&engine.exit().reply(Ok(table))))
        }
        TokenCommand::Revoke { name } => engine.revoke_token(&name, by).await.map(|()| terminal::print("Revoked.")),
    }
}

/// A token's mode and hosts, in words.
pub fn rights(access: &Access) -> (String, String) {
    let hosts: Vec<&str> = access.hosts.iter().map(HostName::as_str).collect();
    let hosts = if hosts.is_empty() { "all".to_owned() } else { hosts.join(",") };
    (access.mode.map_or("the server's".to_owned(), |mode| mode.to_string()), hosts)
}

pub async fn password(engine: &Engine) -> Result<ExitCode> {
    let unread = |cause: io::Error| Error::argument(format!("The password could not be read: {cause}."), "Try again.");
    let password = if terminal::has_person() {
        let first = rpassword::prompt_password("New password: ").map_err(unread)?;
        if rpassword::prompt_password("Once more: ").map_err(unread)? != first {
            return Err(Error::argument("The two differ.", "Try again."));
        }
        first
    } else {
        io::stdin().lines().next().transpose().map_err(unread)?.unwrap_or_default()
    };
    engine.set_password(password, Caller::Shell(terminal::user())).await?;
    if engine.settings().admin_password.is_some() {
        terminal::say("QUAYMASTER_ADMIN_PASSWORD is set, and counts instead for as long as it is.");
    }
    Ok(terminal::print("The password is set."))
}
