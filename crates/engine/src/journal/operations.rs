//! Operations and their orders.

use jiff::Timestamp;
use quaymaster_model::operation::{Digest, Operation, OperationFilter};
use quaymaster_model::tool::Arguments;
use quaymaster_model::{Code, Error, HostName, OperationId, Plan, Result};
use rusqlite::{OptionalExtension, Params, params};
use serde_json::{Map, Value};

use super::database::Fault;
use super::{Durability, Journal, Transaction};

/// What an operation is to do. It holds real values, and never leaves the engine as it is.
pub struct Order {
    pub arguments: Arguments,
    pub plan: Plan,
}

/// An order as the database holds it.
pub struct StoredOrder {
    preview: String,
    arguments: String,
    plan: String,
}

impl Journal {
    pub fn encode(&self, order: &Order, preview: &Map<String, Value>) -> Result<StoredOrder> {
        let stored = StoredOrder {
            preview: serde_json::to_string(preview).map_err(Error::internal)?,
            arguments: serde_json::to_string(&order.arguments).map_err(Error::internal)?,
            plan: serde_json::to_string(&order.plan).map_err(Error::internal)?,
        };
        self.count_written(stored.bytes());
        Ok(stored)
    }

    pub async fn get(&self, id: &OperationId) -> Result<Operation> {
        self.read_briefly(|tx| tx.get(id)).await
    }

    pub async fn order(&self, id: &OperationId) -> Result<Order> {
        let id = id.clone();
        self.read(move |tx| {
            Ok(Order { arguments: tx.part_of_order(&id, "arguments")?, plan: tx.part_of_order(&id, "plan")? })
        })
        .await
    }

    pub async fn preview(&self, id: &OperationId) -> Result<Map<String, Value>> {
        let id = id.clone();
        self.read(move |tx| tx.part_of_order(&id, "preview")).await
    }

    /// Newest first. With no `hosts`, of all.
    /// A bare parameter as the limit would have SQLite prepare the statement anew each time.
    pub async fn list(&self, filter: OperationFilter, hosts: &[HostName]) -> Result<Vec<Operation>> {
        self.read_briefly(|tx| {
            tx.select(
                "WHERE (?1 IS NULL OR stack = ?1) AND (?2 IS NULL OR state = ?2)
                 AND (?3 = '[]' OR lower(record ->> 'host') IN (SELECT lower(value) FROM json_each(?3)))
                 ORDER BY sequence DESC LIMIT ?4 + 0",
                params![filter.stack, filter.state.map(<&str>::from), serde_json::to_string(hosts)?, filter.limit],
            )
        })
        .await
    }

    pub async fn unfinished(&self) -> Result<Vec<Operation>> {
        self.read_briefly(|tx| tx.unfinished()).await
    }

    /// Changes one operation, with no other process in between, and returns it as it then is.
    pub async fn update(
        &self,
        id: &OperationId,
        durability: Durability,
        change: impl FnOnce(&mut Operation) + Send + 'static,
    ) -> Result<Operation> {
        let id = id.clone();
        self.write(durability, move |tx| {
            let mut operation = tx.get(&id)?;
            change(&mut operation);
            tx.save(&operation)?;
            Ok(operation)
        })
        .await
    }
}

impl StoredOrder {
    fn bytes(&self) -> usize {
        self.preview.len() + self.arguments.len() + self.plan.len()
    }
}

impl Transaction<'_> {
    pub fn find(&self, id: &OperationId) -> Result<Option<Operation>, Fault> {
        Ok(self.select("WHERE id = ?", [id.as_str().trim()])?.pop())
    }

    pub fn get(&self, id: &OperationId) -> Result<Operation, Fault> {
        Ok(self.find(id)?.ok_or_else(|| unknown_operation(id))?)
    }

    pub fn latest(&self, call: &Digest) -> Result<Option<Operation>, Fault> {
        Ok(self.select("WHERE call = ? ORDER BY sequence DESC LIMIT 1", [&call.0])?.pop())
    }

    /// Oldest first.
    pub fn unfinished(&self) -> Result<Vec<Operation>, Fault> {
        self.select("INDEXED BY operations_unfinished WHERE ended IS NULL ORDER BY sequence", [])
    }

    pub fn images_for_undo(&self, address: &str) -> Result<Vec<quaymaster_model::Digest>, Fault> {
        let mut query = self.0.prepare(
            "SELECT DISTINCT part.atom FROM orders, json_tree(plan, '$.undo') AS part
             WHERE part.key = 'image' AND part.type = 'text' AND orders.id IN (SELECT id FROM (
                 SELECT id, max(sequence) FROM operations JOIN orders USING (id)
                 WHERE record ->> 'address' = ? AND record ->> 'changed' != 'no'
                   AND (record -> 'subject' ->> 'stack' IS NOT NULL OR record -> 'subject' ->> 'container' IS NOT NULL)
                   AND coalesce(plan ->> '$.undo.return', plan ->> '$.undo.replace') IS NOT NULL
                 GROUP BY record ->> 'subject'))",
        )?;
        let images = query.query_map([address], |row| row.get::<_, String>(0).map(quaymaster_model::Digest::new))?;
        Ok(images.collect::<Result<_, _>>()?)
    }

    pub fn newest_sequence(&self) -> Result<Option<i64>, Fault> {
        Ok(self.0.prepare_cached("SELECT max(sequence) FROM operations")?.query_row([], |row| row.get(0))?)
    }

    pub fn insert(&self, operation: &Operation, order: &StoredOrder) -> Result<(), Fault> {
        let id = operation.id.as_str();
        let bytes = order.bytes() + serde_json::to_string(operation)?.len();
        self.0
            .prepare_cached(
                "INSERT INTO operations (id, call, state, stack, bytes, record) VALUES (?, ?, '', ?, ?, '')",
            )?
            .execute(params![id, operation.call.0, operation.stack, bytes as i64])?;
        self.0.prepare_cached("INSERT INTO orders (id, preview, arguments, plan) VALUES (?, ?, ?, ?)")?.execute([
            id,
            &order.preview,
            &order.arguments,
            &order.plan,
        ])?;
        self.save(operation)
    }

    pub fn replace_order(&self, id: &OperationId, order: &StoredOrder) -> Result<(), Fault> {
        let row = [&order.preview, &order.plan, id.as_str()];
        Ok(self.0.execute("UPDATE orders SET preview = ?, plan = ? WHERE id = ?", row).map(drop)?)
    }

    /// Stores the operation and its line in the activity log, so that the two cannot disagree.
    pub fn save(&self, operation: &Operation) -> Result<(), Fault> {
        self.0.prepare_cached("UPDATE operations SET state = ?, ended = ?, record = ? WHERE id = ?")?.execute(
            params![
                <&str>::from(operation.state),
                operation.ended.map(Timestamp::as_millisecond),
                serde_json::to_string(operation)?,
                operation.id.as_str(),
            ],
        )?;
        self.log_run(operation)
    }

    fn select(&self, clause: &str, parameters: impl Params) -> Result<Vec<Operation>, Fault> {
        let mut query = self.0.prepare_cached(&format!("SELECT record FROM operations {clause}"))?;
        let records = query.query_map(parameters, |row| Ok(Operation::parse(row.get_ref(0)?.as_str()?)))?;
        records.map(|record| Ok(record??)).collect()
    }

    fn part_of_order<T: serde::de::DeserializeOwned>(
        &self,
        id: &OperationId,
        column: &'static str,
    ) -> Result<T, Fault> {
        let mut query = self.0.prepare_cached(&format!("SELECT {column} FROM orders WHERE id = ?"))?;
        let json: Option<String> = query.query_row([id.as_str().trim()], |row| row.get(0)).optional()?;
        Ok(serde_json::from_str(&json.ok_or_else(|| unknown_operation(id))?)?)
    }
}

pub fn unknown_operation(id: &OperationId) -> Error {
    Error::new(
        Code::NotFound,
        format!("There is no operation `{id}`, or its record has expired."),
        "list_operations shows the recent ones.",
    )
}
