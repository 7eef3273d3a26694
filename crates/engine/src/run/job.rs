//! Follows a command from its start to its end, moving its output into the journal.

use std::time::Duration;

use jiff::Timestamp;
use quaymaster_hosts::{Connection, Cursor, Life, Sight, once_back};
use quaymaster_model::command::{Command, Job, JobName, Origin};
use quaymaster_model::docker::Phase;
use quaymaster_model::{Changed, Code, Error, Host, Result};
use quaymaster_text::transcript::Transcript;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::runner::{Runner, store};
use crate::journal::Durability;

const SHORTEST_PAUSE: Duration = Duration::from_millis(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// After a command exits, its output is on its way for a moment. A child that it left may keep it open for good.
const LAST_OUTPUT: Duration = Duration::from_millis(150);
/// Past this much, a flood is sampled rather than followed, since only its ends are kept.
const FLOOD: u64 = 16 << 20;
const FLOOD_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_OUT_OF_SIGHT: Duration = Duration::from_secs(24 * 3600);
/// A launch that was cut off may still be on its way to the host.
const LATE_LAUNCH: Duration = Duration::from_secs(2);

struct Follower<'a> {
    host: &'a Connection,
    job: Job,
    cursor: Cursor,
    transcript: Transcript,
    /// Masked lines that are not in the journal yet.
    unsaved: String,
}

impl Runner<'_> {
    pub(super) async fn run_job(
        &mut self,
        host: &Connection,
        command: &Command,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let name = JobName(format!(
            ".quaymaster-{}-{}",
            self.operation.id,
            self.operation.position.map_or(0, |at| at.ordinal())
        ));
        let job = self
            .operation
            .job
            .clone()
            .filter(|job| job.name == name)
            .unwrap_or_else(|| Job::new(name, &command.start.place));
        let mut follower = Follower {
            host,
            cursor: Cursor::at(job.bytes),
            job,
            transcript: Transcript::default(),
            unsaved: String::new(),
        };
        let changed = if command.origin() == Origin::Read { Changed::No } else { Changed::Yes };
        let mut is_launched = self.operation.job.as_ref().is_some_and(|job| job.name == follower.job.name);
        let learning = follower.learn_secrets();
        if resumed {
            learning.await;
        } else {
            match futures_util::future::join(host.launch(&follower.job.name, command), learning).await.0 {
                Ok(()) => is_launched = true,
                // It is never launched twice. Its folder tells whether it was launched at all.
                Err(error) if error.changed == Changed::Unknown => {}
                Err(error) => return Err(error),
            }
        }
        if !is_launched {
            sleep(LATE_LAUNCH).await;
        }
        let ending = match follower.job.exit_code {
            Some(code) => Ok(code),
            None => self.follow(&mut follower, cancel).await,
        };
        follower.unsaved += &follower.transcript.finish(&self.engine.exit.masker());
        (follower.job.exit_code, follower.job.unfinished) = (ending.as_ref().ok().copied(), String::new());
        // The host's copy goes only once the journal has the end.
        match (self.record(&mut follower).await, ending.as_ref().is_err_and(|error| error.code == Code::Timeout)) {
            (_, true) => {}
            (true, _) => drop(once_back(|| host.collect(&follower.job.place, &follower.job.name)).await),
            (false, _) => self.uncollected.push(follower.job.clone()),
        }
        match ending {
            Ok(code) if code != 0 && command.must_succeed => Err(Error::new(
                Code::CommandFailed,
                format!("The command failed with exit code {code}."),
                "Its output says why.",
            )
            .changed(changed.min(Changed::Unknown))),
            Err(error) if error.code == Code::Cancelled => Err(error.changed(changed)),
            Err(error) => Err(error.changed(changed.min(Changed::Unknown))),
            Ok(_) => Ok(()),
        }
    }

    async fn follow(&mut self, follower: &mut Follower<'_>, cancel: &CancellationToken) -> Result<i32> {
        let (mut last_news, mut last_answer) = (Instant::now(), Instant::now());
        let (mut exited, mut stopped): (Option<Instant>, Option<Error>) = (None, None);
        let mut pause = SHORTEST_PAUSE;
        loop {
            tokio::select! {
                () = sleep(pause), if !pause.is_zero() => {}
                () = std::future::ready(()), if pause.is_zero() => {}
                () = self.run.nudge.notified(), if !follower.job.is_out_of_sight => {}
                () = cancel.cancelled(), if stopped.is_none() && !follower.job.is_out_of_sight => {}
            }
            if cancel.is_cancelled() && stopped.is_none() && follower.job.last_seen != Timestamp::UNIX_EPOCH {
                stopped = follower.stop().await.ok();
            }
            let sight = match follower.look().await {
                Ok(sight) => sight,
                Err(error) => {
                    follower.endure(&error, last_answer).await?;
                    (follower.job.is_out_of_sight, follower.job.last_seen) = (true, Timestamp::now());
                    self.operation.progress = Some(self.engine.exit.line(&format!("still trying: {}", error.message)));
                    self.record(follower).await;
                    pause = (last_answer.elapsed() / 2).clamp(LAST_OUTPUT, 5 * LONGEST_PAUSE);
                    continue;
                }
            };
            last_answer = Instant::now();
            if sight.life == Life::Starting && last_news.elapsed() < LATE_LAUNCH {
                continue;
            }
            let has_news = !sight.bytes.is_empty() || sight.skipped > 0 || follower.job.is_out_of_sight;
            if has_news && follower.job.last_output.duration_until(Timestamp::now()).as_secs() >= 1 {
                // What ran meanwhile may have started containers, whose secrets it now prints.
                follower.learn_secrets().await;
            }
            let was_seen = self.operation.job.as_ref().is_some_and(|job| job.name == follower.job.name);
            follower.take(&sight, &self.engine.exit.masker());
            let is_drained = !sight.is_behind;
            let ending = match sight.life {
                Life::Exiting(code) => (exited.get_or_insert(last_answer).elapsed()
                    > LAST_OUTPUT * if is_drained { 1 } else { 20 })
                .then_some(Ok(code)),
                Life::Ended(code) => is_drained.then_some(Ok(code)),
                Life::Died => {
                    is_drained.then(|| Err(lost("The command was killed, and left no exit code, as by a restart.")))
                }
                Life::Missing if was_seen => Some(Err(lost(
                    "The command's folder has been removed, by a restart or a clean-up. It did start, and may still run.",
                ))),
                Life::Missing => {
                    Some(Err(lost("There is no trace of the command: it never started, or a restart has wiped it.")))
                }
                Life::Starting | Life::Running => stopped.clone().filter(|_| is_drained).map(Err),
            };
            if let Some(ending) = ending {
                if sight.is_incomplete {
                    follower.unsaved += "[... the host's disk is full, so later output was not kept ...]\n";
                }
                return stopped.map_or(ending, Err);
            }
            if has_news {
                last_news = last_answer;
            }
            if has_news
                || self.operation.job.as_ref().is_none_or(|job| job.name != follower.job.name)
                || !follower.unsaved.is_empty()
            {
                self.record(follower).await;
            } else {
                self.operation.job = Some(follower.job.clone());
                self.publish();
            }
            pause = match sight.life {
                Life::Running if follower.job.bytes > FLOOD && has_news => FLOOD_PAUSE,
                _ if sight.is_behind => Duration::ZERO,
                Life::Starting | Life::Running if has_news => (self.age() / 4).clamp(SHORTEST_PAUSE, FLOOD_PAUSE),
                Life::Starting | Life::Running => (last_news.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
                _ => SHORTEST_PAUSE,
            };
        }
    }

    fn age(&self) -> Duration {
        self.operation.started.map_or(Duration::ZERO, |started| started.duration_until(Timestamp::now()).unsigned_abs())
    }

    /// Stores the new lines together with how far they go, so that a resume neither repeats nor
    /// skips any. Returns whether that worked; if not, they are kept for the next try, up to a point.
    async fn record(&mut self, follower: &mut Follower<'_>) -> bool {
        self.operation.job = Some(follower.job.clone());
        let (mut own, text) = (self.operation.clone(), follower.unsaved.clone());
        self.engine.journal.count_written(text.len());
        let saved = self.engine.journal.write(Durability::Crash, move |tx| {
            tx.append_output(&mut own, &text)?;
            store(tx, own)
        });
        let saved = saved.await;
        let is_saved = saved.is_ok();
        match saved {
            Ok(operation) => (self.operation, follower.unsaved) = (operation, String::new()),
            Err(_) => follower.unsaved = quaymaster_text::fit::shorten(&follower.unsaved, 1 << 20),
        }
        self.publish();
        is_saved
    }
}

impl Follower<'_> {
    /// Inspecting teaches them.
    async fn learn_secrets(&self) {
        match &self.job.place.container {
            Some(container) => drop((self.host as &dyn Host).container_by_id(&container.id).await),
            None => self.host.learn_secrets().await,
        }
    }

    async fn look(&mut self) -> Result<Sight> {
        self.host.look(&self.job.place, &self.job.name, &mut self.cursor).await
    }

    fn take(&mut self, sight: &Sight, masker: &quaymaster_text::mask::Masker) {
        let job = &mut self.job;
        job.is_out_of_sight = false;
        if !sight.is_behind || job.last_seen == Timestamp::UNIX_EPOCH {
            job.last_seen = Timestamp::now();
        }
        if sight.skipped > 0 {
            self.unsaved += &self.transcript.skip(sight.skipped);
        }
        if !sight.bytes.is_empty() {
            self.unsaved += &self.transcript.push(&sight.bytes, masker);
            (job.unfinished, job.last_output) = (self.transcript.unfinished(masker), Timestamp::now());
        }
        job.bytes = self.cursor.offset - self.transcript.open_bytes();
    }

    async fn stop(&self) -> Result<Error> {
        Ok(match self.host.stop_job(&self.job.place, &self.job.name).await?.as_slice() {
            [] => Error::new(
                Code::Cancelled,
                "It was cancelled, and all its processes have ended.",
                "What it did until then stays done.",
            ),
            left => Error::new(
                Code::Cancelled,
                format!("It was cancelled, but these processes still run: {left:?}."),
                "Kill them with as_root.",
            ),
        })
    }

    /// Fails unless there is hope of seeing the job again.
    async fn endure(&self, error: &Error, last_answer: Instant) -> Result<()> {
        if let Some(container) = &self.job.place.container
            && let Ok(found) = (self.host as &dyn Host).container_by_id(&container.id).await
            && found.is_none_or(|found| found.state().phase() == Phase::Stopped)
        {
            return Err(lost(&format!("Container {} has stopped, and the command with it.", container.name)));
        }
        if last_answer.elapsed() > LONGEST_OUT_OF_SIGHT {
            let message = format!("The command has been out of sight for a day, and may still run. {}", error.message);
            return Err(Error::new(Code::Timeout, message, error.next.clone()));
        }
        Ok(())
    }
}

fn lost(message: &str) -> Error {
    Error::new(Code::Interrupted, message, "It was not run again.")
}
