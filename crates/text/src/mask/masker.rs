//! Replaces secrets with masks.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde_json::Value;

use super::detect::{self, KeyBlock};
use super::finding::Finding;
use super::json;
use super::known::KnownValues;
use super::numbered::Numbered;
use super::secret::Secret;
use super::span::{self, Span};
use super::tag::TagKey;

const LONGEST_WORD: usize = 24;

/// Masks secrets by name and by shape, and the given ones by value.
pub struct Masker {
    key: TagKey,
    known: KnownValues,
}

impl Masker {
    pub fn new<'a>(key: &TagKey, secrets: impl IntoIterator<Item = &'a Secret>) -> Masker {
        Masker { key: key.clone(), known: KnownValues::new(key, secrets) }
    }

    /// Keeps the number of lines, and leaves masks that are already there alone.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        with_masks(text, &self.spans(text.as_bytes()))
    }

    /// Masks by key, by position in argument lists, and then every string and key as text.
    pub fn mask_json(&self, value: &mut Value) {
        // A table repeats its keys, and most of its words, in every row.
        let mut clean = foldhash::HashSet::<Box<str>>::default();
        json::rewrite(value, &mut |text, placed| {
            let is_word = placed.is_none() && text.len() <= LONGEST_WORD;
            let spans = match placed {
                None if is_word && clean.contains(text) => return None,
                None => self.spans(text.as_bytes()),
                Some(finding) => self.spans_around(text.as_bytes(), finding),
            };
            clean.extend((is_word && spans.is_empty()).then(|| text.into()));
            (!spans.is_empty()).then(|| with_masks(text, &spans).into_owned())
        });
    }

    /// What [`mask`](Self::mask) replaces: sorted, never overlapping, and never across lines.
    pub fn spans(&self, text: &[u8]) -> Vec<Span> {
        let Some(numbered) = Numbered::read(text) else { return self.spans_from(text, &mut KeyBlock::default()) };
        // A page of a file may start in the middle of a certificate, which is not a key.
        self.spans_from(&numbered.bare, &mut KeyBlock::Outside).into_iter().map(|span| numbered.place(span)).collect()
    }

    /// Where an end of the text begins that is also the start of a known value; else its length.
    pub(crate) fn unfinished_secret(&self, text: &str) -> usize {
        text.floor_char_boundary(self.known.unfinished(text.as_bytes()))
    }

    fn spans_from(&self, text: &[u8], key_block: &mut KeyBlock) -> Vec<Span> {
        span::resolve(&self.key, text, self.known.find(text), detect::scan(text, key_block))
    }

    /// The spans of a string in which `placed` is secret as a whole, line breaks included.
    fn spans_around(&self, text: &[u8], placed: Finding) -> Vec<Span> {
        let mut whole = Span { tag: self.key.tag(placed.value(text)), range: placed.range, field: None };
        let mut spans = self.spans(text);
        spans.retain(|span| {
            let overlaps = span.range.start < whole.range.end && whole.range.start < span.range.end;
            if span.range == whole.range && span.field.is_none() {
                whole.tag = span.tag;
            } else if overlaps {
                whole.range = whole.range.start.min(span.range.start)..whole.range.end.max(span.range.end);
            }
            !overlaps
        });
        spans.insert(spans.partition_point(|span| span.range.start < whole.range.start), whole);
        spans
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Masker(..)")
    }
}

/// Masks text that arrives in pieces, remembering whether it is inside a private key.
#[derive(Clone, Debug, Default)]
pub struct MaskStream {
    key_block: KeyBlock,
}

impl MaskStream {
    /// The caller holds back an unfinished line: a secret cut in two cannot be recognised.
    pub fn mask_lines<'t>(&mut self, masker: &Masker, whole_lines: &'t str) -> Cow<'t, str> {
        with_masks(whole_lines, &masker.spans_from(whole_lines.as_bytes(), &mut self.key_block))
    }
}

/// `spans` are in order, and do not overlap.
pub fn with_masks<'t>(text: &'t str, spans: &[Span]) -> Cow<'t, str> {
    if spans.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        let _ = write!(masked, "{}{}", &text[copied..span.range.start], span.tag);
        copied = span.range.end;
    }
    masked.push_str(&text[copied..]);
    masked.into()
}
