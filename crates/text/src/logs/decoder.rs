//! From the Engine's bytes to masked lines, each with its stream and time.

use std::sync::Arc;

use super::Framing;
use super::batch::Batch;
use super::frames::{Frames, Stream};
use super::lines::Joiner;
use super::time::Nanos;
use crate::mask::Masker;

pub struct Decoder {
    frames: Frames,
    joiners: [Joiner; 3],
    batch: Batch,
}

impl Decoder {
    pub fn new(framing: Framing, masker: Arc<Masker>) -> Decoder {
        Decoder { frames: Frames::new(framing), joiners: Default::default(), batch: Batch::new(masker) }
    }

    pub fn feed(&mut self, bytes: &[u8], emit: &mut impl FnMut(Stream, Nanos, &str)) {
        self.frames.feed(bytes, |payload| {
            self.joiners[payload.stream as usize].feed(&payload, |line| self.batch.push(payload.stream, line, emit));
        });
    }

    /// Emits the lines that are held back. `early`: the stream was not read to its end.
    pub fn end(&mut self, early: bool, emit: &mut impl FnMut(Stream, Nanos, &str)) {
        // A line that was broken off could end in half a secret.
        if !early && !self.is_broken_off() {
            for (joiner, stream) in self.joiners.iter_mut().zip(Stream::ALL) {
                joiner.finish(|line| self.batch.push(stream, line, emit));
            }
        }
        self.batch.flush(emit);
    }

    pub fn is_broken_off(&self) -> bool {
        self.frames.is_broken_off()
    }
}
