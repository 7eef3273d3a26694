//! The output of commands: its start, and its latest part.

use std::ops::Range;

use quaymaster_model::OperationId;
use quaymaster_model::operation::Operation;
use rusqlite::{OptionalExtension, params};

use super::{Fault, Transaction};

const KEPT_START: i64 = 2 << 20;
const KEPT_END: i64 = 6 << 20;

/// Whole lines, the first of which has this number.
pub struct Piece {
    pub first_line: u64,
    pub text: String,
}

impl Transaction<'_> {
    /// Adds lines to the operation's output, and counts them in its record, which the caller saves.
    pub fn append_output(&self, operation: &mut Operation, text: &str) -> Result<(), Fault> {
        if text.is_empty() {
            return Ok(());
        }
        let (id, first_line) = (operation.id.as_str(), operation.lines as i64);
        operation.lines += text.split_inclusive('\n').count() as u64;
        let mut last =
            self.0.prepare_cached("SELECT offset + bytes FROM output WHERE id = ? ORDER BY first_line DESC LIMIT 1")?;
        let offset: i64 = last.query_row([id], |row| row.get(0)).optional()?.unwrap_or(0);
        let bytes = text.len() as i64;
        self.0.prepare_cached("INSERT INTO output VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            id,
            first_line,
            operation.lines as i64,
            offset,
            bytes,
            text
        ])?;
        if offset < KEPT_START + KEPT_END {
            self.0
                .prepare_cached("UPDATE operations SET bytes = bytes + ? WHERE id = ?")?
                .execute(params![bytes, id])?;
        } else {
            let mut drop_middle =
                self.0.prepare_cached("DELETE FROM output WHERE id = ? AND offset >= ? AND offset + bytes < ?")?;
            drop_middle.execute(params![id, KEPT_START, offset + bytes - KEPT_END])?;
        }
        Ok(())
    }

    /// The pieces that hold these lines, in order, from one end until they come to `enough` bytes.
    pub fn output(
        &self,
        id: &OperationId,
        lines: Range<u64>,
        from_end: bool,
        enough: usize,
    ) -> Result<Vec<Piece>, Fault> {
        let order = if from_end { "DESC" } else { "ASC" };
        let select = format!(
            "SELECT first_line, text FROM output WHERE id = ? AND end_line > ? AND first_line < ? ORDER BY first_line {order}"
        );
        let mut query = self.0.prepare_cached(&select)?;
        let mut rows = query.query(params![id.as_str(), lines.start as i64, lines.end as i64])?;
        let (mut pieces, mut bytes) = (Vec::new(), 0);
        while let Some(row) = rows.next()?.filter(|_| bytes < enough) {
            let piece = Piece { first_line: row.get::<_, i64>(0)? as u64, text: row.get(1)? };
            // The first piece may lie mostly outside the range.
            bytes += if pieces.is_empty() { 0 } else { piece.text.len() };
            pieces.push(piece);
        }
        if from_end {
            pieces.reverse();
        }
        Ok(pieces)
    }

    pub fn forget_output(&self, id: &OperationId) -> Result<Option<Operation>, Fault> {
        let Some(operation) = self.find(id)?.filter(|operation| operation.state.is_final()) else { return Ok(None) };
        self.0.execute(
            "UPDATE operations SET bytes = max(0, bytes - (SELECT coalesce(sum(bytes), 0) FROM output WHERE id = ?1)) WHERE id = ?1",
            [id.as_str()],
        )?;
        self.0.execute("DELETE FROM output WHERE id = ?", [id.as_str()])?;
        let forgotten = Operation { is_forgotten: true, ..operation };
        self.save(&forgotten)?;
        Ok(Some(forgotten))
    }
}
