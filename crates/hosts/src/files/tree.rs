//! Sums up a tree of any size in bounded memory.

use std::time::Duration;

use futures_util::TryStreamExt;
use quaymaster_model::files::{Files, Filter, Hash, Kind, MOST_BYTES, Metadata, Tree};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote::word;

use super::shell::{ShellFiles, collect};
use super::stat::{self, STAT};
use super::{archive, failure};

const DEADLINE: Duration = Duration::from_secs(300);
const MOST_PROTECTED: usize = 10_000;
/// Up to here, contents count too: an edit can keep a file's size and its time to the second.
const MOST_ENTRIES_READ: u64 = 10_000;

impl ShellFiles<'_> {
    pub(super) async fn sum_up(&self, top: &str, is_protected: Filter<'_>) -> Result<Tree> {
        let mut tally = Tally::new(top, is_protected);
        let listing = async {
            let script = format!("exec find {} -exec {STAT} {{}} +", word(top));
            let mut stream = self.output(&script, Some(failure::denied(&format!("list all of {top}")))).await?;
            let mut pending = Vec::new();
            while let Some(chunk) = stream.try_next().await? {
                pending.extend_from_slice(&chunk);
                let mut rest = pending.as_slice();
                for (path, metadata) in stat::records(&mut rest) {
                    tally.add(path, &metadata)?;
                }
                pending = rest.to_vec();
                if pending.len() > 1 << 20 {
                    return Err(too_large(top, "holds a path that is too long"));
                }
            }
            Ok(())
        };
        tokio::time::timeout(DEADLINE, listing).await.map_err(|_| too_large(top, "takes too long to list"))??;
        tally.finish(self).await
    }
}

fn too_large(top: &str, why: &str) -> Error {
    Error::new(Code::TooLarge, format!("{top} {why}."), "Take it a part at a time.")
}

/// Every backend counts with this, so that their digests can be compared.
pub struct Tally<'a> {
    top: &'a str,
    is_protected: Filter<'a>,
    entries: u64,
    bytes: u64,
    protected: Vec<String>,
    sum: Sum,
}

impl<'a> Tally<'a> {
    pub fn new(top: &'a str, is_protected: Filter<'a>) -> Self {
        Self { top, is_protected, entries: 0, bytes: 0, protected: Vec::new(), sum: Sum::default() }
    }

    pub fn add(&mut self, path: &[u8], metadata: &Metadata) -> Result<()> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(if metadata.kind == Kind::File { metadata.size } else { 0 });
        self.sum.add(path.get(self.top.len()..).unwrap_or_default(), facts(metadata).as_bytes());
        let path = String::from_utf8_lossy(path);
        if (self.is_protected)(&path) {
            self.protected.push(path.into_owned());
        }
        if self.protected.len() > MOST_PROTECTED {
            return Err(too_large(self.top, "holds too many protected files"));
        }
        Ok(())
    }

    pub async fn finish(self, files: &dyn Files) -> Result<Tree> {
        let Self { top, entries, bytes, mut protected, mut sum, .. } = self;
        if (1..=MOST_BYTES).contains(&bytes) && entries <= MOST_ENTRIES_READ {
            match collect(files.pack(top).await?, 3 * MOST_BYTES as usize).await {
                Ok(packed) => {
                    for (path, content) in archive::contents(&packed.unwrap_or_default()) {
                        sum.add(&path[memchr::memchr(b'/', &path).unwrap_or(path.len())..], content);
                    }
                }
                // What this user cannot read can still be moved or deleted.
                Err(error) if error.code == Code::FileError => {}
                Err(error) => return Err(error),
            }
        }
        protected.sort();
        Ok(Tree { entries, bytes, digest: Hash::of(&sum.0), protected })
    }
}

/// Only what a faithful copy keeps, whichever `tar` unpacks it.
fn facts(metadata: &Metadata) -> String {
    let Metadata { kind, size, modified, .. } = metadata;
    let mode = metadata.mode & 0o777;
    match kind {
        Kind::File => format!("{kind} {mode} {size} {modified}"),
        Kind::Link => format!("{kind} {size}"),
        Kind::Folder => format!("{kind} {mode}"),
        Kind::Special => kind.to_string(),
    }
}

/// A hash that does not depend on the order in which a folder lists its entries.
struct Sum([u8; 64]);

impl Default for Sum {
    fn default() -> Self {
        Self([0; 64])
    }
}

impl Sum {
    fn add(&mut self, path: &[u8], facts: &[u8]) {
        let hash = Hash::of(&[path, b"\0", Hash::of(facts).as_str().as_bytes()].concat());
        self.0.iter_mut().zip(hash.as_str().bytes()).for_each(|(sum, byte)| *sum = sum.wrapping_add(byte));
    }
}
