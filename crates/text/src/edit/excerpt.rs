//! Shortens one long line of masked text.

use std::borrow::Cow;

use crate::mask::find_masks;

/// About `most` bytes around `focus`, with a count of what is left out on each side. Splits no
/// character and no mask.
pub fn excerpt(line: &str, focus: usize, most: usize) -> Cow<'_, str> {
    if line.len() <= most {
        return line.into();
    }
    let from = focus.saturating_sub(most / 2).min(line.len() - most);
    let (mut start, mut end) = (line.floor_char_boundary(from), line.floor_char_boundary(from + most));
    for (mask, _) in find_masks(line) {
        if mask.contains(&start) {
            start = mask.start;
        }
        if mask.start < end && end < mask.end {
            end = mask.end;
        }
    }
    let cut = |count: usize| if count == 0 { String::new() } else { format!("[... {count} bytes cut ...]") };
    format!("{}{}{}", cut(start), &line[start..end], cut(line.len() - end)).into()
}
