//! Turns the Engine's log streams into a short report for a model.
//!
//! `decoder` passes bytes through `frames` (which stream), `lines` (whole lines) and `batch` (terminal codes
//! and secrets out). Then `events` makes one event of a trace, and `store` filters and folds them.
//! Nothing after `batch` sees a secret, so no search or cut can expose part of one.

mod batch;
mod decoder;
mod events;
mod failure;
mod folds;
mod frames;
mod kinds;
mod layout;
mod level;
mod lines;
mod plain;
mod reader;
mod recent;
mod report;
mod select;
mod shorten;
mod store;
#[cfg(test)]
mod tests;
mod time;
mod tokens;
mod trace;

pub use plain::{is_error, plain_lines};
pub use reader::Reader;
pub use report::report;

/// How bad an event is. Trace counts as `Debug`, notice as `Info`, fatal as `Error`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Which events to report. An event is a line, or a whole stack trace.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Inclusive.
    pub since: Option<jiff::Timestamp>,
    /// Inclusive.
    pub until: Option<jiff::Timestamp>,
    /// Tried on each masked line; one match selects the whole event.
    pub grep: Option<regex::Regex>,
    /// This level and worse.
    pub level: Option<Level>,
    /// Keeps the last so many matching events over all sources.
    pub tail: Option<usize>,
    /// Lists the newest lines instead of folding.
    pub raw: bool,
}

/// How the Engine sends a container's output.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Framing {
    Multiplexed,
    /// The container has a TTY.
    Raw,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Report {
    pub text: String,
    pub lines_read: u64,
    /// What was left out, and how to get it.
    pub cut: Option<String>,
    /// What the daemon said when it failed to read the log, masked.
    pub engine_errors: Vec<String>,
}
