//! Reads the value that follows a telling name.

use std::ops::Range;

use super::code::{self, Setting};
use super::layout::{self, Joint};
use super::literals::{self, LONGEST_JUDGED, Quote};
use super::names::{self, Kind};
use super::{headers, values};
use crate::mask::bytes::{
    byte_at, byte_before, contains, ends_with_any_case, is_blank, is_identifier, is_line_break,
    line_end, rest, skip, starts_with_any_case, trim, within,
};
use crate::mask::finding::{Encoding, Finding};
use crate::mask::word_set::WordSet;

/// Take their secret after a space, and never occur in prose.
static DIRECTIVES: WordSet =
    WordSet::new("requirepass masterauth rootpw bindpw auth_pass auth-pass");

struct Field<'t> {
    text: &'t [u8],
    name: Range<usize>,
    kind: Kind,
    joint: Joint,
    /// Where the value starts.
    start: usize,
    /// Set when the name is the first thing on its line.
    column: Option<usize>,
}

/// Reads the field whose name holds the anchor at `at`, and returns where to look for the next.
pub(super) fn read(text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
    let name = layout::name_around(text, at);
    let Some(mut finding) = Field::new(text, name.clone()).and_then(|field| field.secret()) else {
        return name.end;
    };
    let end = finding.range.end;
    finding.field = Some(name);
    found.push(finding);
    end
}

/// SQL's `IDENTIFIED [WITH plugin] BY 'x'`.
pub(super) fn after_identified(text: &[u8], at: usize) -> Option<Finding> {
    let quote_at = skip(within(text, at, 80), at, |byte| is_identifier(byte) || is_blank(byte));
    let quote = Quote::at(text, quote_at)
        .filter(|_| ends_with_any_case(text[..quote_at].trim_ascii_end(), " by"))?;
    let start = quote_at + quote.width();
    let range =
        values::secret_part(Kind::Password, text, start..quote.closing(text, start, false)?)?;
    Some(Finding::new(range, quote.encoding()))
}

impl<'t> Field<'t> {
    fn new(text: &'t [u8], name: Range<usize>) -> Option<Self> {
        let (joint, start) = layout::joint_after(text, &name)?;
        let kind = names::classify(&text[name.clone()]).filter(|_| start < text.len())?;
        let opening = Quote::at(text, name.end).and(Quote::before(text, name.start));
        let column = layout::leading_column(text, name.start - opening.map_or(0, Quote::width));
        let mut field = Self { text, name, kind, joint, start, column };
        field.kind = field.kind_in_context()?;
        Some(field)
    }

    fn name(&self) -> &'t [u8] {
        &self.text[self.name.clone()]
    }

    fn before(&self) -> u8 {
        byte_before(self.text, self.name.start)
    }

    fn follows_quote(&self) -> bool {
        Quote::before(self.text, self.name.start).is_some()
    }

    fn is_flag(&self) -> bool {
        self.name().starts_with(b"-") && self.text[self.name.end - 1] != b'.'
    }

    /// Some names also belong to files, programs and test results.
    fn kind_in_context(&self) -> Option<Kind> {
        let has_colon = matches!(self.joint, Joint::Colon | Joint::TightColon);
        let is_unindented = self.column.is_none_or(|column| column == 0);
        match self.name() {
            _ if self.before() == b'/' && self.joint != Joint::Equals => None,
            b"PWD" if byte_at(self.text, self.start) == b'/' => None,
            b"PASS" if is_unindented && self.joint == Joint::Colon => None,
            b"passwd" | b"htpasswd" if is_unindented && has_colon && !self.follows_quote() => {
                Some(Kind::Suspect)
            }
            _ => Some(self.kind),
        }
    }

    fn secret(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        if self.joint == Joint::Element {
            return self.judge(literals::element_text(text, start)?, Encoding::Xml);
        }
        if self.joint == Joint::Fallback {
            let end =
                skip(within(text, start, LONGEST_JUDGED), start, |byte| !b"{}\n".contains(&byte));
            return self.judge(start..end, Encoding::Plain).filter(|_| byte_at(text, end) == b'}');
        }
        let is_header = matches!(self.kind, Kind::Authorization | Kind::Cookie);
        // Headers are often dumped as lists, and Python marks bytes and raw strings with a letter.
        let opener =
            usize::from(matches!(text[start], b'b' | b'r') || is_header && text[start] == b'[');
        if let Some(quote) = Quote::at(text, start + opener) {
            return self.quoted(quote, start + opener + quote.width());
        }
        match self.joint {
            Joint::Operator => None,
            Joint::Space => self.after_space(),
            _ if is_header && layout::is_declared(text, &self.name) => None,
            _ if is_header => self.judge(start + opener..text.len(), Encoding::Plain),
            Joint::Equals => self.after_equals(),
            Joint::Colon | Joint::SpacedEquals if self.column.is_some() => self.rest_of_line(),
            _ => self.in_sentence(start),
        }
    }

    fn judge(&self, range: Range<usize>, encoding: Encoding) -> Option<Finding> {
        match self.kind {
            Kind::Authorization => headers::credentials(&self.text[..range.end], range.start),
            Kind::Cookie => headers::cookies(&self.text[..range.end], range.start),
            kind => {
                let range = values::secret_part(kind, self.text, range)?;
                Some(Finding::new(
                    range,
                    if kind == Kind::Login { Encoding::Login } else { encoding },
                ))
            }
        }
    }

    /// Judges the start of a value, and only then reads all of it.
    fn judge_until(
        &self,
        start: usize,
        end_of: fn(&[u8], usize) -> usize,
        encoding: Encoding,
    ) -> Option<Finding> {
        let head = start..end_of(within(self.text, start, LONGEST_JUDGED), start);
        let mut finding = self.judge(head.clone(), encoding)?;
        if head.len() + 1 >= LONGEST_JUDGED {
            finding.range.end = end_of(self.text, start).max(head.end);
        }
        Some(finding)
    }

    fn quoted(&self, quote: Quote, start: usize) -> Option<Finding> {
        let text = self.text;
        let is_statement = self.column.is_some()
            || self.follows_quote() && Quote::at(text, self.name.end).is_some();
        // In `print("password: " + x)` the quote closes a string.
        let closes_string = matches!(
            rest(text, start),
            [b' ' | b'\n' | b'\r', ..]
                | [b')' | b',' | b';' | b'}' | b']', b' ' | b'\n' | b'\r' | b'"' | b';', ..]
        );
        if closes_string && !is_statement {
            return None;
        }
        if self.column.is_some() && rest(text, start).starts_with(&[quote.mark; 2]) {
            let length =
                rest(text, start + 2).windows(3).position(|window| window == [quote.mark; 3])?;
            return self.judge(trim(text, start + 2..start + 2 + length), Encoding::Plain);
        }
        let end = quote
            .closing(text, start, false)
            .or_else(|| self.end_of_open_quote(quote, start, is_statement))?;
        let value = &text[start..end];
        let is_sql = self.name().eq_ignore_ascii_case(b"password")
            && (quote.mark == b'\'' || self.name() == b"PASSWORD");
        if self.joint == Joint::Space
            && !(is_sql || self.takes_any_word() || self.takes_credential(value, end + 1))
        {
            return None;
        }
        self.judge(start..end, quote.encoding())
    }

    /// A quote that its line does not close: the value has more lines, or was cut short.
    fn end_of_open_quote(&self, quote: Quote, start: usize, is_statement: bool) -> Option<usize> {
        let text = self.text;
        let ends_line = |&end: &usize| {
            literals::line_value(within(text, end, LONGEST_JUDGED), end + 1).is_empty()
        };
        let later = self.column.and_then(|_| quote.closing(text, start, true)).filter(ends_line);
        later.or_else(|| {
            (is_statement || self.joint == Joint::Equals).then(|| line_end(text, start))
        })
    }

    fn after_equals(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        let is_variable = names::is_variable(self.name());
        if is_blank(text[start]) {
            let value = literals::line_value(text, self.column.map(|_| start)?);
            let is_value = values::looks_like_credential(&text[value.clone()])
                && !contains(&text[value.clone()], "=");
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
        let has_more_options =
            matches!(byte_at(text, word.end), b';' | b'&' | b',') && !is_variable;
        if self.column.is_some() && !has_more_options && !self.name().starts_with(b"--") {
            return self.judge(literals::variable_value(text, start), Encoding::Plain);
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    fn rest_of_line(&self) -> Option<Finding> {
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

        let is_alias = matches!(value, [b'*', name @ ..] if name.iter().all(|&b| b.is_ascii_lowercase() || b"-_".contains(&b)));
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
        let is_typed = code::is_type(&self.text[value.start..type_end])
            && rest(self.text, type_end).starts_with(b" = ");
        let quote = Quote::at(self.text, type_end + 3).filter(|_| is_typed)?;
        self.quoted(quote, type_end + 3 + quote.width())
    }

    /// After a colon in the middle of a line, most words are prose.
    fn in_sentence(&self, start: usize) -> Option<Finding> {
        let text = self.text;
        let end = literals::short_word(text, start).end;
        let word = text.get(start..end)?;
        let is_explicit = names::is_variable(self.name())
            && self.name().contains(&b'_')
            && self.joint != Joint::TightColon;
        let is_number =
            self.kind == Kind::Password && word.len() >= 6 && word.iter().all(u8::is_ascii_digit);
        let fits = match self.joint {
            _ if self.before() == b':' && self.joint == Joint::TightColon => false,
            Joint::TightColon if self.kind != Kind::Password && self.column.is_none() => {
                values::looks_random(word)
            }
            _ => {
                is_number
                    || values::looks_like_credential(word)
                    || is_explicit && !values::is_prose_word(word)
            }
        };
        if let Some(finding) = self.after_type(start..end) {
            return Some(finding);
        }
        let setting = if layout::is_declared(text, &self.name) {
            Setting::Statement
        } else {
            Setting::Argument
        };
        if !fits || word.ends_with(b":") || code::is_code(word, setting) {
            return None;
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    fn after_space(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        if let Some(verb) =
            ["is: ", "is "].iter().find(|verb| starts_with_any_case(&text[start..], verb))
        {
            return self
                .in_sentence(start + verb.len())
                .filter(|_| matches!(self.kind, Kind::Password | Kind::Token));
        }
        let end = literals::short_word(text, start).end;
        let word = &text[start..end];
        // As in a program's help: `--password PASSWORD`, `--token string`.
        let is_label = code::is_type(word)
            || !word.iter().any(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        let is_argument =
            !is_label && !values::is_prose_word(word) && !b"-|<>&[(#".contains(&text[start]);
        if !(is_argument && self.takes_any_word()
            || self.takes_credential(word, end) && !code::is_code(word, Setting::Unknown))
        {
            return None;
        }
        self.judge_until(start, literals::word_end, Encoding::Plain)
    }

    /// Whether whatever follows the name after a space is its value.
    fn takes_any_word(&self) -> bool {
        let lead = layout::word_before(self.text, self.name.start);
        let is_netrc = || {
            let user_start = self.name.start.saturating_sub(lead.len() + 1);
            self.name() == b"password" && layout::word_before(self.text, user_start) == b"login"
        };
        let is_long_flag = self.is_flag() && self.name().len() > "-pw".len();
        is_long_flag || DIRECTIVES.contains(self.name()) || lead == b"ENV" || is_netrc()
    }

    /// Whether this is a line of just a name and a credential, as in `password hunter22`.
    fn takes_credential(&self, value: &[u8], end: usize) -> bool {
        let is_last = is_line_break(byte_at(
            self.text,
            skip(self.text, end, |byte| is_blank(byte) || byte == b';'),
        ));
        let is_telling = self.kind == Kind::Password
            || names::is_compound(self.name())
            || values::looks_random(value);
        self.column.is_some() && is_last && is_telling && values::looks_like_credential(value)
    }
}
