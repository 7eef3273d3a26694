//! Refuses file steps that are sure to fail, before anyone is asked to approve them.

use quaymaster_model::files::{Change, FileChange, path};
use quaymaster_model::{Code, Error, Plan, Result};
use quaymaster_text::quote::word;

use super::failure;
use crate::Connection;

const DENIED: i32 = 77;
const READ_ONLY: i32 = 78;

impl Connection {
    /// Also withdraws an undo that could not be done.
    pub async fn fit_file_steps(&self, plan: &mut Plan) -> Result<()> {
        let Some(place) = plan.file_changes().next().map(|first| first.place.clone()) else { return Ok(()) };
        let steps = plan.file_changes().filter(|step| step.place == place);
        // BusyBox's `test` knows no ACLs, so there only the write itself can tell.
        let script = format!(
            "is_root() {{ [ \"$(id -u)\" = 0 ]; }}\n\
             own() {{ [ -e \"$1\" ] && [ ! -O \"$1\" ] && ! is_root || return 0; printf %s \"$1\"; exit {DENIED}; }}\n\
             write() {{ [ -e \"$1\" ] && [ ! -w \"$1\" ] && [ ! /proc/$$/exe -ef /bin/busybox ] || return 0\n\
             printf %s \"$1\"; is_root && exit {READ_ONLY}; exit {DENIED}; }}\n{}",
            steps.map(needs).collect::<String>()
        );
        let Some(output) = self.by_shell(&place, self.peek(&place, &script)).await? else {
            return self.fit_without_shell(&place, plan).await;
        };
        let path = output.text();
        match output.code {
            DENIED => Err(failure::denied(&format!("change {path}"))),
            READ_ONLY => Err(Error::new(
                Code::FileError,
                format!(
                    "Not even root may write to {path}: it is read-only, or root has no rights over others' files there."
                ),
                "If it is in a mount, change it where that comes from.",
            )),
            _ => Ok(()),
        }
    }
}

/// Shell text that tries what the step needs of the paths that are there already.
fn needs(step: &FileChange) -> String {
    let (target, folder) = (word(&step.path), word(path::parent(&step.path)));
    match &step.change {
        Change::Write { before: Some(_), after: Some(_) } => format!("write {target}\n"),
        Change::Chmod { .. } => format!("own {target}\n"),
        Change::Move { from, .. } => format!("write {}; write {folder}\n", word(path::parent(from))),
        Change::Copy { replaces: Some(_), .. } | Change::Rmdir { is_parent: true } => String::new(),
        _ => format!("write {folder}\n"),
    }
}
