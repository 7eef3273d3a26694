//! Judges shell commands: proven to read, in need of a yes, or destructive.
//!
//! `prove` walks brush-parser's tree, checks each program against `tables/` and writes the script
//! anew, so what runs is what was judged even where a shell would parse the original differently.
//! `danger` and `preview` must also work on text that does not parse, and use `lexer` alone.

mod argument;
mod danger;
mod files;
mod flags;
mod glob;
mod languages;
mod lexer;
mod parse;
mod preview;
mod probe;
mod programs;
mod prove;
mod simple;
mod table;
#[cfg(test)]
mod tests;
mod verdict;
mod word;

pub use preview::masked;
pub use verdict::{Danger, Kind, ReadCommand, Removed, Verdict};

use files::{Exposure, Flow};
use lexer::Lexeme;
use prove::Prover;

const LONGEST_COMMAND: usize = 100_000;

/// The error says why the command is not proven to read.
type Proof<T> = Result<T, String>;

/// `protected_names` are globs for the base names of files that are never read unasked.
pub fn judge(command: &str, protected_names: &[&str]) -> Verdict {
    if command.len() > LONGEST_COMMAND {
        return Verdict::Ask { reason: "it is too long to judge".into() };
    }
    let mut prover = Prover::new(protected_names, None);
    match prover.text(command, Flow::default()) {
        Ok(proven) => Verdict::Read(ReadCommand {
            script: proven.script,
            probe: probe::script(&prover.reads, protected_names),
            may_show_secrets: prover.exposure > Exposure::None,
        }),
        Err(reason) => match danger::find(command) {
            dangers if dangers.is_empty() => Verdict::Ask { reason },
            dangers => Verdict::Destructive(dangers),
        },
    }
}

/// Whether `command` may run as it is written: each of its simple commands matches one of `rules`,
/// or is a read that opens no file. In a rule, `*` matches within a word, and a last lone `*` any
/// further words.
pub fn is_allowed(command: &str, rules: &[String]) -> bool {
    let mut prover = Prover::new(&[], Some(rules));
    command.len() <= LONGEST_COMMAND && prover.text(command, Flow::default()).is_ok() && prover.reads.is_empty()
}

/// The words of one simple command. Wildcards stay as they are written.
pub fn split(arguments: &str) -> Result<Vec<String>, String> {
    if arguments.contains('\0') {
        return Err("the arguments hold a NUL character".into());
    }
    let words = lexer::tokens(arguments.trim_end_matches('\n')).into_iter().map(|token| {
        let written = excerpt(&arguments[token.range]);
        match token.lexeme {
            Lexeme::Word(word) if word.is_constant() => Ok(word.text()),
            Lexeme::Word(_) => Err(format!("{written} has an open quote or needs a shell to expand it")),
            _ => Err(format!("{written} is a shell operator, and no shell runs here")),
        }
    });
    words.collect()
}

fn not_known(title: &str) -> String {
    format!("{} is not known to only read", excerpt(title))
}

fn not_known_with(title: &str, word: &str) -> String {
    format!("{} with {}", excerpt(title), not_known(word))
}

/// A part of the command, quoted for a message.
fn excerpt(text: &str) -> String {
    // What is too long is left out whole: the start of a secret would not be recognised and masked.
    if text.len() > 200 { "a long word".into() } else { format!("{text:?}") }
}
