//! The two ways to change a file: replace some of its text, or all of it.

use std::ops::Range;

use memchr::memmem::Finder;

use super::miss::nearest;
use super::placement;
use super::refusal::Refusal;
use super::splice::{Ends, Replacement, Splice};
use super::view::View;
use crate::mask::Masker;

/// Many matches times a long replacement must not use up the memory.
const LARGEST_GROWTH: usize = 64 << 20;
const MOST_LINES_NAMED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matches {
    One,
    All,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Edited {
    pub bytes: Vec<u8>,
    pub replacements: usize,
}

/// The bytes to store for `content`, which is text as a [`View`] of `before` would show it. Line ends
/// follow the file's, unless `content` has a CRLF of its own.
pub fn overwrite(before: &[u8], content: &str, masker: &Masker) -> Result<Vec<u8>, Refusal> {
    let view = View::of(before, masker).unwrap_or_else(|_| View::of_lines(b"", masker));
    let has_bom = !view.encoding.bom().is_empty();
    let content = content.strip_prefix('\u{feff}').filter(|_| has_bom).unwrap_or(content);
    if content == view.text {
        return Ok(view.encoding.encode(&view.source));
    }
    let mut splice = Splice::new(&view);
    splice.replace(&view.whole(), &Replacement::new(&view.text, content, Ends::spelled_in(content)))?;
    splice.finish()
}

impl View<'_> {
    /// Replaces literal text. LF stands for either line end, unless `old` has a CRLF: then both strings
    /// mean exactly the ends that they have.
    pub fn replace(&self, old: &str, new: &str, matches: Matches) -> Result<Edited, Refusal> {
        if old.is_empty() {
            return Err(Refusal::NothingToFind);
        }
        let ends = Ends::spelled_in(old);
        let wanted = old.replace("\r\n", "\n");
        let mut found = self.find(&wanted, matches)?;
        if ends == Ends::AsGiven {
            let mut cursor = self.cursor(&self.whole());
            found.retain(|shown| same_ends(&self.source[cursor.region(shown.clone()).source], old.as_bytes()));
        }
        if found.is_empty() {
            return Err(placement::stale_mask(self, old).unwrap_or_else(|| Refusal::NoMatch(nearest(&self.text, old))));
        }
        if matches == Matches::One {
            self.check_unique(&wanted, &found)?;
        }
        if found.len().saturating_mul(new.len()) > LARGEST_GROWTH {
            return Err(Refusal::TooLarge);
        }
        let replacement = Replacement::new(&wanted, new, ends);
        let (mut splice, mut cursor) = (Splice::new(self), self.cursor(&self.whole()));
        for shown in &found {
            splice.replace(&cursor.region(shown.clone()), &replacement)?;
        }
        Ok(Edited { bytes: splice.finish()?, replacements: found.len() })
    }

    /// What lies inside a mask is not the file's text, so it counts only when nothing else matches.
    fn find(&self, wanted: &str, matches: Matches) -> Result<Vec<Range<usize>>, Refusal> {
        let (mut found, mut inside_mask) = (Vec::new(), None);
        for start in Finder::new(wanted).find_iter(self.text.as_bytes()) {
            let end = start + wanted.len();
            match (self.mask_around(start), self.mask_around(end)) {
                (None, None) => found.push(start..end),
                (Some(mask), _) | (_, Some(mask)) => {
                    let is_inside = mask.start <= start && end <= mask.end;
                    if !is_inside && matches == Matches::All {
                        return Err(Refusal::SplitsMask { line: self.line_number(mask.start) });
                    }
                    inside_mask.get_or_insert(mask.start);
                }
            }
        }
        match inside_mask {
            Some(at) if found.is_empty() => Err(Refusal::SplitsMask { line: self.line_number(at) }),
            _ => Ok(found),
        }
    }

    fn mask_around(&self, at: usize) -> Option<&Range<usize>> {
        let next = self.secrets.get(self.secrets.partition_point(|secret| secret.shown.end <= at))?;
        (next.shown.start < at).then_some(&next.shown)
    }

    fn check_unique(&self, wanted: &str, found: &[Range<usize>]) -> Result<(), Refusal> {
        let mut starts: Vec<usize> = found.iter().map(|shown| shown.start).collect();
        if let [only] = found {
            // `aa` is in `aaa` twice.
            let again = Finder::new(wanted).find(&self.text.as_bytes()[only.start + 1..]).map(|at| only.start + 1 + at);
            let is_whole = |at: usize| self.mask_around(at).or(self.mask_around(at + wanted.len())).is_none();
            starts.extend(again.filter(|&at| at < only.end && is_whole(at)));
        }
        if starts.len() == 1 {
            return Ok(());
        }
        let mut lines: Vec<usize> = starts.iter().take(MOST_LINES_NAMED).map(|&at| self.line_number(at)).collect();
        lines.dedup();
        Err(Refusal::Ambiguous { count: starts.len(), lines })
    }
}

fn same_ends(one: &[u8], other: &[u8]) -> bool {
    fn ends(text: &[u8]) -> impl Iterator<Item = bool> {
        text.split_inclusive(|&byte| byte == b'\n').map(|line| line.ends_with(b"\r\n"))
    }
    ends(one).eq(ends(other))
}
