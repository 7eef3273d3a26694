//! The patterns that pick or ignore files.

use globset::{GlobBuilder, GlobSet};

use crate::prelude::*;

/// Each pattern fits the end of a path, in whole names: `*.rs`, `src/*.{ts,tsx}`.
pub fn compile(argument: &str, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<GlobSet> {
    let invalid = |error: globset::Error| {
        Error::argument(format!("`{argument}` is not a glob: {}.", error.kind()), "Use a form such as *.{ts,tsx}.")
    };
    let globs = patterns.into_iter().map(|pattern| {
        let pattern = pattern.as_ref().trim_start_matches("./").trim_matches('/');
        GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build()
    });
    GlobSet::new(globs.collect::<Result<Vec<_>, _>>().map_err(invalid)?).map_err(invalid)
}
