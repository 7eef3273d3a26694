//! Strips terminal codes and masks secrets, many lines at a time because that is faster.

use std::borrow::Cow;
use std::sync::Arc;

use super::frames::Stream;
use super::lines::{Body, Line};
use super::shorten::{bytes_marker, cut_at_or_after, cut_at_or_before};
use super::time::{Nanos, UNTIMED};
use crate::mask::{MaskStream, Masker};
use crate::terminal::plain;

const BATCH_BYTES: usize = 64 * 1024;
const BATCH_LINES: usize = 2048;
/// Dropped after masking on each side of a gap, where part of a secret would go unrecognised.
const GAP_MARGIN: usize = 32 * 1024;
/// With a TTY there are no error frames: the daemon writes this, with no timestamp.
const DAEMON_ERROR: &[u8] = b"Error grabbing logs: ";

pub struct Batch {
    masker: Arc<Masker>,
    /// By stream, so that a line on one cannot interrupt a private key on another.
    streams: [(Vec<u8>, MaskStream); 3],
    order: Vec<(Stream, Nanos)>,
    /// A line with no timestamp takes the one before it.
    time: Nanos,
}

impl Batch {
    pub fn new(masker: Arc<Masker>) -> Batch {
        Batch { masker, streams: Default::default(), order: Vec::new(), time: UNTIMED }
    }

    pub fn push(&mut self, stream: Stream, line: Line, emit: &mut impl FnMut(Stream, Nanos, &str)) {
        self.time = line.stamp.and_then(|stamp| stamp.time).unwrap_or(self.time);
        match line.body {
            Body::Whole(bytes) => {
                let from_daemon = line.stamp.is_none() && bytes.starts_with(DAEMON_ERROR);
                let stream = if from_daemon { Stream::Daemon } else { stream };
                let (text, _) = &mut self.streams[stream as usize];
                text.extend_from_slice(bytes.trim_suffix(b"\r"));
                text.push(b'\n');
                self.order.push((stream, self.time));
                if text.len() >= BATCH_BYTES || self.order.len() >= BATCH_LINES {
                    self.flush(emit);
                }
            }
            Body::Ends { head, dropped, tail } => {
                self.flush(emit);
                emit(stream, self.time, &self.join_ends(stream, head, dropped, tail));
            }
        }
    }

    pub fn flush(&mut self, emit: &mut impl FnMut(Stream, Nanos, &str)) {
        let cleaned = self.streams.each_mut().map(|(text, state)| clean(text, state, &self.masker));
        let mut unsent = cleaned.each_ref().map(|text| &**text);
        for (stream, time) in self.order.drain(..) {
            let text = &mut unsent[stream as usize];
            let end = memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len());
            emit(stream, time, &text[..end]);
            *text = text.get(end + 1..).unwrap_or_default();
        }
        self.streams.iter_mut().for_each(|(text, _)| text.clear());
    }

    fn join_ends(&mut self, stream: Stream, head: &[u8], dropped: usize, tail: &[u8]) -> String {
        let redrawn =
            memchr::memchr(b'\r', tail).is_some_and(|at| !plain(&String::from_utf8_lossy(&tail[at..])).is_empty());
        let both = [head, b"\n", tail, b"\n"].concat();
        let cleaned = clean(&both, &mut self.streams[stream as usize].1, &self.masker);
        let (head, tail) = cleaned.split_once('\n').unwrap_or_default();
        let tail = tail.trim_end_matches('\n');
        if redrawn {
            return tail.to_owned();
        }
        let kept_head = &head[..cut_at_or_before(head, head.len().saturating_sub(GAP_MARGIN))];
        let kept_tail = &tail[cut_at_or_after(tail, GAP_MARGIN)..];
        let margins = head.len() - kept_head.len() + tail.len() - kept_tail.len();
        [kept_head, &bytes_marker(dropped + margins), kept_tail].concat()
    }
}

fn clean<'a>(lines: &'a [u8], state: &mut MaskStream, masker: &Masker) -> Cow<'a, str> {
    if lines.is_empty() {
        return Cow::Borrowed("");
    }
    // The strict check is several times faster than the lossy one.
    let mut text = str::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Cow::from);
    if let Cow::Owned(stripped) = plain(&text) {
        text = stripped.into();
    }
    if let Cow::Owned(masked) = state.mask_lines(masker, &text) {
        text = masked.into();
    }
    text
}
