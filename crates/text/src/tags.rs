//! Newer tags of the same form: the same words around a version of the same precision.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A number after one of these names a commit or a pull request.
const UNORDERED: [&str; 4] = ["sha", "git", "commit", "pr"];
/// Endings that count rebuilds of one version, as in `4.0.1-ls212` and `1.2.3-r4`.
const REBUILDS: [&str; 2] = ["-ls", "-r"];
/// A longer first number that is no date is a build's id or a hash.
const LONGEST_MAJOR: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Patch,
    Minor,
    Major,
    Date,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Newer {
    pub tag: String,
    pub step: Step,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The name and the tag of an image's reference that has no digest. A colon before the last slash starts a port.
pub fn split(named: &str) -> (&str, Option<&str>) {
    match named.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (named, None),
    }
}

/// Whether any tag could be newer than this one. `latest` has no successor.
pub fn is_versioned(tag: &str) -> bool {
    Version::parse(tag).is_some()
}

/// The newest tag for each size of step, the smallest step first.
pub fn newer<'a>(current: &str, tags: impl IntoIterator<Item = &'a str>) -> Vec<Newer> {
    let Some(current) = Version::parse(current) else { return Vec::new() };
    let mut newest: BTreeMap<Step, (Vec<u64>, &str)> = BTreeMap::new();
    for tag in tags {
        let Some(version) = Version::parse(tag) else { continue };
        if let Some(step) = current.step_to(&version)
            && newest.get(&step).is_none_or(|(best, _)| version.numbers > *best)
        {
            newest.insert(step, (version.numbers, tag));
        }
    }
    newest.into_iter().map(|(step, (_, tag))| Newer { tag: tag.to_owned(), step }).collect()
}

struct Version<'a> {
    form: Form<'a>,
    /// A count of rebuilds comes last.
    numbers: Vec<u64>,
    first_digits: usize,
}

#[derive(PartialEq)]
struct Form<'a> {
    prefix: &'a str,
    separators: String,
    suffix: &'a str,
    /// The length of the first number, if it starts with a year.
    date_digits: Option<usize>,
}

impl<'a> Version<'a> {
    fn parse(tag: &'a str) -> Option<Self> {
        let is_digit = |c: char| c.is_ascii_digit();
        let (prefix, rest) = tag.split_at(tag.find(is_digit)?);
        let first = rest.split(|c| !is_digit(c)).next()?;
        let date_digits = is_date(first).then_some(first.len());
        if UNORDERED.contains(&prefix.trim_end_matches(['-', '_']))
            || (date_digits.is_none() && first.len() > LONGEST_MAJOR)
        {
            return None;
        }
        let joiners = if date_digits.is_some() { ".-_T" } else { "." };
        let end = rest.find(|c| !is_digit(c) && !joiners.contains(c)).unwrap_or(rest.len());
        let (core, mut suffix) = rest.split_at(rest[..end].trim_end_matches(|c| !is_digit(c)).len());
        let mut numbers: Vec<u64> =
            core.split(|c| !is_digit(c)).map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let (words, count) = suffix.split_at(suffix.trim_end_matches(is_digit).len());
        if let Ok(count) = count.parse()
            && REBUILDS.iter().any(|ending| words.ends_with(ending))
        {
            numbers.push(count);
            suffix = words;
        }
        let form = Form { prefix, separators: core.replace(is_digit, ""), suffix, date_digits };
        Some(Self { form, numbers, first_digits: first.len() })
    }

    fn step_to(&self, other: &Self) -> Option<Step> {
        // From `8`, `608` is a build's number and not 600 releases on.
        let is_in_reach = other.first_digits <= self.first_digits + 1;
        let is_alike = other.form == self.form && other.numbers.len() == self.numbers.len();
        if !is_alike || !is_in_reach || other.numbers <= self.numbers {
            return None;
        }
        Some(match self.numbers.iter().zip(&other.numbers).position(|(ours, theirs)| ours != theirs)? {
            _ if self.form.date_digits.is_some() => Step::Date,
            0 => Step::Major,
            1 if !self.form.separators.is_empty() => Step::Minor,
            _ => Step::Patch,
        })
    }
}

/// A year, alone or run together with the month and more.
fn is_date(digits: &str) -> bool {
    let has = |range, least: u16, most: u16| {
        digits.get(range).and_then(|part: &str| part.parse().ok()).is_some_and(|part| (least..=most).contains(&part))
    };
    has(0..4, 2000, 2099) && (digits.len() == 4 || (digits.len().is_multiple_of(2) && has(4..6, 1, 12)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn offered(current: &str, tags: &str) -> String {
        let found = newer(current, tags.split(' '));
        found.iter().map(|newer| format!("{} {}", newer.tag, newer.step)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn only_the_same_form_is_offered() {
        for (current, tags, expected) in [
            ("3.1-alpine", "3.1-trixie 3.1.4-alpine 3.2-alpine 3.3 4-alpine", "3.2-alpine minor"),
            ("1.2.3", "1.2.4-rc1 1.3.0-beta.1 v1.2.5 1.2.3 1.02.3 latest", ""),
            ("v1.9.9", "v1.9.10 v1.10.0 v1.11.2 v2.0.0 v1.9.8", "v1.9.10 patch, v1.11.2 minor, v2.0.0 major"),
            ("2.14-pg14", "2.15-pg16 2.15-pg14", "2.15-pg14 minor"),
            ("9", "10 608 9799770991 20240101", "10 major"),
            ("4.0.1-ls99", "4.0.1-ls100 4.1.0-ls101 4.2.0-ls 4.3.0", "4.0.1-ls100 patch, 4.1.0-ls101 minor"),
            ("7-r1", "7-r2", "7-r2 patch"),
        ] {
            assert_eq!(offered(current, tags), expected, "{current}");
        }
    }

    #[test]
    fn dates_and_versions_are_kept_apart() {
        for (current, tags, expected) in [
            ("4.2.0", "2020.1.5 4.2.1", "4.2.1 patch"),
            ("2026-03-09", "2026-01-30 2025-12-31", ""),
            ("2026-03-09", "2026-03-10 2026-11-01 2026.12.01", "2026-11-01 date"),
            ("2025.12.4", "2026.1.0 2026.1.0b1 9.9.9", "2026.1.0 date"),
            (
                "trixie-20260112-slim",
                "trixie-20260202-slim trixie-20260303 sid-20260404-slim",
                "trixie-20260202-slim date",
            ),
            ("RELEASE.2025-04-08T15-41-24Z", "RELEASE.2025-04-08T16-00-00Z", "RELEASE.2025-04-08T16-00-00Z date"),
        ] {
            assert_eq!(offered(current, tags), expected, "{current}");
        }
    }

    #[test]
    fn names_and_hashes_have_no_successor() {
        for tag in ["latest", "stable-alpine", "sha-1234abc", "4815162", "pr-12", "1..2", ""] {
            assert!(!is_versioned(tag), "{tag}");
        }
    }

    proptest! {
        #[test]
        fn no_two_tags_are_newer_than_each_other(one in "[0-2.é-]{0,6}(-r1)?", other in "[0-2.é-]{0,6}(-r2)?") {
            prop_assert!(newer(&one, [other.as_str()]).is_empty() || newer(&other, [one.as_str()]).is_empty());
        }
    }
}
