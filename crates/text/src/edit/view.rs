//! A file as a model sees it, and the way back from each position to its bytes.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use super::encoding::{Binary, Encoding};
use crate::mask::{Masker, Span};

/// Stands for one byte that is not UTF-8.
pub(super) const LOSSY: &str = "\u{fffd}";

/// Has the same lines as the file.
pub struct View<'a> {
    pub(super) masker: &'a Masker,
    pub(super) encoding: Encoding,
    /// The content, decoded but otherwise exact.
    pub(super) source: Cow<'a, [u8]>,
    pub(super) text: String,
    pub(super) secrets: Vec<Hidden>,
    is_lossy: bool,
}

/// A secret in the source, and its mask in the text.
pub(super) struct Hidden {
    pub span: Span,
    pub shown: Range<usize>,
}

/// One stretch of a view, in its text and in its source.
#[derive(Clone)]
pub(super) struct Region {
    pub shown: Range<usize>,
    pub source: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnds {
    Lf,
    Crlf,
    Mixed,
}

impl<'a> View<'a> {
    pub fn of(bytes: &'a [u8], masker: &'a Masker) -> Result<Self, Binary> {
        let encoding = Encoding::of(bytes)?;
        Ok(Self::new(encoding.decode(bytes)?, encoding, masker))
    }

    /// Whole lines from anywhere in a file that is known to be text, and not UTF-16.
    pub fn of_lines(lines: &'a [u8], masker: &'a Masker) -> Self {
        Self::decoded(lines.strip_prefix(Encoding::Utf8Bom.bom()).unwrap_or(lines), masker)
    }

    pub(super) fn decoded(source: &'a [u8], masker: &'a Masker) -> Self {
        Self::new(source.into(), Encoding::Plain, masker)
    }

    fn new(source: Cow<'a, [u8]>, encoding: Encoding, masker: &'a Masker) -> Self {
        let mut text = String::with_capacity(source.len());
        let (mut secrets, mut copied, mut is_lossy) = (Vec::new(), 0, false);
        for span in masker.spans(&source) {
            is_lossy |= show(&mut text, &source[copied..span.range.start]);
            let start = text.len();
            let _ = write!(text, "{}", span.tag);
            copied = span.range.end;
            secrets.push(Hidden { span, shown: start..text.len() });
        }
        is_lossy |= show(&mut text, &source[copied..]);
        Self { masker, encoding, source, text, secrets, is_lossy }
    }

    /// Masked, without a BOM, and with LF for CRLF.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Whether the text has U+FFFD in place of bytes that are not UTF-8.
    pub fn is_lossy(&self) -> bool {
        self.is_lossy
    }

    pub fn line_ends(&self) -> LineEnds {
        match memmem::find_iter(&self.source, "\r\n").count() {
            0 => LineEnds::Lf,
            all if all == memchr_iter(b'\n', &self.source).count() => LineEnds::Crlf,
            _ => LineEnds::Mixed,
        }
    }

    pub(super) fn whole(&self) -> Region {
        Region { shown: 0..self.text.len(), source: 0..self.source.len() }
    }

    /// Each with its line end.
    pub(super) fn lines(&self, region: &Region) -> Vec<Region> {
        let shown = line_ranges(self.text.as_bytes(), region.shown.clone());
        let source = line_ranges(&self.source, region.source.clone());
        shown.zip(source).map(|(shown, source)| Region { shown, source }).collect()
    }

    /// Counted from 1.
    pub(super) fn line_number(&self, shown: usize) -> usize {
        memchr_iter(b'\n', &self.text.as_bytes()[..shown]).count() + 1
    }

    /// The indices of the secrets that start in `source`.
    pub(super) fn secrets_in(&self, source: &Range<usize>) -> Range<usize> {
        let first_from = |at: usize| self.secrets.partition_point(|secret| secret.span.range.start < at);
        first_from(source.start)..first_from(source.end)
    }

    pub(super) fn cursor(&self, region: &Region) -> Cursor<'_> {
        let secrets = &self.secrets[self.secrets_in(&region.source)];
        Cursor { view: self, shown: region.shown.start, source: region.source.start, secrets }
    }
}

/// Says whether any byte was not UTF-8.
fn show(text: &mut String, bytes: &[u8]) -> bool {
    let mut is_lossy = false;
    for chunk in bytes.utf8_chunks() {
        let mut copied = 0;
        for at in memchr_iter(b'\r', chunk.valid().as_bytes()) {
            if chunk.valid()[at + 1..].starts_with('\n') {
                text.push_str(&chunk.valid()[copied..at]);
                copied = at + 1;
            }
        }
        text.push_str(&chunk.valid()[copied..]);
        text.extend(chunk.invalid().iter().map(|_| LOSSY));
        is_lossy |= !chunk.invalid().is_empty();
    }
    is_lossy
}

fn line_ranges(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let line = start..memchr::memchr(b'\n', &text[start..range.end]).map_or(range.end, |at| start + at + 1);
        start = line.end;
        (!line.is_empty()).then_some(line)
    })
}

/// Walks the text and the source side by side, forwards only, so that no table of offsets is needed.
pub(super) struct Cursor<'v> {
    view: &'v View<'v>,
    shown: usize,
    source: usize,
    secrets: &'v [Hidden],
}

impl Cursor<'_> {
    /// `shown` must not split a mask or a character.
    pub fn region(&mut self, shown: Range<usize>) -> Region {
        Region { source: self.advance(shown.start)..self.advance(shown.end), shown }
    }

    fn advance(&mut self, to: usize) -> usize {
        let (text, source) = (self.view.text.as_bytes(), &*self.view.source);
        while self.shown < to {
            if let [secret, later @ ..] = self.secrets
                && secret.shown.start == self.shown
            {
                (self.shown, self.source, self.secrets) = (secret.shown.end, secret.span.range.end, later);
                continue;
            }
            let is_lossy = |rest: &[u8]| rest.starts_with(LOSSY.as_bytes());
            let (shown, taken) = match text[self.shown] {
                b'\n' if source[self.source] == b'\r' => (1, 2),
                0xef if is_lossy(&text[self.shown..]) && !is_lossy(&source[self.source..]) => (LOSSY.len(), 1),
                _ => (1, 1),
            };
            self.shown += shown;
            self.source += taken;
        }
        self.source
    }
}

impl fmt::Display for LineEnds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lf => "LF",
            Self::Crlf => "CRLF",
            Self::Mixed => "LF and CRLF",
        })
    }
}
