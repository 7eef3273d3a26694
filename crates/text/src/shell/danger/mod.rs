//! Finds what a command would destroy. This is best effort: a miss still asks.

mod docker;
mod programs;
mod words;

use super::lexer::{self, Lexeme};
use super::verdict::{Danger, Kind, Removed};
use super::word::{self, Part, Word};
use words::{Term, after_flags};

const DEEPEST: usize = 10;
const MOST_BYTES_SCANNED: usize = 1_000_000;
const KEYWORDS: &[&str] = &["!", "{", "if", "then", "elif", "else", "while", "until", "do", "coproc"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "zsh", "ksh", "su", "runuser", "script"];
const DATABASE_CLIENTS: &str =
    "psql|mysql|mariadb|sqlite3|sqlcmd|clickhouse*|cockroach|cqlsh|duckdb|mongo|mongosh|redis-cli|valkey-cli|keydb-cli";

/// A program that runs another: its flags that take a value, and how many operands are its own.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c -n --class --classdata", 0),
    ("stdbuf", "-i -o -e", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("time", "-f -o", 0),
    ("command", "", 0),
    ("builtin", "", 0),
    ("exec", "-a", 0),
    ("busybox", "", 0),
    ("chroot", "", 1),
    ("flock", "-w -E", 1),
    ("taskset", "", 1),
    ("nsenter", "-t --target", 0),
    ("systemd-run", "-u -p --unit --property", 0),
    ("gosu", "", 1),
    ("su-exec", "", 1),
];

pub(super) fn find(command: &str) -> Vec<Danger> {
    let mut scan = Scan::default();
    scan.text(command);
    if scan.has_database_client {
        scan.dangers.extend(programs::statements(command));
    }
    let mut seen = foldhash::HashSet::default();
    scan.dangers.retain(|danger| seen.insert(format!("{danger:?}")));
    scan.dangers
}

#[derive(Default)]
struct Scan {
    dangers: Vec<Danger>,
    has_database_client: bool,
    depth: usize,
    scanned: usize,
}

impl Scan {
    fn nested(&mut self, bytes: usize, scan: impl FnOnce(&mut Self)) {
        self.scanned += bytes;
        if self.depth < DEEPEST && self.scanned < MOST_BYTES_SCANNED {
            self.depth += 1;
            scan(self);
            self.depth -= 1;
        }
    }

    fn text(&mut self, text: &str) {
        self.nested(text.len(), |scan| scan.commands(text));
    }

    fn commands(&mut self, text: &str) {
        let tokens = lexer::tokens(text);
        let mut terms: Vec<Term> = Vec::new();
        // Text that would be a script, if a shell were to read its input.
        let mut inputs: Vec<String> = Vec::new();
        let mut feeds_shell = false;
        for (index, token) in tokens.iter().enumerate() {
            let previous = index.checked_sub(1).map(|previous| &tokens[previous].lexeme);
            let is_descriptor = tokens.get(index + 1).is_some_and(|next| {
                matches!(next.lexeme, Lexeme::Redirection(_))
                    && next.range.start == token.range.end
                    && token.range.len() == 1
            });
            match (&token.lexeme, previous) {
                (Lexeme::Word(word), previous) => {
                    self.expansions(word);
                    match previous {
                        Some(Lexeme::Redirection("<<<")) => inputs.push(word.text()),
                        Some(Lexeme::Redirection(operator)) => {
                            self.dangers.extend(programs::redirection(operator, &word.text()))
                        }
                        _ if is_descriptor && word.text().parse::<u8>().is_ok() => {}
                        _ => terms.push(Term::of(word)),
                    }
                }
                (Lexeme::Document, _) => inputs.push(text[token.range.clone()].into()),
                _ => {}
            }
            if matches!(token.lexeme, Lexeme::Control) || index + 1 == tokens.len() {
                let is_printed = terms.first().is_some_and(|first| matches!(first.text.as_str(), "echo" | "printf"));
                if is_printed && &text[token.range.clone()] == "|" {
                    inputs.push(words::joined(after_flags(&terms[1..], "")));
                }
                feeds_shell |=
                    terms.iter().rfind(|term| !term.is_flag()).is_some_and(|last| SHELLS.contains(&last.program()));
                self.command(&std::mem::take(&mut terms));
            }
        }
        inputs.iter().filter(|_| feeds_shell).for_each(|input| self.text(input));
    }

    fn expansions(&mut self, word: &Word) {
        for part in &word.parts {
            match part {
                Part::Substitution { command, .. } => self.text(command),
                Part::Unknown(text) if text.starts_with("${") || text.starts_with("$(") => self.text(&text[2..]),
                Part::Unknown(text) if text.starts_with('`') => self.text(text.trim_matches('`')),
                _ => {}
            }
        }
    }

    fn command(&mut self, terms: &[Term]) {
        let is_prefix = |term: &&Term| {
            KEYWORDS.contains(&term.text.as_str())
                || term.text.split_once('=').is_some_and(|(name, _)| word::is_name(name))
        };
        let Some((program, rest)) = terms[terms.iter().take_while(is_prefix).count()..].split_first() else { return };
        self.nested(terms.len(), |scan| scan.program(program.program(), rest));
    }

    fn program(&mut self, name: &str, rest: &[Term]) {
        self.has_database_client |= super::glob::matches_any(DATABASE_CLIENTS, name);
        let script = rest.array_windows().find(|[flag, _]| flag.is("c", "--command")).map(|[_, script]| script);
        match (name, script) {
            ("command", _) if rest.first().is_some_and(|flag| flag.is("vV", "")) => {}
            (_, Some(script)) if SHELLS.contains(&name) || name == "flock" => self.text(&script.text),
            ("runuser", _) => self.command(after_flags(rest, "-u -g")),
            ("eval" | "watch", _) => self.text(&words::joined(after_flags(rest, "-n --interval"))),
            ("trap", _) => rest.iter().take(1).for_each(|action| self.text(&action.text)),
            ("function", _) => self.command(rest.get(1..).unwrap_or_default()),
            ("ssh", _) => {
                let remote = after_flags(rest, "-i -p -l -o -F -J -L -R -D").get(1..).unwrap_or_default();
                self.text(&words::joined(remote));
            }
            ("xargs" | "parallel", _) => self.xargs(rest),
            ("find", _) => self.find(rest),
            ("docker" | "podman" | "nerdctl", _) => self.docker(rest),
            ("docker-compose" | "podman-compose", _) => self.compose(rest),
            _ => match WRAPPERS.iter().find(|wrapper| wrapper.0 == name) {
                Some(&(_, with_value, own)) => {
                    self.command(after_flags(rest, with_value).get(own..).unwrap_or_default())
                }
                None => self.dangers.extend(programs::danger(name, rest)),
            },
        }
    }

    fn xargs(&mut self, rest: &[Term]) {
        let mut inner = after_flags(rest, "-I -n -P -L -d -a -E -s -j").to_vec();
        let flags = &rest[..rest.len() - inner.len()];
        match words::value(flags, "-I", "--replace") {
            Some(stand_in) => inner.iter_mut().for_each(|term| term.is_known &= !term.text.contains(&stand_in.text)),
            None => inner.push(Term { text: "what it is given".into(), is_known: false }),
        }
        self.command(&inner);
    }

    fn find(&mut self, rest: &[Term]) {
        if rest.iter().any(|term| term.text == "-delete") {
            let folders: Vec<_> = rest
                .iter()
                .skip_while(|term| ["-H", "-L", "-P"].contains(&term.text.as_str()))
                .take_while(|term| !term.text.starts_with(['-', '(', '!']))
                .collect();
            let what = format!(
                "deletes what it finds in {}",
                if folders.is_empty() { ".".into() } else { words::listed(&folders) }
            );
            self.dangers.push(Danger { what, removes: vec![Removed { kind: Kind::Path, name: None }] });
        }
        let runs = |term: &Term| matches!(term.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
        for action in rest.split(|term| term.text == ";" || term.text == "+") {
            self.command(action.iter().position(runs).map_or(&[], |at| &action[at + 1..]));
        }
    }
}
