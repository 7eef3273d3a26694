//! What reading files gives.

use serde::{Deserialize, Serialize};

use super::{Filter, Hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A device, a FIFO or a socket.
    #[strum(to_string = "special file")]
    Special,
}

/// What a link at the very end of a path stands for. Links before it are always followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Follow,
    Keep,
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub kind: Kind,
    pub size: u64,
    /// The permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    /// A name, or a number where the place has no name for it.
    pub owner: String,
    /// Seconds since 1970.
    pub modified: i64,
}

#[derive(Clone, Debug)]
pub struct Located {
    /// Absolute, with links resolved.
    pub path: String,
    /// Absent if nothing is there.
    pub metadata: Option<Metadata>,
    /// The folders above it that do not exist, outermost first.
    pub missing_parents: Vec<String>,
}

impl Located {
    pub fn kind(&self) -> Option<Kind> {
        self.metadata.as_ref().map(|metadata| metadata.kind)
    }
}

/// The start of a file. It has no size or mode, as these would cost a second program: `locate` gives them.
#[derive(Clone, Debug)]
pub struct Head {
    /// Absolute, with links resolved.
    pub path: String,
    /// Absent if nothing is there.
    pub kind: Option<Kind>,
    pub missing_parents: Vec<String>,
    /// Empty unless it is a regular file.
    pub bytes: Vec<u8>,
    /// The file goes on after `bytes`.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub struct Window {
    /// With their line ends.
    pub bytes: Vec<u8>,
    /// The byte limit was reached, so the last line may be a part of one.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub located: Located,
    /// By name. Empty unless it is a folder.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub metadata: Metadata,
    /// Where a link points. Only the first hundred links of a folder have it.
    pub target: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Tree {
    /// Files, folders and links, the top one included.
    pub entries: u64,
    pub bytes: u64,
    /// Of names, kinds, modes, sizes and times, and of contents too if the tree is small. A faithful copy
    /// under another name has the same one.
    pub digest: Hash,
    /// The paths that the filter picked.
    pub protected: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// A file must hold one of these, none of which has a line break. With none, every file will do.
    pub literals: &'a [String],
    /// For ASCII letters only.
    pub ignore_case: bool,
    /// How every wanted name ends, in any case. It has no wildcard.
    pub ending: &'a str,
    /// Names of folders that are not entered, with `*` and `?`.
    pub skipped_folders: &'a [String],
    /// Asked before a file is fetched. This is where the fence and the caller's globs go.
    pub wanted: Filter<'a>,
}

#[derive(Clone, Debug)]
pub struct Found {
    /// Absolute.
    pub path: String,
    /// Absent for a file of more than `MOST_BYTES`, which was not searched.
    pub bytes: Option<Vec<u8>>,
}
