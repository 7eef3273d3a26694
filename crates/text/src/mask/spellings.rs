//! The ways in which programs write a value down.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// The punctuation that each common URL encoder leaves as it is.
const URL_SAFE_SETS: [&str; 7] = ["", "-._", "-._~", "-._~/", "-._*", "-._~!*'()", "-._~$&+,;="];

/// Which neighbours of a base64 spelling mix bits of the value with bits of other text.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub before: bool,
    pub after: bool,
}

/// The characters that depend on `value` alone, wherever it falls in longer base64 text.
pub(super) fn in_base64(value: &str) -> Vec<(String, Edges)> {
    let mut spellings = Vec::new();
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], value.as_bytes()].concat();
        let (first_bit, end_bit) = (offset * 8, shifted.len() * 8);
        let encoded = STANDARD_NO_PAD.encode(shifted);
        let Some(core) = encoded.get(first_bit.div_ceil(6)..end_bit / 6) else { continue };
        let edges = Edges { before: offset > 0, after: end_bit % 6 != 0 };
        if core.contains(['+', '/']) {
            spellings.push((core.replace('+', "-").replace('/', "_"), edges));
        }
        spellings.push((core.to_owned(), edges));
    }
    spellings
}

/// The spellings for URLs, JSON, XML, Compose and shells that differ from `value`.
pub(super) fn escaped(value: &str) -> Vec<String> {
    if value.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Vec::new();
    }
    let mut spellings = in_urls(value);
    spellings.extend(in_json(value));
    let xml = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    spellings.extend([
        xml.replace('"', "&quot;").replace('\'', "&apos;"),
        xml,
        value.replace('$', "$$"),
        value.replace('$', "\\$"),
        value.replace('\'', "''"),
        value.replace('\'', "'\\''"),
    ]);
    spellings.sort_unstable();
    spellings.dedup();
    spellings.retain(|spelling| spelling != value);
    spellings
}

fn in_urls(value: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for safe in URL_SAFE_SETS {
        for digits in [b"0123456789ABCDEF", b"0123456789abcdef"] {
            let mut encoded = String::with_capacity(value.len() * 2);
            for byte in value.bytes() {
                if byte.is_ascii_alphanumeric() || safe.as_bytes().contains(&byte) {
                    encoded.push(char::from(byte));
                } else {
                    encoded
                        .extend([b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]].map(char::from));
                }
            }
            if value.contains(' ') {
                spellings.push(encoded.replace("%20", "+"));
            }
            spellings.push(encoded);
        }
    }
    spellings
}

fn in_json(value: &str) -> [String; 7] {
    let minimal = json_escape(value);
    let ascii = unicode_escape(&minimal, |c| !c.is_ascii());
    let html_safe = unicode_escape(&minimal, |c| matches!(c, '<' | '>' | '&'));
    [
        json_escape(&minimal),
        json_escape(&html_safe),
        minimal.replace('/', "\\/"),
        ascii.replace('/', "\\/"),
        html_safe,
        ascii,
        minimal,
    ]
}

fn json_escape(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn unicode_escape(value: &str, needs_escape: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(value.len());
    for character in value.chars() {
        if needs_escape(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}
