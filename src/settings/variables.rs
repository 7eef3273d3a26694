//! The environment, with the names that the replaced systems gave the same settings.

use quaymaster_hosts::variable;
use quaymaster_model::Result;
use quaymaster_text::mask::{Secret, secrets_in_variables};
use tracing::level_filters::LevelFilter;

use super::{Flags, invalid};

/// Our name without `QUAYMASTER_`, and another that means the same. Ours wins.
const OTHER_NAMES: &[(&str, &str)] = &[("READ_ONLY", "SERVER_MCP_READ_ONLY"), ("LOG_LEVEL", "LOG_LEVEL")];

/// The variable's value, and the name under which it was found.
fn setting(name: &str) -> Option<(String, String)> {
    let others = OTHER_NAMES.iter().filter(|(ours, _)| *ours == name).map(|(_, other)| (*other).to_owned());
    std::iter::once(format!("QUAYMASTER_{name}"))
        .chain(others)
        .find_map(|name| Some((variable(&name)?.trim().to_owned(), name)))
}

fn text(name: &str) -> Option<String> {
    setting(name).map(|(value, _)| value)
}

/// A misspelt value is an error, since reading it as false could turn a guard off.
fn switch(name: &str) -> Result<Option<bool>> {
    let Some((value, name)) = setting(name) else { return Ok(None) };
    match value.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(Some(true)),
        "0" | "false" | "no" | "off" => Ok(Some(false)),
        _ => Err(invalid(format!("{name} cannot be `{value}`."), "Use true or false.")),
    }
}

/// Other programs read `LOG_LEVEL` too, so a value meant for them is passed over.
fn log_level() -> Option<String> {
    let (level, name) = setting("LOG_LEVEL")?;
    (name != "LOG_LEVEL" || level.parse::<LevelFilter>().is_ok()).then_some(level)
}

/// Fills in what no flag gave.
pub fn fill(flags: Flags) -> Result<Flags> {
    let listed_hosts = || {
        let list = text("HOST").unwrap_or_default();
        list.split([',', ';', '\n']).map(str::trim).filter(|host| !host.is_empty()).map(str::to_owned).collect()
    };
    Ok(Flags {
        host: if flags.host.is_empty() { listed_hosts() } else { flags.host },
        config: flags.config.or_else(|| text("CONFIG").map(Into::into)),
        state_dir: flags.state_dir.or_else(|| text("STATE_DIR").map(Into::into)),
        approval: flags.approval.or_else(|| text("APPROVAL")),
        read_only: flags.read_only.or(switch("READ_ONLY")?),
        toolsets: flags.toolsets.or_else(|| text("TOOLSETS")),
        log_level: flags.log_level.or_else(log_level),
    })
}

/// The passwords and tokens in Quaymaster's own environment.
pub fn secrets() -> Vec<Secret> {
    let variables: Vec<(String, String)> = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    secrets_in_variables(variables.iter().map(|(name, value)| (name.as_str(), value.as_str())))
}
