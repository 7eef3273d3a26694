//! Files in any place: how tools read them, and the changes that a plan can make to them.

mod change;
mod content;
mod entry;
mod expect;
mod original;
pub mod path;
mod planner;
mod removal;
mod reverse;

use async_trait::async_trait;
use futures_util::stream::BoxStream;

pub use change::{Change, FileChange, Kept, Origin, Removal, Volume};
pub use content::{Content, Hash};
pub use entry::{Entry, Found, Head, Kind, Links, Listing, Located, Metadata, Search, Tree, Window};
pub use expect::{Expected, FileCondition};
pub use original::{NewContent, Original, learn_secrets};
pub use planner::{Planner, check_tree};
pub use reverse::reverse;

use crate::Result;
use crate::host::ByteStream;

/// The most that is edited, searched in one file, or kept for undo.
pub const MOST_BYTES: u64 = 16 << 20;

/// Nearly every file that is edited comes whole in a first read of this size.
const USUAL_BYTES: u64 = 1 << 20;

/// Picks absolute paths.
pub type Filter<'a> = &'a (dyn Fn(&str) -> bool + Send + Sync);

/// The files of one place. Nothing here changes them, and nothing here knows the fence: a tool checks
/// the resolved path that comes back before it uses what came with it.
///
/// A `path` may be relative, start with `~/`, and lead through links. A `resolved` one came from here.
#[async_trait]
pub trait Files: Send + Sync {
    /// Also for a path that does not exist yet.
    async fn locate(&self, path: &str, links: Links) -> Result<Located>;
    /// Up to `most` bytes, if the path leads to a regular file.
    async fn read(&self, path: &str, most: u64) -> Result<Head>;
    /// All of a file, unless it is over `MOST_BYTES`: then it `is_cut`, and little of it has been fetched.
    async fn read_whole(&self, path: &str) -> Result<Head> {
        let start = self.read(path, USUAL_BYTES).await?;
        if !start.is_cut {
            return Ok(start);
        }
        match self.locate(&start.path, Links::Keep).await?.metadata {
            Some(metadata) if metadata.size > MOST_BYTES => Ok(start),
            _ => self.read(path, MOST_BYTES).await,
        }
    }
    /// `count` lines after the first `skip`, cut at `most` bytes, of a regular file of any size.
    async fn lines(&self, resolved: &str, skip: u64, count: u64, most: u64) -> Result<Window>;
    async fn list(&self, path: &str) -> Result<Listing>;
    /// Sums up a file, a link or a folder with all that is in it.
    async fn tree(&self, resolved: &str, is_protected: Filter<'_>) -> Result<Tree>;
    /// A tar archive whose top entry has the path's last name. It ends in an error if a part is missing.
    async fn pack(&self, resolved: &str) -> Result<ByteStream>;
    /// The regular files below a folder that may match, in the order of their paths. Links are not followed.
    async fn search<'a>(&'a self, resolved: &str, search: Search<'_>) -> Result<BoxStream<'a, Result<Found>>>;
}
