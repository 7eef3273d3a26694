//! Puts back the bytes behind U+FFFD in lines that changed.

use std::ops::Range;

use foldhash::HashMap;

use super::refusal::Refusal;
use super::view::{LOSSY, Region, View};

const LONGEST_QUOTED: usize = 40;

/// The bytes behind each word with a U+FFFD in the lines that are being replaced.
pub(super) enum LossyWords<'v> {
    /// The file is valid UTF-8, so U+FFFD means itself.
    None,
    /// The new lines have the same words in the same order.
    InOrder(std::vec::IntoIter<&'v [u8]>),
    /// Nothing for words that look alike but differ in their bytes.
    ByLook(HashMap<&'v str, Option<&'v [u8]>>),
}

impl<'v> LossyWords<'v> {
    pub fn new<'r>(
        view: &'v View<'v>,
        old: impl Iterator<Item = &'r Region>,
        new: impl Iterator<Item = &'r str>,
    ) -> Self {
        if !view.is_lossy() {
            return Self::None;
        }
        let (mut looks, mut bytes) = (Vec::new(), Vec::new());
        for line in old {
            let (mut cursor, start) = (view.cursor(line), line.shown.start);
            for word in lossy_words(&view.text[line.shown.clone()]) {
                let word = cursor.region(start + word.start..start + word.end);
                looks.push(&view.text[word.shown]);
                bytes.push(&view.source[word.source]);
            }
        }
        if new.flat_map(|line| lossy_words(line).map(move |word| &line[word])).eq(looks.iter().copied()) {
            return Self::InOrder(bytes.into_iter());
        }
        let mut by_look = HashMap::default();
        for (look, bytes) in looks.into_iter().zip(bytes) {
            by_look.entry(look).or_insert(Some(bytes)).take_if(|earlier| *earlier != bytes);
        }
        Self::ByLook(by_look)
    }

    pub fn restore(&mut self, text: &str, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let mut copied = 0;
        for word in lossy_words(text) {
            let look = &text[word.clone()];
            let bytes = match self {
                Self::None => break,
                Self::InOrder(words) => words.next(),
                Self::ByLook(words) => words.get(look).copied().flatten(),
            };
            let bytes = bytes.ok_or_else(|| Refusal::Lossy { word: look.chars().take(LONGEST_QUOTED).collect() })?;
            out.extend_from_slice(&text.as_bytes()[copied..word.start]);
            out.extend_from_slice(bytes);
            copied = word.end;
        }
        out.extend_from_slice(&text.as_bytes()[copied..]);
        Ok(())
    }
}

fn lossy_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER;
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = done + text[done..].find(LOSSY)?;
        let start = done + text[done..at].trim_end_matches(is_in_word).len();
        done = text.len() - text[at..].trim_start_matches(is_in_word).len();
        Some(start..done)
    })
}
