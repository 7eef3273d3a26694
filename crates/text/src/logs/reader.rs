//! Reads one container's log stream.

use std::sync::Arc;

use super::decoder::Decoder;
use super::events::Grouper;
use super::frames::Stream;
use super::shorten::{Detail, shorten};
use super::store::Store;
use super::time::{Nanos, Position};
use super::{Framing, Query};
use crate::mask::Masker;

const MOST_ENGINE_ERRORS: usize = 5;

/// One container's log, folded as it arrives. Memory is bounded, whatever is fed.
pub struct Reader {
    decoder: Decoder,
    log: Log,
    ended: bool,
}

/// What has been read from one source.
pub(super) struct Log {
    pub source: String,
    pub store: Store,
    pub lines_read: u64,
    pub engine_errors: Vec<String>,
    pub broken_off: bool,
    groupers: [Grouper; 2],
}

impl Reader {
    pub fn new(source: &str, framing: Framing, query: &Query, masker: Arc<Masker>) -> Reader {
        Reader {
            decoder: Decoder::new(framing, masker),
            ended: false,
            log: Log {
                source: source.to_owned(),
                store: Store::new(query),
                lines_read: 0,
                engine_errors: Vec::new(),
                broken_off: false,
                groupers: Default::default(),
            },
        }
    }

    /// Takes the body of `GET /containers/ID/logs?stdout=1&stderr=1&timestamps=1`, cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.decoder.feed(bytes, &mut |stream, time, line| self.log.add_line(stream, time, line));
    }

    /// Marks the end of the stream, after which the counts are final. `early`: it was not read to its end.
    pub fn end(&mut self, early: bool) {
        if std::mem::replace(&mut self.ended, true) {
            return;
        }
        self.log.broken_off = self.decoder.is_broken_off();
        self.decoder.end(early, &mut |stream, time, line| self.log.add_line(stream, time, line));
        for grouper in &mut self.log.groupers {
            grouper.close(&mut |event| self.log.store.add(event));
        }
    }

    pub fn lines_read(&self) -> u64 {
        self.log.lines_read
    }

    /// The events that passed the window, `grep` and `level`.
    pub fn events_matched(&self) -> u64 {
        self.log.store.events_matched
    }

    pub(super) fn finish(mut self) -> Log {
        self.end(false);
        self.log
    }
}

impl Log {
    fn add_line(&mut self, stream: Stream, time: Nanos, line: &str) {
        if stream == Stream::Daemon {
            return self.add_engine_error(line);
        }
        self.lines_read += 1;
        let position = Position { time, line: self.lines_read };
        self.groupers[stream as usize].push(position, line, &mut |event| self.store.add(event));
    }

    fn add_engine_error(&mut self, line: &str) {
        if self.engine_errors.len() < MOST_ENGINE_ERRORS && !line.is_empty() {
            let error = shorten(line, Detail::BRIEF, None).into_owned();
            if !self.engine_errors.contains(&error) {
                self.engine_errors.push(error);
            }
        }
    }
}
