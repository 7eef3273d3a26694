mod addresses;
mod probes;
mod topology;

use crate::support::*;

fn resolve(server: &mut Server, name: &str, from: &str) -> Reply {
    server.call("resolve_service", json!({"name": name, "from_vantage": from})).ok().has("\nverified_at: 20")
}

fn check(server: &mut Server, what: &str, from: &str) -> Reply {
    server.call("check_reachable", json!({"name_or_url": what, "from_vantage": from}))
}

/// The values of a field that holds a list, which may be absent.
fn list(reply: &Reply, field: &str) -> Vec<String> {
    let line = reply.text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(": "));
    line.into_iter().flat_map(|line| line.split(',')).map(str::to_owned).collect()
}
