//! systemd's units, and its journal.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Neither an option, a pattern nor a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UnitName(String);

impl UnitName {
    pub fn new(name: &str) -> Result<Self> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || ":_.-@\\".contains(c));
        if is_plain && (1..=255).contains(&name.len()) && !name.starts_with('-') {
            return Ok(Self(name.to_owned()));
        }
        Err(Error::argument("`unit` is not a unit's name.", "Name one unit, such as nginx or backup.timer."))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for UnitName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What an action leaves a unit in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum UnitState {
    Active,
    Stopped,
    Enabled,
    Disabled,
}

/// The words are systemd's own, and it adds new ones.
pub struct Unit {
    /// In full, and not an alias.
    pub name: UnitName,
    pub description: String,
    pub load: String,
    pub active: String,
    pub sub: String,
    pub file_state: String,
    pub file: String,
    pub result: String,
    pub exit_status: Option<u64>,
    pub pid: Option<u64>,
    pub restarts: u64,
    pub memory_bytes: Option<u64>,
    pub state_seconds: Option<u64>,
    /// It runs to its end, and is then inactive again.
    pub is_one_off: bool,
    pub can_reload: bool,
    /// Its file has changed since systemd read it.
    pub is_stale: bool,
    /// Sockets and timers that start it.
    pub triggers: String,
}

impl Unit {
    pub fn is(&self, state: UnitState) -> bool {
        match state {
            UnitState::Active => self.active == "active",
            UnitState::Stopped => matches!(self.active.as_str(), "inactive" | "failed"),
            UnitState::Enabled => self.file_state == "enabled",
            UnitState::Disabled => self.file_state == "disabled",
        }
    }

    /// One that systemd keeps restarting never reaches `failed`.
    pub fn is_failing(&self) -> bool {
        self.active == "failed" || (self.sub.starts_with("auto-restart") && self.result != "success")
    }

    /// Where it stands in the respect that `state` is about.
    pub fn standing(&self, state: UnitState) -> String {
        match state {
            UnitState::Enabled | UnitState::Disabled => self.file_state.clone(),
            _ if self.active == self.sub => self.active.clone(),
            _ => format!("{} ({})", self.active, self.sub),
        }
    }
}

#[derive(Serialize)]
pub struct ListedUnit {
    pub unit: String,
    pub state: String,
    pub description: String,
}

#[derive(Clone, Copy)]
pub struct JournalQuery<'a> {
    pub unit: Option<&'a UnitName>,
    pub since: Option<Timestamp>,
    /// The newest so many.
    pub entries: usize,
}

pub struct Journal {
    /// Oldest first, and not masked.
    pub entries: Vec<JournalEntry>,
    /// The user may see only their own entries.
    pub is_withheld: bool,
}

pub struct JournalEntry {
    pub time: Timestamp,
    pub program: String,
    pub message: String,
}
