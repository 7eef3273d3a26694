//! A short log as single lines, for rules that look for evidence in it.

use std::sync::Arc;

use super::batch::Batch;
use super::failure::reads_as_failure;
use super::frames::{Frames, Stream};
use super::level::stated_level;
use super::lines::Joiner;
use super::{Framing, Level};
use crate::fit::shorten;
use crate::mask::Masker;

const LONGEST_LINE: usize = 600;

/// Masked, and without blank lines, timestamps or terminal codes.
pub fn plain_lines(body: &[u8], framing: Framing, masker: Arc<Masker>) -> Vec<String> {
    let (mut lines, mut batch, mut joiners) = (Vec::new(), Batch::new(masker), <[Joiner; 3]>::default());
    let mut keep = |stream, _, line: &str| {
        if stream != Stream::Daemon && !line.trim().is_empty() {
            lines.push(shorten(line.trim_end(), LONGEST_LINE));
        }
    };
    let mut frames = Frames::new(framing);
    frames.feed(body, |payload| {
        joiners[payload.stream as usize].feed(&payload, |line| batch.push(payload.stream, line, &mut keep));
    });
    // A line that was broken off could end in half a secret.
    for (joiner, stream) in joiners.iter_mut().zip(Stream::ALL).filter(|_| !frames.is_broken_off()) {
        joiner.finish(|line| batch.push(stream, line, &mut keep));
    }
    batch.flush(&mut keep);
    lines
}

pub fn is_error(line: &str) -> bool {
    stated_level(line).map_or_else(|| reads_as_failure(line.as_bytes()), |level| level == Level::Error)
}
