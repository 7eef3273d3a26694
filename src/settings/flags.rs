use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Settings (each also as a variable, such as QUAYMASTER_STATE_DIR)")]
pub struct Flags {
    /// A host: local, ssh://[USER@]HOST[:PORT], unix:///PATH, tcp://HOST:PORT (TLS) or http://HOST:PORT. Repeats
    #[arg(long, global = true, value_name = "NAME=ADDRESS")]
    pub host: Vec<String>,
    /// The TOML settings file [default: ~/.config/quaymaster/config.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where operations and the activity log are kept [default: ~/.local/state/quaymaster]
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    /// read-only, strict, ask, auto or off [default: ask]
    #[arg(long, global = true, value_name = "MODE")]
    pub approval: Option<String>,
    /// Refuse every change, whatever the approval mode
    #[arg(long, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, value_name = "BOOL")]
    pub read_only: Option<bool>,
    /// The toolsets that clients are shown, separated by commas [default: core]
    #[arg(long, global = true, value_name = "LIST")]
    pub toolsets: Option<String>,
    /// Make this container the sandbox: the only place that tools can reach
    #[arg(short, long, global = true, value_name = "NAME")]
    pub container_name: Option<String>,
    /// The image for probes, volumes and containers with no shell [default: a pinned BusyBox]
    #[arg(long, global = true, value_name = "REF")]
    pub helper_image: Option<String>,
    /// Where new stacks go [default: /opt/stacks]
    #[arg(long, global = true, value_name = "DIR")]
    pub stacks_dir: Option<String>,
    /// off, error, warn, info or debug, on stderr [default: warn]
    #[arg(long, global = true, value_name = "LEVEL")]
    pub log_level: Option<String>,
}
