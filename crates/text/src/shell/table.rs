//! The programs that only read. `tables/README.md` describes the format.

use std::sync::LazyLock;

use foldhash::HashMap;

const TABLES: &[&str] = &[
    include_str!("tables/text.txt"),
    include_str!("tables/system.txt"),
    include_str!("tables/services.txt"),
    include_str!("tables/packages.txt"),
    include_str!("tables/docker.txt"),
    include_str!("tables/git.txt"),
];
const MARKS: [char; 11] = ['=', '?', '+', '!', '<', '%', '^', '~', '$', '.', '*'];

/// Only names are indexed. An entry is read when it is used, which keeps the first call fast.
static INDEX: LazyLock<HashMap<(&str, &str), Entry>> = LazyLock::new(|| rows().collect());

/// A program, or a verb of one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// Its first name, such as `docker.compose`.
    pub id: &'static str,
    body: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Flag {
    /// With its dashes. For short flags, all that are listed together.
    pub name: &'static str,
    marks: &'static str,
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Mark {
    Value = b'=',
    AttachedValue = b'?',
    SecondValue = b'+',
    Slices = b'!',
    File = b'<',
    Template = b'%',
    Script = b'^',
    Dropped = b'~',
    Secrets = b'$',
    NoContent = b'.',
    Recursive = b'*',
}

/// Each entry under each of its names, with the id of its parent.
pub(super) fn rows() -> impl Iterator<Item = ((&'static str, &'static str), Entry)> {
    let entries = TABLES.iter().flat_map(|table| table.split(";\n")).filter_map(|entry| entry.split_once(':'));
    entries.flat_map(|(names, body)| {
        let id = names.trim_start().split([' ', '\n', ',']).next().unwrap_or_default();
        names.split_ascii_whitespace().flat_map(move |group| {
            let (parent, names) = group.rsplit_once('.').unwrap_or(("", group));
            names.split(',').map(move |name| ((parent, name), Entry { id, body }))
        })
    })
}

pub(super) fn program(name: &str) -> Option<Entry> {
    INDEX.get(&("", name)).copied()
}

impl Entry {
    pub fn verb(self, name: &str) -> Option<Entry> {
        INDEX.get(&(self.id, name)).copied()
    }

    /// They come before the flags.
    pub fn attributes(self) -> impl Iterator<Item = &'static str> {
        self.body.split_ascii_whitespace().take_while(|word| !word.starts_with('-'))
    }

    pub fn is(self, attribute: &str) -> bool {
        self.attributes().any(|word| word == attribute)
    }

    pub fn takes_paths(self) -> bool {
        self.is("files") || self.is("paths")
    }

    pub fn setting(self, name: &str) -> Option<&'static str> {
        self.attributes().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn flags(self) -> impl Iterator<Item = Flag> {
        self.body.split_ascii_whitespace().filter(|word| word.starts_with('-')).map(|word| {
            let name = word.trim_end_matches(MARKS);
            Flag { name, marks: &word[name.len()..] }
        })
    }
}

impl Flag {
    pub fn has(self, mark: Mark) -> bool {
        self.marks.as_bytes().contains(&(mark as u8))
    }
}
