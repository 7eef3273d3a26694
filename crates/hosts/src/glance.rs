//! Runs a proven read straight on a kept shell.

use quaymaster_model::Result;
use quaymaster_model::command::{Glance, Start};
use quaymaster_model::fence::Fence;
use quaymaster_model::host::GlanceLimit;
use quaymaster_text::quote;
use quaymaster_text::shell::ReadCommand;
use tokio::time::{Instant, timeout_at};

use crate::Connection;

/// Ends the probe's list of paths. No path is empty, so it cannot stand inside the list.
const PROBED: &[u8] = b"\0\0probed\0";
const LARGEST_PROBE: usize = 4 << 20;
const PROBE_DEADLINE: std::time::Duration = std::time::Duration::from_secs(20);

impl Connection {
    /// The files that it reads are resolved in the same round trip. If one is fenced off, the
    /// output is dropped unseen.
    pub(crate) async fn run_read(
        &self,
        start: &Start,
        read: &ReadCommand,
        fence: &Fence,
        limit: GlanceLimit,
    ) -> Result<Glance> {
        let guards = fence.guards_secrets || !fence.roots.is_empty();
        let probe = read.probe().map_or(String::new(), |probe| {
            format!("(eval {}) 2>/dev/null || exit 0\nprintf '\\000\\000probed\\000'\n", quote::word(probe))
        });
        let entered = "printf '\\000'\n";
        let script = format!("{}{entered}{probe}{}", start.script(), read.script());
        let mut running = self.stream(&start.place, &script).await?;

        let (mut output, mut is_proven) = (Vec::new(), false);
        let mut ends = Instant::now() + PROBE_DEADLINE;
        loop {
            match timeout_at(ends, running.next()).await {
                Ok(Ok(Some(bytes))) => output.extend_from_slice(&bytes),
                Ok(Err(error)) => return Err(error),
                // The folder could not be entered, and the shell has said why.
                Ok(Ok(None)) if is_proven || output.first() != Some(&0) => {
                    return Ok(Glance::Done { output, code: running.code().unwrap_or(-1) });
                }
                Err(_) if is_proven => return Ok(Glance::Unfinished { output }),
                Ok(Ok(None)) | Err(_) => return Ok(Glance::Unproven("it may come upon protected files".to_owned())),
            }
            if !is_proven && output.first() == Some(&0) {
                let preamble = if probe.is_empty() {
                    Some((0, 1))
                } else {
                    memchr::memmem::find(&output, PROBED).map(|at| (at, at + PROBED.len()))
                };
                if let Some((paths_end, output_start)) = preamble {
                    if let Some(reason) = fenced_off(&output[..paths_end], fence).filter(|_| guards) {
                        return Ok(Glance::Unproven(reason));
                    }
                    output.drain(..output_start);
                    (is_proven, ends) = (true, Instant::now() + limit.time);
                }
            }
            match is_proven {
                true if output.len() > limit.bytes => return Ok(Glance::Unfinished { output }),
                false if output.len() > LARGEST_PROBE => {
                    return Ok(Glance::Unproven("it reads too many files to check".to_owned()));
                }
                _ => {}
            }
        }
    }
}

fn fenced_off(paths: &[u8], fence: &Fence) -> Option<String> {
    String::from_utf8_lossy(paths).split('\0').filter(|path| !path.is_empty()).find_map(|path| {
        match path.strip_prefix("container:") {
            Some(inside) => fence.is_protected(inside).then(|| format!("{inside} is protected")),
            None if fence.holds_own(path) => Some(format!("{path} holds Quaymaster's own files")),
            None => fence.check(path).err().map(|refusal| refusal.message.trim_end_matches('.').to_owned()),
        }
    })
}
