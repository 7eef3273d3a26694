//! Text with line numbers, as `cat -n` prints it, is masked as it would be without them.

use std::ops::Range;

use super::span::Span;

/// The narrowest gutter, with its tab.
const GUTTER: usize = 7;

pub(super) struct Numbered {
    pub bare: Vec<u8>,
    /// Where each line starts in `bare`, and how much later it starts in the text.
    shifts: Vec<(usize, usize)>,
}

impl Numbered {
    /// Only if every line has the next number.
    pub fn read(text: &[u8]) -> Option<Self> {
        let (first, _) = gutter(text)?;
        let (mut bare, mut shifts, mut shift) = (Vec::new(), Vec::new(), 0);
        for (nth, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let (_, width) = gutter(line).filter(|&(number, _)| number.checked_sub(first) == Some(nth))?;
            shift += width;
            shifts.push((bare.len(), shift));
            bare.extend_from_slice(&line[width..]);
        }
        Some(Self { bare, shifts })
    }

    /// Moves a span of `bare` to where it is in the text.
    pub fn place(&self, span: Span) -> Span {
        let place = |range: Range<usize>| {
            let (_, shift) = self.shifts[self.shifts.partition_point(|&(start, _)| start <= range.start) - 1];
            range.start + shift..range.end + shift
        };
        Span { range: place(span.range), field: span.field.map(place), tag: span.tag }
    }
}

/// The number that starts a line, and the room that it takes.
fn gutter(line: &[u8]) -> Option<(usize, usize)> {
    let tab = line.strip_prefix(b" ")?.iter().take(2 * GUTTER).position(|&byte| byte == b'\t')? + 1;
    let number = str::from_utf8(&line[..tab]).ok()?.trim_start_matches(' ').parse().ok()?;
    (tab + 1 >= GUTTER).then_some((number, tab + 1))
}
