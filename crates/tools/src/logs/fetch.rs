//! Reads no more of a log than the question needs. The Engine sends only about 20 MB a second.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, Shared};
use quaymaster_model::docker::{ApiPath, Container};
use quaymaster_model::host::ByteStream;
use quaymaster_text::logs::{Query, Reader};
use quaymaster_text::mask::Masker;
use tokio::time::{Instant, timeout_at};

use crate::prelude::*;

const DEADLINE: Duration = Duration::from_secs(45);
/// How many lines a search looks back, over all containers.
const LOOK_BACK: usize = 200_000;
/// The Engine stores a longer line in parts, and counts each as a line.
const LONGEST_WHOLE_LINE: usize = 16 * 1024;

/// Lines read before the tail, so that a private key in it is known for one.
const LEAD_IN: usize = 20;
/// A trace whose start was not read can fall apart into this many events.
const MOST_FRAGMENTS: usize = 16;

/// How much of what was asked for was read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Whole,
    NewestPart,
    OldestPart,
}

impl Extent {
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Whole => None,
            Self::NewestPart => Some("Only the newest lines were searched; tail=0 searches all."),
            Self::OldestPart => {
                Some("Reading took too long, so the newest lines are missing; set since, or a tail without until.")
            }
        }
    }
}

/// Ready once the host's secrets are known.
type LateMasker<'a> = Shared<BoxFuture<'a, Arc<Masker>>>;

pub struct Fetcher<'a> {
    host: &'a dyn Host,
    query: &'a Query,
    masker: LateMasker<'a>,
    /// The most lines to ask of one container. None: all.
    look_back: Option<usize>,
    deadline: Instant,
}

struct Reading {
    reader: Reader,
    bytes: usize,
    timed_out: bool,
}

impl<'a> Fetcher<'a> {
    pub fn new(
        host: &'a dyn Host,
        query: &'a Query,
        everything: bool,
        containers: usize,
        masker: LateMasker<'a>,
    ) -> Self {
        let share = (LOOK_BACK / containers.max(1)).max(query.tail.unwrap_or(0) * 2).max(LOOK_BACK / 20);
        // The Engine takes its tail before it applies `until`, which could leave nothing.
        let look_back = (!everything && query.until.is_none()).then_some(share);
        Self { host, query, masker, look_back, deadline: Instant::now() + DEADLINE }
    }

    /// The Engine's tail may begin inside a trace or a long line, so it grows until the wanted
    /// events are clear of its start, or it holds the whole log.
    pub async fn fetch(&self, container: &Container, source: &str) -> Result<(Reader, Extent)> {
        if container.text("/HostConfig/LogConfig/Type") == Some("none") {
            return Err(Error::new(
                Code::DockerError,
                "No log is kept, as the log driver is `none`.",
                "Recreate the container with the `local` log driver.",
            ));
        }
        let mut lines = self.look_back.map(|most| self.query.tail.map_or(most, |tail| tail + LEAD_IN));
        let mut bytes_before = None;
        loop {
            let Reading { reader, bytes, timed_out } = self.read(container, source, lines).await?;
            let (Some(asked), Some(most), false) = (lines, self.look_back, timed_out) else {
                return Ok((reader, if timed_out { Extent::OldestPart } else { Extent::Whole }));
            };
            let is_short = reader.lines_read() < asked as u64;
            let spare = if asked < most { MOST_FRAGMENTS } else { 0 };
            let has_enough = self.query.tail.is_some_and(|tail| reader.events_matched() > (tail + spare) as u64);
            if has_enough || (is_short && (bytes < LONGEST_WHOLE_LINE || asked >= most)) || bytes_before == Some(bytes)
            {
                return Ok((reader, Extent::Whole));
            }
            if asked >= most {
                return Ok((reader, Extent::NewestPart));
            }
            (lines, bytes_before) = (Some((asked * 8).min(most)), Some(bytes));
        }
    }

    async fn read(&self, container: &Container, source: &str, lines: Option<usize>) -> Result<Reading> {
        let path = route("containers", container.id.as_str(), self.query).query_if("tail", lines);
        let chunks = self.host.stream(&path).await?;
        let mut reader = Reader::new(source, container.framing(), self.query, self.masker.clone().await);
        let (bytes, timed_out) = drain(chunks, &mut reader, self.deadline).await?;
        Ok(Reading { reader, bytes, timed_out })
    }
}

/// `kind` is `containers` or `services`.
pub fn route(kind: &str, id: &str, query: &Query) -> ApiPath {
    let path = ApiPath::new([kind, id, "logs"]).query("stdout", 1).query("stderr", 1).query("timestamps", 1);
    path.time("since", query.since).time("until", query.until)
}

/// Returns whether the time ran out first.
pub async fn feed(host: &dyn Host, route: &ApiPath, reader: &mut Reader, deadline: Instant) -> Result<bool> {
    Ok(drain(host.stream(route).await?, reader, deadline).await?.1)
}

async fn drain(mut chunks: ByteStream, reader: &mut Reader, deadline: Instant) -> Result<(usize, bool)> {
    let mut bytes = 0;
    let timed_out = loop {
        match timeout_at(deadline, chunks.next()).await {
            Ok(Some(chunk)) if Instant::now() < deadline => {
                let chunk = chunk?;
                bytes += chunk.len();
                reader.feed(&chunk);
            }
            Ok(None) => break false,
            _ => break true,
        }
    };
    reader.end(timed_out);
    Ok((bytes, timed_out))
}
