//! Splits a `.env` file into keys and values, and undoes their quoting.

use std::ops::Range;

use super::{ParseError, Problem};

#[derive(Clone)]
pub(super) struct Statement {
    pub key: String,
    /// The value before interpolation, with each literal `$` doubled.
    pub template: Option<String>,
    pub line: usize,
    pub span: Range<usize>,
    /// The value as written, with its quotes. For a bare key, empty at the end of the key.
    pub value_span: Range<usize>,
}

/// Goes on with the next line after an error.
pub(super) struct Statements<'t> {
    text: &'t str,
    at: usize,
    line: usize,
}

impl<'t> Statements<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }, line: 1 }
    }

    fn end_of_run(&self, from: usize, wanted: impl Fn(char) -> bool) -> usize {
        self.text.len() - self.text[from..].trim_start_matches(wanted).len()
    }

    fn line_end(&self, from: usize) -> usize {
        self.end_of_run(from, |c| c != '\n')
    }

    fn advance(&mut self, to: usize) {
        self.line += self.text[self.at..to].matches('\n').count();
        self.at = to;
    }

    fn statement(&self) -> Result<Statement, Problem> {
        let is_exported = self.text[self.at..].strip_prefix("export").is_some_and(|rest| rest.starts_with([' ', '\t']));
        let key_start = if is_exported { self.end_of_run(self.at + "export".len(), is_space) } else { self.at };
        let key_end = self.end_of_run(key_start, is_key_character);
        let separator = self.end_of_run(key_end, is_space);
        let (template, value_span) = match self.text[separator..].chars().next() {
            _ if key_start == key_end => return Err(Problem::InvalidKey),
            None | Some('\n') => (None, key_end..key_end),
            Some('=' | ':') => self.value(separator + 1).map(|(template, span)| (Some(template), span))?,
            Some(_) => return Err(Problem::InvalidKey),
        };
        let key = self.text[key_start..key_end].to_owned();
        Ok(Statement { key, template, line: self.line, span: self.at..value_span.end, value_span })
    }

    fn value(&self, from: usize) -> Result<(String, Range<usize>), Problem> {
        let start = self.end_of_run(from, is_space);
        if let Some(quote @ ('"' | '\'')) = self.text[start..].chars().next() {
            let (template, length) = unquote(&self.text[start + 1..], quote)?;
            return Ok((template, start..start + 1 + length));
        }
        let line = &self.text[start..self.line_end(start)];
        let value = line.split_once(" #").map_or(line, |(value, _comment)| value).trim_end();
        Ok((value.to_owned(), if value.is_empty() { from..from } else { start..start + value.len() }))
    }
}

impl Iterator for Statements<'_> {
    type Item = Result<Statement, ParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance(self.end_of_run(self.at, char::is_whitespace));
        while self.text[self.at..].starts_with('#') {
            self.advance(self.end_of_run(self.line_end(self.at), char::is_whitespace));
        }
        if self.at == self.text.len() {
            return None;
        }
        let statement = self.statement().map_err(|problem| ParseError { line: self.line, problem });
        self.advance(statement.as_ref().map_or_else(|_| self.line_end(self.at), |statement| statement.span.end));
        Some(statement)
    }
}

pub fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_key_character)
}

fn is_key_character(character: char) -> bool {
    character.is_alphanumeric() || "_.-[]".contains(character)
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\x0b' | '\x0c' | '\r' | '\u{85}' | '\u{a0}')
}

/// The template for the text after an opening quote, and its length with the closing quote.
fn unquote(text: &str, quote: char) -> Result<(String, usize), Problem> {
    let mut template = String::new();
    let mut rest = text;
    loop {
        let (plain, special) = rest.split_at(rest.find([quote, '\\']).ok_or(Problem::UnclosedQuote)?);
        template.push_str(plain);
        rest = &special[1..];
        if special.starts_with(quote) {
            let template = if quote == '\'' { template.replace('$', "$$") } else { template };
            return Ok((template, text.len() - rest.len()));
        }
        let escaped = rest.chars().next().ok_or(Problem::UnclosedQuote)?;
        rest = &rest[escaped.len_utf8()..];
        match escaped {
            _ if escaped == quote => template.push(quote),
            _ if quote == '\'' => template.extend(['\\', escaped]),
            '$' => template.push_str("$$"),
            '0' if let Some(code) = rest.get(..3).and_then(octal) => {
                template.push(code);
                rest = &rest[3..];
            }
            '0' => template.push('\\'),
            _ => match control_character(escaped) {
                Some(character) => template.push(character),
                None => template.extend(['\\', escaped]),
            },
        }
    }
}

fn octal(digits: &str) -> Option<char> {
    u8::from_str_radix(digits, 8).ok().filter(|_| !digits.starts_with('+')).map(char::from)
}

fn control_character(letter: char) -> Option<char> {
    Some(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        '\\' => '\\',
        _ => return None,
    })
}
