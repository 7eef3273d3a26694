//! The ways to run a script in a place.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use quaymaster_model::place::Place;
use quaymaster_model::{Changed, Code, Error, Result};
use tokio::time::timeout;

use super::Shells;
use super::framing::{Manner, Piece};
use super::pool::Lease;
use crate::docker::Client;

const QUERY_DEADLINE: Duration = Duration::from_secs(30);
/// How long a stream may be silent, or leave its input unread.
const STALL_DEADLINE: Duration = Duration::from_secs(120);
const PING_DEADLINE: Duration = Duration::from_secs(5);
const LARGEST_OUTPUT: usize = 64 << 20;

pub struct Output {
    /// With stderr merged in.
    pub bytes: Vec<u8>,
    pub code: i32,
}

impl Output {
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

/// A script under way. Dropping one that is abortable kills it.
pub struct Running {
    lease: Option<Lease>,
    manner: Manner,
    code: Option<i32>,
    /// For errors: `on the host of nas`.
    whereabouts: String,
    /// A piece that was read to see that the shell lives.
    first: Option<Bytes>,
}

impl Running {
    /// None once the script has ended.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        self.next_within(STALL_DEADLINE).await
    }

    async fn next_within(&mut self, patience: Duration) -> Result<Option<Bytes>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        let Some(lease) = &mut self.lease else { return Ok(None) };
        let piece = timeout(patience, lease.shell.next()).await;
        match self.checked(piece)? {
            Piece::Bytes(bytes) => Ok(Some(bytes)),
            Piece::End(code) => {
                self.code = Some(code);
                self.lease.take().filter(|_| self.manner != Manner::Fed).into_iter().for_each(Lease::give_back);
                Ok(None)
            }
        }
    }

    /// For a script that may well be silent for long. The caller sets the deadline.
    pub async fn next_patiently(&mut self) -> Result<Option<Bytes>> {
        self.next_within(Duration::MAX).await
    }

    /// The exit code, once `next` has come to the end.
    pub fn code(&self) -> Option<i32> {
        self.code
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(lease) = &mut self.lease else { return Ok(()) };
        let written = timeout(STALL_DEADLINE, lease.shell.write(bytes)).await;
        self.checked(written)
    }

    pub async fn close_input(&mut self) -> Result<()> {
        let Some(lease) = &mut self.lease else { return Ok(()) };
        let closed = timeout(STALL_DEADLINE, lease.shell.close_input()).await;
        self.checked(closed)
    }

    /// The rest of the output, and the exit code.
    pub async fn finish(mut self, deadline: Duration) -> Result<Output> {
        let mut bytes = Vec::new();
        let ends = tokio::time::Instant::now() + deadline;
        loop {
            match tokio::time::timeout_at(ends, self.next()).await {
                Ok(Ok(None)) => return Ok(Output { bytes, code: self.code.unwrap_or(-1) }),
                Ok(Ok(Some(piece))) if bytes.len() + piece.len() <= LARGEST_OUTPUT => bytes.extend_from_slice(&piece),
                Ok(Ok(Some(_))) => {
                    let message =
                        format!("More than {} MiB of output came {}.", LARGEST_OUTPUT >> 20, self.whereabouts);
                    return Err(
                        Error::new(Code::TooLarge, message, "Ask for less at a time.").changed(self.uncertainty())
                    );
                }
                Ok(Err(error)) => return Err(error),
                Err(elapsed) => return self.checked(Err(elapsed)),
            }
        }
    }

    fn uncertainty(&self) -> Changed {
        if matches!(self.manner, Manner::Abortable | Manner::Brief) { Changed::No } else { Changed::Unknown }
    }

    fn checked<T>(&self, result: Result<io::Result<T>, tokio::time::error::Elapsed>) -> Result<T> {
        let error = match result {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::InvalidInput => {
                return Err(Error::argument("A command or path cannot hold a NUL character.", "Leave it out."));
            }
            Ok(Err(cause)) => Error::new(
                Code::HostUnreachable,
                format!("Contact was lost {}: {cause}.", self.whereabouts),
                "Try again.",
            ),
            Err(_) => Error::new(
                Code::Timeout,
                format!("No answer came in time {}.", self.whereabouts),
                "A disk or mount there may hang.",
            ),
        };
        Err(error.changed(self.uncertainty()))
    }
}

impl Shells {
    /// A kept shell may have died unnoticed. A read simply starts again on a new one. A change is
    /// never sent twice, so its shell has to answer first.
    pub async fn start(&self, place: &Place, docker: Option<&Client>, script: &str, manner: Manner) -> Result<Running> {
        let mut lease = self.lease(place, docker).await?;
        if lease.was_kept && manner != Manner::Abortable && !answers(&mut lease).await {
            drop(lease);
            self.forget(place);
            lease = self.lease(place, docker).await?;
        }
        self.begin(lease, place, script, manner).await
    }

    pub async fn query(&self, place: &Place, docker: Option<&Client>, script: &str, manner: Manner) -> Result<Output> {
        self.read(place, docker, script, manner).await?.finish(QUERY_DEADLINE).await
    }

    pub async fn read(&self, place: &Place, docker: Option<&Client>, script: &str, manner: Manner) -> Result<Running> {
        loop {
            let lease = self.lease(place, docker).await?;
            let was_kept = lease.was_kept;
            let attempt = async {
                let mut running = self.begin(lease, place, script, manner).await?;
                if let Ok(first) = timeout(PING_DEADLINE, running.next()).await {
                    running.first = first?;
                }
                Ok::<_, Error>(running)
            };
            match attempt.await {
                Err(error) if was_kept && error.code == Code::HostUnreachable => self.forget(place),
                started => return started,
            }
        }
    }

    async fn begin(&self, mut lease: Lease, place: &Place, script: &str, manner: Manner) -> Result<Running> {
        let started = timeout(STALL_DEADLINE, lease.shell.start(script, manner)).await;
        let whereabouts = format!("{place} ({})", self.opener.host());
        let running = Running { lease: Some(lease), manner, code: None, whereabouts, first: None };
        running.checked(started).map(|()| running)
    }
}

async fn answers(lease: &mut Lease) -> bool {
    let ping = async {
        lease.shell.start(":", Manner::Bare).await?;
        lease.shell.skip_to_end().await
    };
    matches!(timeout(PING_DEADLINE, ping).await, Ok(Ok(_)))
}
