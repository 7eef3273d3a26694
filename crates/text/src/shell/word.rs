//! Reads one shell word, in linear time and without recursion.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Part {
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        is_quoted: bool,
    },
    Substitution {
        command: String,
        is_quoted: bool,
    },
    /// Any other expansion, or a quote that is not closed, as written.
    Unknown(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    pub parts: Vec<Part>,
}

pub(super) fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')')
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len() && !text.starts_with(|c: char| c.is_ascii_digit())
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

impl Word {
    /// The word that `text` starts with, and its length.
    pub fn read(text: &str) -> (Word, usize) {
        let mut word = Word::default();
        let (mut at, mut is_quoted) = (0, false);
        while let Some(c) = text[at..].chars().next().filter(|&c| is_quoted || !is_separator(c)) {
            let rest = &text[at + c.len_utf8()..];
            at += match c {
                '"' => {
                    is_quoted = !is_quoted;
                    word.push("", true);
                    1
                }
                '\'' if !is_quoted => match rest.find('\'') {
                    Some(end) => word.push(&rest[..end], true) + 2,
                    None => word.unknown(&text[at..]),
                },
                '\\' => match rest.chars().next() {
                    Some('\n') => 2,
                    Some(next) if !is_quoted || "$`\"\\".contains(next) => {
                        word.push(&rest[..next.len_utf8()], true) + 1
                    }
                    _ => word.push("\\", true),
                },
                '`' => word.backquotes(&text[at..], is_quoted),
                '$' => word.dollar(&text[at..], is_quoted),
                _ => word.push(&text[at..at + c.len_utf8()], is_quoted),
            };
        }
        if is_quoted {
            word.unknown("");
        }
        (word, at)
    }

    /// Whether the shell would only remove quotes and expand wildcards.
    pub fn is_constant(&self) -> bool {
        self.parts.iter().all(|part| matches!(part, Part::Bare(_) | Part::Quoted(_)))
    }

    /// Without quotes, and with a stand-in for each expansion.
    pub fn text(&self) -> String {
        let mut whole = String::new();
        for part in &self.parts {
            match part {
                Part::Bare(text) | Part::Quoted(text) => whole.push_str(text),
                Part::Variable { name, .. } => whole.extend(["$", name]),
                Part::Substitution { .. } => whole.push_str("$(...)"),
                Part::Unknown(_) => whole.push_str("${...}"),
            }
        }
        whole
    }

    /// Whether bash would expand `{a,b}` or `{1..3}` here, which other shells do not.
    pub fn has_braces(&self) -> bool {
        let (mut open, mut has_list) = (0_usize, false);
        for part in &self.parts {
            let Part::Bare(text) = part else { continue };
            for (at, c) in text.char_indices() {
                match c {
                    '{' => open += 1,
                    '}' if has_list => return true,
                    '}' => open = open.saturating_sub(1),
                    _ => has_list |= open > 0 && (c == ',' || text[at..].starts_with("..")),
                }
            }
        }
        false
    }

    fn push(&mut self, text: &str, is_quoted: bool) -> usize {
        match (self.parts.last_mut(), is_quoted) {
            (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
            (_, true) => self.parts.push(Part::Quoted(text.into())),
            (_, false) => self.parts.push(Part::Bare(text.into())),
        }
        text.len()
    }

    fn unknown(&mut self, text: &str) -> usize {
        self.parts.push(Part::Unknown(text.into()));
        text.len()
    }

    fn variable(&mut self, name: &str, is_quoted: bool) -> usize {
        self.parts.push(Part::Variable { name: name.into(), is_quoted });
        name.len()
    }

    fn backquotes(&mut self, text: &str, is_quoted: bool) -> usize {
        match escaped_end(text, 1, b'`') {
            // Shells disagree on what backslashes mean here.
            Some(end) if !text[..end].contains('\\') => {
                self.parts.push(Part::Substitution { command: text[1..end - 1].into(), is_quoted });
                end
            }
            end => self.unknown(&text[..end.unwrap_or(text.len())]),
        }
    }

    fn dollar(&mut self, text: &str, is_quoted: bool) -> usize {
        let rest = &text[1..];
        match rest.bytes().next() {
            Some(b'(') => match bracket_end(text, b'(', b')') {
                Some(end) if !rest.starts_with("((") => {
                    self.parts.push(Part::Substitution { command: text[2..end - 1].into(), is_quoted });
                    end
                }
                end => self.unknown(&text[..end.unwrap_or(text.len())]),
            },
            Some(b'{') => match bracket_end(text, b'{', b'}') {
                Some(end) if is_name(&text[2..end - 1]) => self.variable(&text[2..end - 1], is_quoted) + 3,
                end => self.unknown(&text[..end.unwrap_or(text.len())]),
            },
            Some(b'\'') if !is_quoted => self.unknown(&text[..escaped_end(text, 2, b'\'').unwrap_or(text.len())]),
            Some(b'"') if !is_quoted => self.unknown("$"),
            Some(b'[') => self.unknown("$"),
            Some(b'\\') if rest.starts_with("\\\n") => self.unknown("$"),
            Some(b'0'..=b'9' | b'?' | b'$' | b'!' | b'#' | b'*' | b'@' | b'-') => {
                self.variable(&rest[..1], is_quoted) + 1
            }
            _ if name_length(rest) > 0 => self.variable(&rest[..name_length(rest)], is_quoted) + 1,
            _ => self.push("$", true),
        }
    }
}

/// The position after the first `closing` from `at` on that no backslash escapes.
fn escaped_end(text: &str, mut at: usize, closing: u8) -> Option<usize> {
    loop {
        match *text.as_bytes().get(at)? {
            byte if byte == closing => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The position after the bracket that closes the `$(` or `${` that `text` starts with.
fn bracket_end(text: &str, opening: u8, closing: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut awaited = vec![closing];
    let mut at = 2;
    while let Some(&next) = awaited.last() {
        let is_quoted = next == b'"';
        match *bytes.get(at)? {
            byte if byte == next => drop(awaited.pop()),
            b'\\' => at += 1,
            b'"' => awaited.push(b'"'),
            b'\'' if !is_quoted => at += 1 + memchr::memchr(b'\'', &bytes[at + 1..])?,
            byte if byte == opening && (!is_quoted || bytes[at - 1] == b'$') => awaited.push(closing),
            _ => {}
        }
        at += 1;
    }
    Some(at)
}
