//! Changes one env file's bytes, and reads them again to prove that nothing else changed.

use std::fmt;
use std::ops::Range;

use super::ParseError;
use super::spelling::spell;
use super::syntax::{Statement, Statements};
use crate::edit::Encoding;

/// Stands for a byte that is not UTF-8, and keeps offsets true. No env file has one of its own.
const NOT_UTF8: char = '\0';

/// Never quotes a value, because it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditError {
    /// Compose reads no UTF-16.
    NotUtf8,
    /// To Compose it is all one line, so replacing a value would drop the entries after it.
    LoneCarriageReturns,
    Syntax(ParseError),
    InvalidKey,
    Nul,
    /// The result would not read as what was asked.
    Disturbs,
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotUtf8 => f.write_str("it is UTF-16 or binary, which Compose cannot read"),
            Self::LoneCarriageReturns => f.write_str("its lines end in CR alone, which Compose takes for one line"),
            Self::Syntax(error) => error.fmt(f),
            Self::InvalidKey => f.write_str("a key has only letters, digits and _ . - [ ]"),
            Self::Nul => f.write_str("no variable can hold a NUL character"),
            Self::Disturbs => f.write_str("that would change how another entry is read"),
        }
    }
}

#[derive(Clone)]
pub struct EnvFile {
    bytes: Vec<u8>,
    pub(super) statements: Vec<Statement>,
}

impl EnvFile {
    pub fn read(bytes: &[u8]) -> Result<Self, EditError> {
        if bytes.contains(&0) || Encoding::of(bytes).is_ok_and(Encoding::is_utf16) {
            return Err(EditError::NotUtf8);
        }
        let body = bytes.trim_ascii_end();
        if body.contains(&b'\r') && !body.contains(&b'\n') {
            return Err(EditError::LoneCarriageReturns);
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| NOT_UTF8));
        }
        let mut statements: Vec<_> = Statements::new(&text).collect::<Result<_, _>>().map_err(EditError::Syntax)?;
        for template in statements.iter_mut().filter_map(|statement| statement.template.as_mut()) {
            // As Compose does on its way to the engine.
            *template = template.replace(NOT_UTF8, "\u{fffd}");
        }
        Ok(Self { bytes: bytes.to_vec(), statements })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives the statement at `index` a literal value.
    pub(super) fn assign(&mut self, index: usize, value: &str) -> Result<(), EditError> {
        let statement = &self.statements[index];
        let template = literal(value);
        if statement.template.as_ref() == Some(&template) {
            return Ok(());
        }
        let old = String::from_utf8_lossy(&self.bytes[statement.value_span.clone()]);
        let separator = if statement.template.is_some() { "" } else { "=" };
        let written = format!("{separator}{}", spell(value, &old));
        self.splice(statement.value_span.clone(), &written, index..index + 1, Some((&statement.key.clone(), &template)))
    }

    /// Changes part of a statement's template, if that is written without escapes.
    pub(super) fn amend(&mut self, index: usize, part: Range<usize>, text: &str) -> Result<(), EditError> {
        let Statement { key, template, value_span, .. } = self.statements[index].clone();
        let mut template = template.unwrap_or_default();
        let offset = memchr::memmem::find(&self.bytes[value_span.clone()], template.as_bytes());
        let start = value_span.start + offset.ok_or(EditError::Disturbs)?;
        template.replace_range(part.clone(), text);
        self.splice(start + part.start..start + part.end, text, index..index + 1, Some((&key, &template)))
    }

    /// Adds a line before the statement at `index`, or at the end if there is none.
    pub(super) fn insert(&mut self, index: usize, key: &str, value: &str) -> Result<(), EditError> {
        let at = self.statements.get(index).map_or(self.bytes.len(), |next| self.indent_before(next.span.start));
        let last_end = memchr::memrchr(b'\n', &self.bytes);
        let end = if last_end.is_some_and(|at| self.bytes[..at].ends_with(b"\r")) { "\r\n" } else { "\n" };
        let lead = if self.starts_line(at) { "" } else { end };
        let line = format!("{lead}{key}={}{end}", spell(value, ""));
        self.splice(at..at, &line, index..index, Some((key, &literal(value))))
    }

    /// Takes its line and inline comment with it, unless another statement shares that line.
    pub(super) fn delete(&mut self, index: usize) -> Result<(), EditError> {
        let span = self.statements[index].span.clone();
        let start = self.indent_before(span.start);
        let end = memchr::memchr(b'\n', &self.bytes[span.end..]).map_or(self.bytes.len(), |at| span.end + at + 1);
        let is_alone =
            self.starts_line(start) && self.statements.get(index + 1).is_none_or(|next| next.span.start >= end);
        self.splice(if is_alone { start..end } else { span }, "", index..index + 1, None)
    }

    fn indent_before(&self, at: usize) -> usize {
        at - self.bytes[..at].iter().rev().take_while(|byte| b" \t".contains(byte)).count()
    }

    fn starts_line(&self, at: usize) -> bool {
        let before = &self.bytes[..at];
        before.is_empty() || before.ends_with(b"\n") || before == Encoding::Utf8Bom.bom()
    }

    /// Succeeds only if the statements in `replaced` become `by`, and all others read as before.
    fn splice(
        &mut self,
        bytes: Range<usize>,
        text: &str,
        replaced: Range<usize>,
        by: Option<(&str, &str)>,
    ) -> Result<(), EditError> {
        let edited = [&self.bytes[..bytes.start], text.as_bytes(), &self.bytes[bytes.end..]].concat();
        let edited = Self::read(&edited).map_err(|_| EditError::Disturbs)?;
        let expected = meanings(&self.statements[..replaced.start])
            .chain(by.map(|(key, template)| (key, Some(template))))
            .chain(meanings(&self.statements[replaced.end..]));
        if !expected.eq(meanings(&edited.statements)) {
            return Err(EditError::Disturbs);
        }
        *self = edited;
        Ok(())
    }
}

fn meanings(statements: &[Statement]) -> impl Iterator<Item = (&str, Option<&str>)> {
    statements.iter().map(|statement| (statement.key.as_str(), statement.template.as_deref()))
}

fn literal(value: &str) -> String {
    value.replace('$', "$$")
}
