//! The environment, with the names that the replaced systems gave the same settings.

use std::num::NonZeroU16;

use quaymaster_hosts::variable;
use quaymaster_model::{Error, Result};
use quaymaster_text::mask::{Secret, secrets_in_variables};
use quaymaster_text::nearest::is_slip;
use tracing::level_filters::LevelFilter;

use super::{Flags, invalid, server_mcp};

/// Our name without `QUAYMASTER_`, and another that means the same. Ours wins.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("READ_ONLY", "SERVER_MCP_READ_ONLY"),
    ("LOG_LEVEL", "LOG_LEVEL"),
    ("SSH_USER", "SERVER_MCP_SSH_USER"),
    ("SSH_PORT", "SERVER_MCP_SSH_PORT"),
    ("SSH_KEY", "SERVER_MCP_SSH_KEY"),
    ("SSH_PASSWORD", "SERVER_MCP_SSH_PASSWORD"),
    ("SSH_STRICT", "SERVER_MCP_SSH_STRICT"),
    ("SUDO", "SERVER_MCP_SUDO"),
    ("SUDO_PASSWORD", "SERVER_MCP_SUDO_PASSWORD"),
    ("FILE_ROOTS", "SERVER_MCP_FILE_ROOTS"),
    ("STACKS_DIR", "SERVER_MCP_STACKS"),
    ("STACKS_DIR", "STACKY_STACKS_DIR"),
    ("HOSTNAME", "NAS_REACH_HOSTNAME"),
    ("SELF_CONTAINER", "NAS_REACH_SELF_CONTAINER"),
    ("DOCKHAND_URL", "DOCKHAND_URL"),
    ("DOCKHAND_USERNAME", "DOCKHAND_USERNAME"),
    ("DOCKHAND_PASSWORD", "DOCKHAND_PASSWORD"),
    ("DOCKHAND_TOKEN", "DOCKHAND_TOKEN"),
    ("LISTEN", "MCP_HOST"),
    ("PORT", "MCP_PORT"),
    ("AUTH_TOKEN", "MCP_AUTH_TOKEN"),
    ("NO_AUTH", "STACKY_AUTH_DISABLED"),
    ("ALLOWED_HOSTS", "MCP_ALLOWED_HOSTS"),
    ("ALLOWED_ORIGINS", "MCP_ALLOWED_ORIGINS"),
    ("TRUSTED_PROXIES", "TRUSTED_PROXIES"),
    ("MAX_SESSIONS", "MCP_MAX_SESSIONS"),
    ("SESSION_TTL_SECONDS", "MCP_SESSION_TTL_SECONDS"),
    ("SESSION_CLEANUP_INTERVAL_SECONDS", "MCP_SESSION_CLEANUP_INTERVAL_SECONDS"),
];
/// A host's name may follow these, which makes the variable that host's alone.
const PREFIXES: [&str; 2] = ["QUAYMASTER_", "SERVER_MCP_"];

/// These have a flag that means the same.
const WITH_FLAGS: [&str; 10] = [
    "HOST",
    "CONFIG",
    "STATE_DIR",
    "APPROVAL",
    "READ_ONLY",
    "TOOLSETS",
    "CONTAINER_NAME",
    "HELPER_IMAGE",
    "LOG_LEVEL",
    "PUBLIC_URL",
];
/// If one of these were passed over for a slip in its name, the agent could do more than was meant.
const GUARDS: [&str; 5] = ["APPROVAL", "READ_ONLY", "CONTAINER_NAME", "FILE_ROOTS", "SSH_STRICT"];

/// A variable that is set.
pub struct Found {
    name: String,
    pub value: String,
}

impl Found {
    pub fn text(self) -> String {
        self.value.trim().to_owned()
    }

    /// A misspelt value is an error, since reading it as false could turn a guard off.
    pub fn switch(self) -> Result<bool> {
        match self.value.trim().to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err(self.refuse("Use true or false.")),
        }
    }

    pub fn port(self) -> Result<NonZeroU16> {
        self.value.trim().parse().map_err(|_| self.refuse("Use a port from 1 to 65535."))
    }

    pub fn number<T: std::str::FromStr>(self) -> Result<T> {
        self.value.trim().parse().map_err(|_| self.refuse("Use a whole number in its range."))
    }

    fn refuse(&self, next: &str) -> Error {
        invalid(format!("{} cannot be `{}`.", self.name, self.value.trim()), next)
    }
}

fn names(setting: &str) -> impl Iterator<Item = String> {
    let others = OTHER_NAMES.iter().filter(move |(ours, _)| *ours == setting).map(|(_, other)| (*other).to_owned());
    std::iter::once(format!("QUAYMASTER_{setting}")).chain(others)
}

fn first(mut names: impl Iterator<Item = String>) -> Option<Found> {
    names.find_map(|name| Some(Found { value: variable(&name)?, name }))
}

pub fn for_all(setting: &str) -> Option<Found> {
    first(names(setting))
}

pub fn for_host(host: &str, setting: &str) -> Option<Found> {
    let host = host.to_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    first(names(setting).filter_map(|name| {
        PREFIXES.iter().find_map(|prefix| Some(format!("{prefix}{host}_{}", name.strip_prefix(prefix)?)))
    }))
}

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

pub fn text(setting: &str) -> Option<String> {
    for_all(setting).map(Found::text)
}

/// Other programs read `LOG_LEVEL` too, so a value meant for them is passed over.
pub fn foreign_log_level() -> Option<String> {
    let found = for_all("LOG_LEVEL").filter(|found| found.name == "LOG_LEVEL")?.text();
    found.parse::<LevelFilter>().is_err().then_some(found)
}

/// Fills in what no flag gave.
pub fn fill(flags: Flags) -> Result<Flags> {
    let host = match text("HOST") {
        _ if !flags.host.is_empty() => flags.host,
        Some(hosts) => list(&hosts).map(str::to_owned).collect(),
        None => server_mcp::hosts(),
    };
    Ok(Flags {
        host,
        config: flags.config.or_else(|| text("CONFIG").map(Into::into)),
        state_dir: flags.state_dir.or_else(|| text("STATE_DIR").map(Into::into)),
        approval: flags.approval.or_else(|| text("APPROVAL")),
        read_only: flags.read_only.or(for_all("READ_ONLY").map(Found::switch).transpose()?),
        toolsets: flags.toolsets.or_else(|| text("TOOLSETS")),
        container_name: flags.container_name.or_else(|| text("CONTAINER_NAME")),
        helper_image: flags.helper_image.or_else(|| text("HELPER_IMAGE")),
        // Its variables are read for each host.
        stacks_dir: flags.stacks_dir,
        log_level: flags.log_level.or_else(|| text("LOG_LEVEL").filter(|_| foreign_log_level().is_none())),
        public_url: flags.public_url.or_else(|| text("PUBLIC_URL")),
    })
}

fn all_names() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| variable(name).is_some())
}

pub fn refuse_misspelt_guards() -> Result<()> {
    let guards: Vec<String> = GUARDS.into_iter().flat_map(names).collect();
    for name in all_names() {
        if let Some(guard) = guards.iter().find(|&guard| *guard != name && is_slip(&name, guard)) {
            return Err(invalid(format!("There is no setting {name}."), format!("Did you mean {guard}?")));
        }
    }
    Ok(())
}

/// The names of the variables that are set for Quaymaster, and that no flag stands for.
pub fn beyond_flags() -> Vec<String> {
    let is_ours = |name: &String| {
        PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || OTHER_NAMES.iter().any(|(_, other)| other == name)
            || name.starts_with("DOCKER_")
    };
    let has_flag = |name: &String| WITH_FLAGS.into_iter().flat_map(names).any(|other| other == *name);
    let mut found: Vec<String> = all_names().filter(|name| is_ours(name) && !has_flag(name)).collect();
    found.sort();
    found
}

/// The passwords and tokens in Quaymaster's own environment.
pub fn secrets() -> Vec<Secret> {
    let variables: Vec<(String, String)> = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    secrets_in_variables(variables.iter().map(|(name, value)| (name.as_str(), value.as_str())))
}
