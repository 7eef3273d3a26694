//! Where a value ends, in each way of writing one.

use std::ops::Range;

use crate::mask::bytes::{
    byte_at, byte_before, is_blank, is_identifier, is_line_break, is_name, is_quote, line_end, rest, skip, skip_back,
    trim, within,
};
use crate::mask::finding::Encoding;
use crate::mask::word_set::WordSet;

/// Programs that commonly follow `NAME=value` on a command line.
static PROGRAMS: WordSet = WordSet::new(
    "sh bash sudo env exec docker psql pg_dump pg_dumpall pg_restore mysql mysqldump mariadb redis-cli restic
     borg rclone curl git gh aws npm node python python3 make rm reboot poweroff shutdown systemctl",
);
/// The backslashes before a quote that is inside three other strings.
const MOST_ESCAPES: usize = 7;
const LONGEST_NEXT_NAME: usize = 40;
/// A value in the middle of a line is judged by this much, so that rejecting it is cheap.
pub(super) const LONGEST_JUDGED: usize = 200;

/// A quote, with the backslashes that it has inside other strings.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub mark: u8,
    pub escapes: usize,
}

impl Quote {
    pub fn at(text: &[u8], at: usize) -> Option<Quote> {
        let escapes = skip(within(text, at, MOST_ESCAPES), at, |byte| byte == b'\\') - at;
        let mark = byte_at(text, at + escapes);
        (is_quote(mark) && (escapes + 1).is_power_of_two()).then_some(Quote { mark, escapes })
    }

    pub fn before(text: &[u8], at: usize) -> Option<Quote> {
        let mark_at = at.checked_sub(1).filter(|&mark_at| is_quote(text[mark_at]))?;
        Quote::at(text, skip_back(text, mark_at, MOST_ESCAPES, |byte| byte == b'\\'))
    }

    pub fn width(self) -> usize {
        self.escapes + 1
    }

    pub fn encoding(self) -> Encoding {
        if self.mark == b'\'' { Encoding::SingleQuoted } else { Encoding::Escaped(self.width().ilog2() + 1) }
    }

    /// Where the content that starts at `start` ends, if the quote is closed.
    pub fn closing(self, text: &[u8], start: usize, across_lines: bool) -> Option<usize> {
        let mut at = start;
        loop {
            at += memchr::memchr2(self.mark, if across_lines { self.mark } else { b'\n' }, rest(text, at))?;
            if text[at] == b'\n' {
                return None;
            }
            let backslashes = at - skip_back(text, at, at - start, |byte| byte == b'\\');
            if self.mark == b'\'' && byte_at(text, at + 1) == b'\'' {
                at += 1;
            } else if backslashes % (2 * self.width()) == self.escapes {
                return Some(at - self.escapes);
            } else if backslashes < self.escapes || self.mark == b'\'' && is_line_break(byte_at(text, at + 1)) {
                return Some(at);
            }
            at += 1;
        }
    }
}

/// As much of the word at `start` as it takes to judge it.
pub(super) fn short_word(text: &[u8], start: usize) -> Range<usize> {
    start..word_end(within(text, start, LONGEST_JUDGED), start)
}

pub(super) fn whole_word(text: &[u8], short: Range<usize>) -> Range<usize> {
    short.start..word_end(text, short.start).max(short.end)
}

/// The end of an unquoted value in the middle of a line.
pub(super) fn word_end(text: &[u8], start: usize) -> usize {
    let mut depth = 0_usize;
    let mut at = start;
    loop {
        let next = byte_at(text, at + 1);
        let ends_item = |after: u8| after.is_ascii_whitespace() || b",;)]}\"'\\".contains(&after);
        match byte_at(text, at) {
            b' ' if depth > 0 && matches!(rest(text, start), [b'$', b'(' | b'{', ..] | [b'{', b'{', ..]) => {}
            ..=b' ' => return at,
            b'"' if depth == 0 => return at,
            b'\'' | b'`' if depth == 0 && at > start && !next.is_ascii_alphanumeric() => return at,
            b'\\' if matches!(next, b'n' | b'r') || depth == 0 && Quote::at(text, at).is_some() => {
                return at;
            }
            b'<' if next == b'/' => return at,
            b'&' | b';' | b','
                if depth == 0 && (ends_item(next) || next == b'&' || starts_assignment(text, at + 1)) =>
            {
                return at;
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b')' | b']' | b'}' if ends_item(next) || next == b':' => return at,
            _ => {}
        }
        at += 1;
    }
}

fn starts_assignment(text: &[u8], at: usize) -> bool {
    let name_end = skip(within(text, at, LONGEST_NEXT_NAME), at, is_name);
    name_end > at && byte_at(text, name_end) == b'='
}

/// The end of a query parameter's value.
pub(super) fn parameter_end(text: &[u8], start: usize) -> usize {
    let end = skip(text, start, |byte| byte > b' ' && !b"&#\"'<>\\`".contains(&byte));
    skip_back(text, end, end - start, |byte| b",;:)]".contains(&byte))
}

/// The end of a value between semicolons, which may hold spaces.
pub(super) fn connection_option_end(text: &[u8], start: usize) -> usize {
    let end = skip(text, start, |byte| !is_line_break(byte) && !b";\"".contains(&byte));
    if byte_at(text, end) == b';' { end } else { word_end(text, start) }
}

/// The rest of the line, without a comment.
pub(super) fn line_value(text: &[u8], start: usize) -> Range<usize> {
    let end = line_end(text, start);
    let comment = (start..end).find(|&at| text[at] == b'#' && is_blank(byte_before(text, at)));
    trim(text, start..comment.unwrap_or(end))
}

/// The value of a `NAME=value` that starts a line. In a file it runs to the end of the line; in a
/// script a command can follow, which must stay visible.
pub(super) fn variable_value(text: &[u8], start: usize) -> Range<usize> {
    let line = line_value(text, start);
    let first_end = skip(&text[..line.end], line.start, |byte| !is_blank(byte));
    let following = text[first_end..line.end].trim_ascii_start();
    let is_phrase = !PROGRAMS.contains(&following[..skip(following, 0, |byte| !is_blank(byte))])
        && !following.iter().any(|byte| b"=|&;<>\"\\/$`".contains(byte))
        && !following.split(|&byte| byte == b' ').any(|word| word.starts_with(b"-"));
    let is_reference =
        matches!(text[line.clone()], [b'$', b'(' | b'{', ..] | [b'{', b'{', ..] | [b'`', .., b'`'] | [b'<', .., b'>']);
    if is_reference && b"${".contains(&text[line.start]) {
        line.start..word_end(text, line.start)
    } else if is_reference || following.is_empty() || is_phrase && text[line.start] != b'$' {
        line
    } else {
        line.start..first_end - usize::from(text[first_end - 1] == b';')
    }
}

/// The lines of a YAML block scalar, if `start` is its `|` or `>` and its key is at `column`.
pub(super) fn block_scalar(text: &[u8], start: usize, column: usize) -> Option<Range<usize>> {
    let header = line_value(text, start);
    let [b'|' | b'>', options @ ..] = &text[header] else { return None };
    if !options.iter().all(|byte| matches!(byte, b'+' | b'-' | b'1'..=b'9')) {
        return None;
    }
    let first = line_end(text, start);
    let mut end = first;
    loop {
        let content = skip(text, end, |byte| byte.is_ascii_whitespace());
        if content == text.len() || content - skip_back(text, content, usize::MAX, is_blank) <= column {
            return Some(trim(text, first..end));
        }
        end = line_end(text, content);
    }
}

/// The text of an XML element whose opening tag ends just before `start`.
pub(super) fn element_text(text: &[u8], start: usize) -> Option<Range<usize>> {
    const CDATA: &[u8] = b"<![CDATA[";
    if rest(text, start).starts_with(CDATA) {
        let start = start + CDATA.len();
        let end = skip(text, start, |byte| byte != b'>' && byte != b'\n');
        return text[start..end].ends_with(b"]]").then(|| start..end - 2);
    }
    let end = skip(text, start, |byte| byte != b'<' && byte != b'>');
    (rest(text, end).starts_with(b"</") && is_identifier(byte_at(text, end + 2))).then(|| trim(text, start..end))
}
