//! Masks a command for the person who approves it, who must see all that it does.
//!
//! Masking is made for files, where a value runs to the end of its line. Here that would let
//! `PASSWORD=x reboot` hide the reboot, so a mask ends where a shell could end the word.

use std::ops::Range;

use super::lexer::{self, Lexeme, Token};
use super::word::is_separator;
use crate::mask::{Masker, Span, with_masks};

/// How often what a mask gave up is searched again.
const ROUNDS: usize = 4;

pub fn masked(command: &str, masker: &Masker) -> String {
    let preview = Preview { command, masker, tokens: lexer::tokens(command) };
    let mut spans = Vec::new();
    preview.collect(masker.spans(command.as_bytes()), ROUNDS, &mut spans);
    with_masks(command, &spans).into_owned()
}

struct Preview<'a> {
    command: &'a str,
    masker: &'a Masker,
    tokens: Vec<Token>,
}

impl Preview<'_> {
    fn collect(&self, found: Vec<Span>, rounds: usize, kept: &mut Vec<Span>) {
        for span in found {
            let Range { start, end } = span.range;
            let cut = self.end_of_value(&span.range);
            if cut == end {
                kept.push(span);
                continue;
            }
            if cut > start {
                // The tag is that of the value as the shell sees it.
                let from = span.field.as_ref().map_or(start, |field| field.start.min(start));
                let alone = self.search(from..cut).into_iter().find(|alone| alone.range == (start..cut));
                kept.push(alone.unwrap_or(Span { range: start..cut, ..span }));
            }
            if rounds > 0 {
                self.collect(self.search(cut..end), rounds - 1, kept);
            }
        }
    }

    /// The secrets in `range`, read as the middle of a line.
    fn search(&self, range: Range<usize>) -> Vec<Span> {
        const LEAD: &str = "x ";
        let shift = |inner: Range<usize>| {
            let place = |at: usize| range.start + at.saturating_sub(LEAD.len());
            place(inner.start)..place(inner.end)
        };
        let spans = self.masker.spans([LEAD, &self.command[range.clone()]].concat().as_bytes());
        let spans = spans.into_iter().filter(|span| span.range.start >= LEAD.len());
        spans.map(|span| Span { range: shift(span.range), tag: span.tag, field: span.field.map(shift) }).collect()
    }

    fn end_of_value(&self, range: &Range<usize>) -> usize {
        let value = &self.command[range.clone()];
        let index = self.tokens.partition_point(|token| token.range.end <= range.start);
        let Some(token) = self.tokens.get(index).filter(|token| token.range.start <= range.start) else {
            // A comment does nothing.
            return range.end.min(self.tokens.get(index).map_or(range.end, |next| next.range.start));
        };
        let is_known =
            || self.search(range.clone()).first().is_some_and(|alone| alone.range == *range && alone.field.is_none());
        let is_inside = range.end <= token.range.end;
        if is_inside && is_known() {
            return range.end;
        }
        if self.may_be_program(index, range) {
            return range.start;
        }
        if is_inside && self.is_plain_value(index, range) {
            return range.end;
        }
        let end = value.find(|c| is_separator(c) || "`'\"".contains(c)).unwrap_or(value.len());
        let is_substitution = value[..end].ends_with('$') && value[end..].starts_with('(');
        range.start + end - usize::from(is_substitution)
    }

    /// Between the first and the last line of a private key, any line passes for a part of it.
    fn may_be_program(&self, index: usize, range: &Range<usize>) -> bool {
        const SHORTEST_KEY_LINE: usize = 20;
        let (token, value) = (&self.tokens[index], &self.command[range.clone()]);
        let starts_command = token.range.start == range.start
            && matches!(token.lexeme, Lexeme::Word(_))
            && (index == 0 || matches!(self.tokens[index - 1].lexeme, Lexeme::Control));
        let starts_line = self.command[..range.start].trim_end_matches([' ', '\t']).ends_with('\n');
        let is_key_line = !value.contains(is_separator) && (value.len() >= SHORTEST_KEY_LINE || value.ends_with('='));
        starts_command || starts_line && !is_key_line
    }

    /// Whether `range` is the constant value in a word such as `NAME='a b'`, `'a b'` or `-e 'NAME=a b'`.
    fn is_plain_value(&self, index: usize, range: &Range<usize>) -> bool {
        let token = &self.tokens[index];
        if !matches!(&token.lexeme, Lexeme::Word(word) if word.is_constant()) {
            return false;
        }
        let text_of = |token: &Token| &self.command[token.range.clone()];
        let previous = index.checked_sub(1).map(|previous| text_of(&self.tokens[previous]));
        let lead = &self.command[token.range.start..range.start];
        let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.=".contains(&byte));
        let is_variable = matches!(previous, Some("-e" | "--env" | "--build-arg"))
            && lead.len() < 200
            && lead.strip_prefix(['\'', '"']).is_some_and(|name| name.ends_with('=') && is_name(name));
        let is_script = previous
            .is_some_and(|word| word == "eval" || word.starts_with('-') && word.len() < 5 && word.ends_with('c'));
        is_variable || !is_script && lead.len() < 200 && is_name(lead.trim_suffix(['\'', '"']))
    }
}
