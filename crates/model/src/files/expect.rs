//! Facts about files that a plan rests on.

use serde::{Deserialize, Serialize};

use super::{Hash, Kind, Links, MOST_BYTES};
use crate::place::Place;
use crate::{Host, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileCondition {
    pub place: Place,
    /// It must still resolve to itself, or a new link would lead the change somewhere else.
    pub path: String,
    pub expected: Expected,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    Nothing,
    Kind(Kind),
    Content(Hash),
    Tree(Hash),
    Mode(u32),
    EmptyFolder,
}

impl FileCondition {
    pub async fn difference(&self, host: &dyn Host) -> Result<Option<String>> {
        let (files, path) = (host.files(&self.place, None), &self.path);
        let changed = |is_same: bool| (!is_same).then(|| format!("{path} has changed"));
        if let Expected::Content(hash) = &self.expected {
            let head = files.read(path, MOST_BYTES).await?;
            let is_same = !head.is_cut && Hash::of(&head.bytes) == *hash;
            return Ok(self.displaced(&head.path, head.kind).or_else(|| changed(is_same)));
        }
        let located = files.locate(path, Links::Keep).await?;
        if let Some(difference) = self.displaced(&located.path, located.kind()) {
            return Ok(Some(difference));
        }
        Ok(match (&self.expected, located.metadata) {
            (Expected::Tree(digest), _) => changed(files.tree(path, &|_| false).await?.digest == *digest),
            (Expected::Mode(mode), Some(now)) if now.mode != *mode => {
                Some(format!("the mode of {path} was {mode:04o} and is now {:04o}", now.mode))
            }
            (Expected::EmptyFolder, _) => {
                files.list(path).await?.entries.first().map(|entry| format!("{path} now holds {}", entry.name))
            }
            _ => None,
        })
    }

    /// Whether something else altogether is at the path.
    fn displaced(&self, resolved: &str, kind: Option<Kind>) -> Option<String> {
        let path = &self.path;
        let fits = match (&self.expected, kind) {
            _ if resolved != path => return Some(format!("{path} now leads to {resolved}")),
            (Expected::Nothing, None) => true,
            (Expected::Nothing, Some(_)) => return Some(format!("{path} now exists")),
            (_, None) => return Some(format!("{path} no longer exists")),
            (Expected::Kind(expected), Some(kind)) => kind == *expected,
            (Expected::Content(_), Some(kind)) => kind == Kind::File,
            (Expected::EmptyFolder, Some(kind)) => kind == Kind::Folder,
            (Expected::Mode(_), Some(kind)) => kind != Kind::Link,
            (Expected::Tree(_), Some(_)) => true,
        };
        kind.filter(|_| !fits).map(|kind| format!("{path} is now a {kind}"))
    }
}
