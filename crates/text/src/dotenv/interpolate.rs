//! Expands `$NAME`, `${NAME}` and the forms with a default, an alternative or a requirement.

use std::ops::Range;

use super::Problem;

const DEEPEST_NESTING: usize = 32;

type Lookup<'l> = dyn Fn(&str) -> Option<String> + 'l;

pub(crate) enum Part<'t> {
    Text(&'t str),
    Reference(Reference<'t>),
}

pub(crate) struct Reference<'t> {
    pub name: &'t str,
    pub modifier: Modifier<'t>,
    empty_is_unset: bool,
}

pub(crate) enum Modifier<'t> {
    None,
    Default(&'t str),
    Alternative(&'t str),
    Required,
}

impl Reference<'_> {
    pub fn counts_as_set(&self, value: &str) -> bool {
        !(self.empty_is_unset && value.is_empty())
    }
}

/// The outermost parts of a template, each with where it is written. Ends at the first error.
pub(crate) fn parts(template: &str) -> impl Iterator<Item = Result<(Part<'_>, Range<usize>), Problem>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        let part = first_part(template.get(at..).filter(|rest| !rest.is_empty())?);
        at = part.as_ref().map_or(template.len(), |(_, length)| start + length);
        Some(part.map(|(part, _)| (part, start..at)))
    })
}

/// Every name that follows a `$` or `${`, at any depth.
pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    let references = template.split("$$").flat_map(|text| text.split('$').skip(1));
    references.filter_map(|text| Some(split_name(text.trim_prefix('{'))?.0))
}

/// Takes the size of every substituted value out of `budget`.
pub(super) fn expand(template: &str, lookup: &Lookup<'_>, budget: &mut usize) -> Result<String, Problem> {
    let mut expansion = Expansion { lookup, budget, text: String::new() };
    expansion.append(template, 0)?;
    Ok(expansion.text)
}

struct Expansion<'e> {
    lookup: &'e Lookup<'e>,
    budget: &'e mut usize,
    text: String,
}

impl Expansion<'_> {
    fn append(&mut self, template: &str, depth: usize) -> Result<(), Problem> {
        if depth > DEEPEST_NESTING {
            return Err(Problem::TooLarge);
        }
        for part in parts(template) {
            match part?.0 {
                Part::Text(text) => self.text.push_str(text),
                Part::Reference(reference) => self.append_reference(&reference, depth)?,
            }
        }
        Ok(())
    }

    fn append_reference(&mut self, reference: &Reference<'_>, depth: usize) -> Result<(), Problem> {
        let value = self.value_of(reference.name)?.filter(|value| reference.counts_as_set(value));
        match (&reference.modifier, value) {
            (Modifier::Default(word), None) | (Modifier::Alternative(word), Some(_)) => self.append(word, depth + 1)?,
            (Modifier::Required, None) => return Err(Problem::MissingVariable(reference.name.to_owned())),
            (_, value) => self.text.extend(value),
        }
        Ok(())
    }

    fn value_of(&mut self, name: &str) -> Result<Option<String>, Problem> {
        if *self.budget == 0 {
            return Err(Problem::TooLarge);
        }
        let value = (self.lookup)(name);
        *self.budget = self.budget.saturating_sub(value.as_ref().map_or(0, String::len));
        Ok(value)
    }
}

/// With its length as written.
fn first_part(template: &str) -> Result<(Part<'_>, usize), Problem> {
    let Some(rest) = template.strip_prefix('$') else {
        let end = template.find('$').unwrap_or(template.len());
        return Ok((Part::Text(&template[..end]), end));
    };
    if let Some(inside) = rest.strip_prefix('{') {
        let end = closing_brace(inside).ok_or(Problem::InvalidReference)?;
        let reference = braced(&inside[..end]).ok_or(Problem::InvalidReference)?;
        return Ok((Part::Reference(reference), "${}".len() + end));
    }
    Ok(match split_name(rest) {
        Some((name, _)) => {
            (Part::Reference(Reference { name, modifier: Modifier::None, empty_is_unset: false }), 1 + name.len())
        }
        None => (Part::Text("$"), 1 + usize::from(rest.starts_with('$'))),
    })
}

fn braced(inside: &str) -> Option<Reference<'_>> {
    let (name, rest) = split_name(inside)?;
    let empty_is_unset = rest.starts_with(':');
    let modifier = match rest[usize::from(empty_is_unset)..].split_at_checked(1) {
        None if rest.is_empty() => Modifier::None,
        Some(("-", word)) => Modifier::Default(word),
        Some(("+", word)) => Modifier::Alternative(word),
        Some(("?", _)) => Modifier::Required,
        _ => return None,
    };
    Some(Reference { name, modifier, empty_is_unset })
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    (end > 0 && !text.starts_with(|c: char| c.is_ascii_digit())).then(|| text.split_at(end))
}

/// As in Compose: the byte after a `{` is never counted, and braces that do not pair end at the line's last.
fn closing_brace(text: &str) -> Option<usize> {
    let (mut open, mut last, mut is_skipped) = (1, None, false);
    for (at, byte) in text.bytes().take_while(|&byte| byte != b'\n').enumerate() {
        last = if byte == b'}' { Some(at) } else { last };
        if !std::mem::take(&mut is_skipped) {
            is_skipped = byte == b'{';
            open += i64::from(byte == b'{') - i64::from(byte == b'}');
        }
        if open == 0 {
            break;
        }
    }
    last
}
