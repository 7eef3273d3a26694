//! The status in a web server's access log line.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// The status's first digit.
pub fn access_status(line: &[u8]) -> Option<u8> {
    static PROTOCOL: LazyLock<Finder> = LazyLock::new(|| Finder::new(" HTTP/"));
    let mut fields = match line {
        // morgan: `GET /path 500`
        [b'G', b'E', b'T', b' ', b'/', path @ ..]
        | [b'P', b'U', b'T', b' ', b'/', path @ ..]
        | [b'P', b'O', b'S', b'T', b' ', b'/', path @ ..]
        | [b'P', b'A', b'T', b'C', b'H', b' ', b'/', path @ ..]
        | [b'D', b'E', b'L', b'E', b'T', b'E', b' ', b'/', path @ ..]
            if PROTOCOL.find(path).is_none() =>
        {
            path
        }
        // Gin: `[GIN] time | 500 |`
        [b'[', b'G', b'I', b'N', b']', rest @ ..] => &rest[memchr::memchr(b'|', rest)?..],
        _ => &line[PROTOCOL.find(line)? + 1..],
    }
    .split(|&byte| byte == b' ');
    match fields.nth(1)? {
        [class @ b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] => Some(*class),
        _ => None,
    }
}
