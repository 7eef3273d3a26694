use std::path::PathBuf;

#[derive(Clone, clap::Args)]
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
    /// Where people reach the console, for the links in previews and webhooks
    #[arg(long, global = true, value_name = "URL")]
    pub public_url: Option<String>,
    /// off, error, warn, info or debug, on stderr [default: warn, and info for serve]
    #[arg(long, global = true, value_name = "LEVEL")]
    pub log_level: Option<String>,
}

impl Flags {
    /// For another program to start Quaymaster with, from any folder. A stacks folder is this machine's only if `is_local`.
    pub fn as_typed(&self, is_local: bool) -> Vec<String> {
        let folder =
            |path: &str| if is_local { super::absolute(path.as_ref()).display().to_string() } else { path.to_owned() };
        let folders = |paths: &str| super::variables::list(paths).map(folder).collect::<Vec<_>>().join(",");
        let path = |path: &Option<PathBuf>| path.as_deref().map(|path| super::absolute(path).display().to_string());
        let single = [
            ("config", path(&self.config)),
            ("state-dir", path(&self.state_dir)),
            ("approval", self.approval.clone()),
            ("read-only", self.read_only.map(|is_on| is_on.to_string())),
            ("toolsets", self.toolsets.clone()),
            ("container-name", self.container_name.clone()),
            ("helper-image", self.helper_image.clone()),
            ("stacks-dir", self.stacks_dir.as_deref().map(folders)),
            ("public-url", self.public_url.clone()),
            ("log-level", self.log_level.clone()),
        ];
        let all = self.host.iter().map(|host| ("host", Some(host.clone()))).chain(single);
        all.filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect()
    }
}
