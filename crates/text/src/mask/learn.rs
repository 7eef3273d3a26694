//! Collects secrets from settings, so that they can be masked by value everywhere else.

use std::ops::Range;

use serde_json::Value;

use super::bytes::ends_with_any_case;
use super::detect::{self, KeyBlock, secret_under_name};
use super::finding::{Encoding, Finding};
use super::json;
use super::secret::Secret;
use super::spellings;

/// How the names of variables end whose values are shown all over logs and listings.
const PUBLIC_NAME_ENDINGS: [&str; 6] = ["user", "name", "db", "database", "host", "service"];

/// Whether the variable's name makes its value a secret, however short or common it is.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    secret_under_name(name.as_bytes(), value.as_bytes()).is_some()
}

/// The parts of a variable's value that its name or their shape make secret.
pub fn secret_parts(name: &str, value: &str) -> Vec<Range<usize>> {
    let by_shape = detect::scan(value.as_bytes(), &mut KeyBlock::default());
    by_shape.into_iter().chain(secret_under_name(name.as_bytes(), value.as_bytes())).map(|found| found.range).collect()
}

/// The values of variables with secret names, and the secrets inside all values.
pub fn secrets_in_variables<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Secret> {
    let mut learned = Learned::default();
    for (name, value) in variables {
        learned.note_public_word(name, value);
        learned.read(value, secret_under_name(name.as_bytes(), value.as_bytes()));
    }
    learned.finish()
}

/// Everything that [`Masker::mask_json`](super::Masker::mask_json) finds by name, position or shape.
pub fn secrets_in_json(value: &Value) -> Vec<Secret> {
    let mut learned = Learned::default();
    json::rewrite(&mut value.clone(), &mut |text, placed| {
        learned.note_assignment(text);
        learned.read(text, placed);
        None
    });
    learned.finish()
}

/// Everything that [`Masker::mask`](super::Masker::mask) finds by name, position or shape.
pub fn secrets_in_text(text: &str) -> Vec<Secret> {
    let mut learned = Learned::default();
    text.lines().for_each(|line| learned.note_assignment(line));
    learned.read(text, None);
    learned.finish()
}

#[derive(Default)]
struct Learned {
    secrets: Vec<Secret>,
    /// With `DB_USER=recipes`, the password `recipes` is as common as `postgres`.
    public_words: foldhash::HashSet<String>,
}

impl Learned {
    fn note_assignment(&mut self, text: &str) {
        if let Some((name, value)) = text.split_once('=') {
            self.note_public_word(name.trim(), value.trim().trim_matches(['"', '\'']));
        }
    }

    fn note_public_word(&mut self, name: &str, value: &str) {
        if PUBLIC_NAME_ENDINGS.iter().any(|ending| ends_with_any_case(name.as_bytes(), ending))
            && value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-' || byte == b'_')
            && !is_secret_variable(name, value)
        {
            self.public_words.insert(value.to_owned());
        }
    }

    fn read(&mut self, text: &str, placed: Option<Finding>) {
        let mut findings = detect::scan(text.as_bytes(), &mut KeyBlock::default());
        if let Some(placed) = placed {
            // Read as text, the same field may seem to end sooner.
            findings.retain(|finding| finding.field.is_none() || finding.range.start != placed.range.start);
            findings.push(placed);
        }
        for finding in findings {
            let Some(written) = text.get(finding.range.clone()) else { continue };
            let value = finding.value(text.as_bytes());
            let value = str::from_utf8(&value).unwrap_or(written);
            self.secrets.extend(Secret::new(value));
            let is_unforeseen_spelling = value != written
                && finding.encoding != Encoding::Login
                && !spellings::escaped(value).iter().any(|spelling| spelling == written);
            if is_unforeseen_spelling {
                self.secrets.extend(Secret::new(written));
            }
        }
    }

    fn finish(mut self) -> Vec<Secret> {
        let mut seen = foldhash::HashSet::default();
        self.secrets.retain(|secret| !self.public_words.contains(secret.value()) && seen.insert(secret.clone()));
        self.secrets
    }
}
