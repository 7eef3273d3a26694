//! Finds candidates on the host, then fetches only those that the caller wants, a batch at a time.

use std::collections::VecDeque;
use std::fmt::Write;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use quaymaster_model::Result;
use quaymaster_model::files::{Found, MOST_BYTES, Search, path};
use quaymaster_text::quote::{printf, word};

use super::shell::{ShellFiles, collect};
use super::{archive, failure};

const BATCH: usize = 256;
const BATCH_BYTES: usize = MOST_BYTES as usize + (1 << 20);
/// Starts each path that `find` prints. A name can hold a line break, but no path below has this in it.
const MARK: &[u8] = b"\n././";

struct Candidate {
    name: Vec<u8>,
    path: String,
    is_too_large: bool,
}

impl ShellFiles<'_> {
    pub(super) async fn find<'a>(&'a self, folder: &str, search: Search<'_>) -> Result<BoxStream<'a, Result<Found>>> {
        let output = self.host.query(&self.place, &script(folder, search)).await?;
        if output.code != 0 {
            return Err(failure::failed(&format!("search {folder}"), &output.bytes));
        }
        let mut candidates: Vec<Candidate> = names(&output.bytes)
            .map(|name| {
                let (name, is_too_large) = name.strip_suffix(b"/").map_or((name, false), |name| (name, true));
                Candidate {
                    name: name.to_vec(),
                    path: path::join(folder, &String::from_utf8_lossy(name)),
                    is_too_large,
                }
            })
            .filter(|candidate| (search.wanted)(&candidate.path))
            .collect();
        candidates.sort_by(|a, b| a.name.cmp(&b.name));
        let state = (VecDeque::from(candidates), folder.to_owned(), BATCH);
        let batches = stream::try_unfold(state, move |(mut left, folder, mut size)| async move {
            while !left.is_empty() {
                size = size.min(left.len());
                match self.fetch(&folder, &left.make_contiguous()[..size]).await? {
                    Some(found) => {
                        left.drain(..size);
                        return Ok(Some((stream::iter(found).map(Ok), (left, folder, (size * 2).min(BATCH)))));
                    }
                    None if size == 1 => left[0].is_too_large = true,
                    None => size = size.div_ceil(4),
                }
            }
            Result::Ok(None)
        });
        Ok(batches.try_flatten().boxed())
    }

    /// Nothing if they are too much to hold at once. A file that has vanished or is unreadable is left out.
    async fn fetch(&self, folder: &str, batch: &[Candidate]) -> Result<Option<Vec<Found>>> {
        let mut script = format!("cd {} && TAR_OPTIONS=--no-unquote exec tar -cf -", word(folder));
        for candidate in batch.iter().filter(|candidate| !candidate.is_too_large) {
            let _ = match str::from_utf8(&candidate.name) {
                Ok(name) => write!(script, " ./{}", word(name)),
                Err(_) => write!(script, " \"./$({})\"", printf(&candidate.name)),
            };
        }
        let Some(packed) = collect(self.output(&script, None).await?, BATCH_BYTES).await? else { return Ok(None) };
        let contents = archive::contents(&packed);
        let found = batch.iter().filter_map(|candidate| {
            let bytes = if candidate.is_too_large { None } else { Some(contents.get(&candidate.name)?.to_vec()) };
            Some(Found { path: candidate.path.clone(), bytes })
        });
        Ok(Some(found.collect()))
    }
}

fn script(folder: &str, search: Search<'_>) -> String {
    let skipped: String =
        search.skipped_folders.iter().map(|name| format!("-name {} -type d -prune -o ", word(name))).collect();
    let skipped = if search.ending.is_empty() {
        skipped
    } else {
        format!("{skipped}! -iname {} -o ", word(&format!("*{}", search.ending)))
    };
    let literals: String = search.literals.iter().map(|literal| format!(" -e {}", word(literal))).collect();
    let case = if search.ignore_case { "i" } else { "" };
    let pick =
        if literals.is_empty() { "-print".to_owned() } else { format!("-exec grep -lIF{case}{literals} {{}} +") };
    // The exit status of find is grep's too, and says nothing. BusyBox never runs an `-exec +` in parentheses.
    format!(
        "cd {} && command -v find >/dev/null && command -v grep >/dev/null && command -v tar >/dev/null \
         || {{ [ ! -x {0} ] || echo find, grep or tar not found; exit 1; }}\necho\n\
         LC_ALL=C find ./. -mindepth 1 {skipped}-type f -size +{}k -exec printf '%s/\\n' {{}} \\; -o -type f {pick} 2>/dev/null\n\
         exit 0",
        word(folder),
        MOST_BYTES >> 10
    )
}

fn names(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let output = output.strip_suffix(b"\n").unwrap_or(output);
    let starts: Vec<usize> = memchr::memmem::find_iter(output, MARK).chain([output.len()]).collect();
    (1..starts.len()).map(move |next| &output[starts[next - 1] + MARK.len()..starts[next]])
}
