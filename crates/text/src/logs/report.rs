//! Merges the sources into one report, and says what it leaves out.

use std::collections::BinaryHeap;

use super::folds::Omitted;
use super::layout::{Entry, Layout, Written, assemble};
use super::reader::{Log, Reader};
use super::select::Selection;
use super::store::{Folded, Store};
use super::time::{UNTIMED, to_timestamp};
use super::{Query, Report};

/// Merges the readers' logs in time order, in at most `budget_bytes` of text.
/// `query` is the one that the readers were made with.
pub fn report(readers: Vec<Reader>, query: &Query, budget_bytes: usize) -> Report {
    let mut logs: Vec<Log> = readers.into_iter().map(Reader::finish).collect();
    if let Some(tail) = query.tail {
        share_tail(&mut logs, tail);
    }

    let mut report = Report::default();
    let (mut before_tail, mut broken_off) = (Omitted::default(), Vec::new());
    let (mut sources, mut stores) = (Vec::new(), Vec::new());
    let several = logs.len() > 1;
    for log in logs {
        report.lines_read += log.lines_read;
        let prefix = if several { format!("{}: ", log.source) } else { String::new() };
        report.engine_errors.extend(log.engine_errors.iter().map(|e| format!("{prefix}{e}")));
        before_tail.merge(log.store.before_tail);
        if log.broken_off {
            broken_off.push(log.source.clone());
        }
        sources.push(log.source);
        stores.push(log.store);
    }

    let layout = Layout { sources: &sources, grep: query.grep.as_ref() };
    let select = if query.raw { select_raw } else { select_folded };
    let (selection, evicted) = select(&layout, stores, budget_bytes);
    report.cut = describe_cut(&selection, evicted, before_tail, &broken_off);
    report.text = assemble(selection.shown);
    report
}

/// Leaves each source its share of the newest `tail` events.
fn share_tail(logs: &mut [Log], tail: usize) {
    let tails: Vec<_> = logs.iter_mut().map(|log| log.store.trim_tail(tail)).collect();
    let next =
        |source: usize, taken: usize| tails[source].iter().nth_back(taken).map(|event| (event.position.time, source));
    let mut shares = vec![0; tails.len()];
    let mut newest: BinaryHeap<_> = (0..tails.len()).filter_map(|source| next(source, 0)).collect();
    for _ in 0..tail {
        let Some((_, source)) = newest.pop() else { break };
        shares[source] += 1;
        newest.extend(next(source, shares[source]));
    }
    for (log, share) in logs.iter_mut().zip(shares) {
        log.store.trim_tail(share);
    }
}

fn select_raw<'a>(layout: &'a Layout, stores: Vec<Store>, budget: usize) -> (Selection<'a>, Omitted) {
    let (mut entries, mut dropped) = (Vec::new(), Omitted::default());
    for (source, store) in stores.into_iter().enumerate() {
        let (events, lost) = store.into_events();
        entries.extend(events.into_iter().map(|fold| Entry { source, fold }));
        dropped.merge(lost);
    }
    let mut selection = Selection::newest(layout, entries, budget);
    // These are older than any that were kept, so to the reader they simply did not fit.
    selection.omitted.merge(dropped);
    (selection, Omitted::default())
}

fn select_folded<'a>(layout: &'a Layout, stores: Vec<Store>, budget: usize) -> (Selection<'a>, Omitted) {
    let (mut kinds, mut evicted) = (Vec::new(), Omitted::default());
    for (source, store) in stores.into_iter().enumerate() {
        let (folds, lost) = store.into_folds();
        evicted.merge(lost);
        for Folded { fold, unfolded } in folds {
            let unfolded: Vec<_> = unfolded.into_iter().map(|fold| Entry { source, fold }).collect();
            kinds.push((Entry { source, fold }, unfolded));
        }
    }
    let like_the_log = kinds.iter().flat_map(
        |(folded, unfolded)| {
            if unfolded.is_empty() { std::slice::from_ref(folded) } else { unfolded }
        },
    );
    let selection = Selection::all(layout, like_the_log, budget)
        .unwrap_or_else(|| Selection::worst_first(layout, kinds.into_iter().map(|(entry, _)| entry).collect(), budget));
    (selection, evicted)
}

fn describe_cut(
    selection: &Selection,
    evicted: Omitted,
    before_tail: Omitted,
    broken_off: &[String],
) -> Option<String> {
    let (mut reasons, mut all) = (Vec::new(), Omitted::default());
    for (omitted, why) in [(selection.omitted, "over the size limit"), (evicted, "of too many different kinds to keep")]
    {
        if omitted.events > 0 {
            let errors = match omitted.errors {
                0 => String::new(),
                errors => format!(" ({})", counted(errors, "error")),
            };
            reasons.push(format!("{}{errors} {why}", counted(omitted.events, "event")));
            all.merge(omitted);
        }
    }
    // The Engine was asked for little more than the tail, so their number is not known.
    if before_tail.events > 0 {
        reasons.push("what came before the tail".to_owned());
        all.merge(before_tail);
    }
    let mut sentences = Vec::new();
    if !reasons.is_empty() {
        sentences.push(format!("Left out: {}.", reasons.join("; ")));
        sentences.push(match page_back_time(all, &selection.shown) {
            Some(until) => format!("Narrow with grep or level, or page back with until={until}"),
            None => "Narrow with grep or level.".to_owned(),
        });
    }
    if !broken_off.is_empty() {
        let sources = broken_off.join(", ");
        sentences.insert(0, format!("The log of {sources} broke off; later lines may be missing."));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Just before the next entry shown, so that the later lines of an omitted trace are included.
fn page_back_time(omitted: Omitted, shown: &[Written]) -> Option<jiff::Timestamp> {
    let newest = omitted.newest.filter(|&time| time != UNTIMED)?;
    let next = shown.iter().map(|entry| entry.first.time).filter(|&time| time >= newest).min();
    let trace_end = newest.saturating_add(super::events::LONGEST_PAUSE);
    Some(to_timestamp(next.map_or(newest, |next| next.saturating_sub(1).clamp(newest, trace_end))))
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
