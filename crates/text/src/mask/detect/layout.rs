//! What stands around a name: the start of its line, and whatever joins it to a value.

use std::ops::Range;

use super::literals::Quote;
use crate::mask::bytes::{
    byte_at, byte_before, ends_with_any_case, is_blank, is_line_break, is_name, rest, skip, skip_back,
    starts_with_any_case, within, words,
};
use crate::mask::word_set::WordSet;

const LONGEST_LEAD: usize = 160;
const LONGEST_GAP: usize = 64;
/// May come before a name in a settings file, a script or a diff.
static LEAD_WORDS: WordSet = WordSet::new("- + +- -- # ; > < * // export env arg set declare -x readonly local");
static DECLARATIONS: WordSet = WordSet::new("let const var val mut final static pub private public protected string");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joint {
    /// `name=value`
    Equals,
    /// `name = value`
    SpacedEquals,
    /// `name: value`
    Colon,
    /// `name:value`
    TightColon,
    /// `'name' => value`, `name := value`, `define('name', value)`
    Operator,
    /// `name value`, or the next item of an argument list
    Space,
    /// `<name>value</name>`
    Element,
    /// `${name:-value}`
    Fallback,
}

/// The whole name around the anchor at `at`.
pub(super) fn name_around(text: &[u8], at: usize) -> Range<usize> {
    let mut start = skip_back(text, at, super::names::LONGEST_NAME + 1, is_name);
    let end = skip(text, at, is_name);
    if byte_before(text, start) == b'\\' && matches!(text[start], b'n' | b'r' | b't') && start < at {
        start += 1;
    } else if text[..start].ends_with(b"\x1b[") {
        start = (skip(text, start, |byte| byte.is_ascii_digit()) + 1).min(at);
    }
    // In `API key: x`, the word before says what kind of key it is.
    if text[start..end].eq_ignore_ascii_case(b"key") && byte_before(text, start) == b' ' {
        let word = skip_back(text, start - 1, LONGEST_GAP, |byte| byte.is_ascii_alphabetic());
        if word < start - 1 && byte_at(text, end) == b':' {
            start = word;
        }
    }
    start..end
}

/// The name's column, if only indentation, markers or a line number come before it.
pub(super) fn leading_column(text: &[u8], name_start: usize) -> Option<usize> {
    let earliest = name_start.saturating_sub(LONGEST_LEAD);
    let line_start =
        memchr::memrchr2(b'\n', b'\r', &text[earliest..name_start]).map_or(earliest, |at| earliest + at + 1);
    let is_marker = |word: &[u8]| LEAD_WORDS.contains(word);
    let is_line_number = |word: &[u8]| {
        let digits = word.trim_suffix(b":").rsplit(|&byte| byte == b':').next().unwrap_or_default();
        !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
    };
    let mut lead = words(&text[line_start..name_start]);
    let leads = lead.next().is_none_or(|first| is_marker(first) || is_line_number(first)) && lead.all(is_marker);
    (leads && is_line_break(byte_before(text, line_start))).then_some(name_start - line_start)
}

pub(super) fn word_before(text: &[u8], at: usize) -> &[u8] {
    let end = skip_back(text, at, LONGEST_GAP, is_blank);
    &text[skip_back(text, end, LONGEST_GAP, |byte| !byte.is_ascii_whitespace())..end]
}

/// Whether only source code would name something in this way.
pub(super) fn is_declared(text: &[u8], name: &Range<usize>) -> bool {
    [&b"self."[..], b"this.", b"cls."].iter().any(|receiver| text[name.clone()].starts_with(receiver))
        || matches!(text[..name.start], [.., b'$' | b'@'] | [.., b'-', b'>'])
        || DECLARATIONS.contains(word_before(text, name.start))
}

/// What joins the name to a value, and where that value starts.
pub(super) fn joint_after(text: &[u8], name: &Range<usize>) -> Option<(Joint, usize)> {
    if text[..name.start].ends_with(b"${") {
        return rest(text, name.end).starts_with(b":-").then_some((Joint::Fallback, name.end + 2));
    }
    if byte_before(text, name.start) == b'<' {
        let tag_end = skip(within(text, name.end, LONGEST_LEAD), name.end, |byte| !b"<>\n".contains(&byte));
        let is_tag = byte_at(text, tag_end) == b'>' && (tag_end == name.end || is_blank(text[name.end]));
        return is_tag.then_some((Joint::Element, tag_end + 1));
    }
    let closing = Quote::at(text, name.end);
    if closing.is_some() && Quote::before(text, name.start).is_none() && byte_at(text, name.end + 1) != b':' {
        return None;
    }
    let mut end = skip_colour(text, name.end + closing.map_or(0, Quote::width));
    end += usize::from(byte_at(text, end) == b']');
    if let Some(value_key_end) = value_key_after(text, name, end) {
        return operator(text, value_key_end);
    }
    let is_flag = text[name.start] == b'-';
    match byte_at(text, end) {
        b'>' if closing.is_some() => Some((Joint::Element, end + 1)),
        b',' | b'\r' | b'\n' if is_flag => next_item(text, end).map(|start| (Joint::Space, start)),
        b',' if closing.is_some() => {
            let callee = word_before(text, skip_back(text, name.start, LONGEST_GAP, |byte| b"\"'( ".contains(&byte)));
            let sets = ["define", "setenv", "setProperty", "setdefault"].iter().any(|f| ends_with_any_case(callee, f));
            sets.then(|| (Joint::Operator, skip(text, end + 1, is_blank)))
        }
        b'(' if &text[name.clone()] == b"PASSWORD" => Some((Joint::Operator, end + 1)),
        next => operator(text, end).or_else(|| is_blank(next).then(|| (Joint::Space, skip(text, end, is_blank)))),
    }
}

fn operator(text: &[u8], from: usize) -> Option<(Joint, usize)> {
    let at = skip(text, from, is_blank);
    let (joint, width) = match rest(text, at) {
        [b'=', b'=', b' ' | b'=', ..] | [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b'=', b'>', next, ..] if at > from || b" \"'".contains(next) => (Joint::Operator, 2),
        [b':', b'=', ..] => (Joint::Operator, 2),
        [b'=', ..] if at == from => return Some((Joint::Equals, skip_colour(text, at + 1))),
        [b'=', ..] => (Joint::SpacedEquals, 1),
        [b':', b' ' | b'\t', ..] => (Joint::Colon, 1),
        [b':', ..] => (Joint::TightColon, 1),
        _ => return None,
    };
    Some((joint, skip_colour(text, skip(text, at + width, is_blank))))
}

/// For `name: DB_PASSWORD` followed by `value: x`, in YAML, JSON or XML: the end of `value`.
fn value_key_after(text: &[u8], name: &Range<usize>, from: usize) -> Option<usize> {
    let is_filler = |byte: u8| byte.is_ascii_whitespace() || b",\"'\\".contains(&byte);
    let at = skip(within(text, from, LONGEST_GAP), from, is_filler);
    if at == from || !starts_with_any_case(rest(text, at), "value") {
        return None;
    }
    let label_end = skip_back(text, name.start, LONGEST_GAP, |byte| is_filler(byte) || b":=".contains(&byte));
    let end = at + "value".len();
    ["name", "key"]
        .iter()
        .any(|label| ends_with_any_case(&text[..label_end], label))
        .then(|| end + Quote::at(text, end).map_or(0, Quote::width))
}

/// The start of the next item of a JSON or YAML list, for an item that ends at `at`.
pub(super) fn next_item(text: &[u8], at: usize) -> Option<usize> {
    let has_comma = byte_at(text, at) == b',';
    let next = skip(text, at + usize::from(has_comma), |byte| byte.is_ascii_whitespace());
    if has_comma {
        Quote::at(text, next).map(|_| next)
    } else {
        rest(text, next).starts_with(b"- ").then_some(next + 2)
    }
}

/// Loggers colour a name and its value apart.
fn skip_colour(text: &[u8], at: usize) -> usize {
    if !rest(text, at).starts_with(b"\x1b[") {
        return at;
    }
    let end = skip(text, at + 2, |byte| byte.is_ascii_digit() || byte == b';');
    if byte_at(text, end) == b'm' { end + 1 } else { at }
}
