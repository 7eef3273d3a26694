//! What a person's answer means for later changes by the same caller to the same subject.

use jiff::{SignedDuration, Timestamp};
use quaymaster_model::operation::Operation;
use rusqlite::params;
use serde_json::json;

use super::Transaction;
use super::database::Fault;

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Mark {
    /// Ordinary changes run unasked.
    Granted,
    /// A confirm is not enough.
    Refused,
}

fn scope(operation: &Operation) -> String {
    let as_root = operation.place.as_ref().is_some_and(|place| place.needs_root());
    json!([operation.caller, operation.host, operation.address, operation.subject, as_root]).to_string()
}

impl Transaction<'_> {
    /// Replaces the mark that was there.
    pub fn mark(&self, mark: Mark, operation: &Operation) -> Result<(), Fault> {
        let lasts = SignedDuration::from_mins(if mark == Mark::Granted { 60 } else { 15 });
        let row = params![scope(operation), <&str>::from(mark), (Timestamp::now() + lasts).as_millisecond()];
        self.0.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    pub fn unmark(&self, mark: Mark, operation: &Operation) -> Result<(), Fault> {
        self.0
            .execute("DELETE FROM marks WHERE scope = ? AND mark = ?", params![scope(operation), <&str>::from(mark)])?;
        Ok(())
    }

    pub fn is_marked(&self, mark: Mark, operation: &Operation) -> Result<bool, Fault> {
        let mut query = self.0.prepare_cached("SELECT 1 FROM marks WHERE scope = ? AND mark = ? AND expires > ?")?;
        Ok(query.exists(params![scope(operation), <&str>::from(mark), Timestamp::now().as_millisecond()])?)
    }
}
