//! Makes values from secrets that the caller cannot see, and only if they stay unseen.

use std::ops::Range;

use super::{Variables, interpolate};
use crate::edit::{Refusal, View};
use crate::mask::{Masker, find_masks, is_secret_variable, secret_parts};

#[derive(Debug, PartialEq, Eq)]
pub enum CopyError {
    Unset,
    /// Its value needs this variable, which the env files do not set.
    Needs(String),
    /// Under the new key, a secret in it would not be masked.
    Exposes,
}

impl Variables {
    /// `value` with each mask replaced by what it hides under `key`. `None` if that is the value as it stands.
    pub fn unmask(&self, key: &str, value: &str, masker: &Masker) -> Result<Option<String>, Refusal> {
        let Some((_, first)) = find_masks(value).next() else { return Ok(Some(value.to_owned())) };
        let (file, _, statement) = self.definition(key).ok_or(Refusal::Misplaced(first))?;
        let bytes = self.files()[file].bytes();
        let (own, others): (Vec<_>, Vec<_>) =
            masker.spans(bytes).into_iter().partition(|span| statement.value_span.contains(&span.range.start));

        let shown = View::of_lines(&bytes[statement.span.clone()], masker);
        let written = shown.text().split_once(['=', ':']).map_or("", |(_, written)| written.trim_start());
        let unquoted = ['"', '\''].iter().find_map(|&quote| written.strip_circumfix(quote, quote));
        if value == written || Some(value) == unquoted {
            return Ok(None);
        }

        let (mut restored, mut secrets, mut copied) = (String::new(), Vec::new(), 0);
        for (mask, tag) in find_masks(value) {
            let Some(span) = own.iter().find(|span| span.tag == tag) else {
                let is_from_elsewhere = own.is_empty() || others.iter().any(|span| span.tag == tag);
                return Err(if is_from_elsewhere { Refusal::Misplaced(tag) } else { Refusal::Stale(tag) });
            };
            // Escapes and references would mean something else once they are written as a literal.
            let is_literal = |secret: &&str| {
                statement.template.as_ref().is_some_and(|template| template.contains(&secret.replace('$', "$$")))
                    && !secret.contains('\\')
            };
            let secret = str::from_utf8(&bytes[span.range.clone()]).ok().filter(is_literal);
            let secret = secret.ok_or(Refusal::SplitsMask { line: statement.line })?;
            restored.push_str(&value[copied..mask.start]);
            secrets.push(restored.len()..restored.len() + secret.len());
            restored.push_str(secret);
            copied = mask.end;
        }
        restored.push_str(&value[copied..]);
        if !stay_masked(key, &restored, secrets) {
            return Err(Refusal::Exposes { line: statement.line });
        }
        Ok(Some(restored))
    }

    /// The value of `key`, to be stored under `new_key` here or in another stack.
    pub fn copy(&self, key: &str, new_key: &str, masker: &Masker) -> Result<String, CopyError> {
        let values = self.values();
        let references: Vec<_> = interpolate::names(self.template(key).ok_or(CopyError::Unset)?).collect();
        if let Some(&missing) = references.iter().find(|&&name| !values.contains_key(name)) {
            return Err(CopyError::Needs(missing.to_owned()));
        }
        let value = values.get(key).ok_or(CopyError::Unset)?;
        let mut secrets = secret_parts(key, value);
        secrets.extend(masker.spans(value.as_bytes()).into_iter().map(|span| span.range));
        // A short secret is masked under its own name only, so the masker misses it where a reference put it.
        let parts = values.iter().filter(|(name, part)| !references.is_empty() && is_secret_variable(name, part));
        let place = |part: &String| {
            let places: Vec<_> = value.match_indices(part).map(|(at, _)| at..at + part.len()).collect();
            let is_known = places.iter().any(|place| covers(&secrets, place));
            places.into_iter().next().filter(|_| !is_known)
        };
        let interpolated: Vec<_> = parts.filter_map(|(_, part)| place(part)).collect();
        secrets.extend(interpolated);
        if stay_masked(new_key, value, secrets) { Ok(value.clone()) } else { Err(CopyError::Exposes) }
    }
}

/// By name or shape alone, since the next process to read the file knows no values.
fn stay_masked(key: &str, value: &str, secrets: Vec<Range<usize>>) -> bool {
    let masked = secret_parts(key, value);
    secrets.iter().all(|secret| covers(&masked, secret))
}

fn covers(parts: &[Range<usize>], inner: &Range<usize>) -> bool {
    parts.iter().any(|part| part.start <= inner.start && inner.end <= part.end)
}
