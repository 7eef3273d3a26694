//! Splits the Engine's response into stdout, stderr and the daemon's own errors.

use super::Framing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    Daemon,
}

impl Stream {
    pub const ALL: [Stream; 3] = [Stream::Stdout, Stream::Stderr, Stream::Daemon];
}

/// Some or all of one frame's payload.
pub struct Payload<'a> {
    pub stream: Stream,
    pub bytes: &'a [u8],
    pub starts_frame: bool,
    pub framing: Framing,
}

/// A stream type, three zeros, and the payload's length as a big-endian `u32`.
const HEADER_LEN: usize = 8;

pub struct Frames {
    framing: Framing,
    header: [u8; HEADER_LEN],
    header_len: usize,
    stream: Stream,
    payload_left: usize,
    starts_frame: bool,
}

impl Frames {
    pub fn new(framing: Framing) -> Frames {
        Frames {
            framing,
            header: [0; HEADER_LEN],
            header_len: 0,
            stream: Stream::Stdout,
            payload_left: 0,
            starts_frame: false,
        }
    }

    pub fn feed(&mut self, mut input: &[u8], mut emit: impl FnMut(Payload)) {
        while !input.is_empty() {
            if self.framing == Framing::Raw {
                return emit(unframed(input));
            }
            if self.payload_left > 0 {
                let (bytes, rest) = input.split_at(self.payload_left.min(input.len()));
                input = rest;
                self.payload_left -= bytes.len();
                let starts_frame = std::mem::take(&mut self.starts_frame);
                emit(Payload { stream: self.stream, bytes, starts_frame, framing: self.framing });
                continue;
            }
            let (bytes, rest) = input.split_at((HEADER_LEN - self.header_len).min(input.len()));
            input = rest;
            self.header[self.header_len..][..bytes.len()].copy_from_slice(bytes);
            self.header_len += bytes.len();
            if self.header_len == HEADER_LEN && !self.start_frame() {
                // Taking text for a length would swallow the log, so read on without frames.
                self.framing = Framing::Raw;
                emit(unframed(&self.header));
            }
        }
    }

    /// Whether the response stopped inside a frame.
    pub fn is_broken_off(&self) -> bool {
        self.payload_left > 0 || self.header_len > 0
    }

    fn start_frame(&mut self) -> bool {
        self.header_len = 0;
        let [kind @ 0..=3, 0, 0, 0, length @ ..] = self.header else { return false };
        // Type 0 is stdin, which the Engine writes to stdout.
        self.stream = Stream::ALL[usize::from(kind.saturating_sub(1))];
        self.payload_left = u32::from_be_bytes(length) as usize;
        self.starts_frame = true;
        true
    }
}

fn unframed(bytes: &[u8]) -> Payload<'_> {
    Payload { stream: Stream::Stdout, bytes, starts_frame: false, framing: Framing::Raw }
}
