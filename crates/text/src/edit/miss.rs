//! Finds the text that a failed match probably meant, in time linear in the file.

use foldhash::HashMap;

use super::excerpt::excerpt;

const MOST_LINES_SHOWN: usize = 6;
const LONGEST_SHOWN: usize = 200;
/// How much of a line is compared with every line of the file.
const LONGEST_SAMPLE: usize = 400;

#[derive(Debug, PartialEq, Eq)]
pub struct Nearest {
    /// The number of the first of `lines`, counted from 1.
    pub first_line: usize,
    pub lines: Vec<String>,
    /// A sentence about the first character that differs.
    pub difference: String,
}

pub(super) fn nearest(text: &str, old: &str) -> Option<Nearest> {
    let lines: Vec<&str> = text.split('\n').collect();
    let wanted: Vec<&str> = old.split('\n').collect();
    let start = start_by_lines(&lines, &wanted).or_else(|| start_by_letters(&lines, &wanted))?;
    let (differing, column, difference) = wanted.iter().enumerate().find_map(|(nth, wanted_line)| {
        let Some(line) = lines.get(start + nth) else {
            return Some((lines.len() - 1, 0, "The file ends here, and old_string goes on.".to_owned()));
        };
        let (column, rest) = compare(line, wanted_line, nth == 0);
        let is_last = nth + 1 == wanted.len();
        if rest.is_empty() && (is_last || column == line.len()) {
            return None;
        }
        let (number, has, wants) = (start + nth + 1, describe(&line[column..]), describe(rest));
        Some((start + nth, column, format!("Line {number} has {has} where old_string has {wants}.")))
    })?;
    let first = differing.saturating_sub(MOST_LINES_SHOWN / 2).max(start);
    let shown = (first..(start + wanted.len()).min(lines.len())).take(MOST_LINES_SHOWN);
    let focus = |at: usize| if at == differing { column } else { 0 };
    let lines = shown.map(|at| excerpt(lines[at], focus(at), LONGEST_SHOWN).into_owned()).collect();
    Some(Nearest { first_line: first + 1, lines, difference })
}

/// Each line that is the same but for spacing votes for where the text would start.
fn start_by_lines(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let squeeze = |line: &str| line.bytes().filter(u8::is_ascii_graphic).collect::<Vec<u8>>();
    let positions: HashMap<_, _> = wanted.iter().enumerate().rev().map(|(nth, line)| (squeeze(line), nth)).collect();
    let mut votes = vec![0; lines.len()];
    for (at, line) in lines.iter().enumerate() {
        let line = squeeze(line);
        if let Some(start) = positions.get(&line).and_then(|&nth| at.checked_sub(nth)) {
            votes[start] += line.len();
        }
    }
    // A lone brace in common says nothing.
    let enough = positions.keys().map(Vec::len).sum::<usize>() / 4;
    best(votes.into_iter()).filter(|&(_, votes)| votes > enough).map(|(start, _)| start)
}

/// Looks for the line that shares the most runs of three bytes with the longest wanted line.
fn start_by_letters(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let (nth, _) = best(wanted.iter().map(|line| line.trim().len()))?;
    let sample = wanted[nth].trim().as_bytes();
    let runs = sample[..sample.len().min(LONGEST_SAMPLE)].array_windows::<3>();
    let slot = |run: &[u8; 3]| run.iter().fold(0, |slot, byte| slot * 41 + usize::from(byte | 0x20)) & 0xffff;
    // For each wanted run, the last line that it was counted in.
    let mut counted = vec![None; 1 << 16];
    runs.for_each(|run| counted[slot(run)] = Some(usize::MAX));
    let all = counted.iter().flatten().count();
    let scores = lines.iter().enumerate().map(|(at, line)| {
        let is_new = |run: &&[u8; 3]| counted[slot(run)].as_mut().is_some_and(|last| std::mem::replace(last, at) != at);
        line.as_bytes().array_windows().filter(is_new).count()
    });
    let (at, _) = best(scores).filter(|&(_, shared)| shared > 0 && shared * 3 >= all)?;
    at.checked_sub(nth)
}

/// The first of the highest scores, and its position.
fn best(scores: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    scores.enumerate().min_by_key(|&(_, score)| std::cmp::Reverse(score))
}

/// Where in `line` the two part, and what is left of `wanted` there.
fn compare<'w>(line: &str, wanted: &'w str, may_start_anywhere: bool) -> (usize, &'w str) {
    let mut start = 0;
    if may_start_anywhere && line.ends_with(wanted) {
        start = line.len() - wanted.len();
    } else if may_start_anywhere && !wanted.starts_with(char::is_whitespace) {
        let ends: Vec<usize> =
            (1..=wanted.len().min(LONGEST_SAMPLE)).filter(|&at| wanted.is_char_boundary(at)).collect();
        let longest = ends[..ends.partition_point(|&end| line.contains(&wanted[..end]))].last();
        start = longest.and_then(|&end| line.find(&wanted[..end])).unwrap_or(0);
    }
    let same = line[start..].chars().zip(wanted.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
    (start + same, &wanted[same..])
}

fn describe(rest: &str) -> String {
    match rest.chars().next() {
        None => "the end of the line".to_owned(),
        Some(' ') if rest.trim().is_empty() => "a trailing space".to_owned(),
        Some(' ') => "a space".to_owned(),
        Some('\t') => "a tab".to_owned(),
        Some('\r') => "a carriage return".to_owned(),
        Some('\u{a0}') => "a no-break space (U+00A0)".to_owned(),
        Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
        Some(c) => format!("U+{:04X}", u32::from(c)),
    }
}
