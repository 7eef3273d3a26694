//! Sorts a program's arguments into known flags and operands.

use super::argument::{Argument, Shape};
use super::table::{Entry, Flag, Mark};
use super::{Proof, excerpt, not_known_with};
use crate::quote;

pub(super) struct Given {
    /// Spelled out, with its dashes.
    pub name: String,
    pub flag: Flag,
    pub value: Option<Argument>,
}

#[derive(Default)]
pub(super) struct Parsed<'a> {
    pub flags: Vec<Given>,
    /// The flags as shell text. For an `ordered` program, see `in_order`.
    pub words: Vec<String>,
    pub operands: Vec<&'a Argument>,
    /// For each operand, how many of `words` came before it.
    positions: Vec<usize>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
}

pub(super) struct Reader<'a> {
    /// The program and its verbs, for messages.
    pub title: &'a str,
    pub entry: Entry,
    /// Entries whose flags hold here too.
    pub inherited: &'a [Entry],
    /// An abbreviation is safe because it is spelled out in the script.
    pub may_abbreviate: bool,
}

impl Reader<'_> {
    /// With `stops`, everything from the first operand on is an operand.
    pub fn read<'a>(&self, arguments: &'a [Argument], stops: bool) -> Proof<Parsed<'a>> {
        let mut parsed = Parsed::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let text = argument.text.as_str();
            let has_ended = parsed.separator.is_some() || stops && !parsed.operands.is_empty();
            if has_ended || !text.starts_with('-') || text == "-" {
                parsed.operands.push(argument);
                parsed.positions.push(parsed.words.len());
            } else if argument.literal()? == "--" {
                parsed.separator = Some(parsed.operands.len());
                parsed.words.extend(self.entry.is("ordered").then(|| "--".into()));
            } else if self.entry.is("numbers") && text[1..].bytes().all(|byte| byte.is_ascii_digit()) {
                parsed.words.push(text.into());
            } else if text.starts_with("--") || self.entry.is("whole") {
                let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                let flag = self.long(name)?;
                self.take(&mut parsed, flag.name.into(), flag, value, &mut rest)?;
            } else {
                self.bundle(&mut parsed, &text[1..], &mut rest)?;
            }
        }
        Ok(parsed)
    }

    fn known(&self) -> impl Iterator<Item = Flag> {
        self.entry.flags().chain(self.inherited.iter().flat_map(|entry| entry.flags()))
    }

    fn long(&self, name: &str) -> Proof<Flag> {
        let abbreviated = || {
            let mut longer = self.known().filter(|flag| flag.name.starts_with(name));
            longer.next().filter(|_| self.may_abbreviate && name.starts_with("--") && longer.next().is_none())
        };
        self.known().find(|flag| flag.name == name).or_else(abbreviated).ok_or_else(|| self.unknown(name))
    }

    fn bundle(&self, parsed: &mut Parsed, letters: &str, rest: &mut std::slice::Iter<Argument>) -> Proof<()> {
        for (at, letter) in letters.char_indices() {
            let name = format!("-{letter}");
            let is_listed = |flag: &Flag| letter != '-' && !flag.name.starts_with("--") && flag.name.contains(letter);
            let flag = self.known().find(is_listed).ok_or_else(|| self.unknown(&name))?;
            if flag.has(Mark::Value) || flag.has(Mark::AttachedValue) {
                let attached = Some(&letters[at + letter.len_utf8()..]).filter(|value| !value.is_empty());
                return self.take(parsed, name, flag, attached, rest);
            }
            self.take(parsed, name, flag, None, rest)?;
        }
        Ok(())
    }

    fn take(
        &self,
        parsed: &mut Parsed,
        name: String,
        flag: Flag,
        attached: Option<&str>,
        rest: &mut std::slice::Iter<Argument>,
    ) -> Proof<()> {
        const MOST_FLAGS: usize = 200;
        if parsed.flags.len() == MOST_FLAGS {
            return Err(super::parse::TOO_COMPLEX.into());
        }
        let mut words = vec![name.clone()];
        let value = match attached {
            Some(_) if !flag.has(Mark::Value) && !flag.has(Mark::AttachedValue) => return Err(self.unknown(&name)),
            // Some programs take `-f=x` to mean `x`, and others `=x`.
            Some(value) if value.starts_with('=') && flag.has(Mark::File) => return Err(self.unknown(&name)),
            Some(value) => {
                let joint = if name.len() > 2 { "=" } else { "" };
                words[0] = quote::word(&[&name, joint, value].concat()).into();
                Some(Argument::new(value))
            }
            None if flag.has(Mark::Value) => Some(self.separate_value(&name, flag, rest)?),
            None => None,
        };
        words.extend(value.iter().filter(|_| attached.is_none()).map(|value| value.script.clone()));
        if flag.has(Mark::SecondValue) {
            words.push(self.separate_value(&name, flag, rest)?.script);
        }
        if !flag.has(Mark::Dropped) {
            parsed.words.append(&mut words);
        } else if !self.may_abbreviate {
            return Err(self.unknown(&name));
        }
        parsed.flags.push(Given { name, flag, value });
        Ok(())
    }

    fn separate_value(&self, name: &str, flag: Flag, rest: &mut std::slice::Iter<Argument>) -> Proof<Argument> {
        let value = rest.next().ok_or_else(|| format!("{} lacks its value", excerpt(name)))?;
        // Were the flag to take no value in some version, this one would be a flag that nobody judged.
        let is_like_flag =
            value.text.strip_prefix('-').is_some_and(|tail| tail.starts_with(|c: char| !c.is_ascii_digit()));
        if is_like_flag && !flag.has(Mark::Script) {
            return Err(self.unknown(&value.text));
        }
        if value.shape == Shape::Home && !flag.has(Mark::Script) && !flag.has(Mark::Template) {
            return Ok(value.clone());
        }
        Ok(Argument::new(value.literal()?))
    }

    fn unknown(&self, flag: &str) -> String {
        not_known_with(self.title, flag)
    }
}

impl Parsed<'_> {
    pub fn has(&self, mark: Mark) -> bool {
        self.flags.iter().any(|given| given.flag.has(mark))
    }

    /// `names` are separated by `|`.
    pub fn has_any(&self, names: &str) -> bool {
        self.flags.iter().any(|given| names.split('|').any(|name| name == given.name))
    }

    pub fn values(&self, mark: Mark) -> impl Iterator<Item = &Argument> {
        self.flags.iter().filter(move |given| given.flag.has(mark)).filter_map(|given| given.value.as_ref())
    }

    /// The flags with `operands`, the shell text of each operand, where they were.
    pub fn in_order(&self, operands: Vec<String>) -> Vec<String> {
        let mut words = Vec::new();
        let mut copied = 0;
        for (operand, &position) in operands.into_iter().zip(&self.positions) {
            words.extend_from_slice(&self.words[copied..position]);
            words.push(operand);
            copied = position;
        }
        words.extend_from_slice(&self.words[copied..]);
        words
    }
}
