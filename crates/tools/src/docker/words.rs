//! Short forms of what the Engine says at length.

use std::net::IpAddr;

use quaymaster_model::docker::Port;

/// As in a Compose file (`127.0.0.1:8080:80/udp`), with runs joined into ranges. A port that is
/// only exposed stands alone.
pub fn ports(ports: &[Port]) -> Vec<String> {
    let mut ports: Vec<_> = ports
        .iter()
        .map(|port| {
            (&port.protocol, port.bound_address(), port.public_port.filter(|&public| public != 0), port.private_port)
        })
        .collect();
    ports.sort_unstable();
    // A port bound to all addresses is listed for IPv4 and again for IPv6.
    ports.dedup();
    let runs = ports.chunk_by(|one, next| {
        let follows = |one: u16, next: u16| one.checked_add(1) == Some(next);
        let public_follows = one.2.zip(next.2).map_or(one.2 == next.2, |(one, next)| follows(one, next));
        (one.0, one.1) == (next.0, next.1) && public_follows && follows(one.3, next.3)
    });
    runs.map(|run| {
        let (protocol, address, public, private) = run[0];
        let range = |first: u16| {
            if run.len() > 1 { format!("{first}-{}", usize::from(first) + run.len() - 1) } else { first.to_string() }
        };
        let address = match address {
            Some(IpAddr::V4(address)) => format!("{address}:"),
            Some(IpAddr::V6(address)) => format!("[{address}]:"),
            None => String::new(),
        };
        let public = public.map(|public| range(public) + ":").unwrap_or_default();
        let protocol = if protocol == "tcp" { String::new() } else { format!("/{protocol}") };
        format!("{address}{public}{}{protocol}", range(private))
    })
    .collect()
}

/// A reference whose digest is cut to the twelve digits that Docker shows.
pub fn image(reference: &str) -> String {
    let reference = reference.strip_prefix("docker.io/").map_or(reference, |name| name.trim_start_matches("library/"));
    match reference.split_once("sha256:") {
        Some((name, digest)) => format!("{name}{}", digest.get(..12).unwrap_or(digest)),
        None => reference.to_owned(),
    }
}

/// The time in a status such as `Up 3 hours (healthy)` or `Exited (0) About a minute ago`.
pub fn seconds_in_status(status: &str) -> Option<u64> {
    const UNITS: [(&str, u64); 7] = [
        ("second", 1),
        ("minute", 60),
        ("hour", 3_600),
        ("day", 86_400),
        ("week", 604_800),
        ("month", 2_592_000),
        ("year", 31_536_000),
    ];
    let words: Vec<&str> = status.split(' ').collect();
    words.windows(2).find_map(|pair| {
        let (_, length) = UNITS.iter().find(|(unit, _)| pair[1].starts_with(unit))?;
        pair[0].parse::<u64>().unwrap_or(1).checked_mul(*length)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port(address: &str, public_port: Option<u16>, private_port: u16, protocol: &str) -> Port {
        Port { protocol: protocol.into(), address: address.into(), public_port, private_port }
    }

    #[test]
    fn ports_are_short_and_keep_their_address() {
        let mut all = vec![
            port("0.0.0.0", Some(8080), 80, "tcp"),
            port("::", Some(8080), 80, "tcp"),
            port("127.0.0.1", Some(8081), 81, "tcp"),
            port("", None, 5432, "tcp"),
        ];
        all.extend((6881..=6889).map(|number| port("0.0.0.0", Some(number), number, "udp")));
        assert_eq!(ports(&all), ["5432", "8080:80", "127.0.0.1:8081:81", "6881-6889:6881-6889/udp"]);
    }

    #[test]
    fn times_in_statuses() {
        let statuses = ["Up 3 hours (healthy)", "Exited (0) About a minute ago", "Up Less than a second", "Created"];
        assert_eq!(statuses.map(seconds_in_status), [Some(10_800), Some(60), Some(1), None]);
    }
}
