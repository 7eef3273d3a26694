//! Runs a step that changes files.

use futures_util::{StreamExt, stream};
use quaymaster_hosts::Connection;
use quaymaster_model::files::{Change, FileChange};
use quaymaster_model::host::ByteStream;
use quaymaster_model::operation::Approval;
use quaymaster_model::{Host, Result};
use quaymaster_text::fit::shorten;
use tokio_util::sync::CancellationToken;

use super::cancelled;
use super::runner::Runner;

const BRIEF_LINES: usize = 30;
const BRIEF_LINE: usize = 200;

impl Runner<'_> {
    pub(super) async fn change_files(
        &mut self,
        host: &Connection,
        step: &FileChange,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let source = match &step.change {
            Change::Copy { from, .. } => {
                let files = self.engine.connection(&from.host)?.files(&from.place, None);
                Some(until_cancelled(files.pack(&from.path).await?, cancel.clone()))
            }
            _ => None,
        };
        host.change_files(step, source, resumed).await?;
        // Whoever has just sent a whole new file does not need it back.
        let is_news = matches!(step.change, Change::Write { before: Some(_), after: Some(_) });
        if is_news && matches!(self.operation.approval, Some(Approval::Policy | Approval::Grant)) {
            self.operation.diff = step.diff(&self.engine.exit.masker()).map(|diff| brief(&diff));
        }
        Ok(())
    }
}

/// Ends in an error, so that the receiver cleans up as it does after any broken transfer.
fn until_cancelled(archive: ByteStream, cancel: CancellationToken) -> ByteStream {
    let chunks = stream::unfold((archive, cancel), |(mut archive, cancel)| async move {
        let chunk = cancel.run_until_cancelled(archive.next()).await.unwrap_or_else(|| Some(Err(cancelled())))?;
        Some((chunk, (archive, cancel)))
    });
    chunks.boxed()
}

fn brief(diff: &str) -> String {
    let mut lines: Vec<String> = diff.lines().take(BRIEF_LINES).map(|line| shorten(line, BRIEF_LINE)).collect();
    match diff.lines().count() - lines.len() {
        0 => {}
        more => lines.push(format!("[{more} more lines]")),
    }
    lines.join("\n")
}
