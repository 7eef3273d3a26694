//! Hands scripts to one `sh`, and finds where the output of each ends.

use std::io;

use bytes::BytesMut;
use futures_util::FutureExt;
use quaymaster_text::quote;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub use super::pieces::Piece;
use super::pieces::take_piece;
use crate::Pipe;

const READ_SIZE: usize = 64 << 10;

/// How a script is run. All but `Bare` get a subshell, so that they can leave nothing behind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Killed, with all it started, when the shell is dropped or the connection is lost.
    Abortable,
    /// A read that ends at once. It saves the fork that would let it be killed.
    Brief,
    /// Runs to its end, whatever becomes of the connection.
    Steadfast,
    /// Like `Steadfast`, and reads the shell's own stdin.
    Fed,
    /// In the shell itself, for what must be its child.
    Bare,
}

pub struct Shell {
    pipe: Pipe,
    buffer: BytesMut,
    /// A line break and a random word. It travels only on stdin, so no script can print it.
    marker: Vec<u8>,
}

impl Shell {
    pub fn new(pipe: Pipe) -> Self {
        Self { pipe, buffer: BytesMut::new(), marker: Vec::new() }
    }

    /// Returns a command that, given an exit code, ends the next piece of output.
    pub fn new_marker(&mut self) -> io::Result<String> {
        let word = format!("qm{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        self.marker = format!("\n{word} ").into_bytes();
        Ok(format!("printf '\\n{word} %d\\n'"))
    }

    /// The text of the current marker, for a program that can print only a fixed string.
    pub fn marker_text(&self, code: i32) -> String {
        format!("{}{code}\n", String::from_utf8_lossy(&self.marker))
    }

    pub async fn start(&mut self, script: &str, manner: Manner) -> io::Result<()> {
        if script.contains('\0') {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a shell cannot take a NUL character"));
        }
        let end = self.new_marker()?;
        // Under `eval`, a script that does not parse cannot take the marker with it.
        let run = format!("eval {}", quote::word(script));
        // `jobs` reaps and forgets the children that have ended. A container's first process may not.
        let request = match manner {
            Manner::Abortable => {
                format!(
                    "jobs >/dev/null; trap 'jobs >/dev/null; kill -9 -$$ -$qm_group' EXIT; {{ ({run}); {end} $?; }} </dev/null &\n"
                )
            }
            Manner::Brief => format!("({run}) </dev/null; {end} $?\n"),
            Manner::Steadfast => {
                format!("trap 'jobs >/dev/null' EXIT; (trap '' HUP PIPE TERM; {run}) </dev/null; {end} $?\n")
            }
            Manner::Fed => {
                format!("trap 'jobs >/dev/null' EXIT; {end} 0; (trap '' HUP PIPE TERM; {run}); {end} $?; exit\n")
            }
            Manner::Bare => format!("trap 'jobs >/dev/null' EXIT; {run} </dev/null; {end} $?\n"),
        };
        self.write(request.as_bytes()).await?;
        // The shell reads ahead, so input must wait until it has its whole line.
        if manner == Manner::Fed {
            self.skip_to_end().await?;
        }
        Ok(())
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pipe.write_all(bytes).await?;
        self.pipe.flush().await
    }

    pub async fn close_input(&mut self) -> io::Result<()> {
        self.pipe.shutdown().await
    }

    pub async fn next(&mut self) -> io::Result<Piece> {
        loop {
            if let Some(piece) = take_piece(&mut self.buffer, &self.marker) {
                return Ok(piece);
            }
            self.buffer.reserve(READ_SIZE);
            if self.pipe.read_buf(&mut self.buffer).await? == 0 {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the shell has ended"));
            }
        }
    }

    pub async fn skip_to_end(&mut self) -> io::Result<i32> {
        loop {
            if let Piece::End(code) = self.next().await? {
                return Ok(code);
            }
        }
    }

    /// Whether an idle shell is still there and silent, as far as is known without asking it.
    pub fn seems_well(&mut self) -> bool {
        self.buffer.is_empty() && self.pipe.read_u8().now_or_never().is_none()
    }

    /// Replaces the shell with a program that waits for input before it prints anything.
    pub async fn become_program(mut self, command: &str) -> io::Result<Pipe> {
        let end = self.new_marker()?;
        self.write(format!("trap - EXIT; {end} 0; exec {command} 2>/dev/null\n").as_bytes()).await?;
        self.skip_to_end().await?;
        let (reader, writer) = tokio::io::split(self.pipe);
        Ok(Box::pin(tokio::io::join(AsyncReadExt::chain(io::Cursor::new(self.buffer.freeze()), reader), writer)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn output_comes_through_whole_however_it_is_cut(output in "(\n|\nqm|\nqm12|x|\0| ){0,20}", size in 1..12usize, code in 0..256) {
            let (mut buffer, mut seen, mut ended) = (BytesMut::new(), Vec::new(), None);
            for chunk in format!("{output}\nqm123 {code}\n").as_bytes().chunks(size) {
                buffer.extend_from_slice(chunk);
                while let Some(piece) = take_piece(&mut buffer, b"\nqm123 ") {
                    match piece {
                        Piece::Bytes(bytes) => seen.extend(bytes),
                        Piece::End(code) => ended = Some(code),
                    }
                }
            }
            prop_assert_eq!((seen, ended, buffer.len()), (output.into_bytes(), Some(code), 0));
        }
    }
}
