//! Who changed what, and who was stopped. It outlasts the operations.

use jiff::Timestamp;
use quaymaster_model::operation::{Approval, Operation, State};
use quaymaster_model::{Caller, Changed, Code, OperationId, Result};
use rusqlite::params;
use serde::Serialize;

use super::database::Fault;
use super::{Durability, Journal, Transaction};

const INSERT: &str = "
    INSERT INTO activity (time, operation, run, caller, host, tool, summary, rationale, approval, outcome)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (run) DO UPDATE SET time = excluded.time, outcome = excluded.outcome";

pub struct ActivityFilter {
    pub host: Option<String>,
    pub limit: u32,
}

#[derive(Serialize)]
pub struct Entry {
    time: Option<Timestamp>,
    caller: String,
    host: String,
    tool: String,
    action: String,
    outcome: String,
    decided_by: Option<String>,
    operation: Option<String>,
    rationale: Option<String>,
}

impl Transaction<'_> {
    /// A preview that nobody took up is not activity.
    pub(super) fn log_run(&self, operation: &Operation) -> Result<(), Fault> {
        let Some(approval) = operation.approval.as_ref().filter(|&approval| *approval != Approval::Needless) else {
            return Ok(());
        };
        let mut outcome = match (&operation.error, operation.state) {
            (_, State::Pending) => "approved".to_owned(),
            (Some(error), State::Failed | State::Cancelled) if error.code != Code::Cancelled => {
                format!("{}:{}", operation.state, error.code)
            }
            (_, state) => state.to_string(),
        };
        if operation.error.is_some() && operation.changed == Changed::Yes {
            outcome += " after a change";
        }
        self.log(operation, Some(&operation.id), Some(&operation.id), Some(approval), &outcome)
    }

    pub fn log_no(&self, operation: &Operation, by: &Approval, outcome: &str) -> Result<(), Fault> {
        self.log(operation, Some(&operation.id), None, Some(by), outcome)
    }

    /// For a change to Quaymaster's own tokens or password.
    pub fn log_administration(&self, by: &Caller, summary: &str) -> Result<(), Fault> {
        let insert =
            "INSERT INTO activity (time, caller, host, tool, summary, outcome) VALUES (?, ?, '', '', ?, 'succeeded')";
        Ok(self.0.execute(insert, params![Timestamp::now().as_millisecond(), by.to_string(), summary]).map(drop)?)
    }

    fn log(
        &self,
        operation: &Operation,
        id: Option<&OperationId>,
        run: Option<&OperationId>,
        by: Option<&Approval>,
        outcome: &str,
    ) -> Result<(), Fault> {
        self.0.prepare_cached(INSERT)?.execute(params![
            run.and(operation.started).unwrap_or_else(Timestamp::now).as_millisecond(),
            id.map(OperationId::as_str),
            run.map(OperationId::as_str),
            operation.caller.to_string(),
            operation.host.as_str(),
            operation.tool,
            operation.summary,
            operation.rationale,
            by.map(ToString::to_string),
            outcome,
        ])?;
        Ok(())
    }
}

impl Journal {
    /// For a plan that policy keeps from becoming an operation.
    pub async fn log_refusal(&self, draft: Operation, code: Code) -> Result<()> {
        self.write(Durability::Crash, move |tx| tx.log(&draft, None, None, None, &format!("refused:{code}"))).await
    }

    /// Newest first.
    pub async fn activity(&self, filter: ActivityFilter) -> Result<Vec<Entry>> {
        self.read(move |tx| {
            let mut query = tx.0.prepare(
                "SELECT time, caller, host, tool, summary, outcome, approval, operation, rationale FROM activity
                 WHERE ?1 IS NULL OR host = ?1 COLLATE NOCASE ORDER BY time DESC, sequence DESC LIMIT ?2",
            )?;
            let entries = query.query_map(params![filter.host, filter.limit], |row| {
                Ok(Entry {
                    time: Timestamp::from_second(row.get::<_, i64>(0)? / 1000).ok(),
                    caller: row.get(1)?,
                    host: row.get(2)?,
                    tool: row.get(3)?,
                    action: row.get(4)?,
                    outcome: row.get(5)?,
                    decided_by: row.get(6)?,
                    operation: row.get(7)?,
                    rationale: row.get(8)?,
                })
            })?;
            Ok(entries.collect::<Result<_, _>>()?)
        })
        .await
    }
}
