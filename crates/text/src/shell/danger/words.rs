//! Loose reading of the arguments of programs that have no table.

use crate::shell::verdict::{Danger, Kind, Removed};
use crate::shell::word::{Part, Word};

const MOST_LISTED: usize = 5;

#[derive(Clone)]
pub(super) struct Term {
    pub text: String,
    /// Whether the text is exactly what the program gets.
    pub is_known: bool,
}

impl Term {
    pub fn of(word: &Word) -> Term {
        let expands =
            |part: &Part| matches!(part, Part::Bare(text) if text.contains(['*', '?', '[']) || text.starts_with('~'));
        let text = word.text();
        let is_known =
            word.is_constant() && !word.has_braces() && !word.parts.iter().any(expands) && !text.contains("{}");
        Term { text, is_known }
    }

    pub fn program(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }

    /// Whether it is `long`, or a bundle with one of `letters`.
    pub fn is(&self, letters: &str, long: &str) -> bool {
        match self.text.strip_prefix('-') {
            Some(tail) if tail.starts_with('-') => {
                self.text.split('=').next() == Some(long) && !tail.ends_with("=false")
            }
            Some(tail) => tail.bytes().all(|byte| byte.is_ascii_alphabetic()) && tail.contains(|c| letters.contains(c)),
            None => false,
        }
    }

    /// `with_value` lists flags, separated by spaces. The last flag of a bundle may be one of them.
    fn takes_value(&self, with_value: &str) -> bool {
        let is_bundle = self.text.len() <= 4 && !self.text.starts_with("--");
        let ends_bundle = |flag: &str| is_bundle && flag.len() == 2 && self.text.ends_with(&flag[1..]);
        with_value.split(' ').any(|flag| flag == self.text || ends_bundle(flag))
    }
}

pub(super) fn has(terms: &[Term], letters: &str, long: &str) -> bool {
    terms.iter().any(|term| term.is(letters, long))
}

/// From the first operand on.
pub(super) fn after_flags<'t>(mut terms: &'t [Term], with_value: &str) -> &'t [Term] {
    while let Some(flag) = terms.first().filter(|term| term.is_flag()) {
        terms = terms.get(1 + usize::from(flag.takes_value(with_value))..).unwrap_or_default();
        if flag.text == "--" {
            break;
        }
    }
    terms
}

pub(super) fn operands<'t>(terms: &'t [Term], with_value: &str) -> Vec<&'t Term> {
    let (mut rest, literal) = terms.split_at(terms.iter().position(|term| term.text == "--").unwrap_or(terms.len()));
    let mut operands = Vec::new();
    while let Some((operand, after)) = after_flags(rest, with_value).split_first() {
        operands.push(operand);
        rest = after;
    }
    operands.extend(literal.iter().skip(1));
    operands
}

/// Every value of a flag, attached or not.
pub(super) fn values<'t>(terms: &'t [Term], short: &'t str, long: &'t str) -> impl Iterator<Item = Term> + 't {
    terms.iter().enumerate().filter_map(move |(index, term)| {
        if term.text == short || term.text == long {
            return terms.get(index + 1).cloned();
        }
        let attached = term.text.strip_prefix(long).and_then(|tail| tail.strip_prefix('='));
        let attached = attached.or_else(|| Some(term.text.strip_prefix(short)?.trim_start_matches('=')))?;
        Some(Term { text: attached.into(), is_known: term.is_known })
    })
}

pub(super) fn value(terms: &[Term], short: &str, long: &str) -> Option<Term> {
    values(terms, short, long).last()
}

pub(super) fn joined(terms: &[Term]) -> String {
    terms.iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub(super) fn listed(terms: &[&Term]) -> String {
    let name = |term: &&Term| match term.text.as_str() {
        "{}" => "what it finds".into(),
        text if text.len() > 200 => "a long name".into(),
        text if text.contains(char::is_control) => format!("{text:?}"),
        text => text.to_owned(),
    };
    let first = terms.iter().take(MOST_LISTED).map(name).collect::<Vec<_>>().join(", ");
    match terms.len().saturating_sub(MOST_LISTED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

pub(super) fn harms(what: impl Into<String>) -> Danger {
    Danger { what: what.into(), removes: Vec::new() }
}

pub(super) fn removes(verb: &str, kind: Kind, targets: &[&Term]) -> Option<Danger> {
    let removed = |term: &&Term| Removed { kind, name: term.is_known.then(|| term.text.clone()) };
    let what = format!("{verb} {}", listed(targets));
    (!targets.is_empty()).then(|| Danger { what, removes: targets.iter().map(removed).collect() })
}

pub(super) fn removes_unnamed(what: impl Into<String>, kinds: &[Kind]) -> Danger {
    Danger { what: what.into(), removes: kinds.iter().map(|&kind| Removed { kind, name: None }).collect() }
}
