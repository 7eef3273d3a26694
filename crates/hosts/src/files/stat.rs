//! Reads what `stat` prints.

use quaymaster_model::files::{Kind, Metadata};

/// A path can hold any byte but NUL, which BusyBox cannot print here. None ends in two slashes, though.
pub const STAT: &str = "stat -c '%f %s %Y %u %U/%n//'";
const END: &[u8] = b"//\n";

/// Takes the whole records off the front, and gives each one's path.
pub fn records<'a>(output: &mut &'a [u8]) -> Vec<(&'a [u8], Metadata)> {
    let mut found = Vec::new();
    while let Some(end) = memchr::memmem::find(output, END) {
        found.extend(record(&output[..end]));
        *output = &output[end + END.len()..];
    }
    found
}

fn record(line: &[u8]) -> Option<(&[u8], Metadata)> {
    let slash = memchr::memchr(b'/', line)?;
    let head = String::from_utf8_lossy(&line[..slash]);
    let mut fields = head.splitn(5, ' ');
    let mode = u32::from_str_radix(fields.next()?, 16).ok()?;
    let (size, modified) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let (id, name) = (fields.next()?, fields.next()?);
    let kind = match mode >> 12 {
        0o10 => Kind::File,
        0o04 => Kind::Folder,
        0o12 => Kind::Link,
        _ => Kind::Special,
    };
    let owner = if name == "UNKNOWN" { id } else { name }.to_owned();
    Some((&line[slash + 1..], Metadata { kind, size, mode: mode & 0o7777, owner, modified }))
}
