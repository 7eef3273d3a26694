//! What a process has done since it started.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::{Caller, Code};

#[derive(Clone)]
pub struct Usage {
    pub started: Timestamp,
    pub tools: BTreeMap<&'static str, Counts>,
    pub last_error: Option<LastError>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub calls: u64,
    pub errors: u64,
    pub seconds: f64,
}

#[derive(Clone, Serialize)]
pub struct LastError {
    #[serde(skip)]
    pub caller: Caller,
    pub tool: &'static str,
    pub error: Code,
    pub message: String,
    pub time: Timestamp,
}
