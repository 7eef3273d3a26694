//! Why a change cannot be made.

use super::miss::Nearest;
use crate::mask::Tag;

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    NothingToFind,
    NoMatch(Option<Nearest>),
    /// With the lines of the first few matches.
    Ambiguous {
        count: usize,
        lines: Vec<usize>,
    },
    SplitsMask {
        line: usize,
    },
    /// The mask is from another file or key.
    Misplaced(Tag),
    /// The key now holds another secret.
    Stale(Tag),
    /// The secret on this line would no longer be masked.
    Exposes {
        line: usize,
    },
    /// There is no telling which bytes a U+FFFD in this word stands for.
    Lossy {
        word: String,
    },
    TooLarge,
}
