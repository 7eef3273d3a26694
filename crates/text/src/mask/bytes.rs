//! Small scanning steps that are safe at any offset.

use std::ops::Range;

/// The byte at `at`. Both ends of the text read as a line break.
pub(super) fn byte_at(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

pub(super) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte_at(text, at.wrapping_sub(1))
}

pub(super) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The text up to `limit` bytes past `at`, for scans that must stay short.
pub(super) fn within(text: &[u8], at: usize, limit: usize) -> &[u8] {
    &text[..text.len().min(at.saturating_add(limit))]
}

pub(super) fn skip(text: &[u8], at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at + rest(text, at).iter().take_while(|&&byte| wanted(byte)).count()
}

pub(super) fn skip_back(text: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(limit).take_while(|&&byte| wanted(byte)).count()
}

/// Where the line's content ends, before any CR.
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    let rest = rest(text, at);
    at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
}

pub(super) fn trim(text: &[u8], range: Range<usize>) -> Range<usize> {
    let start = skip(&text[..range.end], range.start, |byte| byte.is_ascii_whitespace());
    start..start + text[start..range.end].trim_ascii_end().len()
}

pub(super) fn starts_with_any_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub(super) fn ends_with_any_case(text: &[u8], suffix: &str) -> bool {
    text.len().checked_sub(suffix.len()).is_some_and(|at| text[at..].eq_ignore_ascii_case(suffix.as_bytes()))
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(super) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(super) fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub(super) fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

pub(super) fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn is_name(byte: u8) -> bool {
    is_identifier(byte) || byte == b'-' || byte == b'.'
}

/// In the standard or the URL-safe alphabet, padding aside.
pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}
