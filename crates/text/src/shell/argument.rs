//! What is known about a word before it runs, and how it is written again.

use super::files::{Exposure, Flow};
use super::prove::Prover;
use super::word::{Part, Word};
use super::{Proof, excerpt, parse};
use crate::quote;

/// Variables that are never secret.
const PUBLIC_VARIABLES: &[&str] = &[
    "?", "$", "HOME", "PATH", "PWD", "USER", "LOGNAME", "SHELL", "HOSTNAME", "LANG", "LC_ALL", "TERM", "TZ", "TMPDIR",
];
const ID_LISTS: &[&str] =
    &["docker ps ", "docker container ls ", "docker images ", "docker compose ps ", "docker network ls ", "podman ps "];

/// Ordered from most to least known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Literal,
    /// One path below the home folder.
    Home,
    Glob,
    /// The output of `docker ps -q` or the like: words that cannot be flags.
    Ids,
    /// Any number of any words.
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Argument {
    /// Without quotes. The home folder is `~`.
    pub text: String,
    pub script: String,
    pub shape: Shape,
}

impl Argument {
    pub fn new(text: &str) -> Argument {
        Argument { text: text.into(), script: quote::word(text).into(), shape: Shape::Literal }
    }

    /// For a place where no path is meant. A wildcard there is for the program, as in `-name *.log`.
    pub fn literal(&self) -> Proof<&str> {
        match self.shape {
            Shape::Literal => Ok(&self.text),
            Shape::Glob if !self.text.starts_with('~') => Ok(&self.text),
            _ => Err(unknown_value(&self.text)),
        }
    }

    pub fn quoted(&self) -> Proof<String> {
        Ok(quote::word(self.literal()?).into())
    }

    pub fn path(&self) -> Proof<&str> {
        if self.shape <= Shape::Glob { Ok(&self.script) } else { Err(unknown_value(&self.text)) }
    }

    pub fn may_expand_to_flag(&self) -> bool {
        self.shape == Shape::Glob && self.text.starts_with(['*', '?', '[', '-'])
    }

    fn push_quoted(&mut self, text: &str) {
        self.text.push_str(text);
        if !text.is_empty() {
            // Always in quotes: between brackets even `-` has a meaning.
            self.script.extend(["'", &text.replace('\'', r"'\''"), "'"]);
        }
    }

    fn push_bare(&mut self, text: &str) {
        for c in text.chars() {
            if c == '^' && self.script.ends_with('[') {
                self.text.push(c);
                self.script.push('!');
            } else if c.is_ascii_alphanumeric() || "*?[]!-_./:".contains(c) {
                self.text.push(c);
                self.script.push(c);
            } else {
                self.push_quoted(c.encode_utf8(&mut [0; 4]));
            }
        }
        if text.contains(['*', '?']) || text.contains(']') && self.text.contains('[') {
            self.shape = self.shape.max(Shape::Glob);
        }
    }

    fn push_home(&mut self) {
        self.text.push('~');
        self.script.push_str("\"$HOME\"");
        self.shape = Shape::Home;
    }

    fn push_expansion(&mut self, script: &str, is_quoted: bool, shape: Shape) {
        let quote = if is_quoted { "\"" } else { "" };
        self.text.push_str(if script.starts_with("${") { script } else { "$(...)" });
        self.script.extend([quote, script, quote]);
        self.shape = self.shape.max(shape);
    }
}

impl Prover<'_> {
    /// Substitutions read `input`, and what they print joins it.
    pub fn argument(&mut self, written: &str, input: &mut Flow) -> Proof<Argument> {
        let (word, length) = Word::read(written);
        if length != written.len() {
            return Err(parse::NOT_PARSED.into());
        }
        if word.has_braces() {
            return Err(format!("shells differ on the braces in {}", excerpt(written)));
        }
        if self.runs_as_written() && !word.is_constant() {
            return Err(format!("{} is expanded", excerpt(written)));
        }
        let mut argument = Argument { text: String::new(), script: String::new(), shape: Shape::Literal };
        for (index, part) in word.parts.iter().enumerate() {
            match part {
                Part::Bare(text) if index == 0 && text.starts_with('~') => {
                    if !(text.starts_with("~/") || written == "~") {
                        return Err(format!("{} is another user's home", excerpt(written)));
                    }
                    argument.push_home();
                    argument.push_bare(&text[1..]);
                }
                Part::Bare(text) => argument.push_bare(text),
                Part::Quoted(text) => argument.push_quoted(text),
                Part::Variable { name, is_quoted } => self.variable(&mut argument, name, *is_quoted)?,
                Part::Substitution { command, is_quoted } => {
                    let inner = self.in_subshell(|prover| prover.text(command, *input))?;
                    if inner.output.exposure == Exposure::Secrets {
                        return Err("it substitutes text that can hold secrets".into());
                    }
                    *input = input.join(inner.output);
                    let is_ids = word.parts.len() == 1 && lists_ids(&inner.script);
                    let shape = if is_ids { Shape::Ids } else { Shape::Unknown };
                    argument.push_expansion(&format!("$( {} )", inner.script), *is_quoted, shape);
                }
                Part::Unknown(_) => return Err(unknown_value(written)),
            }
        }
        self.spend(argument.text.len())?;
        Ok(if argument.shape == Shape::Literal { Argument::new(&argument.text) } else { argument })
    }

    fn variable(&self, argument: &mut Argument, name: &str, is_quoted: bool) -> Proof<()> {
        match self.bindings.iter().rfind(|(bound, _)| bound == name) {
            Some((_, value)) => argument.push_quoted(value),
            None if name == "HOME" && argument.text.is_empty() => argument.push_home(),
            None if is_public_variable(name) => {
                argument.push_expansion(&format!("${{{name}}}"), is_quoted, Shape::Unknown);
            }
            None => return Err(format!("the value of ${name} is not known before it runs")),
        }
        Ok(())
    }
}

fn unknown_value(word: &str) -> String {
    format!("the value of {} is not known before it runs", excerpt(word))
}

pub(super) fn is_public_variable(name: &str) -> bool {
    PUBLIC_VARIABLES.contains(&name)
}

fn lists_ids(script: &str) -> bool {
    ID_LISTS.iter().any(|list| script.starts_with(list))
        && script.split(' ').any(|word| word == "-q" || word == "--quiet")
        && script.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_=.'".contains(&byte))
        && !script.contains("--format")
}
