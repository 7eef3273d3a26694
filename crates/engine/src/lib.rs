//! The path of every call: catalog, policy, approval, journal, apply and exit.

mod announce;
mod arguments;
mod call;
mod change;
mod client;
mod credentials;
mod exit;
mod fleet;
mod hosts;
mod invoke;
mod journal;
mod output;
mod policy;
mod report;
mod run;
mod server;
mod settings;
mod state;
mod updates;
mod usage;

use std::sync::Arc;

use quaymaster_hosts::{Connection, Vault, dockhand};
use quaymaster_model::tool::{Reach, Toolset};
use quaymaster_model::{Code, Definition, Error, Result};
use quaymaster_text::nearest::nearest;
use tokio_util::sync::CancellationToken;

pub use change::{Answerer, Pending, Verdict};
pub use client::{Asking, Call, Client, Decision, Identity, Question, Response};
pub use credentials::{PasswordStamp, Token};
pub use exit::{Exit, Kind, Reply};
pub use journal::ActivityFilter;
pub use settings::{Protected, Retention, Settings, Webhook};
pub use state::random_name;

use journal::Journal;
use quaymaster_hosts::lock;
use state::Keys;

pub struct Engine {
    settings: Settings,
    catalog: Vec<Definition>,
    hosts: Vec<Connection>,
    dockhand: Option<dockhand::Client>,
    journal: Journal,
    keys: Keys,
    exit: Exit,
    runs: run::Runs,
    watcher: change::Watcher,
    updates: updates::Updates,
    announcer: announce::Announcer,
    meter: usage::Meter,
    absentees: fleet::Absentees,
    stopping: CancellationToken,
}

impl Engine {
    /// Opens no connection and no database, so that the first reply is quick.
    pub fn new(settings: Settings, mut catalog: Vec<Definition>) -> Arc<Self> {
        if settings.sandbox.is_some() {
            catalog.retain(|tool| tool.toolsets.contains(&Toolset::Sandbox) || tool.name == "get_operation");
            catalog.iter_mut().for_each(|tool| tool.is_sandboxed = true);
        }
        let keys = Keys::load(&settings.state_dir);
        let vault = Arc::new(Vault::new(keys.tag_key()));
        vault.learn(settings.secrets.iter().cloned());
        let dockhand = settings.dockhand.as_ref().map(|own| {
            let secret = match &own.credentials {
                dockhand::Credentials::None => ["", ""],
                dockhand::Credentials::Token(token) => ["", token.expose()],
                dockhand::Credentials::Password { user, password } => [user, password.expose()],
            };
            let fingerprint = keys.digest(serde_json::json!([own.address.to_string(), secret]));
            dockhand::Client::new(own, settings.state_dir.join("dockhand"), &fingerprint.0, vault.clone())
        });
        Arc::new(Self {
            dockhand,
            hosts: settings.hosts.iter().map(|host| Connection::new(host.clone(), vault.clone())).collect(),
            journal: Journal::new(&settings.state_dir, settings.retention),
            exit: Exit::new(vault),
            runs: run::Runs::default(),
            watcher: change::Watcher::default(),
            updates: updates::Updates::default(),
            announcer: announce::Announcer::new(&settings),
            meter: usage::Meter::new(&settings),
            absentees: fleet::Absentees::default(),
            stopping: CancellationToken::new(),
            keys,
            settings,
            catalog,
        })
    }

    pub fn exit(&self) -> &Exit {
        &self.exit
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn catalog(&self) -> &[Definition] {
        &self.catalog
    }

    /// The tools that a client is shown. The rest can still be called.
    pub fn listed_tools(&self) -> impl Iterator<Item = &Definition> {
        self.catalog.iter().filter(|tool| self.is_listed(tool))
    }

    fn is_listed(&self, tool: &Definition) -> bool {
        let chosen = if self.settings.sandbox.is_some() { &[Toolset::Sandbox][..] } else { &self.settings.toolsets };
        chosen.contains(&Toolset::All) || tool.toolsets.iter().any(|set| chosen.contains(set))
    }

    /// Cancelling it makes calls that wait for an operation answer at once.
    pub fn stopping(&self) -> &CancellationToken {
        &self.stopping
    }

    /// Proves that the journal can be written, as every change needs.
    pub async fn check_state(&self) -> Result<()> {
        self.journal.check().await
    }

    fn tool(&self, name: &str) -> Result<&Definition> {
        let called = |name: &str| self.catalog.iter().find(|tool| arguments::same_name(tool.name, name));
        let bare = || {
            called(name.strip_prefix("dockhand_")?)
                .filter(|tool| tool.reach == Reach::Server && self.dockhand.is_some())
        };
        called(name).or_else(bare).ok_or_else(|| {
            let near = nearest(name, self.catalog.iter().map(|tool| tool.name));
            Error::new(
                Code::UnknownTool,
                format!("There is no tool `{name}`."),
                near.or(if self.settings.sandbox.is_some() {
                    "Only the listed tools work here."
                } else {
                    "find_tools searches them all."
                }),
            )
        })
    }
}
