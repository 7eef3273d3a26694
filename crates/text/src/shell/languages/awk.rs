//! awk programs that only compute and print.
//!
//! Only a full parser can tell a division from a pattern, and so a string from code. These checks
//! therefore hold for every reading of the text.

use super::Output;

const FORBIDDEN: &[&str] =
    &["system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "PROCINFO", "extension", "@", "\\\n", "\\\r"];

pub(super) fn check(program: &str) -> Option<Output> {
    let may_redirect = program.match_indices("print").any(|(at, _)| may_redirect(&program[at..]));
    if may_redirect || FORBIDDEN.iter().any(|word| program.contains(word)) {
        return None;
    }
    Some(if only_selects(program) { Output::Whole } else { Output::Slices })
}

fn may_redirect(statement: &str) -> bool {
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, c) in statement.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' if in_string => is_escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            ';' | '}' => return false,
            '>' | '|' => return true,
            '/' | '#' => return statement[at..].contains(['>', '|']),
            _ => {}
        }
    }
    false
}

/// Whether it is a pattern that changes nothing, with at most an action that prints the line.
fn only_selects(program: &str) -> bool {
    let compact: String = program.split_ascii_whitespace().collect();
    let pattern = ["{print}", "{print$0}"].iter().find_map(|action| compact.strip_suffix(action)).unwrap_or(&compact);
    let pattern =
        ["==", "!=", "<=", ">="].iter().fold(pattern.to_owned(), |rest, operator| rest.replace(operator, " "));
    !pattern.contains(['{', '=']) && !["sub", "++", "--", "split", "match"].iter().any(|word| pattern.contains(word))
}
