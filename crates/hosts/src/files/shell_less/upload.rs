//! Changes files by sending the engine an archive, which replaces a file by a new one of the same name.

use std::collections::HashSet;
use std::path::Path;

use futures_util::{StreamExt, stream};
use quaymaster_model::files::{Change, Content, FileChange, Files, Kind, Links, MOST_BYTES, path};
use quaymaster_model::host::ByteStream;
use quaymaster_model::{Changed, Code, Error, Result};
use tar::{Builder, EntryType, Header};

use super::members::{Member, Members, Owner, broken};
use super::read::ArchiveFiles;

/// All of an upload is held first, as its source may be the same container, which sends or takes but not both.
const LARGEST_UPLOAD: u64 = 256 << 20;
const SET_ID_BITS: u32 = 0o6000;

impl ArchiveFiles<'_> {
    pub(super) async fn upload(
        &self,
        step: &FileChange,
        owner: Owner,
        source: Option<ByteStream>,
        is_resumed: bool,
    ) -> Result<()> {
        let at = step.path.as_str();
        let modified = jiff::Timestamp::now().as_second().unsigned_abs();
        let new = |kind, mode| Member { below: Vec::new(), kind, target: Vec::new(), size: 0, mode, owner, modified };
        let mut parcel = Parcel { builder: Builder::new(Vec::new()), at };
        match &step.change {
            Change::Write { before, after: Some(after) } => {
                let file = if before.is_some() && !is_resumed {
                    Member { modified, ..self.open(at).await?.0 }
                } else {
                    new(EntryType::Regular, 0o644)
                };
                parcel.add(&file, &after.bytes)?;
                let failure = if is_resumed {
                    let message = format!("Quaymaster stopped while it wrote {at}.");
                    Error::new(Code::Interrupted, message, "Repeat the call.").changed(Changed::Unknown)
                } else {
                    let Err(failure) = self.send(parcel).await else { return Ok(()) };
                    failure
                };
                return self.settle(at, before.as_ref(), after, failure).await;
            }
            Change::Chmod { to, .. } => {
                let (old, mut members) = self.open(at).await?;
                parcel.take(&Member { mode: *to, ..old }, &mut members).await?;
            }
            Change::Mkdir { is_parent: true } if self.resolve(at, Links::Keep).await?.kind == Some(Kind::Folder) => {
                return Ok(());
            }
            Change::Mkdir { .. } => parcel.add(&new(EntryType::Directory, 0o755), &[])?,
            Change::Rmdir { is_parent: true } => return Ok(()),
            Change::Copy { .. } => {
                parcel.take_all(source.ok_or_else(|| Error::internal("a copy has no source"))?, Some(owner)).await?;
            }
            Change::Restore(removal) => {
                let kept = removal.kept.as_ref().ok_or_else(|| Error::internal("nothing was kept to put back"))?;
                parcel.take_all(stream::iter([Ok(kept.archive.bytes.clone())]).boxed(), None).await?;
            }
            _ => return Err(Error::internal("an upload cannot remove a file")),
        }
        self.send(parcel).await
    }

    async fn send(&self, parcel: Parcel<'_>) -> Result<()> {
        let bytes = parcel.builder.into_inner().map_err(broken)?;
        self.host.docker()?.unpack(&self.container.id, path::parent(parcel.at), bytes.into()).await
    }

    /// Tells from the file how a write that failed has ended.
    async fn settle(&self, at: &str, before: Option<&Content>, after: &Content, failure: Error) -> Result<()> {
        match self.read(at, MOST_BYTES + 1).await.map(|now| now.kind.map(|_| now.bytes)) {
            Ok(Some(now)) if now == after.bytes => Ok(()),
            Ok(now) if now.as_deref() == before.map(|before| &*before.bytes) => {
                Err(failure.changed(Changed::No).with("file", "It is as it was."))
            }
            _ => Err(failure.changed(Changed::Unknown).with("file", "It may be half written.")),
        }
    }
}

/// An archive whose top entry lands at a path.
struct Parcel<'a> {
    builder: Builder<Vec<u8>>,
    at: &'a str,
}

impl Parcel<'_> {
    /// With a new owner, files lose setuid and setgid, as with `cp`.
    async fn take_all(&mut self, archive: ByteStream, owner: Option<Owner>) -> Result<()> {
        let (mut members, mut folders) = (Members::new(archive), HashSet::new());
        while let Some(mut member) = members.next().await? {
            // The source is another machine, and must not place anything through a link of its own making.
            let parent = &member.below[..memchr::memrchr(b'/', &member.below).unwrap_or(0)];
            let is_first = self.builder.get_ref().is_empty();
            if !is_first && (!folders.contains(parent) || folders.contains(&member.below)) {
                return Err(broken(std::io::ErrorKind::InvalidData.into()));
            }
            if member.kind == EntryType::Directory {
                folders.insert(member.below.clone());
            } else if owner.is_some() {
                member.mode &= !SET_ID_BITS;
            }
            member.owner = owner.unwrap_or(member.owner);
            self.take(&member, &mut members).await?;
        }
        Ok(())
    }

    async fn take(&mut self, member: &Member, members: &mut Members) -> Result<()> {
        if member.size.saturating_add(self.builder.get_ref().len() as u64) > LARGEST_UPLOAD {
            let message =
                format!("{} is over {} MiB, too much to send to this container.", self.at, LARGEST_UPLOAD >> 20);
            return Err(Error::new(Code::TooLarge, message, "Start the container first, or use a path in a volume."));
        }
        self.add(member, &members.content(member.size).await?)
    }

    fn add(&mut self, member: &Member, content: &[u8]) -> Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(member.kind);
        header.set_size(content.len() as u64);
        header.set_mode(member.mode);
        header.set_uid(member.owner.user);
        header.set_gid(member.owner.group);
        header.set_mtime(member.modified);
        let top = Path::new(path::name(self.at));
        let inside =
            |below: &[u8]| if below.is_empty() { top.to_owned() } else { top.join(crate::platform::path_of(below)) };
        let name = inside(&member.below);
        let added = match member.kind {
            EntryType::Symlink => self.builder.append_link(&mut header, name, crate::platform::path_of(&member.target)),
            EntryType::Link => self.builder.append_link(&mut header, name, inside(&member.target)),
            EntryType::Regular | EntryType::Directory | EntryType::Fifo => {
                self.builder.append_data(&mut header, name, content)
            }
            _ => {
                let message = format!("{} is a special file, which cannot be sent to this container.", name.display());
                return Err(Error::new(Code::FileError, message, "Start the container first."));
            }
        };
        added.map_err(broken)
    }
}
