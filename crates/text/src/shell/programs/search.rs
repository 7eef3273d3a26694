//! Programs that walk folders.

use super::Call;
use crate::quote;
use crate::shell::argument::Argument;
use crate::shell::files::{Flow, guarded_folders};
use crate::shell::probe::GREP_EXCLUDES;
use crate::shell::prove::Proven;
use crate::shell::table::{Entry, Mark};
use crate::shell::{Proof, not_known_with};

/// find's arguments are an expression, in which order counts and nothing is bundled.
pub(super) fn find(program: &Argument, entry: Entry, arguments: &[Argument]) -> Proof<Proven> {
    let mut words = vec![program.script.clone()];
    let mut in_expression = false;
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let text = argument.text.as_str();
        let refusal = || not_known_with("find", text);
        if ["(", ")", "!", ","].contains(&text) {
            in_expression = true;
            words.push(argument.script.clone());
        } else if text.starts_with('-') {
            let flag = entry.flags().find(|flag| flag.name == text).ok_or_else(refusal)?;
            in_expression |= !["-H", "-L", "-P"].contains(&text);
            words.push(text.into());
            if flag.has(Mark::Value) {
                words.push(rest.next().ok_or_else(refusal)?.quoted()?);
            }
        } else if in_expression || argument.may_expand_to_flag() {
            return Err(refusal());
        } else {
            words.push(argument.path()?.into());
        }
    }
    Ok(Proven { script: words.join(" "), output: Flow::default() })
}

/// A recursive grep or rg that skips protected names. Ours come last, because the last match wins.
pub(super) fn without_protected(call: &Call, operands: Vec<String>, protected_names: &[&str]) -> Vec<String> {
    let flags = [call.words.as_slice(), &call.parsed.words].concat().join(" ");
    let each_name = |flag: &str, names: &[&str]| -> String {
        names.iter().map(|name| format!(" {}", quote::word(&format!("{flag}{name}")))).collect()
    };
    let folders = guarded_folders(protected_names);
    let command = if call.entry.id == "rg" {
        format!("{flags} --no-config{} --", each_name("--iglob=!", &[protected_names, folders].concat()))
    } else {
        // Where grep cannot exclude, the probe has shown that there is nothing to exclude.
        let excludes = each_name("--exclude=", protected_names) + &each_name("--exclude-dir=", folders);
        let script = format!("{GREP_EXCLUDES} && exec {flags}{excludes} -- \"$@\"; exec {flags} -- \"$@\"");
        format!("sh -c {} grep", quote::word(&script))
    };
    [command].into_iter().chain(operands).collect()
}
