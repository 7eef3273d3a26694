//! Lists of words, kept as plain data.

use std::sync::OnceLock;

const LONGEST_WORD: usize = 32;

/// Lower-case words separated by white space, indexed on first use.
pub(super) struct WordSet {
    words: &'static str,
    index: OnceLock<foldhash::HashSet<&'static [u8]>>,
}

impl WordSet {
    pub const fn new(words: &'static str) -> Self {
        Self { words, index: OnceLock::new() }
    }

    /// Ignores ASCII case.
    pub fn contains(&self, word: &[u8]) -> bool {
        let mut buffer = [0; LONGEST_WORD];
        let Some(lowered) = buffer.get_mut(..word.len()) else { return false };
        lowered.copy_from_slice(word);
        lowered.make_ascii_lowercase();
        self.index.get_or_init(|| self.words.split_ascii_whitespace().map(str::as_bytes).collect()).contains(&*lowered)
    }
}
