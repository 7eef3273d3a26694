//! One simple command: its variables, redirections and words.

use brush_parser::ast::{
    CommandPrefixOrSuffixItem as Item, IoFileRedirectKind as Direction, IoFileRedirectTarget as Target, IoRedirect,
    SimpleCommand,
};

use super::argument::{Argument, Shape};
use super::files::{Access, Exposure, Flow};
use super::prove::{Proven, Prover};
use super::{Proof, excerpt, glob, word};
use crate::quote;

/// Variables that change only how output looks.
const DISPLAY_VARIABLES: &str = "LC_*|LANG|LANGUAGE|TZ|TERM|NO_COLOR|COLUMNS|SYSTEMD_COLORS";
const MOST_FOLDER_CHANGES: usize = 32;

impl Prover<'_> {
    pub fn simple(&mut self, command: &SimpleCommand, mut input: Flow) -> Proof<Proven> {
        let (mut before, mut after) = (String::new(), String::new());
        let mut arguments = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::IoRedirect(redirection) => after += &self.redirection(redirection, &mut input)?,
                Item::AssignmentWord(_, written) => before += &assignment(&self.argument(&written.value, &mut input)?)?,
                _ => return Err("it uses process substitution".into()),
            }
        }
        let Some(name) = &command.word_or_name else { return Err("it sets a variable or only redirects".into()) };
        arguments.push(self.argument(&name.value, &mut input)?);
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirection) => after += &self.redirection(redirection, &mut input)?,
                Item::Word(written) | Item::AssignmentWord(_, written) => {
                    arguments.push(self.argument(&written.value, &mut input)?);
                }
                Item::ProcessSubstitution(..) => return Err("it uses process substitution".into()),
            }
        }
        let proven = if self.matches_rule(&arguments) {
            Proven { script: arguments[0].script.clone(), output: Flow::of(Exposure::Secrets) }
        } else if arguments[0].text == "cd" && !after.contains('<') {
            self.change_folder(&arguments[1..])?
        } else {
            self.program(&arguments, input)?
        };
        self.exposure = self.exposure.max(proven.output.exposure);
        Ok(proven.between(&before, &after))
    }

    /// The redirection as it is written again, after a space.
    pub fn redirection(&mut self, redirection: &IoRedirect, input: &mut Flow) -> Proof<String> {
        let (descriptor, direction, written) = match redirection {
            IoRedirect::File(descriptor, direction, Target::Filename(written) | Target::Duplicate(written)) => {
                (*descriptor, direction, written)
            }
            IoRedirect::File(Some(2), Direction::DuplicateOutput, Target::Fd(1)) => return Ok(" 2>&1".into()),
            IoRedirect::OutputAndError(written, _) if written.value == "/dev/null" => {
                return Ok(" >/dev/null 2>&1".into());
            }
            _ => return Err("it redirects to or from something that is not judged".into()),
        };
        let target = self.argument(&written.value, input)?;
        match (descriptor, direction, target.text.as_str()) {
            (None | Some(1 | 2), Direction::Write | Direction::Append, "/dev/null") => {
                Ok(format!(" {}>/dev/null", descriptor.unwrap_or(1)))
            }
            (None | Some(1 | 2), Direction::DuplicateOutput, to @ ("1" | "2")) => {
                Ok(format!(" {}>&{to}", descriptor.unwrap_or(1)))
            }
            (None | Some(0), Direction::Read, path) if target.shape <= Shape::Home && path != "-" => {
                *input = input.join(self.read(&target, Access::File)?);
                Ok(format!(" <{}", target.script))
            }
            _ => Err(format!("it redirects to {}", excerpt(&target.text))),
        }
    }

    fn change_folder(&mut self, arguments: &[Argument]) -> Proof<Proven> {
        let script = match arguments {
            [] => "cd".into(),
            [folder] if folder.shape <= Shape::Home && !folder.text.starts_with('-') => format!("cd {}", folder.script),
            _ => return Err("the folder that `cd` goes to is not known before it runs".into()),
        };
        self.folder = self.folder.take().filter(|steps| steps.len() < MOST_FOLDER_CHANGES && script.len() < 1_000);
        if let Some(steps) = &mut self.folder {
            steps.push(script.clone());
        }
        Ok(Proven { script, output: Flow::default() })
    }

    fn matches_rule(&self, arguments: &[Argument]) -> bool {
        self.container.is_none()
            && arguments.iter().all(|argument| argument.shape == Shape::Literal)
            && self.rules.into_iter().flatten().any(|rule| rule_matches(rule, arguments))
    }
}

fn rule_matches(rule: &str, arguments: &[Argument]) -> bool {
    let Ok(words) = super::split(rule) else { return false };
    let (words, fits) = match words.split_last() {
        Some((last, fixed)) if last == "*" => (fixed, arguments.len() >= fixed.len()),
        _ => (&words[..], arguments.len() == words.len()),
    };
    // In a rule, `?` is a character like any other.
    let word_matches = |word: &str, text: &str| glob::matches(&word.replace('?', "\0"), &text.replace('?', "\0"));
    fits && words.iter().zip(arguments).all(|(word, argument)| word_matches(word, &argument.text))
}

/// `NAME=value` as it is written again, before a space.
pub(super) fn assignment(argument: &Argument) -> Proof<String> {
    let (name, value) = argument.text.split_once('=').unwrap_or_default();
    // A locale or a zone can also be the path of a file to load.
    let is_path = value.starts_with(['/', ':']) || value.contains("..") || value.contains('/') && name != "TZ";
    if argument.shape != Shape::Literal
        || !word::is_name(name)
        || !glob::matches_any(DISPLAY_VARIABLES, name)
        || is_path
    {
        return Err(format!("it sets the variable {}", excerpt(name)));
    }
    Ok(format!("{name}={} ", quote::word(value)))
}
