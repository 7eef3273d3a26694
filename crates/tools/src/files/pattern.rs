//! A search pattern, and the plain text by which a host can rule files out before sending them.

use quaymaster_text::mask::find_masks;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::prelude::*;

const MOST_LITERALS: usize = 32;
const LONGEST_LITERAL: usize = 200;

pub struct Pattern {
    regex: Regex,
    /// Every match holds one of these. Empty if nothing is certain.
    pub literals: Vec<String>,
    seeks_masks: bool,
}

impl Pattern {
    pub fn new(pattern: &str, ignore_case: bool) -> Result<Self> {
        let regex = RegexBuilder::new(pattern).case_insensitive(ignore_case).build().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
            Error::argument(
                format!("`pattern` is not a regex: {cause}."),
                "Put \\ before a ( [ { . * + or ? that is text.",
            )
        })?;
        // No file holds the masks that its view has.
        let seeks_masks = pattern.contains("<secret");
        let parsed = regex_syntax::parse(pattern).ok().filter(|_| !seeks_masks);
        let literals = parsed.and_then(|hir| required(&hir, ignore_case)).unwrap_or_default();
        Ok(Self { regex, literals, seeks_masks })
    }

    /// Where the first match starts. The letters of a mask are not the file's, and count only if asked for.
    pub fn find(&self, line: &str) -> Option<usize> {
        let mut masks = find_masks(line).map(|(mask, _)| mask).peekable();
        let is_text = |found: &regex::Match<'_>| {
            while masks.next_if(|mask| mask.end <= found.start()).is_some() {}
            let is_inside = |mask: &std::ops::Range<usize>| mask.start < found.start() && found.end() < mask.end;
            self.seeks_masks || !masks.peek().is_some_and(is_inside)
        };
        self.regex.find_iter(line).find(is_text).map(|found| found.start())
    }
}

fn required(hir: &Hir, ignore_case: bool) -> Option<Vec<String>> {
    match hir.kind() {
        HirKind::Literal(literal) => {
            // These can be in a view and not in its file, or are beyond the host's idea of case.
            let is_unsure = |c: char| c.is_control() || "<>\u{fffd}".contains(c) || ignore_case && !c.is_ascii();
            let sure = str::from_utf8(&literal.0).ok()?.split(is_unsure).max_by_key(|piece| piece.len())?;
            (!sure.is_empty()).then(|| vec![sure[..sure.floor_char_boundary(LONGEST_LITERAL)].to_owned()])
        }
        HirKind::Capture(group) => required(&group.sub, ignore_case),
        HirKind::Repetition(repeated) if repeated.min > 0 => required(&repeated.sub, ignore_case),
        HirKind::Concat(parts) => parts
            .iter()
            .filter_map(|part| required(part, ignore_case))
            .max_by_key(|literals| literals.iter().map(String::len).min()),
        HirKind::Alternation(choices) => {
            let all: Option<Vec<_>> = choices.iter().map(|choice| required(choice, ignore_case)).collect();
            Some(all?.concat()).filter(|literals| literals.len() <= MOST_LITERALS)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_every_match_has_is_required() {
        let literals = |pattern: &str| Pattern::new(pattern, true).unwrap().literals;
        assert_eq!(literals(r"fn \w+_handler\("), ["_handler("]);
        assert_eq!(literals("^(TODO|FIXME)+:?"), ["TODO", "FIXME"]);
        assert_eq!(literals("Éclair"), ["clair"]);
        for pattern in [r"TODO|\d+", "(word)?", "(?i)word", "<secret:"] {
            assert!(literals(pattern).is_empty(), "{pattern}");
        }
    }
}
