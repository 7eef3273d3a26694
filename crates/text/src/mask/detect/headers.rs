//! The values of `Authorization` and `Cookie` headers.
//!
//! Each reader is given the text up to the value's end where that is known, and otherwise finds
//! the end itself.

use super::literals::{LONGEST_JUDGED, short_word, whole_word};
use super::names::Kind;
use super::values::{is_placeholder, is_prose_word, is_secret, looks_like_credential};
use crate::mask::bytes::{byte_at, is_blank, is_line_break, is_name, skip, within};
use crate::mask::finding::{Encoding, Finding, password_in_login};
use crate::mask::tag::contains_mask;
use crate::mask::word_set::WordSet;

static SCHEMES: WordSet = WordSet::new("basic bearer token bot apikey api-key key negotiate ntlm sso-key");
static PARAMETER_SCHEMES: WordSet = WordSet::new("digest oauth aws4-hmac-sha256 mediabrowser");
static COOKIE_ATTRIBUTES: WordSet = WordSet::new("path domain expires max-age samesite priority");

/// What follows the scheme, which stays visible.
pub(super) fn credentials(text: &[u8], start: usize) -> Option<Finding> {
    let first = short_word(text, start);
    let second = short_word(text, skip(text, first.end, is_blank));
    let (scheme, word) = (&text[first.clone()], &text[second.clone()]);
    if PARAMETER_SCHEMES.contains(scheme) && word.contains(&b'=') {
        let end = skip(text, second.start, |byte| !is_line_break(byte) && byte != b'\'');
        return Some(Finding::plain(second.start..end));
    }
    if SCHEMES.contains(scheme) {
        let encoding = if password_in_login(word).is_some() { Encoding::Login } else { Encoding::Plain };
        let is_credential = is_secret(Kind::Token, word) && !is_prose_word(word);
        return is_credential.then(|| Finding::new(whole_word(text, second), encoding));
    }
    let is_credential =
        |word: &[u8]| looks_like_credential(word) && !word.contains(&b'(') && is_secret(Kind::Token, word);
    let is_own_scheme =
        scheme.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-') && !looks_like_credential(scheme);
    let range = if is_own_scheme && !word.is_empty() { second } else { first };
    is_credential(&text[range.clone()]).then(|| Finding::plain(whole_word(text, range)))
}

/// From the first cookie's value to the last one's, without the attributes of `Set-Cookie`.
pub(super) fn cookies(text: &[u8], start: usize) -> Option<Finding> {
    let word = short_word(text, start);
    if contains_mask(&text[word.clone()]) {
        return None;
    }
    let Some(first) = cookie_value_start(text, start) else {
        // A lone value, as in `RABBITMQ_ERLANG_COOKIE`.
        let is_lone = is_secret(Kind::Suspect, &text[word.clone()]) && !text[word.clone()].contains(&b'(');
        return is_lone.then(|| Finding::plain(whole_word(text, word)));
    };
    let is_value = |byte: u8| byte > b' ' && !b";'\"\\]".contains(&byte);
    let value_end = |text: &[u8], at: usize| match text.get(at) {
        Some(b'"') => (skip(text, at + 1, is_value) + 1).min(text.len()),
        _ => skip(text, at, is_value),
    };
    let mut end = value_end(within(text, first, LONGEST_JUDGED), first);
    if byte_at(text, end) != b';' && end - first < LONGEST_JUDGED && is_placeholder(&text[first..end]) {
        return None;
    }
    end = value_end(text, first);
    while byte_at(text, end) == b';'
        && let Some(next) = cookie_value_start(text, skip(text, end + 1, is_blank))
    {
        end = value_end(text, next);
    }
    Some(Finding::plain(first..end))
}

fn cookie_value_start(text: &[u8], name: usize) -> Option<usize> {
    let name_end = skip(within(text, name, LONGEST_JUDGED), name, is_name);
    let has_value = byte_at(text, name_end) == b'=' && byte_at(text, name_end + 1) != b'=';
    (name_end > name && has_value && !COOKIE_ATTRIBUTES.contains(&text[name..name_end])).then_some(name_end + 1)
}
