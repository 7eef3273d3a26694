//! Builds the new content: the old bytes wherever they can stay, and new text with what the view hid put back.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use similar::{DiffOp, DiffTag};

use super::diff::align;
use super::lossy::LossyWords;
use super::placement::{self, Placed};
use super::refusal::Refusal;
use super::view::{LineEnds, Region, View};
use crate::mask::{Tag, find_masks};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ends {
    /// An LF becomes the line end that the file has there.
    AsInFile,
    AsGiven,
}

impl Ends {
    pub fn spelled_in(text: &str) -> Self {
        if text.contains("\r\n") { Self::AsGiven } else { Self::AsInFile }
    }
}

/// New text, lined up once with the text that it replaces, however often that occurs.
pub(super) struct Replacement<'t> {
    lines: Vec<Line<'t>>,
    steps: Vec<DiffOp>,
    ends: Ends,
}

struct Line<'t> {
    body: &'t str,
    end: &'t str,
    masks: Vec<(Range<usize>, Tag)>,
}

impl<'t> Replacement<'t> {
    pub fn new(old: &str, new: &'t str, ends: Ends) -> Self {
        let split = |line: &'t str| {
            let body = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
            Line { body, end: &line[body.len()..], masks: find_masks(body).collect() }
        };
        let lines: Vec<Line> = new.split_inclusive('\n').map(split).collect();
        let old: Vec<&str> = old.split_terminator('\n').collect();
        let steps = align(&old, &lines.iter().map(|line| line.body).collect::<Vec<_>>());
        Self { lines, steps, ends }
    }
}

pub(super) struct Splice<'v> {
    view: &'v View<'v>,
    bytes: Vec<u8>,
    /// How much of the source has been copied or replaced.
    done: usize,
    placed: Vec<Placed>,
    /// Where the source has line breaks, if any of them is a CRLF.
    breaks: Vec<usize>,
    /// Masks that the file itself holds as text, as a manual might.
    quoted: HashSet<Tag>,
    /// One secret can be spelled in several ways, as in a URL and in quotes. The name before it says which is meant.
    spellings: HashMap<(Tag, Option<&'v str>), usize>,
}

impl<'v> Splice<'v> {
    pub fn new(view: &'v View<'v>) -> Self {
        let has_crlf = view.line_ends() != LineEnds::Lf;
        let breaks = if has_crlf { memchr::memchr_iter(b'\n', &view.source).collect() } else { Vec::new() };
        let quoted = find_masks(&String::from_utf8_lossy(&view.source)).map(|(_, tag)| tag).collect();
        let mut spellings = HashMap::default();
        for (index, secret) in view.secrets.iter().enumerate() {
            for name in [None, Some(placement::name_before(&view.text, secret.shown.start))] {
                spellings.entry((secret.span.tag, name)).or_insert(index);
            }
        }
        Self { view, bytes: Vec::new(), done: 0, placed: Vec::new(), breaks, quoted, spellings }
    }

    /// Regions must come in order.
    pub fn replace(&mut self, region: &Region, new: &Replacement<'_>) -> Result<(), Refusal> {
        self.copy(self.done..region.source.start);
        self.done = region.source.end;
        let old = self.view.lines(region);
        let changes = || new.steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        let mut lossy = LossyWords::new(
            self.view,
            changes().flat_map(|step| &old[step.old_range()]),
            changes().flat_map(|step| &new.lines[step.new_range()]).map(|line| line.body),
        );
        for step in &new.steps {
            let (kind, replaced, lines) = step.as_tag_tuple();
            for (nth, line) in new.lines[lines].iter().enumerate() {
                let counterpart = old.get((replaced.start + nth).min(replaced.end.saturating_sub(1)));
                let source = counterpart.map_or(region.source.clone(), |line| line.source.clone());
                if kind == DiffTag::Equal {
                    self.copy(source.start..source.start + self.body_length(&source));
                } else {
                    self.write(line, &mut lossy)?;
                }
                let follows_file = line.end == "\n" && new.ends == Ends::AsInFile;
                let end = if follows_file && self.is_crlf(source.start) { "\r\n" } else { line.end };
                self.bytes.extend_from_slice(end.as_bytes());
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>, Refusal> {
        self.copy(self.done..self.view.source.len());
        // This also catches a mask that was put together from pieces.
        let stored = find_masks(&String::from_utf8_lossy(&self.bytes)).find(|(_, tag)| !self.quoted.contains(tag));
        if let Some((_, tag)) = stored {
            return Err(Refusal::Misplaced(tag));
        }
        if !self.placed.is_empty() {
            placement::check(self.view, &View::decoded(&self.bytes, self.view.masker), &self.placed)?;
        }
        Ok(self.view.encoding.encode(&self.bytes))
    }

    fn copy(&mut self, source: Range<usize>) {
        for secret in self.view.secrets_in(&source) {
            let at = self.bytes.len() + self.view.secrets[secret].span.range.start - source.start;
            self.placed.push(Placed { secret, at, is_rewritten: false });
        }
        self.bytes.extend_from_slice(&self.view.source[source]);
    }

    fn write(&mut self, line: &Line<'_>, lossy: &mut LossyWords<'_>) -> Result<(), Refusal> {
        let mut written = 0;
        for (mask, tag) in &line.masks {
            let name = placement::name_before(line.body, mask.start);
            let spelling = self.spellings.get(&(*tag, Some(name))).or(self.spellings.get(&(*tag, None)));
            let secret = match spelling {
                Some(&secret) => secret,
                None if self.quoted.contains(tag) => continue,
                None => return Err(placement::stale_mask(self.view, line.body).unwrap_or(Refusal::Misplaced(*tag))),
            };
            lossy.restore(&line.body[written..mask.start], &mut self.bytes)?;
            self.placed.push(Placed { secret, at: self.bytes.len(), is_rewritten: true });
            self.bytes.extend_from_slice(&self.view.source[self.view.secrets[secret].span.range.clone()]);
            written = mask.end;
        }
        lossy.restore(&line.body[written..], &mut self.bytes)
    }

    fn body_length(&self, line: &Range<usize>) -> usize {
        let bytes = &self.view.source[line.clone()];
        let Some(body) = bytes.strip_suffix(b"\n") else { return bytes.len() };
        // A secret that ends in a carriage return keeps it.
        let last_secret = self.view.secrets[self.view.secrets_in(line)].last();
        let ends_in_secret = last_secret.is_some_and(|secret| secret.span.range.end == line.end - 1);
        body.len() - usize::from(body.ends_with(b"\r") && !ends_in_secret)
    }

    /// How the line around `at` ends. A last line without an end follows the one before it.
    fn is_crlf(&self, at: usize) -> bool {
        let next = self.breaks.get(self.breaks.partition_point(|&line_break| line_break < at));
        next.or(self.breaks.last()).is_some_and(|&line_break| self.view.source[..line_break].ends_with(b"\r"))
    }
}
