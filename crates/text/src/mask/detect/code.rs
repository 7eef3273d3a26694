//! Tells an expression or a type in source code from an unquoted value in a settings file.

use super::names;
use super::values::looks_like_credential;
use crate::mask::bytes::{contains, is_identifier, skip, words};
use crate::mask::word_set::WordSet;

static TYPES: WordSet = WordSet::new(
    "str string bytes int integer number bool boolean any object text varchar char secretstr secretstring
     &str u8 u32 u64 usize []byte stringarray optional option annotated list",
);
static KEYWORDS: WordSet = WordSet::new("await new not if lambda yield try match function async typeof mut");
static RECEIVERS: WordSet = WordSet::new(
    "self this cls os process env config cfg conf settings options opts args params props req request
     res response ctx data body form user var local module creds credentials auth client account conn
     parsed result",
);

/// What the text around a value suggests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setting {
    /// `NAME=value`, where only plain calls are code.
    Variable,
    /// Could be either.
    Unknown,
    /// Followed by a comma or a bracket, as arguments are, and also the fields of a logged object.
    Argument,
    /// Declared, or ended as a statement: a literal would have had quotes.
    Statement,
}

pub(super) fn is_type(word: &[u8]) -> bool {
    TYPES.contains(word)
}

pub(super) fn is_code(value: &[u8], setting: Setting) -> bool {
    let sigils = skip(value, 0, |byte| b"$&*@!".contains(&byte));
    let path_end = skip(value, sigils, |byte| is_identifier(byte) || byte == b'.');
    let (path, after) = (&value[sigils..path_end], &value[path_end..]);
    let is_name = path.first().is_some_and(|first| !first.is_ascii_digit());
    let is_plain_call = [&b"(\""[..], b"('", b"[\"", b"['", b"()"].iter().any(|start| after.starts_with(start));
    if setting == Setting::Variable {
        return is_name && is_plain_call;
    }
    if !is_name {
        let opens_structure = value.first().is_some_and(|first| b"([{|".contains(first));
        let is_borrowed_type = matches!(value, [b'&', b'[' | b'\'', ..]);
        return is_borrowed_type || opens_structure && (!looks_like_credential(value) || value.contains(&b'"'));
    }
    let is_readable = !looks_like_credential(path) || path.contains(&b'_') && !path.iter().any(u8::is_ascii_digit);
    let is_member = path.contains(&b'.') && is_member(path, setting);
    match after {
        _ if is_plain_call => true,
        [] if setting == Setting::Statement => is_member || is_readable,
        [] if setting == Setting::Argument => {
            is_member
                || is_type(value)
                || is_readable && (sigils > 0 || path.contains(&b'_') || names::classify(path).is_some())
        }
        [] => is_member || is_type(value),
        [b'(' | b'[' | b'<', ..] | [b':', b':', ..] | [b'-', b'>', ..] | [b'!', b'(', ..] | [b'?', b'.', ..] => {
            let ends_as_code = after.last().is_some_and(|last| b")]>([{?".contains(last)) || contains(after, " ");
            is_member
                || (is_readable || path.contains(&b'.'))
                    && (ends_as_code || setting >= Setting::Argument || after[0] == b':')
        }
        [b' ' | b',' | b')' | b'}' | b';', ..] => {
            let has_operator =
                words(after).any(|word| [&b"="[..], b"||", b"??", b"+", b"|", b"?", b"{", b"=="].contains(&word));
            is_member || is_type(path) || KEYWORDS.contains(path) || is_readable && has_operator
        }
        _ => false,
    }
}

fn is_member(path: &[u8], setting: Setting) -> bool {
    let mut parts = path.split(|&byte| byte == b'.');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    !last.iter().any(u8::is_ascii_digit)
        && (RECEIVERS.contains(first) || setting > Setting::Unknown && names::classify(last).is_some())
}
