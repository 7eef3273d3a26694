//! What a program's operands are: a script, files, paths or plain words.

use super::Call;
use crate::shell::argument::{self, Argument, Shape};
use crate::shell::files::{Access, Flow};
use crate::shell::languages::{self, Output};
use crate::shell::prove::Prover;
use crate::shell::table::Mark;
use crate::shell::{Proof, glob, not_known_with};

#[derive(Default)]
pub(super) struct Operands {
    /// Shell text, one for each operand.
    pub words: Vec<String>,
    pub content: Flow,
    pub reads_input: bool,
    pub slices: bool,
    pub is_search: bool,
}

impl Prover<'_> {
    pub(super) fn operands(&mut self, call: &Call) -> Proof<Operands> {
        let entry = call.entry;
        let mut operands = Operands::default();
        let mut rest = call.parsed.operands.as_slice();
        if let Some(language) = entry.setting("script") {
            let mut script: Vec<_> = call.parsed.values(Mark::Script).map(|value| value.text.as_str()).collect();
            if let Some((first, files)) = rest.split_first().filter(|_| !call.has(Mark::Script)) {
                script.push(first.literal()?);
                operands.words.push(first.quoted()?);
                rest = files;
            }
            operands.slices = languages::check(language, &script.join("\n"))? == Output::Slices;
        }
        let access = access(call);
        operands.is_search = !matches!(access, Access::File | Access::FileOnly);
        operands.reads_input = !entry.is("files") || rest.is_empty() || rest.iter().any(|file| file.text == "-");
        // A file of patterns or of names can be the standard input too.
        operands.reads_input |= call.parsed.values(Mark::File).any(|file| file.text == "-");
        if operands.is_search && rest.is_empty() {
            operands.content = self.read(&Argument::new("."), access)?;
        }
        let most = entry.setting("max").and_then(|most| most.parse().ok());
        for (index, operand) in rest.iter().enumerate() {
            let is_path = entry.takes_paths();
            let is_counted = most.is_none_or(|most: usize| index < most && operand.shape < Shape::Glob);
            if !(is_path || entry.is("words")) || !is_counted || !is_permitted(call, &operand.text) {
                return Err(not_known_with(&call.title, &operand.text));
            }
            if entry.is("files") {
                operands.content = operands.content.join(self.read(operand, access)?);
            }
            operands.words.push(match operand.shape {
                Shape::Glob if entry.is("ordered") && operand.may_expand_to_flag() => operand.quoted()?,
                _ if is_path => operand.path()?.into(),
                Shape::Ids if entry.id.starts_with("docker") => operand.script.clone(),
                _ => operand.quoted()?,
            });
        }
        Ok(operands)
    }
}

fn access(call: &Call) -> Access {
    match call.entry.id {
        "rg" => Access::Tree,
        "grep" if call.parsed.has_any("-R|--dereference-recursive") => Access::GrepLinks,
        _ if call.has(Mark::Recursive) => Access::GrepTree,
        _ if call.entry.is("enters") => Access::FileOnly,
        _ => Access::File,
    }
}

fn is_permitted(call: &Call, operand: &str) -> bool {
    let entry = call.entry;
    // After `--`, which not every program honours.
    let is_like_flag = operand.starts_with('-') && operand != "-" && !entry.takes_paths();
    !is_like_flag
        && entry.setting("only").is_none_or(|patterns| glob::matches_any(patterns, operand))
        && entry.setting("never").is_none_or(|patterns| !glob::matches_any(patterns, operand))
        && (entry.id != "printenv" || argument::is_public_variable(operand))
}
