//! Writes a value so that Compose reads exactly its characters.

use std::fmt::Write;

/// `old` is the value as it was written, whose quotes are kept where they can hold the new one.
pub(super) fn spell(value: &str, old: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@%+,=".contains(c);
    let fits_single_quotes = !value.contains(|c: char| c == '\'' || c == '\\' || c.is_control());
    // Unquoted and empty, a value would take in the comment that follows it.
    if !old.starts_with(['"', '\'']) && !value.is_empty() && value.chars().all(is_plain) {
        value.to_owned()
    } else if fits_single_quotes && (!old.starts_with('"') || value.contains(['$', '"'])) {
        format!("'{value}'")
    } else {
        double_quoted(value)
    }
}

fn double_quoted(value: &str) -> String {
    let mut written = String::from('"');
    for character in value.chars() {
        match character {
            '"' | '\\' | '$' => written.extend(['\\', character]),
            '\n' => written.push_str("\\n"),
            '\r' => written.push_str("\\r"),
            '\t' => written.push_str("\\t"),
            _ if character.is_ascii_control() => drop(write!(written, "\\0{:03o}", u32::from(character))),
            _ => written.push(character),
        }
    }
    written + "\""
}
