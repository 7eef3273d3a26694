//! One step that changes files. Its preconditions, its words and its diff all come from here.

use std::fmt;

use quaymaster_text::edit::diff;
use quaymaster_text::mask::Masker;
use quaymaster_text::units;
use serde::{Deserialize, Serialize};

use super::{Content, Expected, FileCondition, Hash, Kind};
use crate::HostName;
use crate::place::Place;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub place: Place,
    /// Absolute, with links resolved. For a move or a copy, the destination.
    pub path: String,
    pub change: Change,
    /// The Docker volumes that lose something, for the settings that protect them.
    pub volumes: Vec<Volume>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// In place. An absent content stands for no file.
    Write {
        before: Option<Content>,
        after: Option<Content>,
    },
    Move {
        from: String,
        kind: Kind,
        replaces: Option<Removal>,
    },
    Copy {
        from: Origin,
        replaces: Option<Removal>,
    },
    Delete(Removal),
    /// Unpacks what a delete kept.
    Restore(Removal),
    /// A parent is made for the sake of something else, so it may exist by now.
    Mkdir {
        is_parent: bool,
    },
    /// A parent stays if something else has been put in it.
    Rmdir {
        is_parent: bool,
    },
    Chmod {
        from: u32,
        to: u32,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub host: HostName,
    pub place: Place,
    pub path: String,
}

/// What is lost at a path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Removal {
    pub kind: Kind,
    pub kept: Option<Kept>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub archive: Content,
    pub digest: Hash,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Volume {
    pub name: String,
    pub stack: Option<String>,
}

impl Removal {
    /// What is not kept is bound by its kind alone, or a log that grows could never be deleted.
    fn expected(&self) -> Expected {
        self.kept.as_ref().map_or(Expected::Kind(self.kind), |kept| Expected::Tree(kept.digest.clone()))
    }
}

impl FileChange {
    /// What must hold before this step.
    pub fn conditions(&self) -> Vec<FileCondition> {
        let at = |path: &str, expected| FileCondition { place: self.place.clone(), path: path.to_owned(), expected };
        let replaced = |replaces: &Option<Removal>| replaces.as_ref().map_or(Expected::Nothing, Removal::expected);
        let expected = match &self.change {
            Change::Write { before: Some(before), .. } => Expected::Content(Hash::of(&before.bytes)),
            Change::Write { before: None, .. } | Change::Restore(_) | Change::Mkdir { is_parent: false } => {
                Expected::Nothing
            }
            Change::Move { from, kind, replaces } => {
                return vec![at(from, Expected::Kind(*kind)), at(&self.path, replaced(replaces))];
            }
            Change::Copy { replaces, .. } => replaced(replaces),
            Change::Delete(removal) => removal.expected(),
            Change::Mkdir { is_parent: true } | Change::Rmdir { is_parent: true } => return Vec::new(),
            Change::Rmdir { is_parent: false } => Expected::EmptyFolder,
            Change::Chmod { from, .. } => Expected::Mode(*from),
        };
        vec![at(&self.path, expected)]
    }

    /// Whether this step destroys something of which no copy is kept.
    pub fn is_final(&self) -> bool {
        match &self.change {
            Change::Delete(removal)
            | Change::Move { replaces: Some(removal), .. }
            | Change::Copy { replaces: Some(removal), .. } => removal.kept.is_none(),
            _ => false,
        }
    }

    pub(super) fn is_for_parent(&self) -> bool {
        matches!(self.change, Change::Mkdir { is_parent: true } | Change::Rmdir { is_parent: true })
    }

    /// A write can tell from the file how far it got.
    pub fn is_resumable(&self) -> bool {
        matches!(self.change, Change::Write { .. })
    }

    /// The old and the new bytes of a write.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        let both = if let Change::Write { before, after } = &self.change { Some([before, after]) } else { None };
        both.into_iter().flatten().flatten().map(|content| &*content.bytes)
    }

    /// Masked.
    pub fn diff(&self, masker: &Masker) -> Option<String> {
        let Change::Write { before, after } = &self.change else { return None };
        let is_hidden = |content: &Option<Content>| content.as_ref().is_some_and(|content| content.is_hidden);
        let bytes =
            |content: &Option<Content>| content.as_ref().map(|content| content.bytes.clone()).unwrap_or_default();
        Some(match (is_hidden(before), is_hidden(after)) {
            (_, true) => "The content is not shown.".to_owned(),
            (true, false) => format!("The old content is not shown.\n{}", diff(&[], &bytes(after), masker)),
            (false, false) => diff(&bytes(before), &bytes(after), masker),
        })
    }
}

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        let size = |content: &Content| units::bytes(content.size());
        match &self.change {
            Change::Write { before: Some(before), after: Some(after) } => {
                write!(f, "write {path} in place ({}, was {})", size(after), size(before))
            }
            Change::Write { before: None, after: Some(after) } => write!(f, "create {path} ({})", size(after)),
            Change::Write { after: None, .. } => write!(f, "delete file {path}"),
            Change::Move { from, kind, .. } => write!(f, "move {kind} {from} to {path}"),
            Change::Copy { from, .. } => {
                write!(f, "copy {}{} on {} to {path}", from.path, Inside(&from.place), from.host)
            }
            Change::Delete(removal) => write!(f, "delete {} {path}", removal.kind),
            Change::Restore(removal) => write!(f, "put back {} {path}", removal.kind),
            Change::Mkdir { .. } => write!(f, "make folder {path}"),
            Change::Rmdir { .. } => write!(f, "remove folder {path} if it is empty"),
            Change::Chmod { from, to } => write!(f, "change the mode of {path} from {from:04o} to {to:04o}"),
        }?;
        write!(f, "{}", Inside(&self.place))?;
        match &self.change {
            Change::Move { replaces: Some(old), .. } | Change::Copy { replaces: Some(old), .. } => {
                write!(f, ", replacing the {} that is there", old.kind)
            }
            _ => Ok(()),
        }
    }
}

/// ` in container NAME`, or nothing on a host.
pub(super) struct Inside<'a>(pub &'a Place);

impl fmt::Display for Inside<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.container.as_ref().map_or(Ok(()), |container| write!(f, " in container {}", container.name))
    }
}
