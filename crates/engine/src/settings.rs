use std::path::PathBuf;

use quaymaster_hosts::HostSettings;
use quaymaster_model::plan::Mode;
use quaymaster_model::tool::Toolset;
use quaymaster_text::mask::Secret;
use serde::Deserialize;

pub struct Settings {
    pub hosts: Vec<HostSettings>,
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
