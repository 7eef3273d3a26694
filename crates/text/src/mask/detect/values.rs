//! Whether a value under a telling name is a secret, or a setting, a reference or prose.

use std::ops::Range;

use super::names::{self, Kind};
use crate::mask::bytes::{contains, is_base64, is_identifier, is_name, skip, words};
use crate::mask::finding::password_in_login;
use crate::mask::tag::contains_mask;
use crate::mask::word_set::WordSet;

static SWITCH_VALUES: WordSet = WordSet::new(
    "true false yes no on off 0 1 -1 null nil none undefined enabled disabled ~ {} [] { [ ? ... redacted
     [redacted] [filtered] [hidden] [masked] (hidden) (none) (null) (empty) (redacted) %s %v %q %d",
);
static MODES: WordSet = WordSet::new(
    "auto default required optional always never bearer basic include omit same-origin scram-sha-256
     scram-sha-1 cram-md5 digest-md5 oauth2-proxy",
);
static UNITS: WordSet = WordSet::new("ms s m h d w y k kb mb gb min sec");
static FILE_TYPES: WordSet = WordSet::new("pem key crt pub json txt yml yaml p12 pfx jks gpg asc env conf php js py");
static TOP_FOLDERS: WordSet =
    WordSet::new("app bin config data etc home mnt opt root run srv tmp users usr var work workspace");
static PROSE_WORDS: WordSet = WordSet::new(
    "a an the is are was be been has have not no to for of in on or and with from by as at if that this
     your must should can cannot will may does it option options flag flags argument required missing invalid expired
     failed error incorrect wrong unchanged changed updated denied",
);

/// The part of `text[range]` to mask, given that it is data and not code.
pub(super) fn secret_part(kind: Kind, text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let range = fallback_in_reference(text, range.clone()).unwrap_or(range);
    is_secret(kind, &text[range.clone()]).then_some(range)
}

/// The `x` of `${NAME:-x}`.
fn fallback_in_reference(text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let inner = text[range.clone()].strip_circumfix(b"${", b"}")?;
    let operator = &inner[skip(inner, 0, is_identifier)..];
    let fallback = operator.trim_prefix(b":").strip_prefix(b"-")?;
    Some(range.end - 1 - fallback.len()..range.end - 1)
}

pub(super) fn is_secret(kind: Kind, value: &[u8]) -> bool {
    let value = value.trim_ascii();
    let fits = match kind {
        Kind::Password => true,
        Kind::Token | Kind::Authorization | Kind::Cookie => !is_setting(value),
        Kind::Suspect => is_suspect(value),
        Kind::Login => is_suspect(value) || password_in_login(value).is_some() || is_login(value) && !is_setting(value),
        Kind::Vague => looks_random(value),
        Kind::BareKey => looks_random(value) && has_both_cases(value),
    };
    fits && !SWITCH_VALUES.contains(value) && !is_placeholder(value) && !is_path(value) && !contains_mask(value)
}

fn is_suspect(value: &[u8]) -> bool {
    let is_long_word = value.len() >= 20 && value.iter().all(u8::is_ascii_alphanumeric);
    value.len() >= 8 && (is_long_word || looks_like_credential(value)) && !is_setting(value)
}

fn is_login(value: &[u8]) -> bool {
    let separator = value.iter().position(|byte| b":/".contains(byte));
    separator.is_some_and(|at| at > 0 && value[at + 1..].iter().any(u8::is_ascii_alphabetic)) && !value.contains(&b' ')
}

/// One word that is unlike a word of any language.
pub(super) fn looks_like_credential(value: &[u8]) -> bool {
    let count = |wanted: fn(&u8) -> bool| value.iter().filter(|byte| wanted(byte)).count();
    let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let is_unusual = count(u8::is_ascii_digit) > 0
        || count(|byte| b"!@#$%^&*+".contains(byte)) > 0
        || lower > 0 && upper * 3 > value.len();
    value.len() >= 6 && upper + lower > 0 && is_unusual && count(u8::is_ascii_whitespace) == 0 && !is_setting(value)
}

/// Long, and switching between digits and the two cases as often as generated text does.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    value.len() >= 16
        && value.iter().all(|&byte| is_base64(byte) || byte == b'=' || byte == b'%')
        && value.array_windows().filter(|&&[a, b]| class(a) != class(b)).count() * 4 >= value.len()
        && (value.iter().any(u8::is_ascii_digit) || looks_like_credential(value))
}

pub(super) fn has_both_cases(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn is_prose(value: &[u8]) -> bool {
    words(value).any(is_prose_word)
}

pub(super) fn is_prose_word(word: &[u8]) -> bool {
    PROSE_WORDS.contains(word.trim_suffix(b"."))
}

/// A mode, a small number, a duration, a version, a date, a digest, a public key or a URL.
fn is_setting(value: &[u8]) -> bool {
    let number = value.trim_prefix(b"v");
    let (digits, unit) = number.split_at(skip(number, 0, |byte| byte.is_ascii_digit() || byte == b'.'));
    let is_small = (1..6).contains(&digits.len()) || digits.contains(&b'.');
    let is_date = digits.len() == 4 && matches!(unit, [b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _, ..]);
    let public_starts =
        ["http://", "https://", "sha256:", "SHA256:", "ssh-", "ecdsa-", "-----BEGIN PUBLIC", "-----BEGIN CERT"];
    is_small && unit.is_empty()
        || !digits.is_empty() && UNITS.contains(unit)
        || is_date
        || MODES.contains(value)
        || public_starts.iter().any(|start| value.starts_with(start.as_bytes()))
}

/// Stands for a value that is kept elsewhere, or for none.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let wrappers =
        [("${", "}"), ("$${", "}"), ("$(", ")"), ("{{", "}}"), ("#{", "}"), ("%(", ")s"), ("<%", "%>"), ("`", "`")];
    let is_wrapped =
        |(open, close): &(&str, &str)| value.starts_with(open.as_bytes()) && value.ends_with(close.as_bytes());
    let is_label = |inner: &[u8]| inner.iter().all(|&b| !b.is_ascii_digit() && (is_name(b) || b" /".contains(&b)));
    match value {
        _ if value.iter().all(|&byte| byte == b'*') || wrappers.iter().any(is_wrapped) => true,
        [b'<', inner @ .., b'>'] | [b'{', inner @ .., b'}'] | [b'%', inner @ .., b'%'] => is_label(inner),
        [b'$', b'$', name @ ..] | [b'$', name @ ..] => is_variable_name(name),
        _ => {
            ["!secret ", "!env_var ", "!vault", "op://", "file://"].iter().any(|tag| value.starts_with(tag.as_bytes()))
        }
    }
}

/// Tells `$DB_PASS` and `$password` from the password `$ecret99`.
fn is_variable_name(name: &[u8]) -> bool {
    let is_telling = !name.iter().any(u8::is_ascii_lowercase)
        || !name.iter().any(u8::is_ascii_digit) && (name.contains(&b'_') || names::classify(name).is_some());
    name.iter().all(|&byte| is_identifier(byte))
        && is_telling
        && (name.len() == 1 || !name.iter().all(u8::is_ascii_digit))
}

fn is_path(value: &[u8]) -> bool {
    if !value.iter().all(|&byte| is_name(byte) || b"/~".contains(&byte)) {
        return false;
    }
    let has_file_type =
        contains(value, ".") && value.rsplit(|&byte| byte == b'.').next().is_some_and(|end| FILE_TYPES.contains(end));
    match value {
        [b'/', below @ ..] => {
            let top = &below[..skip(below, 0, |byte| byte != b'/')];
            has_file_type || TOP_FOLDERS.contains(top) || !has_both_cases(value) && !looks_random(value)
        }
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] => true,
        _ => has_file_type,
    }
}
