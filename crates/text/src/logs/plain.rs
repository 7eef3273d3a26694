//! A short log as single lines, for rules that look for evidence in it.

use std::sync::Arc;

use super::decoder::Decoder;
use super::failure::reads_as_failure;
use super::frames::Stream;
use super::level::stated_level;
use super::{Framing, Level};
use crate::fit::shorten;
use crate::mask::Masker;

const LONGEST_LINE: usize = 600;

/// Masked, and without blank lines, timestamps or terminal codes.
pub fn plain_lines(body: &[u8], framing: Framing, masker: Arc<Masker>) -> Vec<String> {
    let (mut lines, mut decoder) = (Vec::new(), Decoder::new(framing, masker));
    let mut keep = |stream, _, line: &str| {
        if stream != Stream::Daemon && !line.trim().is_empty() {
            lines.push(shorten(line.trim_end(), LONGEST_LINE));
        }
    };
    decoder.feed(body, &mut keep);
    decoder.end(false, &mut keep);
    lines
}

pub fn is_error(line: &str) -> bool {
    stated_level(line).map_or_else(|| reads_as_failure(line.as_bytes()), |level| level == Level::Error)
}
