mod clients;
mod console;
mod guards;
mod serving;
mod tokens;

use crate::support::{Value, json};

const PASSWORD: &str = "quay-Heron-7714";
const ACCEPTS_BOTH: &str = "Accept: application/json, text/event-stream";

fn rpc(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}
