//! Chooses which of a command's output a reply shows.

use std::ops::Range;

use quaymaster_model::Result;
use quaymaster_model::answer::{BUDGET, LARGE_BUDGET};
use quaymaster_model::operation::Operation;
use quaymaster_model::plan::Subject;
use quaymaster_text::fit::shorten;

use crate::Engine;
use crate::journal::{Durability, Piece};

/// Room for the fields around the output.
const FRAME: usize = 2_000;

#[derive(Default)]
pub struct Shown {
    pub text: Option<String>,
    pub cut: Option<String>,
}

impl Engine {
    /// The listed tool that gives more of a command's output.
    pub(crate) fn output_tool(&self) -> &'static str {
        if self.listed_tools().any(|tool| tool.name == "check_process") { "check_process" } else { "get_operation" }
    }

    /// A page, or else both ends of what the caller has not seen. While a command runs, what its
    /// caller is shown counts as seen; the last part can be read again and again.
    pub(crate) async fn output_of(
        &self,
        operation: &Operation,
        page: Option<(u64, u64)>,
        is_own: bool,
    ) -> Result<Shown> {
        let Some(job) = &operation.job else { return Ok(Shown::default()) };
        // A stack's result says what came of it, and Compose's chatter says no more.
        if page.is_none() && operation.state.is_final() && matches!(operation.subject, Subject::Stack(_)) {
            return Ok(Shown::default());
        }
        if operation.is_forgotten {
            return Ok(Shown { text: None, cut: Some("Its output has been cleaned away.".to_owned()) });
        }
        let has_room = operation.is_process && operation.error.is_none();
        let budget = if has_room { LARGE_BUDGET } else { BUDGET / 2 } - FRAME - job.unfinished.len().min(FRAME);
        let (id, total) = (operation.id.clone(), operation.lines);
        let reading = self.journal.read(move |tx| {
            let heard = if is_own { tx.get(&id)?.lines_heard.min(total) } else { 0 };
            let wanted =
                page.map_or(heard..total, |(first, most)| first.min(total)..first.saturating_add(most).min(total));
            let start = tx.output(&id, wanted.clone(), false, budget)?;
            let is_all = lines(&start, &wanted).last().is_none_or(|(number, _)| number + 1 == wanted.end);
            let end = if is_all || page.is_some() { Vec::new() } else { tx.output(&id, wanted.clone(), true, budget)? };
            Ok((wanted, start, end))
        });
        let (wanted, start, end) = reading.await?;
        let tool = self.output_tool();
        let (mut text, cut) = match page {
            Some(_) => {
                let (text, next) = take(lines(&start, &wanted), budget, wanted.start);
                (text, (next < total).then(|| format!("{total} lines in all; {tool} with offset={next} goes on.")))
            }
            None => both_ends(&start, if end.is_empty() { &start } else { &end }, &wanted, budget, tool),
        };
        if page.is_none() && !operation.state.is_final() {
            text += &shorten(&job.unfinished, FRAME);
            if is_own && !wanted.is_empty() {
                self.journal.update(&operation.id, Durability::Crash, move |stored| stored.lines_heard = total).await?;
            }
        }
        let has_seen_all = page.is_none() && wanted.is_empty() && total > 0 && text.is_empty();
        let cut = cut.or(has_seen_all.then(|| format!("No new output; {tool} with offset=0 shows all {total} lines.")));
        Ok(Shown { text: Some(text), cut })
    }
}

fn lines<'a>(pieces: &'a [Piece], wanted: &'a Range<u64>) -> impl Iterator<Item = (u64, &'a str)> {
    pieces
        .iter()
        .flat_map(|piece| (piece.first_line..).zip(piece.text.split_inclusive('\n')))
        .filter(|(number, _)| wanted.contains(number))
}

/// Lines until the budget is spent, and the number of the first that was not taken.
fn take<'a>(lines: impl Iterator<Item = (u64, &'a str)>, budget: usize, mut next: u64) -> (String, u64) {
    let mut text = String::new();
    for (number, line) in lines {
        if !text.is_empty() && text.len() + line.len() > budget {
            break;
        }
        if number > next {
            text += &format!("[... {} lines were not kept ...]\n", number - next);
        }
        text += &shorten(line, budget);
        next = number + 1;
    }
    (text, next)
}

fn both_ends(
    start: &[Piece],
    end: &[Piece],
    wanted: &Range<u64>,
    budget: usize,
    tool: &str,
) -> (String, Option<String>) {
    let (whole, next) = take(lines(start, wanted), budget, wanted.start);
    if next >= wanted.end {
        return (whole, None);
    }
    // The end usually says how it went, so it gets the larger part.
    let (head, head_end) = take(lines(start, wanted), budget / 4, wanted.start);
    let later: Vec<(u64, &str)> = lines(end, wanted)
        .filter(|(number, _)| *number >= head_end.max(wanted.end.saturating_sub(budget as u64)))
        .collect();
    let mut room = budget - head.len();
    let fitting = later
        .iter()
        .rev()
        .take_while(|(_, line)| room.checked_sub(line.len()).inspect(|&left| room = left).is_some())
        .count();
    let tail = &later[later.len().saturating_sub(fitting.max(1))..];
    let tail_start = tail.first().map_or(wanted.end, |(number, _)| *number);
    let (tail, _) = take(tail.iter().copied(), budget - head.len(), tail_start);
    let left_out = tail_start - head_end;
    (
        format!("{head}[... {left_out} lines ...]\n{tail}"),
        Some(format!("{left_out} lines are left out; {tool} with offset={head_end} shows those that are kept.")),
    )
}
