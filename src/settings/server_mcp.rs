//! server-mcp's ways of listing hosts.

use quaymaster_hosts::{SshTarget, variable};

use super::variables::list;

/// Each as `NAME=ADDRESS`.
pub fn hosts() -> Vec<String> {
    let mut numbered: Vec<(u32, String)> = std::env::vars_os()
        .filter_map(|(name, value)| {
            Some((name.to_str()?.strip_prefix("SERVER_MCP_HOST_")?.parse().ok()?, value.into_string().ok()?))
        })
        .collect();
    numbered.sort();
    let numbered = numbered.into_iter().map(|(_, value)| value);
    let lists = variable("SERVER_MCP_HOSTS_NAME").into_iter().chain(numbered).chain(variable("SERVER_MCP_HOSTS"));
    pairs(&lists.collect::<Vec<_>>().join(","))
}

fn pairs(entries: &str) -> Vec<String> {
    let mut hosts: Vec<(String, String)> = Vec::new();
    for entry in list(entries) {
        let (name, address) = match entry.split_once('=').map(|(left, right)| (left.trim(), right.trim())) {
            Some((left, right)) if likeness(left) > likeness(right) => (name(right), address(left)),
            Some((left, right)) => (name(left), address(right)),
            // A plain list may repeat a host that a pair has named.
            None if hosts.iter().any(|(name, known)| name == entry || *known == address(entry)) => continue,
            None => {
                // What stands before an `@` stays out of the name, as it may hold a password.
                let long = entry.rsplit('@').next().unwrap_or(entry);
                let short = SshTarget::parse(entry).map(|target| name(&target.host));
                let free = short.filter(|short| hosts.iter().all(|(name, _)| name != short));
                (free.unwrap_or_else(|| name(long)), address(entry))
            }
        };
        if !hosts.contains(&(name.clone(), address.clone())) {
            hosts.push((name, address));
        }
    }
    hosts.into_iter().map(|(name, address)| format!("{name}={address}")).collect()
}

/// How much a side of a pair looks like an address, since pairs can be written either way round.
fn likeness(side: &str) -> u8 {
    match side {
        _ if side.contains(['@', ':']) || side.parse::<std::net::Ipv4Addr>().is_ok() => 3,
        _ if side.contains(' ') => 0,
        _ if side.contains('.') || matches!(side, "local" | "localhost") => 2,
        _ => 1,
    }
}

fn name(given: &str) -> String {
    given.replace(|character: char| !character.is_alphanumeric() && !"_.-".contains(character), "-")
}

fn address(given: &str) -> String {
    if given.contains("://") || given.eq_ignore_ascii_case("local") {
        given.to_owned()
    } else {
        format!("ssh://{given}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_read_either_way_round_and_plain_hosts_get_names() {
        for (given, read) in [
            ("nas=10.0.0.5; 10.0.0.6 = pi\nweb=alias", "nas=ssh://10.0.0.5 pi=ssh://10.0.0.6 web=ssh://alias"),
            ("me@box:2222=My NAS,here=local", "My-NAS=ssh://me@box:2222 here=local"),
            ("a.example=10.0.0.5,10.0.0.5,a.example", "a.example=ssh://10.0.0.5"),
            ("me@box,box:2222,", "box=ssh://me@box box-2222=ssh://box:2222"),
        ] {
            assert_eq!(pairs(given).join(" "), read);
        }
    }
}
