//! Lands an archive under a temporary name, and only then gives it its own.

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use quaymaster_model::files::path;
use quaymaster_model::host::ByteStream;
use quaymaster_model::{Changed, Error, Result};
use quaymaster_text::quote::word;

use super::failure;
use super::shell::ShellFiles;
use crate::shell::Output;

pub const CHUNK: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owners {
    Kept,
    /// The files become this user's, and so lose setuid and setgid, as with `cp`.
    Dropped,
}

pub struct Landing<'a> {
    /// The name of the archive's top entry.
    pub name: &'a str,
    pub path: &'a str,
    pub owners: Owners,
    pub replaces: bool,
}

impl ShellFiles<'_> {
    pub(super) async fn land(&self, archive: ByteStream, landing: Landing<'_>) -> Result<()> {
        let (deed, temporary) = (format!("write {}", landing.path), beside(landing.path)?);
        let folder = word(&temporary);
        let (flags, strip) = match landing.owners {
            Owners::Kept => ("-xpf", ""),
            Owners::Dropped => ("-xpof", r" && find . -type f \( -perm -4000 -o -perm -2000 \) -exec chmod ug-s {} +"),
        };
        // tar stops at the end mark, before the padding that is still on its way.
        let unpack = format!(
            "umask 077; mkdir {folder} && cd {folder} || exit; umask 022\n\
             said=$(tar {flags} - 2>&1) || {{ printf '%.2000s' \"$said\"; exit 1; }}; cat >/dev/null{strip}"
        );
        let remove = format!("rm -rf {folder} 2>/dev/null || {{ chmod -R u+rwx {folder}; rm -rf {folder}; }}");
        if let Err(error) = self.send(&deed, &unpack, archive).await {
            let is_clean = self.run(&deed, &remove).await.is_ok();
            return Err(if is_clean { error.changed(Changed::No) } else { error.with("left_behind", temporary) });
        }
        let landed = path::join(&temporary, landing.name);
        let mut rename = rename(&landed, landing.path, landing.replaces)?;
        if landing.replaces {
            // One file over another goes in place, so that owner, mode, links and bind mounts stay.
            rename = format!(
                "s={} t={}; if [ -f \"$s\" ] && [ -f \"$t\" ] && [ ! -L \"$t\" ]; then\n\
                 [ -w \"$t\" ] || {{ echo Permission denied; exit 1; }}; cat \"$t\" >\"$s.old\" || exit\n\
                 cat \"$s\" >\"$t\" && exit; rm -f \"$s\"; cat \"$s.old\" >\"$t\" || exit {HALF_DONE}; exit 1; fi\n{rename}",
                word(&landed),
                word(landing.path)
            );
        }
        self.run(&deed, &format!("(\n{rename}\n); c=$?; {remove}; exit $c")).await
    }

    /// Runs a script that reads `input`, and must succeed.
    pub(super) async fn send(&self, deed: &str, script: &str, input: ByteStream) -> Result<()> {
        let output = self.feed(script, input).await?;
        if output.code == 0 { Ok(()) } else { Err(failure::failed(deed, &output.bytes)) }
    }

    pub(super) async fn feed(
        &self,
        script: &str,
        mut input: impl Stream<Item = Result<Bytes>> + Unpin,
    ) -> Result<Output> {
        // After a failure the script reads on, or a write to it could wait for ever.
        let script = format!("(\n{script}\n) 2>&1 || {{ c=$?; cat >/dev/null; exit $c; }}");
        let mut running = self.host.feed(&self.place, &script).await?;
        let ended = loop {
            match input.try_next().await {
                Ok(Some(bytes)) => {
                    for chunk in bytes.chunks(CHUNK) {
                        running.write(chunk).await?;
                    }
                }
                other => break other.map(drop),
            }
        };
        // Even if the input failed: nothing can be cleaned up while the script still writes.
        running.close_input().await?;
        let mut said = Vec::new();
        while let Some(chunk) = running.next().await? {
            said.extend(chunk.iter().take(CHUNK.saturating_sub(said.len())));
        }
        ended.map(|()| Output { bytes: said, code: running.code().unwrap_or(-1) })
    }
}

/// The exit status of a script that failed after it had changed something.
pub const HALF_DONE: i32 = 75;

/// What is replaced is set aside first, so that it can return if the move fails. Between file systems `mv`
/// copies, and may leave a part.
pub fn rename(from: &str, to: &str, replaces: bool) -> Result<String> {
    let aside = beside(to)?;
    let (clear, put_back, finish) = if replaces {
        ("mv \"$t\" \"$a\" || exit", "mv \"$a\" \"$t\"", "rm -rf \"$a\"")
    } else {
        ("! has \"$t\" || { echo it exists by now; exit 1; }", ":", ":")
    };
    Ok(format!(
        "s={} t={} a={}; has() {{ [ -e \"$1\" ] || [ -L \"$1\" ]; }}\n\
         trap 'has \"$a\" && echo \"What was at $t is now at $a\"' EXIT\n\
         [ -w \"${{s%/*}}/\" ] || {{ echo \"${{s%/*}}/: Permission denied\"; exit 1; }}\n{clear}\n\
         if mv \"$s\" \"$t\"; then {finish} || exit {HALF_DONE}; exit 0; fi\n\
         if has \"$t\"; then [ -f \"$s\" ] && rm -f \"$t\" || exit {HALF_DONE}; fi\n\
         {put_back} || exit {HALF_DONE}; exit 1",
        word(from),
        word(to),
        word(&aside)
    ))
}

/// A new name in the same folder, and so on the same file system.
fn beside(path: &str) -> Result<String> {
    let random = getrandom::u64().map_err(Error::internal)?;
    Ok(path::join(path::parent(path), &format!(".quaymaster-{random:016x}")))
}
