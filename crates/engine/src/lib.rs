//! The path of every call: catalog, policy, approval, journal, apply and exit.

mod arguments;
mod call;
mod change;
mod client;
mod exit;
mod fleet;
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

use std::sync::Arc;

use quaymaster_hosts::{Connection, Vault};
use quaymaster_model::plan::Mode;
use quaymaster_model::tool::Toolset;
use quaymaster_model::{Code, Definition, Error, HostName, Result};
use quaymaster_text::nearest::nearest;

pub use change::{Pending, Verdict};
pub use client::{Asking, Call, Client, Decision, Question, Response};
pub use exit::{Exit, Kind, Reply};
pub use journal::ActivityFilter;
pub use settings::{Protected, Retention, Settings};

use journal::Journal;
use state::Keys;

pub struct Engine {
    settings: Settings,
    catalog: Vec<Definition>,
    hosts: Vec<Connection>,
    journal: Journal,
    keys: Keys,
    exit: Exit,
    runs: run::Runs,
    watcher: change::Watcher,
    updates: updates::Updates,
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
        Arc::new(Self {
            hosts: settings.hosts.iter().map(|host| Connection::new(host.clone(), vault.clone())).collect(),
            journal: Journal::new(&settings.state_dir, settings.retention),
            exit: Exit::new(vault),
            runs: run::Runs::default(),
            watcher: change::Watcher::default(),
            updates: updates::Updates::default(),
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
        let chosen = if self.settings.sandbox.is_some() { &[Toolset::Sandbox][..] } else { &self.settings.toolsets };
        let all = chosen.contains(&Toolset::All);
        self.catalog.iter().filter(move |tool| all || tool.toolsets.iter().any(|set| chosen.contains(set)))
    }

    /// Proves that the journal can be written, as every change needs.
    pub async fn check_state(&self) -> Result<()> {
        self.journal.check().await
    }

    fn tool(&self, name: &str) -> Result<&Definition> {
        self.catalog.iter().find(|tool| arguments::same_name(tool.name, name)).ok_or_else(|| {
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

    fn connection(&self, name: &HostName) -> Result<&Connection> {
        self.hosts.iter().find(|host| host.settings.name.as_str().eq_ignore_ascii_case(name.as_str())).ok_or_else(
            || {
                let next = nearest(name.as_str(), self.host_names()).or(&self.known_hosts());
                Error::new(Code::UnknownHost, format!("There is no host `{name}`."), next)
            },
        )
    }

    fn host_names(&self) -> impl Iterator<Item = &str> {
        self.hosts.iter().map(|host| host.settings.name.as_str())
    }

    fn known_hosts(&self) -> String {
        format!("The hosts are: {}.", self.host_names().collect::<Vec<_>>().join(", "))
    }

    fn mode(&self, host: &HostName) -> Mode {
        let of_host = self.connection(host).ok().and_then(|host| host.settings.approval);
        match self.settings.mode.max(of_host.unwrap_or(Mode::Off)) {
            mode if mode != Mode::ReadOnly && self.settings.sandbox.is_some() => Mode::Off,
            mode => mode,
        }
    }
}

/// No lock here guards an invariant that a panic could break halfway.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
