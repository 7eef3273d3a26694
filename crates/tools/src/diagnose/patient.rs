//! One container, and all that was read about it.

use std::fmt;

use jiff::Timestamp;
use quaymaster_model::docker::{Container, ContainerState, Exit, Health, HostPort};
use quaymaster_model::files::Kind;
use quaymaster_model::storage::Sample;
use quaymaster_text::logs::is_error;

use super::mentions::Mention;
use super::program::Program;
use crate::prelude::*;
use crate::time::seconds_since;

/// What a program exits with when it is told to stop.
const STOPPED_CODES: [i64; 4] = [0, 130, 137, 143];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symptom {
    /// The engine could not start it.
    StartFailed,
    Looping {
        code: Option<i64>,
        restarts: i64,
    },
    Failed(i64),
    Unhealthy,
    Stopped,
}

pub struct Patient {
    pub container: Container,
    /// It was asked about by name or by stack.
    pub is_named: bool,
    pub symptom: Option<Symptom>,
    pub is_out_of_memory: bool,
    /// Masked. Of a container that is well, only what is recent.
    pub log: Vec<String>,
    pub log_bytes: Option<u64>,
    pub mentions: Vec<Mention>,
    pub mounts: Vec<Mount>,
    /// What it starts, and what its health check does. Read only where those fail.
    pub programs: Vec<Program>,
    pub check_programs: Vec<Program>,
    /// Its user and groups, unless it is root or they are not known.
    pub account: Option<(u64, Vec<u64>)>,
    pub taken_port: Option<(HostPort, String)>,
}

pub struct Mount {
    /// A path, or `volume NAME`.
    pub source: String,
    pub host_path: String,
    pub target: String,
    pub is_bind: bool,
    pub is_writable: bool,
    pub is_gone: bool,
    pub on_host: Option<Sample>,
    /// With the owner as the container sees it.
    pub inside: Option<Sample>,
}

impl Symptom {
    pub fn of(container: &Container, exit: Option<Exit>, was_stopped: bool, now: Timestamp) -> Option<Self> {
        let restarts = container.number("/RestartCount").unwrap_or(0);
        let up = container.time("/State/StartedAt").map_or(u64::MAX, |since| seconds_since(since, now));
        let is_just_back = matches!((restarts, up), (1, 0..3) | (2, 0..60) | (3.., 0..900));
        match (container.state(), container.health(), container.exit_code()) {
            (ContainerState::Restarting, _, code) => Some(Self::Looping { code, restarts }),
            (ContainerState::Running, health, _) if is_just_back && (health != Some(Health::Healthy) || up < 60) => {
                Some(Self::Looping { code: exit.map(|exit| exit.code), restarts })
            }
            (ContainerState::Running, Some(Health::Unhealthy), _) => Some(Self::Unhealthy),
            (ContainerState::Running, ..) => None,
            _ if container.start_error().is_some() => Some(Self::StartFailed),
            (.., Some(code)) if container.flag("/State/OOMKilled") && !was_stopped => Some(Self::Failed(code)),
            (.., Some(code)) if !was_stopped && !STOPPED_CODES.contains(&code) => match restarts {
                0 => Some(Self::Failed(code)),
                _ => Some(Self::Looping { code: Some(code), restarts }),
            },
            _ => Some(Self::Stopped),
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StartFailed => f.write_str("it cannot start"),
            Self::Looping { code: Some(code), restarts } => {
                write!(f, "it keeps exiting with code {code} ({restarts} restarts)")
            }
            Self::Looping { code: None, restarts } => write!(f, "it keeps exiting ({restarts} restarts)"),
            Self::Failed(code) => write!(f, "it exited with code {code}"),
            Self::Unhealthy => f.write_str("it is unhealthy"),
            Self::Stopped => f.write_str("it is not running"),
        }
    }
}

impl Mount {
    pub fn all_of(container: &Container) -> Vec<Self> {
        let mount = |mount: &Value| {
            let (is_bind, host_path) = (mount["Type"] == "bind", mount["Source"].as_str()?.to_owned());
            Some(Self {
                source: if is_bind { host_path.clone() } else { format!("volume {}", mount["Name"].as_str()?) },
                target: mount["Destination"].as_str()?.to_owned(),
                is_writable: mount["RW"] == true,
                host_path,
                is_bind,
                is_gone: false,
                on_host: None,
                inside: None,
            })
        };
        container.list("/Mounts").iter().filter_map(mount).collect()
    }

    pub fn sample(&self) -> Option<&Sample> {
        self.on_host.as_ref().or(self.inside.as_ref())
    }

    pub fn is_folder(&self) -> bool {
        self.sample().is_none_or(|sample| sample.kind == Kind::Folder)
    }
}

impl Patient {
    pub fn name(&self) -> &str {
        self.container.name()
    }

    /// Something is wrong with it, beyond being stopped.
    pub fn is_ailing(&self) -> bool {
        self.symptom.is_some_and(|symptom| symptom != Symptom::Stopped)
    }

    /// It does not stay up.
    pub fn is_dying(&self) -> bool {
        matches!(self.symptom, Some(Symptom::StartFailed | Symptom::Looping { .. } | Symptom::Failed(_)))
    }

    pub fn is_failing_check(&self) -> bool {
        self.container.health().is_some() && self.container.number("/State/Health/FailingStreak").is_some()
    }

    /// The lines that may tell of a failure, newest first. A dying program's last words count, whatever they are.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        let last_words = if self.is_dying() { 5 } else { 0 };
        let lines = self.log.iter().rev().enumerate();
        let lines =
            lines.filter(move |(age, line)| *age < last_words || is_error(line) || line.contains("bad address"));
        let check = self.container.last_health_output().filter(|_| self.is_failing_check());
        self.container.start_error().into_iter().chain(lines.map(|(_, line)| line.as_str())).chain(check)
    }

    pub fn failure_with(&self, wanted: impl Fn(&str) -> bool) -> Option<&str> {
        self.failures().find(|line| wanted(line))
    }

    /// A dying program's last error, and what it said after that.
    pub fn closing_lines(&self) -> &[String] {
        let tail = &self.log[self.log.len().saturating_sub(if self.is_dying() { 15 } else { 0 })..];
        &tail[tail.iter().rposition(|line| is_error(line)).unwrap_or(tail.len().saturating_sub(5))..]
    }

    pub fn last_error(&self) -> Option<&str> {
        let is_frame = |line: &&String| line.starts_with(char::is_whitespace) || line.starts_with("Traceback");
        let error = self.log.iter().rev().take(30).filter(|line| !is_frame(line)).find(|line| is_error(line));
        self.container.start_error().or(error.or(self.log.last()).map(String::as_str))
    }
}
