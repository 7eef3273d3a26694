//! Reads `.env` files as Compose does, and edits them in place.

mod file;
mod hidden;
pub(crate) mod interpolate;
mod spelling;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;
use std::ops::Range;

use crate::mask::{Secret, secrets_in_text, secrets_in_variables};
pub use file::{EditError, EnvFile};
pub use hidden::CopyError;
use syntax::Statements;
pub use syntax::is_key;
pub use variables::Variables;

/// Values that refer to each other can double in size with every line.
const MOST_SUBSTITUTED_BYTES: usize = 16 << 20;

#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    /// `None` for a bare key, which inherits its value.
    pub value: Option<String>,
    /// Where the entry starts, counted from 1.
    pub line: usize,
    /// From `export` or the key to the end of the value, without a comment or the line break.
    pub span: Range<usize>,
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").field("key", &self.key).field("line", &self.line).finish_non_exhaustive()
    }
}

/// Never quotes a value, because it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    InvalidKey,
    UnclosedQuote,
    InvalidReference,
    /// `${NAME:?}` for a variable that has no value.
    MissingVariable(String),
    TooLarge,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Problem::InvalidKey => {
                f.write_str("expected KEY=value, with only letters, digits and _ . - [ ] in the key")
            }
            Problem::UnclosedQuote => f.write_str("a quote is never closed"),
            Problem::InvalidReference => f.write_str("a ${...} is malformed; single quotes keep a $ as it is"),
            Problem::MissingVariable(name) => {
                write!(f, "the required variable {name} has no value")
            }
            Problem::TooLarge => f.write_str("variables expand to too much text, or nest too deeply"),
        }
    }
}

impl std::error::Error for ParseError {}

/// Every entry in order, repeated keys included; the last one counts. A reference is looked up in
/// `outer` first, then in the entries above it.
pub fn parse(text: &str, outer: &dyn Fn(&str) -> Option<String>) -> Result<Vec<Entry>, ParseError> {
    entries(text, outer).collect()
}

/// Interpolates a value of a Compose file. A variable that `lookup` lacks counts as empty.
pub fn expand(template: &str, lookup: &dyn Fn(&str) -> Option<String>) -> Result<String, Problem> {
    interpolate::expand(template, lookup, &mut { MOST_SUBSTITUTED_BYTES })
}

/// The secrets in a file, whatever state it is in: also those in comments and on broken lines, and
/// values as written where interpolation changes them.
pub fn secrets(text: &str) -> Vec<Secret> {
    let entries: Vec<_> = entries(text, &|_| None).flatten().collect();
    let values = entries.iter().filter_map(|entry| Some((entry.key.as_str(), entry.value.as_deref()?)));
    let mut secrets = secrets_in_variables(values);
    let resolved: foldhash::HashSet<_> = secrets.iter().cloned().collect();
    secrets.extend(secrets_in_text(text).into_iter().filter(|secret| !resolved.contains(secret)));
    secrets
}

fn entries(text: &str, outer: &dyn Fn(&str) -> Option<String>) -> impl Iterator<Item = Result<Entry, ParseError>> {
    let mut earlier = foldhash::HashMap::<String, String>::default();
    let mut budget = MOST_SUBSTITUTED_BYTES;
    Statements::new(text).map(move |statement| {
        let syntax::Statement { key, template, line, span, .. } = statement?;
        let lookup = |name: &str| outer(name).or_else(|| earlier.get(name).cloned());
        let value = template.map(|template| interpolate::expand(&template, &lookup, &mut budget)).transpose();
        let value = value.map_err(|problem| ParseError { line, problem })?;
        earlier.extend(value.clone().map(|value| (key.clone(), value)));
        Ok(Entry { key, value, line, span })
    })
}
