//! Settings: a flag beats a variable, which beats the file.

mod dockhand;
mod file;
mod flags;
mod hosts;
mod http;
mod server_mcp;
mod variables;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use etcetera::BaseStrategy;
use quaymaster_engine::{Settings, Webhook};
use quaymaster_hosts::Password;
use quaymaster_hosts::web::WebAddress;
use quaymaster_model::context::Build;
use quaymaster_model::plan::Mode;
use quaymaster_model::tool::Toolset;
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::mask::Secret;
use quaymaster_text::nearest::nearest;
use strum::VariantNames;
use tracing::level_filters::LevelFilter;

use file::File;
pub use flags::Flags;
pub use http::{Http, HttpFlags};
pub use variables::{beyond_flags, foreign_log_level};

const HELPER_IMAGE: &str = "busybox:1.37.0";
const SANDBOX: &str = "mcp-container";
const BUILD: Build = Build {
    version: env!("CARGO_PKG_VERSION"),
    commit: option_env!("QUAYMASTER_BUILD_COMMIT"),
    date: option_env!("QUAYMASTER_BUILD_DATE"),
    mcp_versions: "2024-11-05 to 2026-07-28",
};

pub struct Loaded {
    pub settings: Settings,
    pub log_level: Option<LevelFilter>,
    /// What the file says, which only `serve` reads on.
    pub http: HttpFlags,
    /// The flags, with what variables have filled in.
    pub flags: Flags,
}

pub fn load(flags: Flags) -> Result<Loaded> {
    variables::refuse_misspelt_guards()?;
    let filled = variables::fill(flags)?;
    let flags = filled.clone();
    let folders = etcetera::choose_base_strategy().ok();
    let default_folder = folders.as_ref().map(|folders| folders.config_dir().join("quaymaster"));
    let default_file = default_folder.as_ref().map(|folder| folder.join("config.toml"));
    let path = flags.config.as_deref().map(absolute).or(default_file.filter(|path| path.symlink_metadata().is_ok()));
    let file = path.as_deref().map(File::read).transpose()?.unwrap_or_default();

    let default_state = folders.map(|folders| folders.state_dir().unwrap_or(folders.data_dir()).join("quaymaster"));
    let state_dir = flags.state_dir.as_deref().map(absolute).or(file.state_dir).or(default_state.clone());
    let state_dir =
        state_dir.ok_or_else(|| invalid("There is no home folder to keep state in.", "Set --state-dir."))?;

    let approval = flags.approval.or(file.approval).map(|mode| choice("approval", &mode)).transpose()?;
    let read_only = flags.read_only.or(file.read_only).unwrap_or(false);
    let toolsets = flags.toolsets.map(|list| vec![list]).or(file.toolsets).unwrap_or_default();
    let toolsets = toolsets.iter().flat_map(|list| list.split(',')).filter(|name| !name.trim().is_empty());
    let toolsets: Vec<Toolset> = toolsets.map(|name| choice("toolsets", name)).collect::<Result<_>>()?;

    let is_sandbox_alone = !toolsets.is_empty() && toolsets.iter().all(|&toolset| toolset == Toolset::Sandbox);
    let sandbox = flags.container_name.or(file.container_name).or(is_sandbox_alone.then(|| SANDBOX.to_owned()));
    if sandbox.as_ref().is_some_and(|name| name.trim().is_empty()) {
        return Err(invalid("The sandbox's container name is empty.", "Give --container-name a container's name."));
    }
    let default_toolset = if sandbox.is_some() { Toolset::Sandbox } else { Toolset::Core };

    let helper_image = flags.helper_image.or(file.helper_image).unwrap_or_else(|| HELPER_IMAGE.to_owned());
    let shared = hosts::Shared {
        state_dir: &state_dir,
        helper_image: &helper_image,
        flag_stacks_dir: flags.stacks_dir,
        file_stacks_dir: file.stacks_dir,
    };
    let has_hosts = !flags.host.is_empty() || !file.hosts.is_empty() || sandbox.is_some();
    let dockhand = dockhand::settings(file.dockhand, has_hosts, read_only)?.filter(|_| sandbox.is_none());
    let mut hosts = hosts::merge(&flags.host, file.hosts, &shared)?;
    if let Some(dockhand) = &dockhand {
        hosts.retain(|_| !dockhand.stands_in);
        if hosts.iter().any(|host| host.name.as_str().eq_ignore_ascii_case("dockhand")) {
            return Err(invalid("A host is called `dockhand`, as Dockhand itself is.", "Give it another name."));
        }
    }
    if read_only {
        // As a host's own mode, no token can loosen it.
        hosts.iter_mut().for_each(|host| host.approval = Some(Mode::ReadOnly));
    }
    let auth_token = variables::text("AUTH_TOKEN").map(Password::new);
    let admin_password = variables::for_all("ADMIN_PASSWORD").map(|found| Password::new(found.value));
    let webhook_url = variables::text("WEBHOOK_URL").map(Password::new).or(file.webhook_url);
    let dockhand_secret = dockhand.as_ref().and_then(dockhand::secret);
    let passwords = hosts.iter().flat_map(|host| [&host.ssh.password, &host.sudo_password]);
    let passwords = passwords.chain([&auth_token, &admin_password, &webhook_url, &dockhand_secret]).flatten();
    let secrets = passwords.filter_map(|password| Secret::new(password.expose())).chain(variables::secrets()).collect();

    let webhook_format = variables::text("WEBHOOK_FORMAT").or(file.webhook_format);
    let is_json = webhook_format.map(|format| choice("webhook_format", &format)).transpose()? == Some(Format::Json);
    let webhook = web_address("webhook_url", webhook_url.map(|url| url.expose().to_owned()))?;
    let public_url = web_address("public_url", flags.public_url.or(file.public_url))?;
    if public_url.as_ref().is_some_and(|address| address.url().path() != "/") {
        return Err(invalid("`public_url` has a path.", "Give Quaymaster a name or a port of its own."));
    }

    let settings = Settings {
        hosts,
        dockhand,
        mode: if read_only { Mode::ReadOnly } else { approval.unwrap_or_default() },
        toolsets: if toolsets.is_empty() { vec![default_toolset] } else { toolsets },
        approve_command: approve_command(&state_dir, default_state.as_deref()),
        own_paths: [Some(state_dir.clone()), path.clone(), default_folder].into_iter().flatten().collect(),
        state_dir,
        protected: file.protected,
        retention: file.retention,
        secrets,
        sandbox,
        helper_image,
        allow_commands: file.allow_commands,
        file: path,
        auth_token,
        admin_password,
        public_url,
        webhook: webhook.map(|address| Webhook { address, is_json }),
        release_url: web_address("release_url", variables::text("RELEASE_URL").or(file.release_url))?,
        build: BUILD,
    };
    Ok(Loaded {
        settings,
        log_level: flags.log_level.or(file.log_level).map(log_level).transpose()?,
        http: file.http,
        flags: filled,
    })
}

#[derive(PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum Format {
    Text,
    Json,
}

/// The value is not quoted, since it may hold a secret.
fn web_address(setting: &str, given: Option<String>) -> Result<Option<WebAddress>> {
    let refuse = |()| invalid(format!("`{setting}` is no web address."), "Start it with http:// or https://.");
    given.map(|text| text.parse().map_err(refuse)).transpose()
}

fn approve_command(state_dir: &Path, default: Option<&Path>) -> String {
    if Some(state_dir) == default {
        return "quaymaster approve".to_owned();
    }
    format!("quaymaster --state-dir '{}' approve", state_dir.display().to_string().replace('\'', r"'\''"))
}

fn log_level(given: String) -> Result<LevelFilter> {
    let level = given.trim();
    level
        .parse()
        .map_err(|_| invalid(format!("`log_level` cannot be `{level}`."), "It can be: off, error, warn, info, debug."))
}

pub fn choice<T: FromStr + VariantNames>(setting: &str, given: &str) -> Result<T> {
    given.trim().replace('_', "-").parse().map_err(|_| {
        let near = nearest(given, T::VARIANTS.iter().copied()).or("");
        invalid(
            format!("`{setting}` cannot be `{given}`."),
            format!("{near} It can be: {}.", T::VARIANTS.join(", ")).trim(),
        )
    })
}

/// MCP clients start the server without a shell, so nothing else expands `~`.
fn resolve(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

pub fn absolute(path: &Path) -> PathBuf {
    resolve(path, &std::env::current_dir().unwrap_or_default())
}

fn invalid(message: impl Into<String>, next: impl Into<String>) -> Error {
    Error::new(Code::InvalidSettings, message, next)
}
