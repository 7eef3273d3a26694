//! Merges everything that was found into the spans that get masked.

use std::cmp::Reverse;
use std::ops::Range;

use super::bytes::trim;
use super::finding::Finding;
use super::tag::{Tag, TagKey, masks_in};

/// Bytes of one line that a mask replaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub range: Range<usize>,
    pub tag: Tag,
    /// The name that the secret was found under, if it was found by name.
    pub field: Option<Range<usize>>,
}

pub(super) fn resolve(key: &TagKey, text: &[u8], known: Vec<Span>, findings: Vec<Finding>) -> Vec<Span> {
    if known.is_empty() && findings.is_empty() {
        return known;
    }
    let masks: Vec<_> = masks_in(text).map(|(range, _)| range).collect();
    let mut spans = Vec::new();
    // Known values go first: of two equal ranges the first keeps its tag, and theirs is certain.
    for span in merge(key, text, known) {
        push_pieces(&mut spans, key, text, &masks, span);
    }
    for finding in findings.into_iter().filter(|finding| !finding.range.is_empty()) {
        let tag = key.tag(finding.value(text));
        push_pieces(&mut spans, key, text, &masks, Span { range: finding.range, tag, field: finding.field });
    }
    merge(key, text, spans)
}

/// Adds `span`, cut around line breaks and masks that are already there.
fn push_pieces(spans: &mut Vec<Span>, key: &TagKey, text: &[u8], masks: &[Range<usize>], mut span: Span) {
    span.range = whole_characters(text, span.range);
    let Range { mut start, end } = span.range;
    let overlapping = masks[masks.partition_point(|mask| mask.end <= start)..].iter().take_while(|m| m.start < end);
    let line_breaks = memchr::memchr_iter(b'\n', &text[start..end]).map(|at| start + at..start + at + 1);
    let mut gaps: Vec<_> = overlapping.cloned().chain(line_breaks).collect();
    if gaps.is_empty() {
        return spans.push(span);
    }
    gaps.sort_unstable_by_key(|gap| gap.start);
    gaps.push(end..end);
    for gap in gaps {
        if start < gap.start {
            let range = trim(text, start..gap.start);
            let piece = &text[range.clone()];
            let is_armour = piece.starts_with(b"-----BEGIN ") || piece.starts_with(b"-----END ");
            if !(piece.is_empty() || is_armour && piece.ends_with(b"-----")) {
                spans.push(Span { range, tag: key.tag(piece), field: span.field.clone() });
            }
        }
        start = gap.end;
    }
}

/// Widens `range` so that it does not split a UTF-8 sequence.
fn whole_characters(text: &[u8], range: Range<usize>) -> Range<usize> {
    let splits = |at: usize| at > 0 && !text[at - 1].is_ascii() && text.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
    let start = (range.start.saturating_sub(3)..=range.start).rev().find(|&at| !splits(at));
    let end = (range.end..=range.end + 3).find(|&at| !splits(at));
    start.unwrap_or(range.start)..end.unwrap_or(range.end)
}

/// Joins overlapping spans. One that holds another keeps its tag; different secrets that overlap in
/// part are tagged as the text that they cover together.
fn merge(key: &TagKey, text: &[u8], mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end)));
    let mut merged = Vec::with_capacity(spans.len());
    let mut spans = spans.into_iter().peekable();
    while let Some(mut span) = spans.next() {
        let mut is_mixed = false;
        while let Some(next) = spans.next_if(|next| next.range.start < span.range.end) {
            is_mixed |= next.range.end > span.range.end && next.tag != span.tag;
            span.range.end = span.range.end.max(next.range.end);
            span.field = span.field.or(next.field);
        }
        if is_mixed {
            span.tag = key.tag(&text[span.range.clone()]);
        }
        merged.push(span);
    }
    merged
}
