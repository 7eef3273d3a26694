//! Calls brush-parser, on input that it is known to handle quickly.
//!
//! Its tokenizer recurses on expansions, and its grammar recurses on compound commands and
//! backtracks exponentially on parentheses and `case`. Openings are counted rather than matched
//! with their ends, because `echo fi` closes nothing.

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token};

use super::Proof;
use super::lexer::{self, Lexeme};

const MOST_EXPANSIONS: usize = 32;
const MOST_OPENINGS: usize = 24;
const MOST_CASES: usize = 2;
const DEEPEST_PARENTHESES: usize = 4;
const MOST_TOKENS: usize = 5_000;

pub(super) const TOO_COMPLEX: &str = "it is too large or too deeply nested to judge";
pub(super) const NOT_PARSED: &str = "it is not valid shell syntax";

pub(super) fn program(text: &str) -> Proof<Program> {
    check_text(text)?;
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).map_err(|_| NOT_PARSED)?;
    check_tokens(&tokens)?;
    brush_parser::parse_tokens(&tokens, &options).map_err(|_| NOT_PARSED.into())
}

fn check_text(text: &str) -> Proof<()> {
    if text.contains('\0') {
        return Err("it holds a NUL character".into());
    }
    if ["$(", "${", "$["].iter().map(|opening| text.matches(opening).count()).sum::<usize>() > MOST_EXPANSIONS {
        return Err(TOO_COMPLEX.into());
    }
    // Where an expansion or a joined line could hide the operator from the lexer, the text decides.
    let is_redirection = |token: &lexer::Token| matches!(token.lexeme, Lexeme::Redirection("<<" | "<<-" | "<<<"));
    let may_hide = || ["$(", "${", "$[", "$'", "`", "\\\n"].iter().any(|opening| text.contains(opening));
    if text.contains("<\\\n") || text.contains("<<") && (may_hide() || lexer::tokens(text).iter().any(is_redirection)) {
        return Err("it has a here-document".into());
    }
    Ok(())
}

fn check_tokens(tokens: &[Token]) -> Proof<()> {
    let (mut openings, mut cases, mut parentheses) = (0, 0, 0_usize);
    for (index, token) in tokens.iter().enumerate() {
        let is_redirected = || tokens.get(index + 1).is_some_and(|next| next.to_str().starts_with(['<', '>']));
        match token.to_str() {
            "(" => (openings, parentheses) = (openings + 1, parentheses + 1),
            ")" => parentheses = parentheses.saturating_sub(1),
            "{" | "if" | "for" | "while" | "until" | "coproc" | "function" => openings += 1,
            "case" => cases += 1,
            "[[" => return Err("it uses `[[`, which only bash has".into()),
            // The grammar panics on a descriptor that overflows.
            word if word.len() > 9 && word.bytes().all(|byte| byte.is_ascii_digit()) && is_redirected() => {
                return Err(NOT_PARSED.into());
            }
            // Every word is tried as an assignment, with backtracking over a nested index.
            word if word
                .split_once('[')
                .is_some_and(|(name, index)| super::word::is_name(name) && is_nested(index)) =>
            {
                return Err(TOO_COMPLEX.into());
            }
            _ => {}
        }
        if openings > MOST_OPENINGS || cases > MOST_CASES || parentheses > DEEPEST_PARENTHESES || index > MOST_TOKENS {
            return Err(TOO_COMPLEX.into());
        }
    }
    Ok(())
}

fn is_nested(index: &str) -> bool {
    index.matches(['[', '(', '{']).count() > 3
}
