//! What a tool says, before masking and the size limit.

use serde::Serialize;
use serde_json::{Map, Value};

/// The size of an ordinary reply.
pub const BUDGET: usize = 10_000;
/// The size of a reply that holds a file, a diff or a command's output.
pub const LARGE_BUDGET: usize = 40_000;
/// A person can scroll.
pub const PERSON_BUDGET: usize = 4 << 20;

/// Typed data. `quaymaster_text::render` says how field names shape its text form.
#[derive(Clone, Debug)]
pub struct Answer {
    pub data: Map<String, Value>,
    pub budget: usize,
    /// How to get the rest, should the reply have to be cut.
    pub rest: &'static str,
}

impl Answer {
    pub fn new(data: impl Serialize) -> Self {
        let data = match serde_json::to_value(data) {
            Ok(Value::Object(fields)) => fields,
            Ok(other) => Map::from_iter([("text".to_owned(), other)]),
            Err(error) => Map::from_iter([("text".to_owned(), error.to_string().into())]),
        };
        Self { data, budget: BUDGET, rest: "Ask for less at a time." }
    }

    /// One table, under a plural name.
    pub fn table(name: &str, rows: impl Serialize) -> Self {
        let rows = serde_json::to_value(rows).unwrap_or_else(|error| error.to_string().into());
        Self::new(Map::new()).with(name, rows)
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.data.insert(field.to_owned(), value.into());
        self
    }

    pub fn rest(self, rest: &'static str) -> Self {
        Self { rest, ..self }
    }

    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }
}
