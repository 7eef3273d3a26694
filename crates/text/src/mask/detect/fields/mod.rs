//! Reads the value that follows a telling name.

mod quoted;
mod unquoted;

use std::ops::Range;

use super::layout::{self, Joint};
use super::literals::{self, LONGEST_JUDGED, Quote};
use super::names::{self, Kind};
use super::{secret_of_kind, values};
use crate::mask::bytes::{byte_at, byte_before, ends_with_any_case, is_blank, is_identifier, skip, within};
use crate::mask::finding::{Encoding, Finding};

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
    let quote = Quote::at(text, quote_at).filter(|_| ends_with_any_case(text[..quote_at].trim_ascii_end(), " by"))?;
    let start = quote_at + quote.width();
    let range = values::secret_part(Kind::Password, text, start..quote.closing(text, start, false)?)?;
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
            b"passwd" | b"htpasswd" if is_unindented && has_colon && !self.follows_quote() => Some(Kind::Suspect),
            _ => Some(self.kind),
        }
    }

    fn secret(&self) -> Option<Finding> {
        let (text, start) = (self.text, self.start);
        if self.joint == Joint::Element {
            return self.judge(literals::element_text(text, start)?, Encoding::Xml);
        }
        if self.joint == Joint::Fallback {
            let end = skip(within(text, start, LONGEST_JUDGED), start, |byte| !b"{}\n".contains(&byte));
            return self.judge(start..end, Encoding::Plain).filter(|_| byte_at(text, end) == b'}');
        }
        let is_header = matches!(self.kind, Kind::Authorization | Kind::Cookie);
        // Headers are often dumped as lists, and Python marks bytes and raw strings with a letter.
        let opener = usize::from(matches!(text[start], b'b' | b'r') || is_header && text[start] == b'[');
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
        secret_of_kind(self.kind, self.text, range, encoding)
    }

    /// Judges the start of a value, and only then reads all of it.
    fn judge_until(&self, start: usize, end_of: fn(&[u8], usize) -> usize, encoding: Encoding) -> Option<Finding> {
        let head = start..end_of(within(self.text, start, LONGEST_JUDGED), start);
        let mut finding = self.judge(head.clone(), encoding)?;
        if head.len() + 1 >= LONGEST_JUDGED {
            finding.range.end = end_of(self.text, start).max(head.end);
        }
        Some(finding)
    }
}
