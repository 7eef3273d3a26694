//! Finds secrets by name, position and shape.
//!
//! One pass looks for short anchors, and hands each to a small reader. A reader looks at a bounded
//! stretch of text or says how far it has read, so the time taken is linear.

mod anchors;
mod code;
mod commands;
mod fields;
mod headers;
mod layout;
mod literals;
mod names;
mod private_keys;
mod tokens;
mod urls;
mod values;

use std::ops::Range;

use anchors::Anchor;
pub(super) use commands::secret_arguments;
use names::Kind;
pub(super) use private_keys::KeyBlock;

use super::finding::{Encoding, Finding};
use super::tag::{MASK_LEN, contains_mask};

/// Findings come in no order and may overlap.
pub(super) fn scan(text: &[u8], key_block: &mut KeyBlock) -> Vec<Finding> {
    let mut found = Vec::new();
    let (mut names_read, mut commands_read, mut tokens_read) = (0, 0, 0);
    anchors::for_each(text, |at, anchor| match anchor {
        Anchor::Name if at >= names_read => names_read = fields::read(text, at, &mut found),
        Anchor::Program if at >= commands_read => commands_read = commands::read(text, at, &mut found),
        Anchor::Token(shape) if at >= tokens_read => tokens_read = shape.read(text, at, &mut found),
        Anchor::Name | Anchor::Program | Anchor::Token(_) => {}
        Anchor::Url => found.extend(urls::password_after_scheme(text, at)),
        Anchor::GoAddress => found.extend(urls::password_before_address(text, at)),
        Anchor::SqlIdentified => found.extend(fields::after_identified(text, at)),
    });
    // Whatever reaches into a mask was judged when the mask was made.
    found.retain(|finding| !contains_mask(&text[finding.range.clone()]) && !cuts_mask(text, finding));
    key_block.read(text, &mut found);
    found
}

fn cuts_mask(text: &[u8], finding: &Finding) -> bool {
    let reach = MASK_LEN - 1;
    [finding.range.start, finding.range.end]
        .into_iter()
        .any(|edge| contains_mask(&text[edge.saturating_sub(reach)..text.len().min(edge + reach)]))
}

/// The secret part of `value`, where both name and value are known exactly.
pub(super) fn secret_under_name(name: &[u8], value: &[u8]) -> Option<Finding> {
    if contains_mask(value) {
        return None;
    }
    secret_of_kind(names::classify(name)?, value, 0..value.len(), Encoding::Plain)
}

/// The secret part of `text[value]`, under a name of this kind.
fn secret_of_kind(kind: Kind, text: &[u8], value: Range<usize>, encoding: Encoding) -> Option<Finding> {
    match kind {
        Kind::Authorization => headers::credentials(&text[..value.end], value.start),
        Kind::Cookie => headers::cookies(&text[..value.end], value.start),
        kind => {
            let range = values::secret_part(kind, text, value)?;
            Some(Finding::new(range, if kind == Kind::Login { Encoding::Login } else { encoding }))
        }
    }
}
