//! Values in quotes, which are data even in source code.

use super::Field;
use crate::mask::bytes::{line_end, rest, trim, within};
use crate::mask::detect::layout::Joint;
use crate::mask::detect::literals::{self, LONGEST_JUDGED, Quote};
use crate::mask::finding::{Encoding, Finding};

impl Field<'_> {
    pub(super) fn quoted(&self, quote: Quote, start: usize) -> Option<Finding> {
        let text = self.text;
        let is_statement = self.column.is_some() || self.follows_quote() && Quote::at(text, self.name.end).is_some();
        // In `print("password: " + x)` the quote closes a string.
        let closes_string = matches!(
            rest(text, start),
            [b' ' | b'\n' | b'\r', ..] | [b')' | b',' | b';' | b'}' | b']', b' ' | b'\n' | b'\r' | b'"' | b';', ..]
        );
        if closes_string && !is_statement {
            return None;
        }
        if self.column.is_some() && rest(text, start).starts_with(&[quote.mark; 2]) {
            let length = rest(text, start + 2).windows(3).position(|window| window == [quote.mark; 3])?;
            return self.judge(trim(text, start + 2..start + 2 + length), Encoding::Plain);
        }
        let end = quote.closing(text, start, false).or_else(|| self.end_of_open_quote(quote, start, is_statement))?;
        let value = &text[start..end];
        let is_sql =
            self.name().eq_ignore_ascii_case(b"password") && (quote.mark == b'\'' || self.name() == b"PASSWORD");
        if self.joint == Joint::Space && !(is_sql || self.takes_any_word() || self.takes_credential(value, end + 1)) {
            return None;
        }
        self.judge(start..end, quote.encoding())
    }

    /// A quote that its line does not close: the value has more lines, or was cut short.
    fn end_of_open_quote(&self, quote: Quote, start: usize, is_statement: bool) -> Option<usize> {
        let text = self.text;
        let ends_line = |&end: &usize| literals::line_value(within(text, end, LONGEST_JUDGED), end + 1).is_empty();
        let later = self.column.and_then(|_| quote.closing(text, start, true)).filter(ends_line);
        later.or_else(|| (is_statement || self.joint == Joint::Equals).then(|| line_end(text, start)))
    }
}
