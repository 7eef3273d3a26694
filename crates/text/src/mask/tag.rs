//! The mask that stands in for a secret.

use std::fmt;
use std::ops::Range;

use memchr::memmem;

const OPENING: &str = "<secret:";
const DIGITS: usize = 8;
pub(super) const MASK_LEN: usize = OPENING.len() + DIGITS + 1;

/// Keys the hash behind a [`Tag`], so that a tag cannot be used to test guesses.
#[derive(Clone)]
pub struct TagKey([u8; 32]);

impl TagKey {
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The tag that `value` gets wherever it is masked.
    pub fn tag(&self, value: impl AsRef<[u8]>) -> Tag {
        let [a, b, c, d, ..] = *blake3::keyed_hash(&self.0, value.as_ref()).as_bytes();
        Tag(u32::from_be_bytes([a, b, c, d]))
    }
}

impl fmt::Debug for TagKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TagKey(..)")
    }
}

/// Tells secrets apart without showing them. Displays as the whole mask, `<secret:1a2b3c4d>`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(u32);

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OPENING}{:08x}>", self.0)
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The masks that are present in `text`, in order.
pub fn find_masks(text: &str) -> impl Iterator<Item = (Range<usize>, Tag)> {
    masks_in(text.as_bytes())
}

pub(super) fn masks_in(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Tag)> {
    memmem::find_iter(text, OPENING).filter_map(|at| Some((at..at + MASK_LEN, leading_mask(&text[at..])?)))
}

pub(super) fn contains_mask(text: &[u8]) -> bool {
    memchr::memchr_iter(b'<', text).any(|at| leading_mask(&text[at..]).is_some())
}

/// Whether a mask ends at `at`. What it hides may have been part of the word that follows.
pub(super) fn follows_mask(text: &[u8], at: usize) -> bool {
    at.checked_sub(MASK_LEN).is_some_and(|start| leading_mask(&text[start..]).is_some())
}

pub(super) fn leading_mask(text: &[u8]) -> Option<Tag> {
    let digits = text.get(..MASK_LEN)?.strip_circumfix(OPENING.as_bytes(), b">")?;
    digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?)).map(Tag)
}
