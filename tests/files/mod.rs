//! The file tools.

mod copies;
mod editing;
mod fences;
mod folders;
mod in_place;
mod masks;
mod reading;
mod searching;
mod shell_less;

use crate::support::{Reply, Server, json};

/// Undoes an operation that succeeded.
#[track_caller]
fn undo(server: &mut Server, done: &Reply) -> Reply {
    server.call("undo_operation", json!({"id": done.clone().succeeded().operation()}))
}
