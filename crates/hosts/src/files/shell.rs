//! The reading half of the shell backend.

use std::collections::HashMap;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use quaymaster_model::files::{Entry, Files, Filter, Found, Head, Links, Listing, Located, Search, Tree, Window, path};
use quaymaster_model::host::ByteStream;
use quaymaster_model::place::Place;
use quaymaster_model::{Error, Result};
use quaymaster_text::quote::word;

use super::failure;
use super::locate::{self, Resolved, UNREADABLE};
use super::stat::{self, STAT};
use crate::Connection;

pub struct ShellFiles<'a> {
    pub(super) host: &'a Connection,
    pub(super) place: Place,
    pub(super) folder: Option<String>,
    has_literal_paths: bool,
}

impl<'a> ShellFiles<'a> {
    pub fn new(host: &'a Connection, place: &Place, folder: Option<&str>) -> Self {
        Self { host, place: place.clone(), folder: folder.map(str::to_owned), has_literal_paths: false }
    }

    /// For resolved paths below `/proc/PID/root`, a link that the kernel follows but no shell can resolve.
    pub(super) fn with_literal_paths(self) -> Self {
        Self { has_literal_paths: true, ..self }
    }

    /// Resolves the path, then runs `then` with the result in `$f` and `$k`.
    async fn at<T>(&self, given: &str, links: Links, then: &str, take: impl FnOnce(Resolved) -> T) -> Result<T> {
        let script = if self.has_literal_paths {
            locate::literal(given)
        } else {
            locate::script(self.folder.as_deref(), given, links)?
        } + then;
        let output = self.host.peek(&self.place, &script).await?;
        Ok(take(locate::parse(given, output.code, &output.bytes)?))
    }

    /// A script's output, without its complaints. It ends in `failure` if the script fails.
    pub(super) async fn output(&self, script: &str, failure: Option<Error>) -> Result<ByteStream> {
        let running = self.host.stream(&self.place, &format!("exec 2>/dev/null\n{script}")).await?;
        let chunks = stream::try_unfold((running, failure), |(mut running, failure)| async move {
            match (running.next().await?, failure) {
                (Some(chunk), failure) => Ok(Some((chunk, (running, failure)))),
                (None, Some(failure)) if running.code() != Some(0) => Err(failure),
                (None, _) => Ok(None),
            }
        });
        Ok(chunks.boxed())
    }
}

/// All of a stream, unless it is longer than `most`.
pub(super) async fn collect(mut stream: ByteStream, most: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = stream.try_next().await? {
        if bytes.len() + chunk.len() > most {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

fn located(resolved: Resolved, mut stat: &[u8]) -> Located {
    let metadata = stat::records(&mut stat).into_iter().next().map(|(_, metadata)| metadata);
    Located { path: resolved.path, metadata, missing_parents: resolved.missing_parents }
}

#[async_trait]
impl Files for ShellFiles<'_> {
    async fn locate(&self, path: &str, links: Links) -> Result<Located> {
        let then = format!("[ -z \"$k\" ] || exec {STAT} \"$f\"");
        self.at(path, links, &then, |resolved| {
            let stat = resolved.rest;
            located(resolved, stat)
        })
        .await
    }

    async fn read(&self, path: &str, most: u64) -> Result<Head> {
        let then = format!(
            "[ \"$k\" = f ] || exit 0; [ -r \"$f\" ] || exit {UNREADABLE}; exec head -c {} \"$f\"",
            most.saturating_add(1)
        );
        self.at(path, Links::Follow, &then, |Resolved { path, kind, missing_parents, rest }| {
            let (bytes, is_cut) = cut(rest, most);
            Head { path, kind, missing_parents, bytes, is_cut }
        })
        .await
    }

    async fn lines(&self, resolved: &str, skip: u64, count: u64, most: u64) -> Result<Window> {
        let then = format!(
            "[ \"$k\" = f ] && [ -r \"$f\" ] || exit {UNREADABLE}\n\
             {{ tail -n +{} \"$f\" | head -n {count} | head -c {}; }} 2>/dev/null",
            skip.saturating_add(1),
            most.saturating_add(1)
        );
        self.at(resolved, Links::Keep, &then, |resolved| {
            let (bytes, is_cut) = cut(resolved.rest, most);
            Window { bytes, is_cut }
        })
        .await
    }

    async fn list(&self, path: &str) -> Result<Listing> {
        let then = format!(
            r#"[ -n "$k" ] || exit 0; [ "$k" = d ] || exec {STAT} "$f"
[ -r "$f" ] && cd "$f" 2>/dev/null || exit {UNREADABLE}
find . -maxdepth 1 -exec {STAT} {{}} + 2>/dev/null; n=0
for l in .* *; do [ -L "./$l" ] || continue; printf '\0%s\0' "$l"; readlink "./$l"; n=$((n+1)); [ $n -lt 100 ] || break; done
exit 0"#
        );
        self.at(path, Links::Follow, &then, |resolved| {
            let mut parts = resolved.rest.split(|&byte| byte == 0);
            let stats = parts.next().unwrap_or_default();
            let targets: HashMap<_, _> = std::iter::from_fn(|| parts.next().zip(parts.next())).collect();
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let entries = stat::records(&mut &*stats).into_iter().filter_map(|(name, metadata)| {
                let name = name.strip_prefix(b"./")?;
                let target = targets.get(name).map(|target| text(target.strip_suffix(b"\n").unwrap_or(target)));
                Some(Entry { name: text(name), metadata, target })
            });
            let mut entries: Vec<Entry> = entries.collect();
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            Listing { located: located(resolved, stats), entries }
        })
        .await
    }

    async fn tree(&self, resolved: &str, is_protected: Filter<'_>) -> Result<Tree> {
        self.sum_up(resolved, is_protected).await
    }

    async fn pack(&self, resolved: &str) -> Result<ByteStream> {
        let (folder, name) = (word(path::parent(resolved)), format!("./{}", path::name(resolved)));
        // GNU tar reads a backslash in a name as an escape, unless told otherwise.
        let script = format!("cd {folder} && TAR_OPTIONS=--no-unquote exec tar -cf - {}", word(&name));
        let failure =
            failure::failed(&format!("read all of {resolved}"), b"a part is unreadable, or changed meanwhile");
        self.output(&script, Some(failure)).await
    }

    async fn search<'a>(&'a self, resolved: &str, search: Search<'_>) -> Result<BoxStream<'a, Result<Found>>> {
        self.find(resolved, search).await
    }
}

pub(super) fn cut(bytes: &[u8], most: u64) -> (Vec<u8>, bool) {
    let kept = bytes.len().min(usize::try_from(most).unwrap_or(usize::MAX));
    (bytes[..kept].to_vec(), kept < bytes.len())
}
