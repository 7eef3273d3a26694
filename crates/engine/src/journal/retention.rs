//! Lets old records go, by age and by size.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::Connection;

use crate::Retention;

const INTERVAL: Duration = Duration::from_secs(600);
const MOST_ACTIVITY: i64 = 200_000;
const IMAGE_CHECK_DAYS: u16 = 30;
const DAY_MS: i64 = 86_400_000;
/// Whoever waits for an operation must get to read its end, however small the limits are.
const GRACE_MS: i64 = 60_000;

pub struct Pruner {
    retention: Retention,
    last: Option<Instant>,
    written: u64,
}

impl Pruner {
    pub fn new(retention: Retention) -> Self {
        Self { retention, last: None, written: 0 }
    }

    pub fn count(&mut self, bytes: usize) {
        self.written += bytes as u64;
    }

    pub fn prune_if_due(&mut self, database: &Connection) -> rusqlite::Result<()> {
        let limit = u64::from(self.retention.megabytes) << 20;
        if self.last.is_some_and(|last| last.elapsed() < INTERVAL) && self.written < limit / 16 {
            return Ok(());
        }
        let now = Timestamp::now().as_millisecond();
        let days_ago = |days: u16| now - (i64::from(days) * DAY_MS).max(GRACE_MS);
        database.execute("DELETE FROM operations WHERE ended < ?", [days_ago(self.retention.days)])?;
        database.execute(
            "DELETE FROM operations WHERE ended < ? AND sequence <= (
                SELECT max(sequence) FROM (SELECT sequence, sum(bytes) OVER (ORDER BY sequence DESC) AS total FROM operations)
                WHERE total > ?)",
            [now - GRACE_MS, limit as i64],
        )?;
        database.execute(
            "DELETE FROM activity WHERE time < ? OR sequence <= (SELECT max(sequence) FROM activity) - ?",
            [days_ago(self.retention.activity_days), MOST_ACTIVITY],
        )?;
        database.execute("DELETE FROM marks WHERE expires < ?", [now])?;
        database.execute("DELETE FROM image_checks WHERE checked < ?", [days_ago(IMAGE_CHECK_DAYS)])?;
        // Each row of the answer is one page given back.
        database.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.try_for_each(|page| page)?;
        (self.last, self.written) = (Some(Instant::now()), 0);
        Ok(())
    }
}
