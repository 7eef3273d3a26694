//! Reads a tar archive that is in memory.

use std::collections::BTreeMap;

use tar::{Archive, EntryType};

/// The bytes of each file, by path. A hard link counts as the file it shares.
pub fn contents(archive: &[u8]) -> BTreeMap<Vec<u8>, &[u8]> {
    let mut found = BTreeMap::new();
    let mut reader = Archive::new(archive);
    for entry in reader.entries().into_iter().flatten().map_while(Result::ok) {
        let content = match entry.header().entry_type() {
            EntryType::Regular => usize::try_from(entry.raw_file_position())
                .ok()
                .and_then(|start| archive.get(start..)?.get(..usize::try_from(entry.size()).ok()?)),
            EntryType::Link => entry.link_name_bytes().and_then(|first| found.get(plain(&first)).copied()),
            _ => None,
        };
        if let Some(content) = content {
            found.insert(plain(&entry.path_bytes()).to_vec(), content);
        }
    }
    found
}

fn plain(mut path: &[u8]) -> &[u8] {
    while let Some(rest) = path.strip_prefix(b"./") {
        path = rest;
    }
    path
}
