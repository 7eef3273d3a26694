//! What moving and copying have in common.

use quaymaster_model::fence::Fence;
use quaymaster_model::files::{Files, Kind, Located, Planner, Removal, Tree, path};

use crate::prelude::*;

pub fn existing(located: &Located) -> Result<Kind> {
    let missing =
        || Error::new(Code::NotFound, format!("{} does not exist.", located.path), "file_ls shows what does.");
    located.kind().ok_or_else(missing)
}

/// A source and its destination, which may be in different places.
pub struct Route<'a> {
    pub from: &'a Located,
    pub from_fence: &'a Fence,
    pub to: &'a Located,
    pub to_fence: &'a Fence,
}

impl Route<'_> {
    /// For two paths in one place.
    pub fn refuse_overlap(&self) -> Result<()> {
        let (from, to) = (&self.from.path, &self.to.path);
        if path::is_within(from, to) || path::is_within(to, from) {
            let message = format!("{from} and {to} are the same, or one is inside the other.");
            return Err(Error::argument(message, "Give the destination's own full path, with its name."));
        }
        Ok(())
    }

    /// Sums up the source. A secret must not come out from under its protected name, and nothing else may
    /// take such a name.
    pub async fn survey(&self, source: &dyn Files) -> Result<Tree> {
        let arrival = |file: &str| path::join(&self.to.path, path::below(file, &self.from.path).unwrap_or_default());
        let protection = |file: &str| (self.from_fence.is_protected(file), self.to_fence.is_protected(&arrival(file)));
        let tree = source.tree(&self.from.path, &|file| protection(file) != (false, false)).await?;
        for file in &tree.protected {
            let (message, next) = match (protection(file), arrival(file)) {
                ((true, false), arrival) => (
                    format!("{file} is protected, and {arrival} would not be."),
                    "Pick a protected name, such as .env.",
                ),
                ((false, true), arrival) => {
                    (format!("{arrival} is protected, and {file} is not."), "Ask the user to put it there.")
                }
                _ => continue,
            };
            return Err(Error::new(Code::Protected, message, next));
        }
        Ok(tree)
    }

    pub fn refuse_replacing(&self, overwrite: bool) -> Result<()> {
        let next = match self.to.kind() {
            Some(Kind::Folder) if self.from.kind() != Some(Kind::Folder) => {
                format!("To put it inside, name {}.", path::join(&self.to.path, path::name(&self.from.path)))
            }
            Some(_) if !overwrite => "Pick another name, or replace it with overwrite=true.".to_owned(),
            _ => return Ok(()),
        };
        Err(Error::new(Code::Conflict, format!("{} exists already.", self.to.path), next))
    }

    /// Plans the folders that the destination needs, and the loss of what is there.
    pub async fn clear(&self, planner: &mut Planner<'_>) -> Result<Option<Removal>> {
        planner.make_parents(&self.to.missing_parents);
        match self.to.kind() {
            Some(kind) => planner.loss(&self.to.path, kind).await.map(Some),
            None => Ok(None),
        }
    }
}

/// `folder/` means inside the folder, as it does to `mv` and `cp`.
pub fn full_path(destination: &str, source: &Located) -> String {
    if destination.ends_with('/') {
        format!("{destination}{}", path::name(&source.path))
    } else {
        destination.to_owned()
    }
}
