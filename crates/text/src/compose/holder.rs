//! Follows an image's tag through interpolation, to the one value that holds it.

use std::ops::Range;

use foldhash::HashMap;

use crate::dotenv::interpolate::{Modifier, Part, Reference, parts};
use crate::dotenv::{Variables, expand};

/// Variables can refer to each other in a circle.
const DEEPEST_REFERENCE: usize = 8;

pub(super) enum Holder {
    /// A part of the template that was searched.
    Text { part: Range<usize>, text: String },
    /// A part of a variable's template.
    InVariable { key: String, part: Range<usize>, text: String },
    /// A variable that is empty or not set.
    NewVariable { key: String, value: String },
}

pub(super) struct Search<'v> {
    pub variables: &'v Variables,
    pub values: &'v HashMap<String, String>,
}

impl Search<'_> {
    /// The one change by which `template` expands to `wanted`. The tag starts at `tag` in what it expands to now.
    pub fn holder(&self, template: &str, wanted: &str, tag: usize, depth: usize) -> Option<Holder> {
        let value_of = |text: &str| expand(text, &|name| self.values.get(name).cloned()).ok();
        let parts: Vec<_> = parts(template).collect::<Result<_, _>>().ok().filter(|_| depth < DEEPEST_REFERENCE)?;
        // A required variable that is missing is what there is to set.
        let values: Vec<_> = parts.iter().map(|(_, at)| value_of(&template[at.clone()]).unwrap_or_default()).collect();
        let present = values.concat();
        let (mut start, mut in_text) = (0, None);
        for ((part, written), value) in parts.iter().zip(&values) {
            let (before, after) = (&present[..start], &present[start + value.len()..]);
            let own_tag = tag.saturating_sub(start);
            start += value.len();
            let own = wanted.strip_circumfix(before, after);
            let Some(own) = own.filter(|own| start >= tag && !own.is_empty()) else { continue };
            match part {
                Part::Text(_) => in_text = Some(Holder::Text { part: written.clone(), text: own.to_owned() }),
                Part::Reference(reference) => {
                    if let Some(holder) = self.behind(reference, own, own_tag, depth + 1) {
                        return Some(holder);
                    }
                }
            }
        }
        in_text
    }

    fn behind(&self, reference: &Reference<'_>, wanted: &str, tag: usize, depth: usize) -> Option<Holder> {
        let key = reference.name.to_owned();
        let value = self.values.get(&key).filter(|value| reference.counts_as_set(value));
        let variable_in = |word| self.holder(word, wanted, tag, depth).filter(|it| !matches!(it, Holder::Text { .. }));
        let new = || Holder::NewVariable { key: key.clone(), value: wanted.to_owned() };
        match (&reference.modifier, value) {
            (Modifier::Alternative(word), value) => value.and_then(|_| variable_in(word)),
            (Modifier::Default(word), None) => Some(variable_in(word).unwrap_or_else(new)),
            (_, Some(value)) if !value.is_empty() => {
                Some(match self.holder(self.variables.template(&key)?, wanted, tag, depth)? {
                    Holder::Text { part, text } => Holder::InVariable { key, part, text },
                    deeper => deeper,
                })
            }
            _ => Some(new()),
        }
    }
}
