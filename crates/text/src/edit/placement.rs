//! A secret may stay under the key that it has, and go nowhere else.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::refusal::Refusal;
use super::view::{Hidden, View};
use crate::mask::find_masks;

/// How far before a mask its key is looked for.
const LONGEST_LEAD: usize = 256;

/// Where one of the old secrets is in the new source.
pub(super) struct Placed {
    pub secret: usize,
    pub at: usize,
    /// Its line was sent anew, so it could be anywhere.
    pub is_rewritten: bool,
}

pub(super) fn check(before: &View<'_>, after: &View<'_>, placed: &[Placed]) -> Result<(), Refusal> {
    let any_rewritten = placed.iter().any(|placed| placed.is_rewritten);
    let [old_sections, new_sections] = [before, after].map(|view| if any_rewritten { sections(view) } else { vec![] });
    let bytes = |secret: &Hidden| &before.source[secret.span.range.clone()];
    let old_places = before.secrets.iter().zip(old_sections);
    let homes: HashSet<_> = old_places.map(|(old, section)| (bytes(old), key(before, old), section)).collect();

    for placed in placed {
        let old = &before.secrets[placed.secret];
        let index = after.secrets.partition_point(|new| new.span.range.end <= placed.at);
        let covers =
            |new: &&Hidden| new.span.range.start <= placed.at && placed.at + bytes(old).len() <= new.span.range.end;
        let Some(new) = after.secrets.get(index).filter(covers) else {
            return Err(Refusal::Exposes { line: before.line_number(old.shown.start) });
        };
        let is_home = if placed.is_rewritten {
            homes.contains(&(bytes(old), key(after, new), new_sections[index]))
        } else {
            key(before, old) == key(after, new)
        };
        if !is_home {
            return Err(Refusal::Misplaced(old.span.tag));
        }
    }
    Ok(())
}

/// For a mask in `text` that the file does not have, under a name that holds another secret there.
pub(super) fn stale_mask(view: &View<'_>, text: &str) -> Option<Refusal> {
    let tags: HashSet<_> = find_masks(&view.text).map(|(_, tag)| tag).collect();
    let names: HashSet<_> = view.secrets.iter().map(|secret| name_before(&view.text, secret.shown.start)).collect();
    let stale =
        find_masks(text).find(|(mask, tag)| !tags.contains(tag) && names.contains(name_before(text, mask.start)));
    stale.map(|(_, tag)| Refusal::Stale(tag))
}

/// The name that a secret was found under, else the one that its line assigns to. Empty if there is neither.
pub(super) fn key<'v>(view: &'v View<'_>, secret: &Hidden) -> Cow<'v, str> {
    match &secret.span.field {
        Some(field) => String::from_utf8_lossy(&view.source[field.clone()]),
        None => {
            lead(&view.text, secret.shown.start).split_once(['=', ':']).map_or("", |(head, _)| last_name(head)).into()
        }
    }
}

pub(super) fn name_before(text: &str, mask: usize) -> &str {
    last_name(lead(text, mask))
}

fn lead(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_LEAD))..at];
    near.rsplit('\n').next().unwrap_or(near)
}

fn last_name(text: &str) -> &str {
    let is_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    text.rsplit(|c| !is_name(c)).find(|word| word.contains(char::is_alphanumeric)).unwrap_or_default()
}

/// For each secret, a hash of the heading and the blocks that it stands under, so that `PASSWORD` of one
/// service is not the same key as `PASSWORD` of another. One without a key is also bound to the word before it.
fn sections(view: &View<'_>) -> Vec<u64> {
    let hasher = FixedState::default();
    let (mut heading, mut blocks) = ("", Vec::<(usize, u64)>::new());
    let (mut secrets, mut sections) = (view.secrets.iter().peekable(), Vec::new());
    let mut line_end = 0;
    for line in view.text.split_inclusive('\n') {
        line_end += line.len();
        let content = line.trim();
        let indent = line.len() - line.trim_start_matches([' ', '\t', '#', '-']).len();
        let depth = blocks.partition_point(|&(outer, _)| outer < indent);
        let block = blocks[..depth].last().map(|&(_, hash)| hash);
        while let Some(secret) = secrets.next_if(|secret| secret.shown.start < line_end) {
            let word = key(view, secret).is_empty().then(|| name_before(&view.text, secret.shown.start));
            sections.push(hasher.hash_one((heading, block, word)));
        }
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        blocks.truncate(depth);
        if content.starts_with('[') && content.ends_with(']') && !content.contains("<secret:") {
            heading = content;
        } else if content.trim_end_matches(['-', '+']).ends_with([':', '{', '[', '(', '|']) {
            blocks.push((indent, hasher.hash_one((block, content.split([':', '=']).next()))));
        }
    }
    sections
}
