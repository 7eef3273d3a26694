use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Protocol {
    Tcp,
    Udp,
}

/// A socket that waits for peers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listener {
    pub protocol: Protocol,
    pub address: SocketAddr,
    pub inode: u64,
}

#[derive(Clone)]
pub struct SocketOwner {
    pub pid: u32,
    pub program: String,
    /// The text of its `/proc/PID/cgroup`, which holds the id of its container if it has one.
    pub cgroups: String,
}

/// Reads `/proc/net/tcp`, `udp` or their IPv6 forms.
pub fn parse_listeners(protocol: Protocol, table: &str) -> Vec<Listener> {
    let waiting = if protocol == Protocol::Tcp { "0A" } else { "07" };
    let listener = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let (address, port) = fields.get(1).filter(|_| fields.get(3) == Some(&waiting))?.split_once(':')?;
        // Each word is in the byte order of the host, which for every platform of Docker's but s390x is little-endian.
        let words = address.as_bytes().chunks(8).map(|word| u32::from_str_radix(str::from_utf8(word).ok()?, 16).ok());
        let bytes: Vec<u8> = words.collect::<Option<Vec<u32>>>()?.into_iter().flat_map(u32::to_le_bytes).collect();
        let address = match <[u8; 4]>::try_from(&*bytes) {
            Ok(four) => IpAddr::from(four),
            Err(_) => IpAddr::from(<[u8; 16]>::try_from(&*bytes).ok()?).to_canonical(),
        };
        let address = SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?);
        Some(Listener { protocol, address, inode: fields.get(9)?.parse().ok()? })
    };
    table.lines().filter_map(listener).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_waiting_sockets_count() {
        let table = "sl local_address rem_address st\n\
            0: 0100007F:1F90 00000000:0000 0A 0:0 0:0 0 0 0 77\n\
            1: 0100007F:1F90 0100007F:9000 01 0:0 0:0 0 0 0 78\n\
            2: 00000000000000000000000001000000:0050 00000000000000000000000000000000:0000 0A 0:0 0:0 0 0 0 79";
        let found: Vec<String> =
            parse_listeners(Protocol::Tcp, table).iter().map(|it| it.address.to_string()).collect();
        assert_eq!(found, ["127.0.0.1:8080", "[::1]:80"]);
    }
}
