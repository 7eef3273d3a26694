//! The reading half of the archive backend.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use globset::{Glob, GlobSet};
use quaymaster_model::docker::Container;
use quaymaster_model::files::{
    Entry, Files, Filter, Found, Head, Kind, Links, Listing, Located, MOST_BYTES, Search, Tree, Window, path,
};
use quaymaster_model::host::ByteStream;
use quaymaster_model::place::Place;
use quaymaster_model::{Code, Error, Host, Result};
use regex::bytes::RegexBuilder;
use tar::EntryType;
use tokio::time::error::Elapsed;

use super::members::{Member, Members, broken};
use crate::Connection;
use crate::docker::archive_of;
use crate::files::locate::Resolved;
use crate::files::shell::cut;
use crate::files::tree::Tally;

/// The engine sends a folder only with all that is in it, and answers nothing else about the container meanwhile.
const WALK_DEADLINE: Duration = Duration::from_secs(30);
const SILENCE: Duration = Duration::from_secs(120);
const MOST_MEMBERS: usize = 500_000;
const MOST_FOUND_BYTES: usize = 64 << 20;

pub struct ArchiveFiles<'a> {
    pub(super) host: &'a Connection,
    pub(super) place: &'a Place,
    pub(super) container: Container,
    pub(super) folder: Option<&'a str>,
}

impl<'a> ArchiveFiles<'a> {
    pub async fn new(host: &'a Connection, place: &'a Place, folder: Option<&'a str>) -> Result<Self> {
        let named = place.container.as_ref().ok_or_else(|| Error::internal("only a container has an archive"))?;
        let gone = || {
            Error::new(
                Code::NotFound,
                format!("Container {} is gone.", named.name),
                "list_containers shows what is there.",
            )
        };
        let container = (host as &dyn Host).container_by_id(&named.id).await?.ok_or_else(gone)?;
        Ok(Self { host, place, container, folder })
    }

    /// What is at a path, and then its content or the members below it.
    pub(super) async fn open(&self, resolved: &str) -> Result<(Member, Members)> {
        let mut members = Members::new(self.pack(resolved).await?);
        let top = members.next().await?.ok_or_else(|| broken(std::io::ErrorKind::UnexpectedEof.into()))?;
        Ok((top, members))
    }

    async fn walk<'p>(&self, top: &'p str) -> Result<Walk<'p>> {
        Ok(Walk { top, members: Members::new(self.pack(top).await?), sizes: HashMap::new(), began: Instant::now() })
    }

    async fn located(&self, Resolved { path, kind, missing_parents, .. }: Resolved<'_>) -> Result<Located> {
        let metadata = if kind.is_some() { Some(self.open(&path).await?.0.metadata()) } else { None };
        Ok(Located { path, metadata, missing_parents })
    }

    /// A caller that has enough before the end never sees that the rest was too much.
    pub(super) async fn find<'s>(&self, top: &str, search: Search<'_>) -> Result<BoxStream<'s, Result<Found>>> {
        let mut found = Vec::new();
        let failure = self.gather(top, search, &mut found).await.err();
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(stream::iter(found.into_iter().map(Ok).chain(failure.map(Err))).boxed())
    }

    async fn gather(&self, top: &str, search: Search<'_>, found: &mut Vec<Found>) -> Result<()> {
        let skipped = GlobSet::new(search.skipped_folders.iter().filter_map(|name| Glob::new(name).ok()))
            .map_err(Error::internal)?;
        let literals: Vec<String> = search.literals.iter().map(|literal| regex::escape(literal)).collect();
        let sieve = RegexBuilder::new(&literals.join("|")).case_insensitive(search.ignore_case).build().ok();
        let (mut walk, mut held) = (self.walk(top).await?, 0);
        while let Some(member) = walk.next().await? {
            let (below, path) = (String::from_utf8_lossy(&member.below), walk.path(&member.below));
            let is_skipped = below.rsplit('/').skip(1).any(|folder| skipped.is_match(folder));
            if member.metadata().kind != Kind::File || is_skipped || !(search.wanted)(&path) {
                continue;
            }
            let bytes = if member.size > MOST_BYTES {
                None
            } else if member.kind == EntryType::Link {
                let first = walk.path(&member.target);
                let Some(first) = found.iter().find(|found| found.path == first) else { continue };
                first.bytes.clone()
            } else {
                Some(walk.members.content(MOST_BYTES).await?)
            };
            if bytes.as_ref().zip(sieve.as_ref()).is_none_or(|(bytes, sieve)| sieve.is_match(bytes)) {
                held += bytes.as_ref().map_or(0, Vec::len);
                found.push(Found { path, bytes });
            }
            if held > MOST_FOUND_BYTES {
                return Err(too_large(top));
            }
        }
        Ok(())
    }
}

/// The members of a tree, within bounds, with sizes for hard links too.
struct Walk<'a> {
    top: &'a str,
    members: Members,
    sizes: HashMap<Vec<u8>, u64>,
    began: Instant,
}

impl Walk<'_> {
    async fn next(&mut self) -> Result<Option<Member>> {
        let left = WALK_DEADLINE.checked_sub(self.began.elapsed()).filter(|_| self.sizes.len() < MOST_MEMBERS);
        let next = tokio::time::timeout(left.ok_or_else(|| too_large(self.top))?, self.members.next()).await;
        let Some(mut member) = next.map_err(|_| too_large(self.top))?? else { return Ok(None) };
        if member.kind == EntryType::Link {
            member.size = self.sizes.get(&member.target).copied().unwrap_or_default();
        }
        self.sizes.insert(member.below.clone(), member.size);
        Ok(Some(member))
    }

    fn path(&self, below: &[u8]) -> String {
        path::join(self.top, &String::from_utf8_lossy(below))
    }
}

fn silent(_: Elapsed) -> Error {
    let message = format!("The files did not answer for {}s.", SILENCE.as_secs());
    Error::new(Code::Timeout, message, "A network mount there may hang.")
}

fn too_large(top: &str) -> Error {
    let message =
        format!("{top} holds too much: without a running shell, a folder can only be read with all that is in it.");
    Error::new(Code::TooLarge, message, "Name a file or a smaller folder inside it.")
}

#[async_trait]
impl Files for ArchiveFiles<'_> {
    async fn locate(&self, path: &str, links: Links) -> Result<Located> {
        self.located(self.resolve(path, links).await?).await
    }

    async fn read(&self, path: &str, most: u64) -> Result<Head> {
        let Resolved { path, kind, missing_parents, .. } = self.resolve(path, Links::Follow).await?;
        let (mut bytes, mut is_cut) = (Vec::new(), false);
        if kind == Some(Kind::File) {
            let (file, mut members) = self.open(&path).await?;
            (bytes, is_cut) = (members.content(most).await?, file.size > most);
        }
        Ok(Head { path, kind, missing_parents, bytes, is_cut })
    }

    async fn lines(&self, resolved: &str, skip: u64, count: u64, most: u64) -> Result<Window> {
        let (mut members, mut bytes, mut line) = (self.open(resolved).await?.1, Vec::new(), 0);
        let mut take = |chunk: Vec<u8>| {
            for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
                if line >= skip.saturating_add(count) || bytes.len() as u64 > most {
                    return ControlFlow::Break(());
                }
                if line >= skip {
                    bytes.extend_from_slice(piece);
                }
                line += u64::from(piece.ends_with(b"\n"));
            }
            ControlFlow::Continue(())
        };
        let reading = async {
            while members.chunk().await?.is_some_and(|chunk| take(chunk).is_continue()) {}
            Ok(())
        };
        self.host.docker()?.within(WALK_DEADLINE, reading).await?;
        let (bytes, is_cut) = cut(&bytes, most);
        Ok(Window { bytes, is_cut })
    }

    async fn list(&self, path: &str) -> Result<Listing> {
        let located = self.locate(path, Links::Follow).await?;
        let mut entries = Vec::new();
        if located.kind() == Some(Kind::Folder) {
            let mut walk = self.walk(&located.path).await?;
            while let Some(member) = walk.next().await? {
                if !member.below.is_empty() && !member.below.contains(&b'/') {
                    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
                    let target = (member.kind == EntryType::Symlink).then(|| text(&member.target));
                    entries.push(Entry { name: text(&member.below), metadata: member.metadata(), target });
                }
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Listing { located, entries })
    }

    async fn tree(&self, resolved: &str, is_protected: Filter<'_>) -> Result<Tree> {
        let (mut walk, mut tally) = (self.walk(resolved).await?, Tally::new(resolved, is_protected));
        while let Some(member) = walk.next().await? {
            let slash = if member.below.is_empty() { "" } else { "/" };
            tally.add(&[resolved.as_bytes(), slash.as_bytes(), &member.below].concat(), &member.metadata())?;
        }
        tally.finish(self).await
    }

    /// It is asked for when it is first read, so that until then the container is not locked.
    async fn pack(&self, resolved: &str) -> Result<ByteStream> {
        let (docker, route) = (self.host.docker()?.clone(), archive_of(&self.container.id, resolved));
        let chunks = stream::once(async move { docker.stream(&route).await }).try_flatten().boxed();
        let bounded = stream::try_unfold(chunks, |mut chunks| async move {
            let chunk = tokio::time::timeout(SILENCE, chunks.try_next()).await.map_err(silent)??;
            Ok(chunk.map(|chunk| (chunk, chunks)))
        });
        Ok(bounded.boxed())
    }

    async fn search<'a>(&'a self, resolved: &str, search: Search<'_>) -> Result<BoxStream<'a, Result<Found>>> {
        self.find(resolved, search).await
    }
}
