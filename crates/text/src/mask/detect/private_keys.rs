//! The bodies of PEM, OpenSSH and PGP private keys, line by line.
//!
//! A line ends at a line break or at an escaped one. It may carry a prefix, such as a time or a
//! line number, so only its runs of base64 are masked.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::values::has_both_cases;
use crate::mask::bytes::{byte_at, byte_before, contains, rest, skip, skip_back, within};
use crate::mask::finding::Finding;

static LABEL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("PRIVATE KEY"));
/// A run of base64 this long is body wherever it stands in its line.
const LONG_RUN: usize = 32;
/// Headers and other programs' log lines can interrupt a key, but text that only mentions the
/// armour must not hide everything after it.
const MOST_OTHER_LINES: usize = 20;
/// How PEM and OpenSSH wrap their lines.
const LINE_WIDTHS: [usize; 2] = [64, 70];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::mask) enum KeyBlock {
    /// Nothing has been read, so the text may start in the middle of a key.
    #[default]
    Unknown,
    Outside,
    Inside {
        lines_since_body: usize,
    },
}

struct Armour {
    range: Range<usize>,
    begins: bool,
}

impl KeyBlock {
    pub(super) fn read(&mut self, text: &[u8], found: &mut Vec<Finding>) {
        if *self == KeyBlock::Unknown && !text.is_empty() {
            *self = if starts_inside_key(text) { KeyBlock::Inside { lines_since_body: 0 } } else { KeyBlock::Outside };
        }
        let mut at = 0;
        for armour in LABEL.find_iter(text).filter_map(|label| armour_around(text, label)) {
            let between = at..armour.range.start.max(at);
            if *self == KeyBlock::Outside && !armour.begins {
                read_backwards(text, between, found);
            } else {
                self.read_forwards(text, between, found);
            }
            *self = if armour.begins { KeyBlock::Inside { lines_since_body: 0 } } else { KeyBlock::Outside };
            at = armour.range.end;
        }
        self.read_forwards(text, at..text.len(), found);
    }

    fn read_forwards(&mut self, text: &[u8], range: Range<usize>, found: &mut Vec<Finding>) {
        for line in lines(text, range) {
            let KeyBlock::Inside { lines_since_body } = self else { return };
            if read_line(text, line.clone(), *lines_since_body <= 1, found) {
                *lines_since_body = 0;
            } else if *lines_since_body >= MOST_OTHER_LINES {
                *self = KeyBlock::Outside;
            } else if !text[line].trim_ascii().is_empty() {
                *lines_since_body += 1;
            }
        }
    }
}

fn armour_around(text: &[u8], label: usize) -> Option<Armour> {
    let words = skip_back(text, label, 32, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let start = skip_back(text, words, 5, |byte| byte == b'-');
    let heading = text[words..label].trim_ascii_start();
    let begins = heading.starts_with(b"BEGIN ");
    let dashes = skip(within(text, label, 20), label, |byte| byte.is_ascii_uppercase() || byte == b' ');
    let end = skip(within(text, dashes, 5), dashes, |byte| byte == b'-');
    (start < words && (begins || heading.starts_with(b"END "))).then_some(Armour { range: start..end, begins })
}

/// Whether the text starts with wrapped base64 that does not turn out to be something public.
fn starts_inside_key(text: &[u8]) -> bool {
    let mut full_lines = 0;
    for line in lines(text, 0..text.len()).map(|line| text[line].trim_ascii()) {
        if line.starts_with(b"-----END") {
            return full_lines > 0 && contains(line, "PRIVATE");
        } else if !line.iter().all(|&byte| is_body(byte)) {
            break;
        }
        full_lines += usize::from(LINE_WIDTHS.contains(&line.len()) && has_both_cases(line));
    }
    full_lines >= 2
}

/// For the end of a key whose beginning is not in the text.
fn read_backwards(text: &[u8], range: Range<usize>, found: &mut Vec<Finding>) {
    let lines: Vec<_> = lines(text, range).filter(|line| !text[line.clone()].trim_ascii().is_empty()).collect();
    let mut other_lines = 0;
    for (distance, line) in lines.into_iter().rev().enumerate() {
        let may_be_short = distance <= 1 || line.start == 0 && other_lines == 0;
        other_lines = if read_line(text, line, may_be_short, found) { 0 } else { other_lines + 1 };
        if other_lines > 2 {
            return;
        }
    }
}

/// Reports the body in one line, and whether there was any.
fn read_line(text: &[u8], line: Range<usize>, may_be_short: bool, found: &mut Vec<Finding>) -> bool {
    let text = &text[..line.end];

    let count = found.len();
    let mut at = line.start;
    while at < line.end {
        let start = skip(text, at, |byte| !is_body(byte));
        at = body_end(text, start);
        let run = &text[start..at];
        let is_last = text[at..].iter().all(|byte| b" \t\r\"',;+".contains(byte));
        let is_alone = || text[line.start..start].trim_ascii().is_empty();
        let is_padded =
            || run.len().is_multiple_of(4) && b" \t:\"'".contains(&byte_before(text, start)) && !is_word(run);
        if run.len() >= LONG_RUN || may_be_short && is_last && !run.is_empty() && (is_alone() || is_padded()) {
            found.push(Finding::plain(start..at));
        }
    }
    found.len() > count
}

fn is_word(run: &[u8]) -> bool {
    run.iter().skip(1).all(u8::is_ascii_lowercase) || run.iter().all(u8::is_ascii_digit)
}

fn is_body(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// Some JSON encoders write `/` as `\/`.
fn body_end(text: &[u8], start: usize) -> usize {
    let mut end = skip(text, start, is_body);
    while rest(text, end).starts_with(b"\\/") {
        end = skip(text, end + 1, is_body);
    }
    end
}

fn lines(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let text = &text[..range.end];
    let mut next = range.start;
    std::iter::from_fn(move || {
        let start = next;
        let mut end = start;
        while end < text.len() {
            end += memchr::memchr2(b'\n', b'\\', &text[end..]).unwrap_or(text.len() - end);
            let escaped = skip(text, end, |byte| byte == b'\\');
            if escaped == end || matches!(byte_at(text, escaped), b'n' | b'r') {
                next = escaped + 1;
                return Some(start..end);
            }
            end = escaped;
        }
        next = end;
        (end > start).then_some(start..end)
    })
}
