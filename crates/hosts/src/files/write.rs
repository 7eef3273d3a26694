//! Writes a file in place, so that its inode and all that hangs on it survive.
//!
//! No byte of the file is touched before all the new ones are at the host. The file then grows, so that a
//! full disk shows before anything is lost, is overwritten without being truncated, and is cut last.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use quaymaster_model::fence::Fence;
use quaymaster_model::files::{Files, Hash, Kind, MOST_BYTES};
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::quote::{printf, word};

use super::failure;
use super::shell::ShellFiles;
use super::transfer::CHUNK;
use crate::shell::Output;

/// Feeding a script uses up a shell, which costs more than sending this much as text.
const MOST_INLINE: usize = 64 << 10;
const STAGING_FOLDERS: [&str; 3] = ["/var/tmp", "/tmp", "/dev/shm"];
/// BusyBox's printf fails without a word.
const SHORT: &str = "echo short write";
/// A script outlives its connection, and may still be writing when we look again.
const SETTLE: Duration = Duration::from_millis(500);
const MOST_LOOKS: usize = 20;
const NOT_STAGED: i32 = 76;

/// An absent content stands for no file.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub path: &'a str,
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
}

impl ShellFiles<'_> {
    /// Ends with the new content or the old, or says that it could not tell.
    pub(super) async fn write(&self, write: Write<'_>, is_resumed: bool) -> Result<()> {
        let failure = if is_resumed {
            let message = format!("Quaymaster stopped while it wrote {}.", write.path);
            Error::new(Code::Interrupted, message, "Repeat the call.").changed(Changed::Unknown)
        } else {
            match self.put(write).await {
                Ok(()) => return Ok(()),
                Err(failure) => failure,
            }
        };
        let may_still_run = failure.changed == Changed::Unknown;
        if !may_still_run && failure.code.is_lost_contact() {
            return Err(failure);
        }
        let mend = || self.mend(write, may_still_run);
        match if may_still_run { crate::once_back(mend).await } else { mend().await } {
            Ok(State::New) => Ok(()),
            Ok(State::Old | State::Torn) => Err(failure.changed(Changed::No).with("file", "It is as it was.")),
            Ok(State::Foreign) if !may_still_run && failure.code == Code::PermissionDenied => Err(failure),
            Ok(State::Foreign) => {
                Err(failure.changed(Changed::Unknown).with("file", "Something else has changed it meanwhile."))
            }
            Err(error) => Err(failure
                .changed(Changed::Unknown)
                .with("file", format!("It may be half written. {}", error.message))),
        }
    }

    /// Finds out how far a write got, and puts the old content back if it stopped halfway.
    async fn mend(&self, write: Write<'_>, may_still_run: bool) -> Result<State> {
        // First, so that a script whose bytes are still arriving can no longer write them.
        if may_still_run && write.after.is_some_and(|after| after.len() > MOST_INLINE) {
            let staged = STAGING_FOLDERS.map(|folder| write.staging(folder)).join(" ");
            self.run("clean up", &format!("rm -rf {staged}")).await?;
        }
        let mut now = self.content(write.path).await?;
        for _ in (0..MOST_LOOKS).filter(|_| may_still_run) {
            tokio::time::sleep(SETTLE).await;
            if std::mem::replace(&mut now, self.content(write.path).await?) == now {
                break;
            }
        }
        let state = write.state(now.as_deref());
        if state == State::Torn {
            self.put(Write { before: now.as_deref(), after: write.before, ..write }).await?;
        }
        Ok(state)
    }

    async fn content(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let head = self.read(path, MOST_BYTES + 1).await?;
        match head.kind {
            None | Some(Kind::File) if head.path == path => Ok(head.kind.map(|_| head.bytes)),
            _ => Err(Error::new(Code::Conflict, format!("{path} is no longer a regular file."), "Look at it.")),
        }
    }

    async fn put(&self, write: Write<'_>) -> Result<()> {
        let deed = format!("write {}", write.path);
        let Some(after) = write.after else {
            return self.run(&deed, &format!("exec rm -f {}", word(write.path))).await;
        };
        let old_size = write.before.map_or(0, <[u8]>::len);
        if after.len() <= MOST_INLINE {
            let (start, growth) = after.split_at(old_size.min(after.len()));
            return self.run(&deed, &self.script(write, &printf(start), &printf(growth))).await;
        }
        // One script takes the bytes, writes them and removes its copy, so that no fault can come in between.
        let mut said = Vec::new();
        for staged in STAGING_FOLDERS.map(|folder| write.staging(folder)) {
            let script = format!(
                "trap 'rm -rf {staged}' EXIT\n\
                 (umask 077; rm -rf {staged}; mkdir {staged} && cat >{staged}/new && [ $(wc -c <{staged}/new) -eq {} ]) || exit {NOT_STAGED}\n{}",
                after.len(),
                self.script(write, &format!("cat {staged}/new"), &format!("tail -c +{} {staged}/new", old_size + 1))
            );
            let input = stream::iter(after.chunks(CHUNK)).map(|chunk| Ok(Bytes::copy_from_slice(chunk)));
            match self.feed(&script, input).await? {
                Output { code: 0, .. } => return Ok(()),
                Output { code: NOT_STAGED, bytes } => said = bytes,
                Output { bytes, .. } => return Err(failure::failed(&deed, &bytes)),
            }
        }
        Err(failure::failed(&format!("stage the content of {}", write.path), &said))
    }

    /// `print_growth` prints the new bytes past the old end, and `print_start` at least those before it.
    fn script(&self, write: Write<'_>, print_start: &str, print_growth: &str) -> String {
        let [old_size, new_size] = [write.before, write.after].map(|content| content.map_or(0, <[u8]>::len));
        let cut = |size: usize| format!("dd if=/dev/null of=\"$f\" bs=1 seek={size} 2>/dev/null");
        let mut script = format!("f={}\n", word(write.path));
        if write.before.is_none() {
            if self.place.container.is_none()
                && (Fence { guards_secrets: true, ..Fence::default() }).is_protected(write.path)
            {
                script += "umask 077; ";
            }
            script += &format!(
                "set -C; true >\"$f\" || exit; {{ {print_growth}; }} >>\"$f\" || {{ rm -f \"$f\"; {SHORT}; exit 1; }}"
            );
            return script;
        }
        // The kernel drops setuid and setgid when anyone but root writes.
        script +=
            "true 1<>\"$f\" || exit; m=; if [ -u \"$f\" ] || [ -g \"$f\" ]; then m=$(stat -c %a \"$f\"); fi\nput() {\n";
        if new_size > old_size {
            script += &format!("{{ {print_growth}; }} >>\"$f\" || {{ {}; {SHORT}; return 1; }}\n", cut(old_size));
        }
        script += &format!("{{ {print_start}; }} 1<>\"$f\" || return\n");
        if new_size < old_size {
            script += &format!("{}\n", cut(new_size));
        }
        script + "}\nput; c=$?; [ -z \"$m\" ] || chmod \"$m\" \"$f\"; exit $c"
    }
}

#[derive(Debug, PartialEq, Eq)]
enum State {
    Old,
    New,
    /// Every byte is the old one or the new one.
    Torn,
    Foreign,
}

impl Write<'_> {
    /// The same after a restart, so that what a crash left behind can be found. It needs no quoting.
    fn staging(&self, folder: &str) -> String {
        let content = Hash::of(self.after.unwrap_or_default());
        format!("{folder}/.quaymaster-{}", &Hash::of([self.path, content.as_str()].concat().as_bytes()).as_str()[..24])
    }

    fn state(&self, now: Option<&[u8]>) -> State {
        let old = self.before.unwrap_or_default();
        match (now, self.after) {
            _ if now == self.after => State::New,
            _ if now == self.before => State::Old,
            (Some(now), Some(new))
                if now.len() >= old.len()
                    && now.iter().enumerate().all(|(at, byte)| [old.get(at), new.get(at)].contains(&Some(byte))) =>
            {
                State::Torn
            }
            _ => State::Foreign,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_write_can_leave_counts_as_torn() {
        let state = |before: &str, after: &str, now: &str| {
            Write { path: "/f", before: Some(before.as_bytes()), after: Some(after.as_bytes()) }
                .state(Some(now.as_bytes()))
        };
        for now in ["aaB", "aaBB", "BaBB"] {
            assert_eq!(state("aa", "BBBB", now), State::Torn, "{now}");
        }
        assert_eq!(state("aaaa", "BB", "BBaa"), State::Torn);
        for now in ["", "a", "ax", "BBBBB"] {
            assert_eq!(state("aa", "BBBB", now), State::Foreign, "{now}");
        }
    }
}
