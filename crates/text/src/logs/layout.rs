//! How the entries of a report are written.

use std::fmt::Write;

use jiff::tz::Offset;
use regex::Regex;

use super::folds::Fold;
use super::shorten::{Detail, shorten};
use super::time::{DAY, Nanos, Position, SECOND, UNTIMED, to_timestamp};

pub const DATE_LINE_LEN: usize = "2026-03-09 (UTC)\n".len();

/// One event, or several folded into one, and the index of its source.
pub struct Entry {
    pub source: usize,
    pub fold: Fold,
}

/// An entry as it will be shown.
pub struct Written {
    pub first: Position,
    pub source: usize,
    pub text: String,
}

pub struct Layout<'a> {
    pub sources: &'a [String],
    pub grep: Option<&'a Regex>,
}

impl Layout<'_> {
    pub fn write(&self, Entry { source, fold }: &Entry, detail: Detail) -> Written {
        let mut text = String::with_capacity(fold.example.len().min(detail.event) + 64);
        if fold.first.time != UNTIMED {
            push_clock(&mut text, fold.first.time);
            text.push(' ');
        }
        for (index, line) in shorten(&fold.example, detail, self.grep).split('\n').enumerate() {
            if self.sources.len() > 1 {
                text.push_str(&self.sources[*source]);
                text.push_str(" | ");
            }
            if index == 0 && fold.count > 1 {
                push_repeats(&mut text, fold);
            }
            text.push_str(line);
            text.push('\n');
        }
        Written { first: fold.first, source: *source, text }
    }
}

/// Days since 1970.
pub fn day(time: Nanos) -> Option<i64> {
    (time != UNTIMED).then(|| time.div_euclid(DAY))
}

/// Puts entries in time order, with a date line wherever the day changes.
pub fn assemble(mut entries: Vec<Written>) -> String {
    entries.sort_unstable_by_key(|entry| (entry.first.time, entry.source, entry.first.line));
    let (mut text, mut current_day) = (String::new(), None);
    for entry in entries {
        if day(entry.first.time) != current_day {
            current_day = day(entry.first.time);
            push_date(&mut text, entry.first.time);
            text.push_str(" (UTC)\n");
        }
        text.push_str(&entry.text);
    }
    text
}

fn push_repeats(text: &mut String, fold: &Fold) {
    _ = write!(text, "({}x", fold.count);
    if fold.last.time != UNTIMED {
        text.push_str(", last ");
        if day(fold.last.time) != day(fold.first.time) {
            push_date(text, fold.last.time);
            text.push(' ');
        }
        push_clock(text, fold.last.time);
    }
    text.push_str(if fold.varied { ", one of several) " } else { ") " });
}

fn push_date(text: &mut String, time: Nanos) {
    _ = write!(text, "{}", Offset::UTC.to_datetime(to_timestamp(time)).date());
}

fn push_clock(text: &mut String, time: Nanos) {
    let seconds = time.rem_euclid(DAY) / SECOND;
    _ = write!(text, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}
