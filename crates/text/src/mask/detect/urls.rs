//! Passwords in URLs and in addresses like them.

use super::values::{is_placeholder, looks_random};
use crate::mask::bytes::{byte_at, rest, skip, skip_back};
use crate::mask::finding::{Encoding, Finding};

const LONGEST_LOGIN: usize = 256;

fn is_url(byte: u8) -> bool {
    byte > b' ' && !b"\"<>`".contains(&byte)
}

/// For the `://` at `at`. People leave `/`, `#` and `@` in passwords unescaped, and the error that
/// follows quotes the URL, so those count as part of the password.
pub(super) fn password_after_scheme(text: &[u8], at: usize) -> Option<Finding> {
    let user = at + "://".len();
    let user_end = skip(text, user, |byte| is_url(byte) && !b":/?#[".contains(&byte));
    let token = user..skip(&text[..user_end], user, |byte| byte != b'@');
    if token.end < user_end && looks_random(&text[token.clone()]) {
        return Some(Finding::plain(token));
    }
    let start = user_end + 1;
    if byte_at(text, user_end) != b':' || starts_with_port(rest(text, start)) {
        return None;
    }
    let mut first_at_sign = start;
    while byte_at(text, first_at_sign) != b'@' {
        if !is_url(byte_at(text, first_at_sign)) || text[first_at_sign - 1..].starts_with(b"://") {
            return None;
        }
        first_at_sign += 1;
    }
    let host_end = skip(text, first_at_sign, |byte| is_url(byte) && !b"/?,'\\".contains(&byte));
    let end = start + memchr::memrchr(b'@', &text[start..host_end])?;
    let is_image_digest = rest(text, end).starts_with(b"@sha256:");
    (!is_image_digest && !is_placeholder(&text[start..end])).then(|| Finding::new(start..end, Encoding::Percent))
}

fn starts_with_port(text: &[u8]) -> bool {
    let digits = skip(text, 0, |byte| byte.is_ascii_digit());
    (1..=5).contains(&digits) && b"/?,;')]|\\".contains(&byte_at(text, digits))
}

/// Go's `user:password@tcp(host)/db`, for the `@` at `at`.
pub(super) fn password_before_address(text: &[u8], at: usize) -> Option<Finding> {
    let login = skip_back(text, at, LONGEST_LOGIN, |byte| is_url(byte) && byte != b'\'');
    let colon = (login..at).find(|&colon| text[colon] == b':' && !text[colon..].starts_with(b"://"))?;
    (!is_placeholder(&text[colon + 1..at])).then(|| Finding::plain(colon + 1..at))
}
