//! The small languages that programs take as arguments.

mod awk;
mod jq;
mod sed;
pub(super) mod template;

use super::Proof;

const LONGEST_SCRIPT: usize = 4_096;
/// Parts of names under which a value may be secret. Wider than masking's, since a miss only asks.
const TELLING: &[&str] = &[
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "private",
    "salt",
    "cookie",
    "session",
    "signature",
    "dsn",
    "bearer",
    "jwt",
    "psk",
    "pepper",
    "seed",
    "license",
    "webhook",
    "value",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    /// Whole lines, or values with their names.
    Whole,
    Slices,
}

/// Checks that a script neither writes, nor runs a program, nor opens a file of its own.
pub(super) fn check(language: &str, script: &str) -> Proof<Output> {
    let output = match language {
        "pattern" => Some(Output::Whole),
        _ if script.len() > LONGEST_SCRIPT => None,
        "sed" => sed::check(script),
        "awk" => awk::check(script),
        "jq" => jq::check(script),
        _ => None,
    };
    output.ok_or_else(|| format!("its {language} script is not known to only read its input"))
}

fn may_name_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == "pw" || name.ends_with("_pw") || name == "pin" || TELLING.iter().any(|part| name.contains(part))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
