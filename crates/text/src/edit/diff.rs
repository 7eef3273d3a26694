//! What a change does to a file, for a preview.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use similar::{Algorithm, DiffOp, DiffTag};

use super::encoding::Binary;
use super::excerpt::excerpt;
use super::placement::key;
use super::view::{Region, View};
use crate::mask::Masker;
use crate::units;

const CONTEXT: usize = 2;
const LONGEST_LINE: usize = 1_000;
/// After this long, the rest is given as one replacement: longer, but as true.
const PATIENCE: Duration = Duration::from_millis(500);

/// A unified diff of the masked views, without file names. What the views hide follows it, in lines that start
/// with `\`. Empty if nothing changes.
pub fn diff(before: &[u8], after: &[u8], masker: &Masker) -> String {
    if before == after {
        return String::new();
    }
    let (old, new) = match (View::of(before, masker), View::of(after, masker)) {
        (Ok(old), Ok(new)) => (Side::new(old), Side::new(new)),
        (old, new) => return format!("\\ Before: {}. After: {}.\n", summary(before, old), summary(after, new)),
    };
    let steps = align(&old.contents(), &new.contents());
    let kept = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    let new_ends = kept.flat_map(|step| step.old_range().zip(step.new_range()));
    let new_ends = new_ends.filter(|&(was, is)| old.is_crlf(was) != new.is_crlf(is)).count();

    let mut out = String::new();
    for hunk in similar::group_diff_ops(steps, CONTEXT) {
        write_hunk(&mut out, &hunk, &old, &new);
    }
    let (was, is) = (old.view.line_ends(), new.view.line_ends());
    if was != is && old.view.text.contains('\n') && new.view.text.contains('\n') {
        let _ = writeln!(out, "\\ Line ends change from {was} to {is}.");
    } else if new_ends > 0 {
        let _ = writeln!(out, "\\ Line ends change between LF and CRLF on {new_ends} of the other lines.");
    }
    if old.view.encoding != new.view.encoding && !before.is_empty() && !after.is_empty() {
        let _ = writeln!(out, "\\ The encoding changes from {} to {}.", old.view.encoding, new.view.encoding);
    }
    name_secrets(&mut out, &old.view, &new.view);
    out
}

pub(super) fn align<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

fn summary(bytes: &[u8], view: Result<View<'_>, Binary>) -> String {
    match view {
        _ if bytes.is_empty() => "nothing".to_owned(),
        view => format!("{}, {}", view.map_or_else(|binary| binary.0, |_| "text"), units::bytes(bytes.len() as u64)),
    }
}

struct Side<'a> {
    view: View<'a>,
    lines: Vec<Region>,
}

impl<'a> Side<'a> {
    fn new(view: View<'a>) -> Self {
        Self { lines: view.lines(&view.whole()), view }
    }

    /// The real bytes of each line, which can differ where the views do not, and whether it has an end.
    fn contents(&self) -> Vec<(&[u8], bool)> {
        let lines = self.lines.iter().map(|line| &self.view.source[line.source.clone()]);
        let body = |line| <[u8]>::strip_suffix(line, b"\r\n").or(line.strip_suffix(b"\n"));
        lines.map(|line| body(line).map_or((line, false), |body| (body, true))).collect()
    }

    fn is_crlf(&self, line: usize) -> bool {
        self.view.source[self.lines[line].source.clone()].ends_with(b"\r\n")
    }

    fn shown(&self, line: usize) -> &str {
        &self.view.text[self.lines[line].shown.clone()]
    }

    /// A long line is shown around where it first differs from its counterpart.
    fn write<'o>(&self, out: &mut String, sign: char, lines: Range<usize>, mut others: impl Iterator<Item = &'o str>) {
        for line in lines.map(|line| self.shown(line)) {
            let other = others.next().unwrap_or_default();
            let focus = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
            let _ = writeln!(out, "{sign}{}", excerpt(line.strip_suffix('\n').unwrap_or(line), focus, LONGEST_LINE));
            if !line.ends_with('\n') {
                out.push_str("\\ No newline at end of file\n");
            }
        }
    }
}

fn write_hunk(out: &mut String, hunk: &[DiffOp], old: &Side<'_>, new: &Side<'_>) {
    let extent = |range: fn(&DiffOp) -> Range<usize>| {
        let count: usize = hunk.iter().map(|step| range(step).len()).sum();
        let mut ranges = hunk.iter().map(range);
        let start = ranges.clone().find(|range| !range.is_empty()).or(ranges.next()).map_or(0, |range| range.start);
        format!("{},{count}", start + usize::from(count > 0))
    };
    let _ = writeln!(out, "@@ -{} +{} @@", extent(DiffOp::old_range), extent(DiffOp::new_range));
    for (kind, removed, added) in hunk.iter().map(DiffOp::as_tag_tuple) {
        if kind == DiffTag::Equal {
            old.write(out, ' ', removed, std::iter::empty());
        } else {
            old.write(out, '-', removed.clone(), added.clone().map(|line| new.shown(line)));
            new.write(out, '+', added, removed.map(|line| old.shown(line)));
        }
    }
}

fn name_secrets(out: &mut String, old: &View<'_>, new: &View<'_>) {
    let mut unmatched = foldhash::HashMap::<_, usize>::default();
    for secret in &new.secrets {
        *unmatched.entry((key(new, secret), secret.span.tag)).or_default() += 1;
    }
    let mut gone = BTreeSet::new();
    for secret in &old.secrets {
        match unmatched.get_mut(&(key(old, secret), secret.span.tag)) {
            Some(count @ 1..) => *count -= 1,
            _ => drop(gone.insert(key(old, secret))),
        }
    }
    let added: HashSet<_> = unmatched.into_iter().filter(|&(_, count)| count > 0).map(|((key, _), _)| key).collect();
    for key in gone {
        let verb = if added.contains(&key) { "Changes" } else { "Removes" };
        let _ = match &*old.masker.mask(&key) {
            "" => writeln!(out, "\\ {verb} a secret that has no name."),
            key => writeln!(out, "\\ {verb} the secret in `{key}`."),
        };
    }
}
