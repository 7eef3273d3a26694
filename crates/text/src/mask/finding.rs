//! A secret found by name, position or shape, and the value behind its spelling.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode;

pub(super) struct Finding {
    pub range: Range<usize>,
    pub field: Option<Range<usize>>,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Plain,
    Percent,
    /// Percent-encoded, with `+` for a space.
    Query,
    /// Backslash escapes, applied this many times.
    Escaped(u32),
    SingleQuoted,
    Xml,
    /// Perhaps base64 of `user:password`.
    Login,
}

impl Finding {
    pub fn new(range: Range<usize>, encoding: Encoding) -> Self {
        Self { range, field: None, encoding }
    }

    pub fn plain(range: Range<usize>) -> Self {
        Self::new(range, Encoding::Plain)
    }

    /// The secret itself, so that its tag is the same in every spelling.
    pub fn value<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let written = &text[self.range.clone()];
        match self.encoding {
            Encoding::Plain => written.into(),
            Encoding::Percent => percent_decode(written).into(),
            Encoding::Query => percent_decode(&replace(written, &[("+", " ")])).collect(),
            Encoding::Escaped(times) => (0..times).fold(written.into(), |value, _| unescape(value)),
            Encoding::SingleQuoted => replace(written, &[("''", "'"), ("\\'", "'")]).into(),
            Encoding::Xml => {
                let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
                replace(written, &entities).into()
            }
            Encoding::Login => password_in_login(written).map_or(written.into(), Cow::Owned),
        }
    }
}

pub(super) fn password_in_login(encoded: &[u8]) -> Option<Vec<u8>> {
    let login = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    login.split_once(':').map(|(user, password)| if password.is_empty() { user } else { password }.into())
}

fn unescape(value: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if !value.contains(&b'\\') {
        return value;
    }
    match serde_json::from_slice::<String>(&[b"\"", &*value, b"\""].concat()) {
        Ok(unescaped) => unescaped.into_bytes().into(),
        Err(_) => replace(&value, &[("\\\\", "\\"), ("\\\"", "\""), ("\\$", "$")]).into(),
    }
}

fn replace(mut text: &[u8], pairs: &[(&str, &str)]) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let pair = pairs.iter().find(|(from, _)| text.starts_with(from.as_bytes()));
        let (taken, given) = pair.map_or((1, &text[..1]), |(from, to)| (from.len(), to.as_bytes()));
        replaced.extend_from_slice(given);
        text = &text[taken..];
    }
    replaced
}
