//! Cuts any text into words and operators. It never fails, and knows no grammar.

use std::ops::Range;

use super::word::Word;

/// Longest first.
const OPERATORS: &[&str] = &[
    "<<<", "<<-", "&>>", "&&", "||", "|&", "<<", ">>", "<&", ">&", "<>", ">|", "&>", ";", "&", "|", "<", ">", "(", ")",
    "\n",
];

pub(super) enum Lexeme {
    Word(Word),
    /// Ends a simple command.
    Control,
    Redirection(&'static str),
    /// The body of a here-document, with its closing line.
    Document,
}

pub(super) struct Token {
    pub lexeme: Lexeme,
    pub range: Range<usize>,
}

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut document_ends: Vec<String> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let (start, rest) = (at, &text[at..]);
        if rest.starts_with([' ', '\t']) {
            at += 1;
        } else if rest.starts_with("\\\n") {
            at += 2;
        } else if rest.starts_with('#') {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(operator) = OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
            at += operator.len();
            let lexeme = if operator.contains(['<', '>']) { Lexeme::Redirection(operator) } else { Lexeme::Control };
            tokens.push(Token { lexeme, range: start..at });
            if *operator == "\n" {
                for end in document_ends.drain(..) {
                    let range = at..at + document_length(&text[at..], &end);
                    at = range.end;
                    tokens.push(Token { lexeme: Lexeme::Document, range });
                }
            }
        } else {
            let (word, length) = Word::read(rest);
            at += length;
            if let Some(Token { lexeme: Lexeme::Redirection("<<" | "<<-"), .. }) = tokens.last() {
                document_ends.push(word.text());
            }
            tokens.push(Token { lexeme: Lexeme::Word(word), range: start..at });
        }
    }
    tokens
}

fn document_length(text: &str, end: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if line.trim_start_matches('\t').trim_end_matches('\n') == end {
            break;
        }
    }
    length
}
