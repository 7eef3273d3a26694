//! Finds the short strings near which a secret can be.

use std::sync::LazyLock;

use super::tokens::{self, Shape};
use super::{commands, names};
use crate::mask::bytes::starts_with_any_case;

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Name,
    Program,
    Token(&'static Shape),
    Url,
    GoAddress,
    SqlIdentified,
}

const HEAD: usize = 3;
const GROUPS: usize = u64::BITS as usize;

/// Each anchor belongs to one of 64 groups. For each of an anchor's first bytes, a table gives the
/// groups that allow a byte there, so three lookups rule out an offset. Unlike an automaton, this
/// takes microseconds to build, and no lookup waits for the one before it.
struct Index {
    groups_allowing: [[u64; 256]; HEAD],
    groups: Vec<Vec<(&'static str, Anchor)>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut anchors = vec![
        ("://", Anchor::Url),
        ("@tcp(", Anchor::GoAddress),
        ("@unix(", Anchor::GoAddress),
        ("identified ", Anchor::SqlIdentified),
    ];
    anchors.extend(names::STEMS.split(' ').map(|stem| (stem, Anchor::Name)));
    anchors.extend(commands::program_stems().map(|stem| (stem, Anchor::Program)));
    anchors.extend(tokens::prefixes().map(|(prefix, shape)| (prefix, Anchor::Token(shape))));
    Index::new(anchors)
});

impl Index {
    fn new(mut anchors: Vec<(&'static str, Anchor)>) -> Self {
        // Anchors that start alike share a group, which keeps false alarms rare.
        let start = |text: &str| [0, 1].map(|at| text.as_bytes()[at].to_ascii_lowercase());
        anchors.sort_by_key(|(text, _)| start(text));
        let mut index = Self { groups_allowing: [[0; 256]; HEAD], groups: vec![Vec::new(); GROUPS] };
        for (number, alike) in anchors.chunk_by(|a, b| start(a.0) == start(b.0)).enumerate() {
            alike.iter().for_each(|&(text, anchor)| index.insert(number % GROUPS, text, anchor));
        }
        index
    }

    fn insert(&mut self, group: usize, text: &'static str, anchor: Anchor) {
        self.groups[group].push((text, anchor));
        for (offset, table) in self.groups_allowing.iter_mut().enumerate() {
            let Some(&byte) = text.as_bytes().get(offset) else {
                table.iter_mut().for_each(|groups| *groups |= 1 << group);
                continue;
            };
            table[usize::from(byte)] |= 1 << group;
            if ignores_case(anchor) {
                table[usize::from(byte.to_ascii_uppercase())] |= 1 << group;
            }
        }
    }

    /// The next offset at which an anchor may start, with the groups that it may belong to.
    fn next_candidate(&self, text: &[u8], from: usize) -> Option<(usize, u64)> {
        let [first, second, third] = &self.groups_allowing;
        text.get(from..)?.array_windows().enumerate().find_map(|(offset, &[a, b, c])| {
            let groups = first[usize::from(a)] & second[usize::from(b)] & third[usize::from(c)];
            (groups != 0).then_some((from + offset, groups))
        })
    }
}

fn ignores_case(anchor: Anchor) -> bool {
    matches!(anchor, Anchor::Name | Anchor::SqlIdentified)
}

/// Calls `visit` with the offset of every anchor, in order.
pub(super) fn for_each(text: &[u8], mut visit: impl FnMut(usize, Anchor)) {
    let index = &*INDEX;
    let mut from = 0;
    while let Some((at, mut groups)) = index.next_candidate(text, from) {
        while groups != 0 {
            for &(wanted, anchor) in &index.groups[groups.trailing_zeros() as usize] {
                let here = &text[at..];
                if starts_with_any_case(here, wanted) && (ignores_case(anchor) || here.starts_with(wanted.as_bytes())) {
                    visit(at, anchor);
                }
            }
            groups &= groups - 1;
        }
        from = at + 1;
    }
}
