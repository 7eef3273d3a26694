//! Puts text into a shell script so that it stays text.

use std::borrow::Cow;
use std::fmt::Write;

/// One word of a POSIX shell. It cannot hold NUL, which the engine refuses in arguments that reach a shell.
pub fn word(text: &str) -> Cow<'_, str> {
    let is_bare =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:@%+,".contains(&byte));
    if is_bare { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}

/// A path that cannot pass for an option, and in which a leading `~` is the user's home.
pub fn path(path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("\"$HOME\"{}", word(rest)),
        _ if path.starts_with('/') => word(path).into_owned(),
        _ => format!("./{}", word(path)),
    }
}

pub fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(word).collect::<Vec<_>>().join(" ")
}

/// A command that prints exactly these bytes, using a builtin and only printable ASCII.
pub fn printf(bytes: &[u8]) -> String {
    let mut command = String::with_capacity(bytes.len() + 16);
    command.push_str("printf '");
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => command.push_str("\\n"),
            b' '..=b'~' if !b"'\\%".contains(&byte) && (index, byte) != (0, b'-') => command.push(byte.into()),
            b'%' => command.push_str("%%"),
            _ => drop(write!(command, "\\{byte:03o}")),
        }
    }
    command + "'"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn run(script: &str) -> Vec<u8> {
        std::process::Command::new("sh").args(["-c", script]).output().unwrap().stdout
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100))]
        #[test]
        fn a_word_reaches_the_program_unchanged(text in r"[ -~\n\té'$]{0,30}") {
            prop_assert_eq!(run(&format!("printf %s {}", word(&text))), text.as_bytes());
        }

        #[test]
        fn printf_prints_any_bytes(bytes: Vec<u8>) {
            prop_assert_eq!(run(&printf(&bytes)), bytes);
        }
    }
}
