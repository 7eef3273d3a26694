use std::path::PathBuf;

use quaymaster_hosts::dockhand::DockhandSettings;
use quaymaster_hosts::web::WebAddress;
use quaymaster_hosts::{HostSettings, Password};
use quaymaster_model::context::Build;
use quaymaster_model::plan::Mode;
use quaymaster_model::tool::Toolset;
use quaymaster_text::mask::Secret;
use serde::Deserialize;

pub struct Settings {
    pub hosts: Vec<HostSettings>,
    pub dockhand: Option<DockhandSettings>,
    pub mode: Mode,
    pub toolsets: Vec<Toolset>,
    pub state_dir: PathBuf,
    pub protected: Protected,
    pub retention: Retention,
    /// What a person types to reach this state folder's pending plans.
    pub approve_command: String,
    /// Quaymaster's own passwords and tokens.
    pub secrets: Vec<Secret>,
    /// The container that is the only place that can be reached.
    pub sandbox: Option<String>,
    /// The image for probes, volumes and containers with no shell.
    pub helper_image: String,
    /// The shell commands that run unasked in `auto` mode.
    pub allow_commands: Vec<String>,
    /// Quaymaster's own settings and state on this machine, which no tool may touch.
    pub own_paths: Vec<PathBuf>,
    /// The settings file, if there is one.
    pub file: Option<PathBuf>,
    /// A token that is not stored, and has the server's own mode and hosts.
    pub auth_token: Option<Password>,
    /// Beats the console's stored password.
    pub admin_password: Option<Password>,
    /// Where people reach the console.
    pub public_url: Option<WebAddress>,
    pub webhook: Option<Webhook>,
    pub release_url: Option<WebAddress>,
    pub build: Build,
}

#[derive(Clone)]
pub struct Webhook {
    pub address: WebAddress,
    /// If not, plain text with ntfy's headers.
    pub is_json: bool,
}

/// What no tool removes, in any mode.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protected {
    pub stacks: Vec<String>,
    pub containers: Vec<String>,
    pub volumes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// How long an operation, and with it its undo, is kept.
    pub days: u16,
    /// The most that all operations may take. The oldest go first.
    pub megabytes: u32,
    pub activity_days: u16,
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: 30, megabytes: 512, activity_days: 365 }
    }
}
