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
        let written: String = steps.filter_map(written_to).map(|path| format!(" {}", word(path))).collect();
        // BusyBox's `test` knows no ACLs, so there only the write itself can tell.
        let script = format!(
            "for f in{written}; do [ -e \"$f\" ] && [ ! -w \"$f\" ] && [ ! /proc/$$/exe -ef /bin/busybox ] || continue\n\
             printf %s \"$f\"; [ \"$(id -u)\" = 0 ] && exit {READ_ONLY}; exit {DENIED}; done"
        );
        let Some(output) = self.by_shell(&place, self.peek(&place, &script)).await? else {
            return self.fit_without_shell(&place, plan).await;
        };
        let path = output.text();
        match output.code {
            DENIED => Err(failure::denied(&format!("write to {path}"))),
            READ_ONLY => Err(Error::new(
                Code::FileError,
                format!("{path} is read-only, even for root."),
                "If it is mounted so, change it where the mount comes from.",
            )),
            _ => Ok(()),
        }
    }
}

/// The file or folder that the step must be able to write to, if it is there.
fn written_to(step: &FileChange) -> Option<&str> {
    match step.change {
        Change::Write { before: Some(_), after: Some(_) } => Some(&step.path),
        Change::Chmod { .. } | Change::Copy { replaces: Some(_), .. } | Change::Rmdir { is_parent: true } => None,
        _ => Some(path::parent(&step.path)),
    }
}
