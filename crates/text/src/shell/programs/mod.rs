//! Proves one program's call from its entry in the tables.

mod builtins;
mod git;
mod operands;
mod search;
mod wrappers;

use super::argument::{Argument, Shape};
use super::files::{Access, Exposure, Flow};
use super::flags::{Parsed, Reader};
use super::languages::template;
use super::prove::{Proven, Prover};
use super::table::{self, Entry, Mark};
use super::{Proof, excerpt, glob, not_known};

const SYSTEM_FOLDERS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

/// A call whose verbs have been followed.
struct Call<'a> {
    /// The program and its verbs.
    title: String,
    /// Shell text for them, and for the flags between them.
    words: Vec<String>,
    entry: Entry,
    parsed: Parsed<'a>,
    /// The flags before the last verb.
    outer: Vec<Parsed<'a>>,
}

impl Prover<'_> {
    pub fn program(&mut self, arguments: &[Argument], input: Flow) -> Proof<Proven> {
        let Some((program, rest)) = arguments.split_first() else { return Err("it names no program to run".into()) };
        let name = match program.text.rsplit_once('/') {
            Some((folder, name)) if SYSTEM_FOLDERS.contains(&folder) => name,
            _ => &program.text,
        };
        let entry = table::program(name).filter(|_| program.shape == Shape::Literal);
        let entry = entry.ok_or_else(|| not_known(&program.text))?;
        if entry.id == "echo" {
            return builtins::echo(rest, input);
        }
        if entry.is("any") {
            let words: Vec<_> = arguments.iter().map(|argument| argument.script.as_str()).collect();
            return Ok(Proven { script: words.join(" "), output: input.join(Flow::of(exposure(entry))) });
        }
        if self.runs_as_written() && rest.iter().any(|argument| argument.shape == Shape::Glob) {
            return Err("a wildcard could become a flag".into());
        }
        match entry.id {
            "printf" => builtins::printf(rest, input),
            "test" => builtins::test(name, rest),
            "find" => search::find(program, entry, rest),
            "env" => self.env(rest, input),
            "sh" => self.shell(rest, input),
            _ => {
                let call = self.follow_verbs(program, entry, rest)?;
                self.call(call, input)
            }
        }
    }

    fn follow_verbs<'a>(&self, program: &Argument, mut entry: Entry, mut rest: &'a [Argument]) -> Proof<Call<'a>> {
        let (mut title, mut words) = (program.text.clone(), vec![program.script.clone()]);
        let (mut inherited, mut outer) = (Vec::new(), Vec::new());
        loop {
            let reader =
                Reader { title: &title, entry, inherited: &inherited, may_abbreviate: !self.runs_as_written() };
            let has_verbs = entry.is("verbs");
            let parsed = reader.read(rest, has_verbs || entry.setting("wraps").is_some())?;
            let Some(verb) = parsed.operands.first().filter(|_| has_verbs) else {
                if has_verbs && !entry.is("bare") {
                    return Err(not_known(&title));
                }
                return Ok(Call { title, words, entry, parsed, outer });
            };
            title = format!("{title} {}", verb.literal()?);
            inherited.extend(entry.is("inherit").then_some(entry));
            entry = entry.verb(&verb.text).filter(|_| parsed.separator.is_none()).ok_or_else(|| not_known(&title))?;
            words.extend(parsed.words.iter().cloned().chain([verb.script.clone()]));
            rest = &rest[rest.len() + 1 - parsed.operands.len()..];
            outer.push(parsed);
        }
    }

    fn call(&mut self, call: Call, input: Flow) -> Proof<Proven> {
        let entry = call.entry;
        if let Some(needed) = entry.setting("needs").filter(|needed| !call.levels().any(|level| level.has_any(needed)))
        {
            return Err(format!("{} only reads with {}", excerpt(&call.title), needed.replace('|', " or ")));
        }
        let mut source = Flow::of(if call.has(Mark::Secrets) { Exposure::Secrets } else { exposure(entry) });
        for level in call.levels() {
            for file in level.values(Mark::File) {
                // To tar and to Compose, these name another machine.
                if file.text.contains(':') {
                    return Err(format!("{} may not be a local file", excerpt(&file.text)));
                }
                let content = self.read(file, Access::File)?;
                if !entry.id.starts_with("docker") {
                    source = source.join(content);
                }
            }
            let never = entry.setting("never_value");
            let is_refused = |value: &&Argument| {
                never.is_some_and(|patterns| glob::matches_any(patterns, &value.text.to_lowercase()))
            };
            if let Some(value) = level.values(Mark::Value).find(is_refused) {
                return Err(not_known(&format!("{} {}", call.title, value.text)));
            }
            level.values(Mark::Template).try_for_each(|format| template::check(&format.text))?;
        }
        if entry.setting("wraps").is_some() {
            return self.wrapper(call, input);
        }
        let operands = self.operands(&call)?;
        let piped = if operands.reads_input { input } else { Flow::default() };
        let mut output = source.join(operands.content).join(piped);
        if operands.slices || entry.is("slices") || call.has(Mark::Slices) {
            self.slice(&call.title, output)?;
        } else if entry.is("digests") {
            self.slice(&call.title, piped)?;
        }
        self.exposure = self.exposure.max(output.exposure);
        if entry.is("counts") || entry.is("digests") || call.has(Mark::NoContent) {
            output = Flow::default();
        }
        let words = match entry.id {
            id if id.starts_with("git.") => self.git(&call, operands.words)?,
            "grep" | "rg" if operands.is_search => {
                search::without_protected(&call, operands.words, self.protected_names)
            }
            _ => call.arrange(operands.words),
        };
        Ok(Proven { script: words.join(" "), output })
    }
}

impl Call<'_> {
    fn levels(&self) -> impl Iterator<Item = &Parsed<'_>> {
        self.outer.iter().chain([&self.parsed])
    }

    fn has(&self, mark: Mark) -> bool {
        self.levels().any(|level| level.has(mark))
    }

    /// Flags go first, since not every getopt looks for them after an operand.
    fn arrange(&self, operands: Vec<String>) -> Vec<String> {
        if self.entry.is("ordered") {
            return [self.words.clone(), self.parsed.in_order(operands)].concat();
        }
        let needs_separator = self.parsed.separator.is_some()
            || self.entry.takes_paths() && self.parsed.operands.iter().any(|operand| operand.may_expand_to_flag());
        let flags = self.words.iter().chain(&self.parsed.words).cloned();
        flags.chain(needs_separator.then(|| "--".into())).chain(operands).collect()
    }
}

fn exposure(entry: Entry) -> Exposure {
    match (entry.is("secrets"), entry.is("logs")) {
        (true, _) => Exposure::Secrets,
        (false, true) => Exposure::Logs,
        (false, false) => Exposure::None,
    }
}
