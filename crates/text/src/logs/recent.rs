//! The newest events word for word, in bounded memory.

use std::ops::Range;

use super::folds::{Occurrence, Omitted};
use super::time::Position;

/// Several times what a reply holds.
const KEPT_BYTES: usize = 256 * 1024;
const ENTRY_BYTES: usize = size_of::<(Occurrence, Range<usize>)>();

#[derive(Default)]
pub struct Recent {
    entries: Vec<(Occurrence, Range<usize>)>,
    text: String,
    newest_dropped: Option<Position>,
    pub dropped: Omitted,
}

impl Recent {
    pub fn add(&mut self, event: &Occurrence, text: &str) {
        // A trace that closed late must not leave a hole between itself and the newest lines.
        if Some(event.position) < self.newest_dropped {
            return self.dropped.add(1, event.level, event.position.time);
        }
        self.entries.push((*event, self.text.len()..self.text.len() + text.len()));
        self.text.push_str(text);
        if self.text.len() + self.entries.len() * ENTRY_BYTES > 3 * KEPT_BYTES {
            self.drop_oldest();
        }
    }

    /// In no particular order.
    pub fn events(&self) -> impl Iterator<Item = (&Occurrence, &str)> {
        self.entries.iter().map(|(event, span)| (event, &self.text[span.clone()]))
    }

    /// Forgets all but `tail`, the newest events in order.
    pub fn restrict_to(&mut self, tail: &[Occurrence]) {
        let oldest = tail.first().map(|event| event.position);
        self.entries.retain(|(event, _)| oldest.is_some_and(|oldest| event.position >= oldest));
        self.dropped = Omitted::default();
        for event in tail.iter().take_while(|event| Some(event.position) <= self.newest_dropped) {
            self.dropped.add(1, event.level, event.position.time);
        }
    }

    fn drop_oldest(&mut self) {
        self.entries.sort_by_key(|(event, _)| event.position);
        let mut bytes = 0;
        let newest_unfit = self.entries.iter().rposition(|(_, span)| {
            bytes += span.len() + ENTRY_BYTES;
            bytes > KEPT_BYTES
        });
        for (event, _) in self.entries.drain(..newest_unfit.map_or(0, |index| index + 1)) {
            self.dropped.add(1, event.level, event.position.time);
            self.newest_dropped = Some(event.position);
        }
        let mut kept = String::with_capacity(KEPT_BYTES);
        for (_, span) in &mut self.entries {
            let start = kept.len();
            kept.push_str(&self.text[span.clone()]);
            *span = start..kept.len();
        }
        self.text.clone_from(&kept);
    }
}
