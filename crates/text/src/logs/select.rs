//! Chooses what fits in the budget.

use std::cmp::Reverse;

use super::Level;
use super::folds::Omitted;
use super::layout::{DATE_LINE_LEN, Entry, Layout, Written, day};
use super::shorten::Detail;

pub struct Selection<'a> {
    layout: &'a Layout<'a>,
    room: usize,
    days: Vec<i64>,
    pub shown: Vec<Written>,
    pub omitted: Omitted,
}

impl<'a> Selection<'a> {
    fn new(layout: &'a Layout, room: usize) -> Selection<'a> {
        Selection { layout, room, days: Vec::new(), shown: Vec::new(), omitted: Omitted::default() }
    }

    /// Every entry in full, if they all fit.
    pub fn all<'e>(
        layout: &'a Layout,
        entries: impl IntoIterator<Item = &'e Entry>,
        budget: usize,
    ) -> Option<Selection<'a>> {
        let mut selection = Selection::new(layout, budget);
        entries.into_iter().all(|entry| selection.try_add(entry, Detail::FULL)).then_some(selection)
    }

    /// The newest entries, with no hole between them.
    pub fn newest(layout: &'a Layout, mut entries: Vec<Entry>, budget: usize) -> Selection<'a> {
        entries.sort_unstable_by_key(newest_first);
        let mut selection = Selection::new(layout, budget);
        let detail = selection.best_detail(&entries, budget);
        selection.fill(&entries, detail.unwrap_or(Detail::FULL.at_most((budget / 4).max(400))));
        selection
    }

    /// Errors and then warnings, the rarest first; then the newest of the rest.
    pub fn worst_first(layout: &'a Layout, entries: Vec<Entry>, budget: usize) -> Selection<'a> {
        let (mut problems, mut routine): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.fold.level >= Level::Warn);
        problems.sort_unstable_by_key(|e| (Reverse(e.fold.level), e.fold.count, newest_first(e)));
        routine.sort_unstable_by_key(newest_first);

        let mut selection = Selection::new(layout, budget);
        // Long traces give way a little, so that there is some context around them.
        let context: usize = routine.iter().map(|entry| entry.fold.example.len() + 64).sum();
        let detail = selection.best_detail(&problems, budget - context.min(budget / 5));
        selection.fill(&problems, detail.unwrap_or(Detail::LEAST));
        let detail = selection.best_detail(&routine, selection.room);
        selection.fill(&routine, detail.unwrap_or(Detail::BRIEF));
        selection
    }

    /// The most detail at which all of `entries` fit in `room`.
    fn best_detail(&self, entries: &[Entry], room: usize) -> Option<Detail> {
        Detail::DESCENDING.into_iter().find(|&detail| {
            let mut trial = Selection { days: self.days.clone(), ..Selection::new(self.layout, room) };
            entries.iter().all(|entry| trial.try_add(entry, detail))
        })
    }

    /// Adds entries until one does not fit, and counts the rest as omitted.
    fn fill(&mut self, entries: &[Entry], detail: Detail) {
        let added = entries
            .iter()
            .take_while(|entry| {
                // Under a tiny budget, a little of one entry is better than nothing.
                self.try_add(entry, detail)
                    || (self.shown.is_empty() && self.try_add(entry, detail.at_most(self.room / 2)))
            })
            .count();
        for Entry { fold, .. } in &entries[added..] {
            self.omitted.add(fold.count, fold.level, fold.last.time);
        }
    }

    fn try_add(&mut self, entry: &Entry, detail: Detail) -> bool {
        let written = self.layout.write(entry, detail);
        let new_day = day(entry.fold.first.time).filter(|day| !self.days.contains(day));
        let cost = written.text.len() + new_day.map_or(0, |_| DATE_LINE_LEN);
        let Some(room) = self.room.checked_sub(cost) else { return false };
        self.room = room;
        self.days.extend(new_day);
        self.shown.push(written);
        true
    }
}

fn newest_first(entry: &Entry) -> Reverse<(i64, usize, u64)> {
    Reverse((entry.fold.last.time, entry.source, entry.fold.last.line))
}
