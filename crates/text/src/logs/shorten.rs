//! Takes the middle out of long lines and traces, and says how much is gone.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

const MARKER_START: &str = "[… ";
const BYTES_END: &str = " bytes …]";
const LINES_END: &str = " lines …]";
/// No marker or mask is longer.
const MARKER_LEN: usize = 40;
/// The starts and ends of what must not be cut through.
const UNBREAKABLE: [(&str, char); 2] = [("<secret:", '>'), (MARKER_START, ']')];

/// The most bytes to show of one line and of one event.
#[derive(Clone, Copy)]
pub struct Detail {
    pub line: usize,
    pub event: usize,
}

impl Detail {
    pub const FULL: Detail = Detail { line: 32 * 1024, event: 32 * 1024 };
    pub const BRIEF: Detail = Detail { line: 400, event: 1500 };
    pub const LEAST: Detail = Detail { line: 160, event: 400 };
    pub const DESCENDING: [Detail; 7] = [
        Detail::FULL,
        Detail { line: 4000, event: 7000 },
        Detail { line: 2000, event: 4500 },
        Detail { line: 1000, event: 3000 },
        Detail::BRIEF,
        Detail { line: 240, event: 800 },
        Detail::LEAST,
    ];

    pub fn at_most(self, bytes: usize) -> Detail {
        Detail { line: self.line.min(bytes), event: self.event.min(bytes) }
    }
}

pub fn bytes_marker(bytes: usize) -> String {
    format!("{MARKER_START}{bytes}{BYTES_END}")
}

/// Keeps both ends, and the first match of `grep`, which is what the reader came for.
pub fn shorten<'a>(text: &'a str, detail: Detail, grep: Option<&Regex>) -> Cow<'a, str> {
    if text.len() <= detail.line {
        return Cow::Borrowed(text);
    }
    if !text.contains('\n') {
        return shorten_line(text, detail.line, grep);
    }
    let mut lines: Vec<_> = text.split('\n').map(|l| shorten_line(l, detail.line, grep)).collect();
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() <= detail.event + 1 {
        return lines.join("\n").into();
    }
    // The first, the last, the match and the root cause must have room together.
    let line_limit = detail.line.min(detail.event.saturating_sub(2 * MARKER_LEN) / 3);
    lines = text.split('\n').map(|line| shorten_line(line, line_limit, grep)).collect();
    drop_lines(&lines, detail.event, grep).into()
}

fn drop_lines(lines: &[Cow<str>], limit: usize, grep: Option<&Regex>) -> String {
    let last = lines.len() - 1;
    let matched = grep.and_then(|grep| lines.iter().position(|line| grep.is_match(line)));
    let root_cause = lines.iter().rposition(|line| line.starts_with("Caused by"));
    let mut kept = vec![false; lines.len()];
    let mut room = limit.saturating_sub(MARKER_LEN);
    let mut keep = |index: usize, extra: usize| {
        let cost = if kept[index] { 0 } else { lines[index].len() + 1 + extra };
        let fits = cost <= room;
        if fits {
            (kept[index], room) = (true, room - cost);
        }
        fits
    };
    let landmarks = [(Some(0), 0), (matched, MARKER_LEN), (root_cause, MARKER_LEN), (Some(last), 0)];
    for (index, extra) in landmarks {
        index.map(|index| keep(index, extra));
    }
    for depth in 1..=last / 2 {
        if !(keep(depth, 0) && keep(last - depth, 0)) {
            break;
        }
    }

    let mut shown = Vec::new();
    let mut start = 0;
    for run in kept.chunk_by(|a, b| a == b) {
        let run_lines = &lines[start..start + run.len()];
        start += run.len();
        if run[0] {
            shown.extend_from_slice(run_lines);
        } else {
            let counts = run_lines.iter().map(|line| marked_count(line, LINES_END).unwrap_or(1));
            let count = counts.fold(0, usize::saturating_add);
            shown.push(format!("{MARKER_START}{count}{LINES_END}").into());
        }
    }
    shown.join("\n")
}

fn shorten_line<'a>(line: &'a str, limit: usize, grep: Option<&Regex>) -> Cow<'a, str> {
    if line.len() <= limit {
        return Cow::Borrowed(line);
    }
    let room = limit.saturating_sub(MARKER_LEN);
    let (head_end, tail_start) = (room - room / 3, line.len() - room / 3);
    let hidden_match =
        grep.and_then(|grep| grep.find(line)).filter(|found| found.end() > head_end && found.start() < tail_start);
    let spans = match hidden_match {
        Some(found) => {
            let quarter = room.saturating_sub(MARKER_LEN) / 4;
            let start = found.start().saturating_sub(quarter / 2).max(quarter);
            let end = (start + 2 * quarter).min(line.len() - quarter);
            vec![0..quarter, start..end, line.len() - quarter..line.len()]
        }
        None => vec![0..head_end, tail_start..line.len()],
    };
    let (mut shown, mut at) = (String::with_capacity(limit), 0);
    for span in spans {
        let start = cut_at_or_after(line, span.start).max(at);
        let end = cut_at_or_before(line, span.end).max(start);
        if start > at {
            shown.push_str(&bytes_marker(original_len(&line[at..start])));
        }
        shown.push_str(&line[start..end]);
        at = end;
    }
    shown.into()
}

/// Text may be shortened twice, and the second count must include the first.
fn original_len(text: &str) -> usize {
    text.match_indices(MARKER_START).fold(text.len(), |len, (at, _)| {
        marked_count(&text[at..], BYTES_END)
            .map_or(len, |bytes| len.saturating_sub(bytes_marker(bytes).len()).saturating_add(bytes))
    })
}

fn marked_count(text: &str, marker_end: &str) -> Option<usize> {
    let rest = text.strip_prefix(MARKER_START)?;
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    rest.starts_with(marker_end).then(|| digits.parse().ok())?
}

/// The nearest offset that splits no character, mask or marker.
pub fn cut_at_or_before(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    unbreakable_around(text, at).map_or(at, |span| span.start)
}

/// The nearest offset that splits no character, mask or marker.
pub fn cut_at_or_after(text: &str, at: usize) -> usize {
    let at = text.ceil_char_boundary(at);
    unbreakable_around(text, at).map_or(at, |span| span.end)
}

fn unbreakable_around(text: &str, at: usize) -> Option<Range<usize>> {
    (at.saturating_sub(MARKER_LEN)..at).rev().find_map(|start| {
        let rest = text.get(start..text.floor_char_boundary(start + MARKER_LEN))?;
        let (_, close) = UNBREAKABLE.iter().find(|(open, _)| rest.starts_with(open))?;
        let end = start + rest.find(*close)? + 1;
        (end > at).then_some(start..end)
    })
}
