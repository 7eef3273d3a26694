//! Ends a job with everything that it started, and sees that it has.

use std::collections::BTreeSet;
use std::time::Duration;

use quaymaster_model::Result;
use quaymaster_model::command::JobName;
use quaymaster_model::place::Place;
use quaymaster_text::quote;
use tokio::time::{Instant, sleep};

use super::enter;
use crate::{COMMAND_MARK, Connection};

const GRACE: Duration = Duration::from_secs(3);
const AFTER_KILL: Duration = Duration::from_secs(2);

struct Process {
    id: u32,
    parent: u32,
    session: u32,
}

impl Connection {
    /// Returns the processes that are still there.
    pub async fn stop_job(&self, place: &Place, name: &JobName) -> Result<Vec<u32>> {
        let leader = self.query(place, &format!("{}alive && echo $pid", enter(name))).await?;
        let Ok(leader) = leader.text().trim().parse() else { return Ok(Vec::new()) };
        let mut sessions = BTreeSet::from([leader]);
        // A daemon has neither the job's session nor its parent, but still has its environment.
        // With -F, BusyBox would search no further than the first NUL.
        let mark = quote::word(&format!("{COMMAND_MARK}={}", name.0)).into_owned();
        let marked = self.query(place, &format!("grep -ls {mark} /proc/[0-9]*/environ")).await?;
        let marked: BTreeSet<u32> =
            marked.text().lines().filter_map(|path| path.split('/').nth(2)?.parse().ok()).collect();
        let all = self.processes(place).await?;
        sessions.extend(all.iter().filter(|process| marked.contains(&process.id)).map(|process| process.session));
        let mut left = Vec::new();
        for (signal, patience) in [("TERM", GRACE), ("KILL", AFTER_KILL)] {
            let began = Instant::now();
            let mut signalled = BTreeSet::new();
            while began.elapsed() < patience {
                left = members(&self.processes(place).await?, &mut sessions);
                if left.is_empty() {
                    return Ok(left);
                }
                let fresh: Vec<String> = left.iter().filter(|&&id| signalled.insert(id)).map(u32::to_string).collect();
                if !fresh.is_empty() {
                    // A stopped process acts on TERM only once it goes on.
                    self.query(place, &format!("kill -{signal} {0}; kill -CONT {0}", fresh.join(" "))).await?;
                }
                sleep(Duration::from_millis(20) + began.elapsed() / 4).await;
            }
        }
        Ok(left)
    }

    async fn processes(&self, place: &Place) -> Result<Vec<Process>> {
        let table = self.query(place, "cat /proc/[0-9]*/stat 2>/dev/null").await?;
        Ok(table.text().lines().filter_map(living).collect())
    }
}

/// A line of `/proc/PID/stat`: `id (name) state parent group session ...`.
fn living(line: &str) -> Option<Process> {
    let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').take(4).collect();
    let [state, parent, _, session] = fields[..] else { return None };
    let id = line.split(' ').next()?.parse().ok().filter(|_| state != "Z")?;
    Some(Process { id, parent: parent.parse().ok()?, session: session.parse().ok()? })
}

/// The processes of these sessions, and of those that they have started, as a terminal does.
fn members(all: &[Process], sessions: &mut BTreeSet<u32>) -> Vec<u32> {
    loop {
        let ids: BTreeSet<u32> =
            all.iter().filter(|process| sessions.contains(&process.session)).map(|process| process.id).collect();
        let known = sessions.len();
        sessions.extend(
            all.iter()
                .filter(|process| ids.contains(&process.parent) && process.id == process.session)
                .map(|process| process.session),
        );
        if sessions.len() == known {
            return ids.into_iter().collect();
        }
    }
}
