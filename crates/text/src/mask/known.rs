//! Finds known values in any of their spellings.
//!
//! An automaton for thousands of spellings is slow to build and too large for the cache. A bit set
//! of four-byte pieces, probed at every third byte, rules out nearly all text instead, and a binary
//! search settles the rest.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::bytes::{byte_at, byte_before, contains, is_base64, skip, within};
use super::secret::{SHORTEST, Secret, is_distinctive};
use super::span::Span;
use super::spellings::{self, Edges};
use super::tag::{Tag, TagKey};

const GRAM: usize = 4;
/// Every spelling has a whole gram at one of this many consecutive offsets.
const STRIDE: usize = SHORTEST - GRAM + 1;
/// Longer spellings are matched in overlapping pieces, which bounds the work per byte of text.
const LONGEST_PIECE: usize = 256;
const FILTER_BITS_PER_GRAM: usize = 32;

struct Pattern {
    bytes: Box<[u8]>,
    tag: Tag,
    /// False for the value as it is, which wins when it equals a spelling of another secret.
    is_respelled: bool,
    edges: Option<Edges>,
}

pub(super) struct KnownValues {
    /// Sorted by their bytes.
    patterns: Vec<Pattern>,
    by_head: foldhash::HashMap<[u8; SHORTEST], Range<usize>>,
    filter: GramFilter,
}

impl KnownValues {
    pub fn new<'a>(key: &TagKey, secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let mut patterns = Vec::new();
        for secret in secrets {
            add_secret(&mut patterns, key, secret.value());
        }
        patterns.sort_unstable_by(|a, b| (&a.bytes, a.is_respelled, a.tag).cmp(&(&b.bytes, b.is_respelled, b.tag)));
        patterns.dedup_by(|later, kept| later.bytes == kept.bytes);

        let mut by_head = foldhash::HashMap::default();
        let mut filter = GramFilter::new(patterns.len() * STRIDE);
        for (index, pattern) in patterns.iter().enumerate() {
            let Some(head) = pattern.bytes.first_chunk::<SHORTEST>() else { continue };
            by_head.entry(*head).or_insert(index..index).end = index + 1;
            head.array_windows().for_each(|gram| filter.insert(gram));
        }
        Self { patterns, by_head, filter }
    }

    /// The offset from which the text could still grow into a match. One or two bytes tell nothing.
    pub fn unfinished(&self, text: &[u8]) -> usize {
        let could_grow = |&start: &usize| {
            let next = self.patterns.partition_point(|pattern| *pattern.bytes < text[start..]);
            self.patterns.get(next).is_some_and(|pattern| pattern.bytes.starts_with(&text[start..]))
        };
        (text.len().saturating_sub(LONGEST_PIECE)..text.len().saturating_sub(2)).find(could_grow).unwrap_or(text.len())
    }

    /// The longest match at every offset that has one. Matches may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<Span> {
        let mut spans = Vec::new();
        if self.patterns.is_empty() {
            return spans;
        }
        let mut at = 0;
        while let Some(gram) = text.get(at..).and_then(<[u8]>::first_chunk) {
            if self.filter.may_contain(gram) {
                spans.extend((at.saturating_sub(STRIDE - 1)..=at).filter_map(|start| self.span_at(text, start)));
            }
            at += STRIDE;
        }
        spans
    }

    fn span_at(&self, text: &[u8], start: usize) -> Option<Span> {
        let pattern = self.longest_prefix_of(&text[start..])?;
        let mut range = start..start + pattern.bytes.len();
        if let Some(edges) = pattern.edges {
            range.start -= usize::from(edges.before && is_base64(byte_before(text, start)));
            range.end += usize::from(edges.after && is_base64(byte_at(text, range.end)));
            range.end = skip(within(text, range.end, 2), range.end, |byte| byte == b'=');
        }
        Some(Span { range, tag: pattern.tag, field: None })
    }

    fn longest_prefix_of(&self, mut text: &[u8]) -> Option<&Pattern> {
        let mut candidates = &self.patterns[self.by_head.get(text.first_chunk()?)?.clone()];
        loop {
            let (nearest, smaller) = candidates[..candidates.partition_point(|p| *p.bytes <= *text)].split_last()?;
            if text.starts_with(&nearest.bytes) {
                return Some(nearest);
            }
            // Any prefix that is left must also be a prefix of the nearest pattern.
            text = &text[..text.iter().zip(&nearest.bytes).take_while(|(a, b)| a == b).count()];
            candidates = smaller;
        }
    }
}

fn add_secret(patterns: &mut Vec<Pattern>, key: &TagKey, value: &str) {
    let tag = key.tag(value);
    for (spelling, edges) in spellings::in_base64(value) {
        add_pattern(patterns, &spelling, tag, true, Some(edges));
    }
    let value = value.trim();
    let has_lines = value.contains('\n');
    // A PEM block's armour stays visible, as it does when the block is found by its shape.
    if !(has_lines && contains(value.as_bytes(), "-----BEGIN")) {
        add_text(patterns, value, tag);
    }
    if has_lines {
        for line in value.lines().map(str::trim).filter(|line| is_distinctive(line) && !line.starts_with("-----")) {
            add_text(patterns, line, key.tag(line));
        }
    }
    if let Ok(decoded) = percent_decode_str(value).decode_utf8()
        && decoded != value
        && is_distinctive(&decoded)
    {
        add_pattern(patterns, &decoded, tag, true, None);
    }
}

fn add_text(patterns: &mut Vec<Pattern>, value: &str, tag: Tag) {
    add_pattern(patterns, value, tag, false, None);
    for spelling in spellings::escaped(value) {
        add_pattern(patterns, &spelling, tag, true, None);
    }
}

fn add_pattern(patterns: &mut Vec<Pattern>, spelling: &str, tag: Tag, is_respelled: bool, edges: Option<Edges>) {
    let length = spelling.len().min(LONGEST_PIECE);
    if length < SHORTEST {
        return;
    }
    let last = spelling.len() - length;
    for start in (0..last).step_by(LONGEST_PIECE - 1).chain([last]) {
        patterns.push(Pattern { bytes: spelling.as_bytes()[start..start + length].into(), tag, is_respelled, edges });
    }
}

struct GramFilter {
    words: Vec<u64>,
    shift: u32,
}

impl GramFilter {
    fn new(grams: usize) -> Self {
        let bits = (grams * FILTER_BITS_PER_GRAM).next_power_of_two().clamp(1 << 15, 1 << 24);
        Self { words: vec![0; bits / 64], shift: u32::BITS - bits.trailing_zeros() }
    }

    fn bit(&self, gram: &[u8; GRAM]) -> usize {
        (u32::from_le_bytes(*gram).wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    fn insert(&mut self, gram: &[u8; GRAM]) {
        let bit = self.bit(gram);
        self.words[bit / 64] |= 1 << (bit % 64);
    }

    fn may_contain(&self, gram: &[u8; GRAM]) -> bool {
        let bit = self.bit(gram);
        self.words[bit / 64] & (1 << (bit % 64)) != 0
    }
}
