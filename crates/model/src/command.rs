//! A shell command, and the job that runs it.

use std::fmt;

use jiff::Timestamp;
use quaymaster_text::quote;
use quaymaster_text::shell::ReadCommand;
use serde::{Deserialize, Serialize};

use crate::place::{Place, User};
use crate::system::DockerCli;

/// Where a command starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Start {
    pub place: Place,
    /// Used if it exists.
    pub home: Option<String>,
    /// Must exist. Relative to `home`.
    pub folder: Option<String>,
    /// What `docker` means in the command. None: whatever is on PATH.
    #[serde(default)]
    pub docker: Option<DockerCli>,
    /// That `docker` gets no input, and only the variables that it needs.
    #[serde(default)]
    pub is_for_compose: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub start: Start,
    pub text: String,
    pub terminal: bool,
    /// If not, any exit code is a result rather than a failure.
    pub must_succeed: bool,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The caller's own text.
    Caller,
    /// Put together by a tool, from arguments that it has checked.
    Tool,
    /// Proven by the judge to change nothing.
    Read,
}

/// What came of a proven read that was given a moment to run.
pub enum Glance {
    Done {
        output: Vec<u8>,
        code: i32,
    },
    /// It takes longer, or prints more, than was allowed. This much came.
    Unfinished {
        output: Vec<u8>,
    },
    /// In this place it is not harmless after all, for this reason.
    Unproven(String),
}

/// The name of a job's folder on its host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobName(pub String);

/// The command that an operation has started last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub name: JobName,
    pub place: Place,
    /// How much of its output is in the journal.
    pub bytes: u64,
    /// A line that has not ended, such as a prompt.
    pub unfinished: String,
    pub last_output: Timestamp,
    pub last_seen: Timestamp,
    /// Its host has stopped answering.
    pub is_out_of_sight: bool,
    pub exit_code: Option<i32>,
}

impl Job {
    pub fn new(name: JobName, place: &Place) -> Self {
        let (place, unfinished) = (place.clone(), String::new());
        let (last_output, last_seen) = (Timestamp::now(), Timestamp::UNIX_EPOCH);
        Self { name, place, bytes: 0, unfinished, last_output, last_seen, is_out_of_sight: false, exit_code: None }
    }
}

impl Start {
    pub fn at(place: Place) -> Self {
        Self { place, ..Self::default() }
    }

    pub fn for_compose(docker: DockerCli, folder: Option<&str>) -> Self {
        // Without a folder, Compose goes by the containers' labels, and must not come upon a file.
        let (home, folder) = (Some("/".to_owned()), folder.map(str::to_owned));
        Self { place: Place::host(User::Docker), home, folder, docker: Some(docker), is_for_compose: true }
    }

    pub(crate) fn is_as_root(&self) -> bool {
        let has_sudo = self.docker.as_ref().is_some_and(|docker| docker.needs_sudo);
        self.place.user == User::Root || (self.place.user == User::Docker && has_sudo)
    }

    /// Shell text that goes there, or exits.
    pub fn script(&self) -> String {
        let home = self.home.iter().map(|home| format!("cd {} 2>/dev/null\n", quote::path(home)));
        let home = self.docker.iter().map(|docker| docker.script(self.is_for_compose)).chain(home);
        home.chain(self.folder.iter().map(|folder| format!("cd {} || exit\n", quote::path(folder)))).collect()
    }
}

impl Command {
    pub fn of_caller(start: Start, text: String) -> Self {
        Self { start, text, terminal: false, must_succeed: false, origin: Origin::Caller }
    }

    pub fn of_tool(start: Start, text: String) -> Self {
        Self { must_succeed: true, origin: Origin::Tool, ..Self::of_caller(start, text) }
    }

    pub fn read(start: Start, read: &ReadCommand) -> Self {
        Self { origin: Origin::Read, ..Self::of_caller(start, read.script().to_owned()) }
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)?;
        if self.place.user == User::Docker && self.is_as_root() {
            f.write_str(" as root")?;
        }
        self.folder.iter().try_for_each(|folder| write!(f, ", in {folder}"))
    }
}
