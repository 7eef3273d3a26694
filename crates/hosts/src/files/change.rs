//! Carries out a plan's file steps.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use quaymaster_model::files::{Change, FileChange, Files, Kind, Removal, path};
use quaymaster_model::host::ByteStream;
use quaymaster_model::{Changed, Error, Result};
use quaymaster_text::quote::word;

use super::failure;
use super::shell::ShellFiles;
use super::transfer::{HALF_DONE, Landing, Owners, rename};
use super::write::Write;
use crate::Connection;

/// Moving between file systems and deleting take as long as the tree is large.
const DEADLINE: Duration = Duration::from_secs(3600);

impl Connection {
    /// A copy needs `source`, its origin's archive; an error in that stream ends it with nothing changed.
    pub async fn change_files(&self, step: &FileChange, source: Option<ByteStream>, is_resumed: bool) -> Result<()> {
        if self.needs_archive(&step.place).await? {
            return self.change_without_shell(step, source, is_resumed).await;
        }
        ShellFiles::new(self, &step.place, None).apply(&step.path, &step.change, source, is_resumed).await
    }
}

impl ShellFiles<'_> {
    pub(super) async fn apply(
        &self,
        path: &str,
        change: &Change,
        source: Option<ByteStream>,
        is_resumed: bool,
    ) -> Result<()> {
        let target = word(path);
        let (verb, script) = match change {
            Change::Write { before, after } => {
                let [before, after] = [before, after].map(|content| content.as_ref().map(|content| &*content.bytes));
                return self.write(Write { path, before, after }, is_resumed).await;
            }
            Change::Copy { from, replaces } => {
                let source = source.ok_or_else(|| Error::internal("a copy has no source"))?;
                let (name, replaces) = (path::name(&from.path), replaces.is_some());
                return self.land(source, Landing { name, path, owners: Owners::Dropped, replaces }).await;
            }
            Change::Restore(removal) => {
                let landing = Landing { name: path::name(path), path, owners: Owners::Kept, replaces: false };
                return self.land(kept(removal)?, landing).await;
            }
            Change::Delete(removal) => return self.delete(path, removal).await,
            Change::Move { from, replaces, .. } => {
                return self.run(&format!("move {from} to {path}"), &rename(from, path, replaces.is_some())?).await;
            }
            Change::Mkdir { is_parent: true } => ("make", format!("[ ! -L {target} ] && exec mkdir -p {target}")),
            Change::Mkdir { is_parent: false } => ("make", format!("exec mkdir {target}")),
            Change::Rmdir { is_parent: true } => ("remove", format!("rmdir {target}; exit 0")),
            Change::Rmdir { is_parent: false } => ("remove", format!("exec rmdir {target}")),
            // With fewer than five digits, GNU chmod keeps a folder's setgid.
            Change::Chmod { to, .. } => ("change the mode of", format!("exec chmod {to:05o} {target}")),
        };
        self.run(&format!("{verb} {path}"), &script).await
    }

    /// A delete that stops halfway, as at a mount point, puts back what it took if that was kept.
    async fn delete(&self, path: &str, removal: &Removal) -> Result<()> {
        let error = match self.run(&format!("delete {path}"), &format!("exec rm -rf {}", word(path))).await {
            Err(error) if error.changed == Changed::No => error,
            done_or_unknown => return done_or_unknown,
        };
        let is_whole = async || match (&removal.kept, self.tree(path, &|_| false).await) {
            (Some(kept), Ok(now)) => now.digest == kept.digest,
            _ => removal.kind != Kind::Folder,
        };
        if is_whole().await {
            return Err(error);
        }
        if let Ok(archive) = kept(removal) {
            // tar complains of what could not be deleted either, so only the result counts.
            let unpack = format!("cd {} && tar -xpf - >/dev/null 2>&1; cat >/dev/null", word(path::parent(path)));
            if self.send("put it back", &unpack, archive).await.is_ok() && is_whole().await {
                return Err(error);
            }
        }
        Err(error.changed(Changed::Unknown).with("folder", "A part of it may be gone."))
    }

    pub(super) async fn run(&self, deed: &str, script: &str) -> Result<()> {
        let output = self.host.change(&self.place, script, DEADLINE).await?;
        match output.code {
            0 => Ok(()),
            HALF_DONE => {
                let next = "It is half done, so do not repeat it: look at the paths involved first.".to_owned();
                Err(Error { next, ..failure::failed(deed, &output.bytes) }
                    .changed(Changed::Yes)
                    .with("said", output.text().trim()))
            }
            _ => Err(failure::failed(deed, &output.bytes)),
        }
    }
}

fn kept(removal: &Removal) -> Result<ByteStream> {
    let kept = removal.kept.as_ref().ok_or_else(|| Error::internal("nothing was kept to put back"))?;
    Ok(stream::iter([Ok(kept.archive.bytes.clone())]).boxed())
}
