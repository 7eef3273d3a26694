//! Expands `$NAME`, `${NAME}` and the forms with a default, an alternative or a requirement.

use super::Problem;

const DEEPEST_NESTING: usize = 32;

type Lookup<'l> = dyn Fn(&str) -> Option<String> + 'l;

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
    fn append(&mut self, mut template: &str, depth: usize) -> Result<(), Problem> {
        if depth > DEEPEST_NESTING {
            return Err(Problem::TooLarge);
        }
        while let Some((plain, reference)) = template.split_once('$') {
            self.text.push_str(plain);
            template = if let Some(braced) = reference.strip_prefix('{') {
                let end = closing_brace(braced).ok_or(Problem::InvalidReference)?;
                self.append_braced(&braced[..end], depth)?;
                &braced[end + 1..]
            } else if let Some((name, rest)) = split_name(reference) {
                let value = self.value_of(name)?;
                self.text.extend(value);
                rest
            } else {
                self.text.push('$');
                reference.strip_prefix('$').unwrap_or(reference)
            };
        }
        self.text.push_str(template);
        Ok(())
    }

    fn append_braced(&mut self, reference: &str, depth: usize) -> Result<(), Problem> {
        let (name, modifier) = split_name(reference).ok_or(Problem::InvalidReference)?;
        let empty_is_unset = modifier.starts_with(':');
        let value = self.value_of(name)?.filter(|value| !(empty_is_unset && value.is_empty()));
        match (modifier[usize::from(empty_is_unset)..].split_at_checked(1), value) {
            (None, value) if modifier.is_empty() => self.text.extend(value),
            (Some(("-" | "?", _)), Some(value)) => self.text.push_str(&value),
            (Some(("-", word)), None) | (Some(("+", word)), Some(_)) => self.append(word, depth + 1)?,
            (Some(("+", _)), None) => {}
            (Some(("?", _)), None) => return Err(Problem::MissingVariable(name.to_owned())),
            _ => return Err(Problem::InvalidReference),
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

fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    (end > 0 && !text.starts_with(|c: char| c.is_ascii_digit())).then(|| text.split_at(end))
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1;
    text.bytes().position(|byte| {
        open += i64::from(byte == b'{') - i64::from(byte == b'}');
        open == 0
    })
}
