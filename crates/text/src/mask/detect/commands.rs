//! Secrets that only their position on a command line gives away.

use std::ops::Range;

use super::layout::{next_item, word_before};
use super::literals::{Quote, word_end};
use super::names::{self, Kind};
use super::values::secret_part;
use crate::mask::bytes::{byte_at, byte_before, is_blank, is_name, rest, skip};
use crate::mask::finding::Finding;
use crate::mask::tag::{follows_mask, leading_mask};
use crate::mask::word_set::WordSet;

static SHELLS: WordSet = WordSet::new("sh bash ash /bin/sh /bin/bash /bin/ash");
/// What follows names a container, even when it is also a program's name.
const NAME_FLAG: &[u8] = b"--name";

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-pSECRET` only: a separate word would be something else.
    Attached,
    /// `-a SECRET` or `-aSECRET`
    Next,
    /// `-u user:SECRET`, with this separator
    Login(u8),
    /// With this flag, the last word is the secret.
    Last,
}

struct Rule {
    /// Programs whose names start with one of these.
    programs: &'static [&'static str],
    /// A word that must come first.
    subcommand: Option<&'static str>,
    flags: &'static [&'static str],
    takes: Takes,
    /// The program goes on to run another, whose flags are its own.
    only_once: bool,
}

const fn rule(programs: &'static [&'static str], flags: &'static [&'static str], takes: Takes) -> Rule {
    Rule { programs, subcommand: None, flags, takes, only_once: false }
}

const RULES: &[Rule] = &[
    rule(&["mysql", "mariadb"], &["-p"], Takes::Attached),
    rule(&["redis-cli", "valkey-cli", "keydb-cli"], &["-a", "AUTH", "auth"], Takes::Next),
    rule(&["mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongo"], &["-p"], Takes::Next),
    rule(&["mosquitto_pub", "mosquitto_sub", "sqlcmd", "ipmitool"], &["-P"], Takes::Next),
    rule(&["ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami"], &["-w"], Takes::Next),
    rule(&["curl"], &["-u", "-U", "--user", "--proxy-user"], Takes::Login(b':')),
    rule(&["smbclient"], &["-U", "--user"], Takes::Login(b'%')),
    rule(
        &["htpasswd", "mosquitto_passwd"],
        &["-b", "-nb", "-nbB", "-nBb", "-bn", "-Bbn", "-bc", "-cb", "-bB"],
        Takes::Last,
    ),
    Rule { only_once: true, ..rule(&["sshpass"], &["-p"], Takes::Next) },
    Rule { subcommand: Some("login"), ..rule(&["docker", "podman"], &["-p"], Takes::Next) },
];

pub(super) fn program_stems() -> impl Iterator<Item = &'static str> {
    RULES.iter().flat_map(|rule| rule.programs).copied()
}

fn rule_for(word: &[u8]) -> Option<&'static Rule> {
    let program = word.rsplit(|&byte| byte == b'/').next().filter(|name| name.iter().all(|&byte| is_name(byte)))?;
    // Container names such as `mysql-1` and `mongo_db` are not programs, but `mariadb-dump` is.
    let is_named = |stem: &&str| {
        program.strip_prefix(stem.as_bytes()).is_some_and(|ending| {
            [&b""[..], b"dump", b"admin", b"check", b"import", b"binlog", b"backup", b"show"]
                .contains(&ending.trim_prefix(b"-"))
        })
    };
    RULES.iter().find(|rule| rule.programs.iter().any(is_named))
}

/// The secrets in an argument list, as an index and a range in that word, in order.
pub(in crate::mask) fn secret_arguments(words: &[&[u8]]) -> Vec<(usize, Range<usize>)> {
    let mut secrets = by_program(words);
    for (index, &[flag, value]) in words.array_windows().enumerate() {
        if flag.starts_with(b"-")
            && flag.iter().all(|&byte| is_name(byte))
            && !value.starts_with(b"-")
            && let Some(kind) = names::classify(flag)
        {
            secrets.extend(secret_part(kind, value, 0..value.len()).map(|range| (index + 1, range)));
        }
    }
    secrets.sort_by_key(|(index, _)| *index);
    secrets.dedup_by_key(|(index, _)| *index);
    secrets
}

fn by_program(words: &[&[u8]]) -> Vec<(usize, Range<usize>)> {
    let mut secrets = Vec::new();
    let mut current = None;
    for (index, word) in words.iter().enumerate() {
        let is_flag_value =
            index > 0 && (words[index - 1] == NAME_FLAG || words[index - 1].starts_with(b"-") && current.is_some());
        if let Some(rule) = rule_for(word).filter(|_| !is_flag_value) {
            let next = words.get(index + 1).copied().unwrap_or_default();
            current = rule.allows_first(next).then_some(rule);
        } else if let Some(rule) = current
            && let Some((index, start)) = rule.secret_start(words, index)
        {
            secrets.extend(
                secret_part(Kind::Password, words[index], start..words[index].len()).map(|range| (index, range)),
            );
            current = current.filter(|rule| !rule.only_once);
        }
    }
    secrets
}

impl Rule {
    fn allows_first(&self, argument: &[u8]) -> bool {
        self.subcommand.is_none_or(|wanted| wanted.as_bytes() == argument)
    }

    /// If `words[index]` is one of the flags: the word that holds the secret, and where it starts.
    fn secret_start(&self, words: &[&[u8]], index: usize) -> Option<(usize, usize)> {
        let word = words[index];
        let (index, start) =
            self.flags.iter().find_map(|flag| match (word.strip_prefix(flag.as_bytes())?, self.takes) {
                ([], Takes::Last) => (words.len() > index + 2).then(|| (words.len() - 1, 0)),
                ([], Takes::Attached) | (_, Takes::Last) => None,
                ([], _) => words.get(index + 1).filter(|next| !next.starts_with(b"-")).map(|_| (index + 1, 0)),
                _ if flag.len() == 2 => Some((index, 2)),
                ([b'=', ..], _) => Some((index, flag.len() + 1)),
                _ => None,
            })?;
        let Takes::Login(separator) = self.takes else { return Some((index, start)) };
        Some((index, start + memchr::memchr(separator, &words[index][start..])? + 1))
    }
}

/// Reads the command that starts at `at`, in a script or written as a list, and returns its end.
pub(super) fn read(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    if is_name(byte_before(text, at)) && byte_before(text, at - 1) != b'\\' || follows_mask(text, at) {
        return at;
    }
    let name_end = skip(text, at, is_name);
    let Some(rule) = rule_for(&text[at..name_end]).filter(|_| word_before(text, at) != NAME_FLAG) else {
        return name_end;
    };
    let closing = Quote::before(text, at).and(Quote::at(text, name_end));
    let mut arguments = vec![Finding::plain(at..name_end)];
    let mut end = name_end + closing.map_or(0, Quote::width);
    let is_list = next_item(text, end).is_some();
    while let Some((argument, argument_end)) = next_argument(text, end, is_list) {
        // What a shell is given is read as a command of its own.
        let is_shell = SHELLS.contains(&text[argument.range.clone()]);
        let lacks_subcommand = arguments.len() == 1 && !rule.allows_first(&text[argument.range.clone()]);
        if is_shell || lacks_subcommand {
            break;
        }
        arguments.push(argument);
        end = argument_end;
    }
    let words: Vec<_> = arguments.iter().map(|argument| &text[argument.range.clone()]).collect();
    for (index, range) in by_program(&words) {
        let Finding { range: word, encoding, .. } = &arguments[index];
        let mut secret = Finding::new(word.start + range.start..word.start + range.end, *encoding);
        // As in `-p'secret'`.
        if let Some(quote) = Quote::at(text, secret.range.start).filter(|_| range.start > 0) {
            let start = secret.range.start + quote.width();
            let inner = quote.closing(text, start, false).and_then(|end| secret_part(Kind::Password, text, start..end));
            let Some(inner) = inner else { continue };
            secret = Finding::new(inner, quote.encoding());
        }
        found.push(secret);
    }
    end
}

/// The argument after the one that ends at `at`, without its quotes, and where it ends.
fn next_argument(text: &[u8], at: usize, is_list: bool) -> Option<(Finding, usize)> {
    let start = if is_list { next_item(text, at)? } else { skip_separator(text, at)? };
    if let Some(quote) = Quote::at(text, start) {
        let content = start + quote.width();
        let end = quote.closing(text, content, false)?;
        return Some((Finding::new(content..end, quote.encoding()), end + quote.width()));
    }
    if b"|&;<>#".contains(&byte_at(text, start)) && leading_mask(rest(text, start)).is_none() {
        return None;
    }
    let attached_quote = Quote::at(text, start + 2).filter(|_| byte_at(text, start) == b'-');
    let quoted_end =
        attached_quote.and_then(|quote| Some(quote.closing(text, start + 2 + quote.width(), false)? + quote.width()));
    let end = quoted_end.unwrap_or_else(|| word_end(text, start)).min(text.len());
    (end > start).then(|| (Finding::plain(start..end), end))
}

fn skip_separator(text: &[u8], at: usize) -> Option<usize> {
    let mut next = skip(text, at, is_blank);
    if let Some(continuation) = [&b"\\\n"[..], b"\\\r\n"].iter().find(|ending| rest(text, next).starts_with(ending)) {
        next = skip(text, next + continuation.len(), is_blank);
    }
    (next > at).then_some(next)
}
