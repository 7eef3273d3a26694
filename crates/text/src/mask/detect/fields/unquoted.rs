//! Values without quotes, which have to be told from code and prose.

use std::ops::Range;

use super::Field;
use crate::mask::bytes::{
    byte_at, contains, is_blank, is_identifier, is_line_break, rest, skip, starts_with_any_case, within,
};
use crate::mask::detect::code::{self, Setting};
use crate::mask::detect::layout::{self, Joint};
use crate::mask::detect::literals::{self, LONGEST_JUDGED, Quote};
use crate::mask::detect::names::{self, Kind};
use crate::mask::detect::values;
use crate::mask::finding::{Encoding, Finding};
use crate::mask::word_set::WordSet;

/// Take their secret after a space, and never occur in prose.
static DIRECTIVES: WordSet = WordSet::new("requirepass masterauth rootpw bindpw auth_pass auth-pass");

impl Field<'_> {
    pub(super) fn after_equals(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        let is_variable = names::is_variable(self.name());
        if is_blank(text[start]) {
            let value = literals::line_value(text, self.column.map(|_| start)?);
            let is_value = values::looks_like_credential(&text[value.clone()]) && !contains(&text[value.clone()], "=");
            return self.judge(value, Encoding::Plain).filter(|_| is_value);
        }
        if matches!(self.before(), b'?' | b'&') {
            return self.judge_until(start, literals::parameter_end, Encoding::Query);
        }
        if self.before() == b';' && self.column.is_none() {
            return self.judge_until(start, literals::connection_option_end, Encoding::Plain);
        }
        if is_variable
            && let Some(quote) = Quote::before(text, self.name.start)
            && let Some(end) = quote.closing(within(text, start, 40 * LONGEST_JUDGED), start, false)
        {
            return self.judge(literals::variable_value(&text[..end], start), quote.encoding());
        }
        let word = literals::short_word(text, start);
        let setting = match byte_at(text, word.end) {
            _ if is_variable || self.is_flag() => Setting::Variable,
            _ if layout::is_declared(text, &self.name) => Setting::Statement,
            b',' | b')' => Setting::Argument,
            _ => Setting::Unknown,
        };
        if code::is_code(&text[word.clone()], setting) {
            return None;
        }
        let has_more_options = matches!(byte_at(text, word.end), b';' | b'&' | b',') && !is_variable;
        if self.column.is_some() && !has_more_options && !self.name().starts_with(b"--") {
            return self.judge(literals::variable_value(text, start), Encoding::Plain);
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    pub(super) fn rest_of_line(&self) -> Option<Finding> {
        let text = self.text;
        let is_certain = matches!(self.kind, Kind::Password | Kind::Token);
        if is_certain && let Some(block) = literals::block_scalar(text, self.start, self.column?) {
            return self.judge(block, Encoding::Plain);
        }
        let range = literals::line_value(text, self.start);
        let value = &text[range.clone()];
        let is_yaml_variable = self.joint == Joint::Colon && names::is_variable(self.name());
        let starts_with_type = code::is_type(&value[..skip(value, 0, is_identifier)]);
        let (expression, setting) = match value {
            [expression @ .., b',' | b';'] => (expression, Setting::Statement),
            _ if layout::is_declared(text, &self.name) => (value, Setting::Statement),
            _ if is_yaml_variable && !starts_with_type => (value, Setting::Variable),
            _ => (value, Setting::Unknown),
        };

        let is_alias =
            matches!(value, [b'*', name @ ..] if name.iter().all(|&b| b.is_ascii_lowercase() || b"-_".contains(&b)));
        if let Some(finding) = self.after_type(range.clone()) {
            return Some(finding);
        }
        if is_alias || code::is_code(expression, setting) {
            return None;
        }
        if self.follows_quote() && setting == Setting::Statement {
            return self.judge_until(self.start, literals::word_end, Encoding::Plain);
        }
        if contains(value, " ") && values::is_prose(value) && !is_yaml_variable {
            return self.in_sentence(self.start);
        }
        self.judge(range, Encoding::Plain)
    }

    /// The literal in `password: str = "x"`.
    fn after_type(&self, value: Range<usize>) -> Option<Finding> {
        let type_end = skip(self.text, value.start, |byte| is_identifier(byte) || byte == b'&');
        let is_typed =
            code::is_type(&self.text[value.start..type_end]) && rest(self.text, type_end).starts_with(b" = ");
        let quote = Quote::at(self.text, type_end + 3).filter(|_| is_typed)?;
        self.quoted(quote, type_end + 3 + quote.width())
    }

    /// After a colon in the middle of a line, most words are prose.
    pub(super) fn in_sentence(&self, start: usize) -> Option<Finding> {
        let text = self.text;
        let end = literals::short_word(text, start).end;
        let word = text.get(start..end)?;
        let is_explicit =
            names::is_variable(self.name()) && self.name().contains(&b'_') && self.joint != Joint::TightColon;
        let is_number = self.kind == Kind::Password && word.len() >= 6 && word.iter().all(u8::is_ascii_digit);
        let fits = match self.joint {
            _ if self.before() == b':' && self.joint == Joint::TightColon => false,
            Joint::TightColon if self.kind != Kind::Password && self.column.is_none() => values::looks_random(word),
            _ => is_number || values::looks_like_credential(word) || is_explicit && !values::is_prose_word(word),
        };
        if let Some(finding) = self.after_type(start..end) {
            return Some(finding);
        }
        let setting = if layout::is_declared(text, &self.name) { Setting::Statement } else { Setting::Argument };
        if !fits || word.ends_with(b":") || code::is_code(word, setting) {
            return None;
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    pub(super) fn after_space(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        if let Some(verb) = ["is: ", "is "].iter().find(|verb| starts_with_any_case(&text[start..], verb)) {
            return self.in_sentence(start + verb.len()).filter(|_| matches!(self.kind, Kind::Password | Kind::Token));
        }
        let takes_any_word = self.takes_any_word();
        if !takes_any_word && self.column.is_none() {
            return None;
        }
        let end = literals::short_word(text, start).end;
        let word = &text[start..end];
        // As in a program's help: `--password PASSWORD`, `--token string`.
        let is_label = !DIRECTIVES.contains(self.name())
            && (code::is_type(word) || !word.iter().any(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()));
        let is_argument = !is_label && !values::is_prose_word(word) && !b"-|<>&[(#".contains(&text[start]);
        if !(is_argument && takes_any_word
            || self.takes_credential(word, end) && !code::is_code(word, Setting::Unknown))
        {
            return None;
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    /// Whether whatever follows the name after a space is its value.
    pub(super) fn takes_any_word(&self) -> bool {
        let lead = layout::word_before(self.text, self.name.start);
        let is_netrc = || {
            let user_start = self.name.start.saturating_sub(lead.len() + 1);
            self.name() == b"password" && layout::word_before(self.text, user_start) == b"login"
        };
        let is_long_flag = self.is_flag() && self.name().len() > "-pw".len();
        is_long_flag || DIRECTIVES.contains(self.name()) || lead == b"ENV" || is_netrc()
    }

    /// Whether this is a line of just a name and a credential, as in `password hunter22`.
    pub(super) fn takes_credential(&self, value: &[u8], end: usize) -> bool {
        let is_last = is_line_break(byte_at(self.text, skip(self.text, end, |byte| is_blank(byte) || byte == b';')));
        let is_telling = self.kind == Kind::Password || names::is_compound(self.name()) || values::looks_random(value);
        self.column.is_some() && is_last && is_telling && values::looks_like_credential(value)
    }
}
