//! Keeps what the query asks for of one source's events.

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::events::Event;
use super::folds::{Fold, Folds, Occurrence, Omitted};
use super::kinds::{Kind, Kinds};
use super::recent::Recent;
use super::shorten::{Detail, shorten};
use super::time::{Nanos, UNTIMED, to_nanos, without_own_stamp};
use super::tokens::hash_bytes;
use super::{Level, Query};

/// Folding this few events would save little and hide their order.
const FEW_REPEATS: u64 = 3;
/// In a log this short, the differences between similar lines are worth their room.
const SHORT_LOG_EVENTS: u64 = 25;

pub struct Store {
    query: Query,
    window: RangeInclusive<Nanos>,
    kinds: Kinds,
    folds: Folds,
    recent: Recent,
    /// With `tail`, the newest events: counts are only known once the last one has come.
    tail: Vec<Occurrence>,
    pub before_tail: Omitted,
    pub events_matched: u64,
}

/// A kind of event, and its events one by one if they read better that way.
pub struct Folded {
    pub fold: Fold,
    pub unfolded: Vec<Fold>,
}

impl Store {
    pub fn new(query: &Query) -> Store {
        Store {
            query: query.clone(),
            window: query.since.map_or(Nanos::MIN, to_nanos)..=query.until.map_or(Nanos::MAX, to_nanos),
            kinds: Kinds::default(),
            folds: Folds::default(),
            recent: Recent::default(),
            tail: Vec::new(),
            before_tail: Omitted::default(),
            events_matched: 0,
        }
    }

    pub fn add(&mut self, event: Event) {
        if !self.matches(&event) {
            return;
        }
        self.events_matched += 1;
        let Event { position, level, text, .. } = event;
        let raw = self.query.raw;
        if !raw && text.trim_ascii_start().is_empty() {
            return;
        }
        let text = if raw { text } else { without_own_stamp(text, position.time) };
        let text_hash = hash_bytes(text.as_bytes());
        let kind = if raw { 0 } else { self.kinds.of(level, text) };
        let occurrence = Occurrence { position, kind, text_hash, level };
        let text = shorten(text, Detail::FULL, self.query.grep.as_ref());
        self.recent.add(&occurrence, &text);
        if !raw {
            self.folds.add(&occurrence, &text);
        }
        if let Some(tail) = self.query.tail {
            self.tail.push(occurrence);
            if self.tail.len() > tail.saturating_add(tail / 4 + 512) {
                self.trim_tail(tail);
            }
        }
    }

    /// The newest `most` events, oldest first. Empty if the query has no `tail`.
    pub fn trim_tail(&mut self, most: usize) -> &[Occurrence] {
        self.tail.sort_unstable_by_key(|event| event.position);
        for event in self.tail.drain(..self.tail.len().saturating_sub(most)) {
            self.before_tail.add(1, event.level, event.position.time);
        }
        if let Some(oldest) = self.tail.first() {
            self.folds.forget_before(oldest.position);
        }
        &self.tail
    }

    /// The newest events, and those that there was no memory for.
    pub fn into_events(mut self) -> (Vec<Fold>, Omitted) {
        self.apply_tail();
        (self.recent.events().map(single).collect(), self.recent.dropped)
    }

    /// Every kind of event, and the events that there was no memory for.
    pub fn into_folds(mut self) -> (Vec<Folded>, Omitted) {
        self.apply_tail();
        let events: u64 = self.folds.by_kind.values().map(|fold| fold.count).sum();
        let mut merged: HashMap<Kind, Folded> = HashMap::default();
        let mut revisions: HashMap<Kind, Kind> = HashMap::default();
        for (kind, fold) in self.folds.by_kind {
            let revised = self.kinds.revised(kind, fold.level, &fold.example);
            revisions.insert(kind, revised);
            match merged.entry(revised) {
                Entry::Occupied(mut entry) => entry.get_mut().fold.absorb(fold),
                Entry::Vacant(entry) => _ = entry.insert(Folded { fold, unfolded: Vec::new() }),
            }
        }
        for (event, text) in self.recent.events() {
            let folded = revisions.get(&event.kind).and_then(|kind| merged.get_mut(kind));
            if let Some(Folded { fold, unfolded }) = folded
                && fold.count > 1
                && (fold.count <= FEW_REPEATS || (fold.varied && events <= SHORT_LOG_EVENTS))
            {
                unfolded.push(single((event, text)));
            }
        }
        let mut folds: Vec<_> = merged.into_values().collect();
        for folded in folds.iter_mut().filter(|f| f.unfolded.len() as u64 != f.fold.count) {
            folded.unfolded.clear();
        }
        (folds, self.folds.evicted)
    }

    fn apply_tail(&mut self) {
        if self.query.tail.is_some() {
            self.folds.recount(&self.tail);
            self.recent.restrict_to(&self.tail);
        }
    }

    fn matches(&self, event: &Event) -> bool {
        // Some log drivers ignore the window that the Engine was asked for.
        let time = event.position.time;
        (time == UNTIMED || self.window.contains(&time))
            && event.level >= self.query.level.unwrap_or(Level::Debug)
            && self.query.grep.as_ref().is_none_or(|grep| match event.lines {
                1 => grep.is_match(event.text),
                _ => event.text.split('\n').any(|line| grep.is_match(line)),
            })
    }
}

fn single((event, text): (&Occurrence, &str)) -> Fold {
    Fold::single(event.level, event.position, text.to_owned())
}
