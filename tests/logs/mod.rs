//! `get_logs` on both real engines.

mod masking;
mod reading;

use crate::support::*;

fn logs(server: &mut Server, name: &str, mut arguments: Value) -> Reply {
    arguments["name"] = name.into();
    server.call("get_logs", arguments)
}

/// The lines of a reply that begin with a time, without it.
fn messages(reply: &Reply) -> Vec<&str> {
    let timed = reply.text.lines().filter_map(|line| line.split_once(' '));
    timed.filter(|(time, _)| time.matches(':').count() == 2).map(|(_, rest)| rest).collect()
}
