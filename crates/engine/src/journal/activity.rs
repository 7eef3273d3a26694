//! Who changed what, and who was stopped. It outlasts the operations.

use jiff::Timestamp;
use quaymaster_model::operation::{Operation, State};
use quaymaster_model::{Caller, Code, HostName, Result};
use rusqlite::params;
use serde::Serialize;

use super::database::Fault;
use super::{Durability, Journal, Transaction};

const INSERT: &str = "INSERT INTO activity (time, operation, caller, host, tool, summary, rationale, approval, outcome)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (operation) DO UPDATE SET approval = excluded.approval, outcome = excluded.outcome";

pub struct ActivityFilter {
    pub host: Option<String>,
    pub limit: u32,
}

/// A change that policy would not even plan.
pub struct Refusal {
    pub caller: Caller,
    pub host: HostName,
    pub tool: &'static str,
    pub summary: String,
    pub rationale: Option<String>,
    pub code: Code,
}

#[derive(Serialize)]
pub struct Entry {
    time: Option<Timestamp>,
    caller: String,
    host: String,
    tool: String,
    action: String,
    outcome: String,
    approved_by: Option<String>,
    operation: Option<String>,
    rationale: Option<String>,
}

impl Transaction<'_> {
    pub(super) fn log(&self, operation: &Operation) -> Result<(), Fault> {
        // A preview that nobody took up is not activity.
        if operation.approval.is_none() && operation.answers == 0 {
            return Ok(());
        }
        let outcome = match (&operation.error, operation.state) {
            (None, State::Pending) if operation.approval.is_some() => "approved".to_owned(),
            (None, State::Pending) => "declined".to_owned(),
            (Some(error), State::Failed | State::Cancelled) if error.code != Code::Cancelled => {
                format!("{}:{}", operation.state, error.code)
            }
            (_, state) => state.to_string(),
        };
        self.0.prepare_cached(INSERT)?.execute(params![
            Timestamp::now().as_millisecond(),
            operation.id.as_str(),
            operation.caller.to_string(),
            operation.host.as_str(),
            operation.tool,
            operation.summary,
            operation.rationale,
            operation.approval.as_ref().map(ToString::to_string),
            outcome,
        ])?;
        Ok(())
    }
}

impl Journal {
    pub async fn log_refusal(&self, refusal: Refusal) -> Result<()> {
        self.write(Durability::Crash, move |tx| {
            let Refusal { caller, host, tool, summary, rationale, code } = refusal;
            let (now, none) = (Timestamp::now().as_millisecond(), None::<&str>);
            let outcome = format!("refused:{code}");
            tx.0.prepare_cached(INSERT)?.execute(params![
                now,
                none,
                caller.to_string(),
                host.as_str(),
                tool,
                summary,
                rationale,
                none,
                outcome
            ])?;
            Ok(())
        })
        .await
    }

    /// Newest first.
    pub async fn activity(&self, filter: ActivityFilter) -> Result<Vec<Entry>> {
        self.read(move |tx| {
            let mut query = tx.0.prepare(
                "SELECT time, caller, host, tool, summary, outcome, approval, operation, rationale FROM activity
                 WHERE ?1 IS NULL OR host = ?1 COLLATE NOCASE ORDER BY sequence DESC LIMIT ?2",
            )?;
            let entries = query.query_map(params![filter.host, filter.limit], |row| {
                Ok(Entry {
                    time: Timestamp::from_second(row.get::<_, i64>(0)? / 1000).ok(),
                    caller: row.get(1)?,
                    host: row.get(2)?,
                    tool: row.get(3)?,
                    action: row.get(4)?,
                    outcome: row.get(5)?,
                    approved_by: row.get(6)?,
                    operation: row.get(7)?,
                    rationale: row.get(8)?,
                })
            })?;
            Ok(entries.collect::<Result<_, _>>()?)
        })
        .await
    }
}
