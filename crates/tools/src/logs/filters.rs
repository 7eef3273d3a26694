//! The arguments that pick lines from a log.

use jiff::Timestamp;
use quaymaster_text::logs::{self, Query};
use regex::{Regex, RegexBuilder};

use crate::prelude::*;
use crate::time::moment;

const DEFAULT_TAIL: usize = 200;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl From<Level> for logs::Level {
    fn from(level: Level) -> Self {
        match level {
            Level::Debug => Self::Debug,
            Level::Info => Self::Info,
            Level::Warn => Self::Warn,
            Level::Error => Self::Error,
        }
    }
}

pub struct Filters<'a> {
    pub since: &'a Option<String>,
    pub until: &'a Option<String>,
    pub grep: &'a Option<String>,
    pub level: Option<Level>,
    /// 0: all.
    pub tail: Option<u32>,
    pub raw: bool,
}

impl Filters<'_> {
    pub fn query(&self, now: Timestamp) -> Result<Query> {
        let time = |name, text| given(text).map(|text| moment(name, text, now)).transpose();
        let (since, until) = (time("since", self.since)?, time("until", self.until)?);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Error::argument(
                "`since` is later than `until`.",
                "Swap them: since=2h until=1h is the hour before last.",
            ));
        }
        let grep = pattern(self.grep)?;
        let level = self.level.map(Into::into);
        // A tail would let a flood of one error push out the rare one that a search is for.
        let is_search = since.is_some() || grep.is_some() || level.is_some();
        let tail =
            self.tail.map_or((!is_search).then_some(DEFAULT_TAIL), |tail| Some(tail as usize).filter(|&tail| tail > 0));
        Ok(Query { since, until, grep, level, tail, raw: self.raw })
    }
}

/// The `grep` argument.
pub fn pattern(grep: &Option<String>) -> Result<Option<Regex>> {
    let build = |pattern| RegexBuilder::new(pattern).case_insensitive(true).size_limit(1 << 20).build();
    grep.as_deref().filter(|pattern| !pattern.is_empty()).map(build).transpose().map_err(|cause| {
        Error::argument(
            format!("`grep` is not a usable regex: {cause}"),
            "Put a backslash before ( [ { * + ? to match them.",
        )
    })
}
