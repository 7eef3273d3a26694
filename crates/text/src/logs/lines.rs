//! Joins one stream's payloads into whole lines, without the Engine's timestamps.
//!
//! The daemon stores a long line as several messages and puts a timestamp in front of each. Some
//! versions also send the timestamp, the space and the message as three frames.

use super::Framing;
use super::frames::Payload;
use super::time::{Stamp, engine_stamp};

/// The size at which the daemon splits a line.
const MESSAGE_LEN: usize = 16 * 1024;
/// Of a line more than twice this long, only so much of each end is kept.
const END_LEN: usize = 128 * 1024;
/// More than the longest timestamp.
const LOOKAHEAD: usize = 64;

pub struct Line<'a> {
    pub stamp: Option<Stamp>,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Whole(&'a [u8]),
    Ends { head: &'a [u8], dropped: usize, tail: &'a [u8] },
}

#[derive(Default)]
pub struct Joiner {
    /// Bytes of the current line that may still hold timestamps.
    unread: Vec<u8>,
    /// Offsets in `unread`.
    frame_starts: Vec<usize>,
    unframed: bool,
    /// Whether the start of the line has been read, and with it `stamp`.
    begun: bool,
    stamp: Option<Stamp>,
    /// Bytes read since the last timestamp.
    message_len: usize,
    text: Vec<u8>,
    /// Bytes taken out of `text` at `END_LEN`.
    dropped: usize,
}

impl Joiner {
    pub fn feed(&mut self, payload: &Payload, mut emit: impl FnMut(Line)) {
        self.unframed = payload.framing == Framing::Raw;
        if payload.starts_frame && !self.unread.is_empty() {
            self.frame_starts.push(self.unread.len());
        }
        let mut rest = payload.bytes;
        while !rest.is_empty() {
            let Some(end) = memchr::memchr(b'\n', rest) else { return self.append(rest) };
            let line = &rest[..end];
            rest = &rest[end + 1..];
            if self.unread.is_empty() && line.len() <= MESSAGE_LEN {
                let stamp = engine_stamp(line);
                emit(Line { stamp, body: Body::Whole(&line[stamp.map_or(0, |s| s.len)..]) });
            } else {
                self.append(line);
                self.end_line(&mut emit);
            }
        }
    }

    /// Emits a last line that has no newline.
    pub fn finish(&mut self, emit: impl FnMut(Line)) {
        if !self.unread.is_empty() {
            self.end_line(emit);
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(MESSAGE_LEN) {
            self.unread.extend_from_slice(chunk);
            if self.unread.len() > MESSAGE_LEN {
                self.read_up_to(self.unread.len() - LOOKAHEAD);
                self.drop_middle_beyond(3 * END_LEN);
            }
        }
    }

    fn end_line(&mut self, mut emit: impl FnMut(Line)) {
        self.read_up_to(self.unread.len());
        self.drop_middle_beyond(2 * END_LEN);
        let body = match std::mem::take(&mut self.dropped) {
            0 => Body::Whole(&self.text),
            dropped => {
                let (head, tail) = self.text.split_at(END_LEN);
                Body::Ends { head, dropped, tail }
            }
        };
        emit(Line { stamp: self.stamp, body });
        self.text.clear();
        self.begun = false;
    }

    /// Moves what starts before `limit` from `unread` to `text`, leaving timestamps out.
    fn read_up_to(&mut self, limit: usize) {
        let mut at = 0;
        if !self.begun {
            self.begun = true;
            self.message_len = 0;
            self.stamp = engine_stamp(&self.unread);
            at = self.stamp.map_or(0, |stamp| stamp.len);
        }
        while at < limit {
            if let Some((start, len)) = self.next_stamp(at, limit) {
                self.text.extend_from_slice(&self.unread[at..start]);
                self.message_len = 0;
                at = start + len;
            } else {
                self.text.extend_from_slice(&self.unread[at..limit]);
                self.message_len += limit - at;
                at = limit;
            }
        }
        self.unread.drain(..at);
        self.frame_starts.retain(|&start| start >= at);
        self.frame_starts.iter_mut().for_each(|start| *start -= at);
    }

    /// The offset and length of the timestamp in front of the line's next message.
    fn next_stamp(&self, from: usize, limit: usize) -> Option<(usize, usize)> {
        let len = self.stamp?.len;
        let is_stamp = |&at: &usize| engine_stamp(&self.unread[at..]).is_some_and(|s| s.len == len);
        let start = if self.unframed {
            // Not exactly at the split: json-file widens a character that the split broke.
            (from + MESSAGE_LEN.saturating_sub(self.message_len)..limit).find(is_stamp)
        } else {
            // A timestamp that opens a message is the program's own.
            let earliest = from + usize::from(self.message_len == 0);
            let passed = self.frame_starts.partition_point(|&start| start < earliest);
            self.frame_starts[passed..].iter().copied().take_while(|&at| at < limit).find(is_stamp)
        };
        Some((start?, len))
    }

    fn drop_middle_beyond(&mut self, most: usize) {
        if self.text.len() > most {
            self.dropped += self.text.drain(END_LEN..self.text.len() - END_LEN).len();
        }
    }
}
