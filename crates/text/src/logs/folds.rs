//! One count and one example for each kind of event, in bounded memory.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Level;
use super::kinds::Kind;
use super::time::{Nanos, Position};

const MOST_FOLDS: usize = 3500;
const MOST_EXAMPLE_BYTES: usize = 1536 * 1024;

/// All that is needed to count an event.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub position: Position,
    pub kind: Kind,
    pub text_hash: u32,
    pub level: Level,
}

#[derive(Clone)]
pub struct Fold {
    pub level: Level,
    pub count: u64,
    pub first: Position,
    pub last: Position,
    /// The newest event, so that it lies inside any tail that the kind is part of.
    pub example: String,
    /// Whether the events' texts differ.
    pub varied: bool,
    text_hash: u32,
}

/// Events that a report does not show.
#[derive(Clone, Copy, Default)]
pub struct Omitted {
    pub events: u64,
    pub errors: u64,
    pub newest: Option<Nanos>,
}

#[derive(Default)]
pub struct Folds {
    pub by_kind: HashMap<Kind, Fold>,
    pub evicted: Omitted,
    example_bytes: usize,
}

impl Omitted {
    pub fn add(&mut self, events: u64, level: Level, newest: Nanos) {
        let errors = if level == Level::Error { events } else { 0 };
        self.merge(Omitted { events, errors, newest: Some(newest) });
    }

    pub fn merge(&mut self, other: Omitted) {
        self.events += other.events;
        self.errors += other.errors;
        self.newest = self.newest.max(other.newest);
    }
}

impl Fold {
    pub fn single(level: Level, position: Position, example: String) -> Fold {
        let (first, last) = (position, position);
        Fold { level, count: 1, first, last, example, varied: false, text_hash: 0 }
    }

    pub fn absorb(&mut self, other: Fold) {
        self.count += other.count;
        self.varied |= other.varied || other.text_hash != self.text_hash;
        self.first = self.first.min(other.first);
        if other.last > self.last {
            (self.last, self.example) = (other.last, other.example);
        }
    }

    fn count_in(&mut self, event: &Occurrence) {
        if self.count == 0 {
            (self.first, self.text_hash, self.varied) = (event.position, event.text_hash, false);
        }
        self.count += 1;
        self.varied |= event.text_hash != self.text_hash;
        self.first = self.first.min(event.position);
    }
}

impl Folds {
    pub fn add(&mut self, event: &Occurrence, text: &str) {
        let fold = self
            .by_kind
            .entry(event.kind)
            .or_insert_with(|| Fold { count: 0, ..Fold::single(event.level, event.position, String::new()) });
        fold.count_in(event);
        if event.position >= fold.last {
            fold.last = event.position;
            self.example_bytes -= fold.example.capacity();
            text.clone_into(&mut fold.example);
            self.example_bytes += fold.example.capacity();
        }
        if self.by_kind.len() > MOST_FOLDS || self.example_bytes > MOST_EXAMPLE_BYTES {
            self.evict();
        }
    }

    /// Drops the kinds that have not occurred since `oldest`.
    pub fn forget_before(&mut self, oldest: Position) {
        self.by_kind.retain(|_, fold| fold.last >= oldest);
        self.example_bytes = self.by_kind.values().map(|fold| fold.example.capacity()).sum();
    }

    /// Counts again, from these events alone.
    pub fn recount(&mut self, events: &[Occurrence]) {
        self.evicted = Omitted::default();
        self.by_kind.values_mut().for_each(|fold| fold.count = 0);
        for event in events {
            match self.by_kind.get_mut(&event.kind) {
                Some(fold) => fold.count_in(event),
                None => self.evicted.add(1, event.level, event.position.time),
            }
        }
        self.by_kind.retain(|_, fold| fold.count > 0);
    }

    /// Frees a third of the room at once, so that the cost per event stays constant.
    fn evict(&mut self) {
        let mut ranked: Vec<_> =
            self.by_kind.iter().map(|(&kind, fold)| (fold.level, fold.last, kind, fold.example.capacity())).collect();
        ranked.sort_unstable_by_key(|&(level, last, ..)| Reverse((level, last)));
        self.example_bytes = 0;
        for (rank, (.., kind, bytes)) in ranked.into_iter().enumerate() {
            if rank < MOST_FOLDS / 3 * 2 && self.example_bytes < MOST_EXAMPLE_BYTES / 3 * 2 {
                self.example_bytes += bytes;
            } else if let Some(fold) = self.by_kind.remove(&kind) {
                self.evicted.add(fold.count, fold.level, fold.last.time);
            }
        }
    }
}
