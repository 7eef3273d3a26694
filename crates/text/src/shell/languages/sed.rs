//! sed scripts that print, delete, quit and substitute.

use super::Output;

pub(super) fn check(script: &str) -> Option<Output> {
    let mut output = Output::Whole;
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';', '}']);
        if rest.is_empty() {
            return Some(output);
        }
        rest = after_address(rest)?;
        if let Some(second) = rest.strip_prefix(',') {
            rest = after_address(second.trim_start_matches(' '))?;
        }
        let mut characters = rest.trim_start_matches([' ', '!']).chars();
        let command = characters.next()?;
        rest = characters.as_str();
        match command {
            '{' => continue,
            'p' | 'd' | 'n' | 'q' | 'Q' | '=' => {}
            's' | 'y' => {
                let delimiter = rest.chars().next().filter(|c| "/|#,:@!%_~".contains(*c))?;
                let (_, flags) = until(after_pattern(&rest[1..], delimiter)?, delimiter)?;
                rest = flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiI".contains(c));
                output = Output::Slices;
            }
            _ => return None,
        }
        rest = rest.trim_start_matches(' ');
        if !(rest.is_empty() || rest.starts_with([';', '\n', '}'])) {
            return None;
        }
    }
}

fn after_address(text: &str) -> Option<&str> {
    let rest = match text.strip_prefix('/') {
        Some(pattern) => after_pattern(pattern, '/')?.trim_start_matches('I'),
        None => text.trim_start_matches(|c: char| c.is_ascii_digit() || "$~+".contains(c)),
    };
    Some(rest.trim_start_matches(' '))
}

/// Versions of sed differ on whether a delimiter between brackets ends the pattern.
fn after_pattern(text: &str, delimiter: char) -> Option<&str> {
    let (mut pattern, rest) = until(text, delimiter)?;
    while let Some(at) = pattern.find(['\\', '[']) {
        let mut after = pattern[at + 1..].chars();
        pattern = if pattern[at..].starts_with('[') {
            after_brackets(after.as_str())?
        } else {
            after.next();
            after.as_str()
        };
    }
    Some(rest)
}

fn after_brackets(text: &str) -> Option<&str> {
    let text = text.trim_prefix('^');
    let mut rest = text.trim_prefix(']');
    loop {
        let (member, after) = rest.split_at(rest.find(['[', ']'])? + 1);
        rest = match after.chars().next() {
            _ if member.ends_with("\\]") => return None,
            _ if member.ends_with(']') => return Some(after),
            Some(':') => after[1..].split_once(":]")?.1,
            Some('.' | '=') => return None,
            _ => after,
        };
    }
}

/// What comes before and after the first delimiter on this line that no backslash escapes.
fn until(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    for (at, c) in text.char_indices().take_while(|&(_, c)| c != '\n') {
        if c == delimiter && !is_escaped {
            return Some((&text[..at], &text[at + 1..]));
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}
