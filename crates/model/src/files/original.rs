//! From a file as it is to the plan that gives it new content.

use super::{Change, Content, Kind, MOST_BYTES, Planner, path};
use crate::place::{Place, User};
use crate::{Code, Context, Error, Host, Plan, Result};

/// A regular file that is about to be written, or the spot for a new one. It is inside the fence.
pub struct Original {
    /// Absolute, with links resolved.
    pub path: String,
    /// Absent if there is no file yet.
    pub bytes: Option<Vec<u8>>,
    /// Only root can read it, and nobody has approved that: no reply may tell anything of its content.
    pub is_discreet: bool,
    missing_parents: Vec<String>,
}

pub enum NewContent {
    /// The caller sent all of it.
    Written(Vec<u8>),
    /// It has parts of the old content.
    Edited(Vec<u8>),
}

impl Original {
    /// Also teaches the masker the host's secrets, since a diff will be shown.
    pub async fn read(cx: &Context<'_>, path: &str) -> Result<Self> {
        let (host, files) = (cx.host()?, cx.files()?);
        let (head, ()) = tokio::join!(files.read_whole(path), learn_secrets(host, &cx.place));
        let head = head?;
        cx.fence.check(&head.path)?;
        super::planner::refuse_kernel_files(&head.path)?;
        let bytes = match head.kind {
            None if path.ends_with('/') => {
                return Err(Error::argument(format!("{path} names a folder."), "Add the file's name."));
            }
            None => None,
            Some(Kind::File) if head.is_cut => return Err(too_large(&head.path)),
            Some(Kind::File) => Some(head.bytes),
            Some(kind) => {
                return Err(Error::argument(format!("{} is a {kind}.", head.path), "Name a regular file."));
            }
        };
        let is_discreet =
            bytes.is_some() && !cx.may_read_unasked && needs_root_to_read(host, &cx.place, &head.path).await;
        Ok(Self { path: head.path, bytes, is_discreet, missing_parents: head.missing_parents })
    }

    /// The finished plan. It makes the folders that are missing, and its undo removes them.
    pub fn replace(self, cx: &Context<'_>, new: NewContent) -> Result<Plan> {
        let (verb, after) = match new {
            NewContent::Written(bytes) if self.bytes.is_none() => ("Create", Content::shown(bytes)),
            NewContent::Written(bytes) => ("Overwrite", Content::shown(bytes)),
            NewContent::Edited(bytes) => ("Edit", Content { bytes: bytes.into(), is_hidden: self.is_discreet }),
        };
        if after.size() > MOST_BYTES {
            return Err(too_large(&self.path));
        }
        let before = self.bytes.map(|bytes| Content { bytes: bytes.into(), is_hidden: self.is_discreet });
        let mut planner = Planner::new(cx.host()?, &cx.place, cx.fence);
        planner.make_parents(&self.missing_parents);
        planner.push(&self.path, Change::Write { before, after: Some(after) });
        Ok(planner.finish(format!("{verb} {}", self.path), path::parent(&self.path)))
    }
}

fn too_large(path: &str) -> Error {
    let message = format!("{path} is or would be over {} MiB, too much to keep for undo.", MOST_BYTES >> 20);
    Error::new(Code::TooLarge, message, "Use file_copy, or change it with execute_command.")
}

pub(super) async fn needs_root_to_read(host: &dyn Host, place: &Place, resolved: &str) -> bool {
    let unprivileged = host.files(&Place { user: User::Default, ..place.clone() }, None);
    place.needs_root() && !unprivileged.read(resolved, 0).await.is_ok_and(|seen| seen.kind == Some(Kind::File))
}

/// A container's were learned when it was inspected.
pub async fn learn_secrets(host: &dyn Host, place: &Place) {
    if place.container.is_none() {
        host.learn_secrets().await;
    }
}
