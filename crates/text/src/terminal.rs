//! Text that was written for a terminal, made safe to read without one.

use std::borrow::Cow;

use anstream::adapter::strip_str;

const BACKSPACE: char = '\u{8}';

/// What a terminal would leave: no escape sequences, CRLF as LF, a redrawn line in its last
/// state, and no control characters but tab and newline. The number of lines never changes.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !may_hold_controls(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    // Line by line, so that an escape sequence that never ends cannot swallow what follows.
    for line in text.split_inclusive('\n') {
        let body = line.strip_suffix('\n');
        push_last_state(&mut shown, body.unwrap_or(line).trim_end_matches('\r'));
        if body.is_some() {
            shown.push('\n');
        }
    }
    if shown == text { Cow::Borrowed(text) } else { Cow::Owned(shown) }
}

/// Shows control, bidirectional and zero-width characters as `\u{..}`, so that a person approves
/// what will run and not what it looks like. Newlines and tabs stay.
pub fn reveal_hidden(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn may_hold_controls(text: &str) -> bool {
    // 0xC2 leads the C1 controls. No early exit inside a block, so that the loop is vectorised.
    let suspect = |b: u8| ((b < 0x20) & (b != b'\n') & (b != b'\t')) | (b == 0x7f) | (b == 0xc2);
    text.as_bytes().chunks(256).any(|block| block.iter().fold(false, |any, &b| any | suspect(b)))
}

fn push_last_state(shown: &mut String, line: &str) {
    if !may_hold_controls(line) {
        return shown.push_str(line);
    }
    let start = shown.len();
    for state in line.rsplit('\r') {
        for (index, typed) in state.split(BACKSPACE).enumerate() {
            if index > 0 && shown.len() > start {
                shown.pop();
            }
            for piece in strip_str(typed) {
                if may_hold_controls(piece) {
                    shown.extend(piece.chars().filter(|&c| c == '\t' || !c.is_control()));
                } else {
                    shown.push_str(piece);
                }
            }
        }
        if shown.len() > start {
            return;
        }
    }
}

fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Soft hyphen, grapheme joiner, Arabic letter mark, and fillers that draw nothing.
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => true,
        '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{feff}' => true,
        // Zero-width spaces and joiners, line separators, direction marks and isolates.
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => true,
        // Variation selectors, annotations and tags, which can carry a whole hidden message.
        '\u{fe00}'..='\u{fe0f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' => true,
        '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_text_is_borrowed() {
        assert!(matches!(plain("a\tb\n20 °C é\n"), Cow::Borrowed(_)));
        assert!(matches!(reveal_hidden("a\tb\né\n"), Cow::Borrowed(_)));
    }

    #[test]
    fn leaves_what_a_terminal_would() {
        for (written, left) in [
            ("\x1b[1;31mERROR\x1b[0m é", "ERROR é"),
            ("\x1b]0;title\x07$ ls", "$ ls"),
            ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("a\r\nb\r\r\n", "a\nb\n"),
            ("10%\r50%\r\x1b[K100%\r\x1b[0m\nnext", "100%\nnext"),
            ("a\n\x08work -\x08\\\x08done", "a\nwork done"),
            ("a\0b\x07c\x0c\x7f\u{9b}\td", "abc\td"),
            ("a\x1b]never ends\nb\n", "a\nb\n"),
        ] {
            assert_eq!(plain(written), left, "{written:?}");
        }
    }

    #[test]
    fn reveals_what_would_mislead_a_reader() {
        assert_eq!(
            reveal_hidden("rm\u{200b} \u{202e}x\r\x1b[2K\u{e0041}\n"),
            "rm\\u{200b} \\u{202e}x\\u{d}\\u{1b}[2K\\u{e0041}\n"
        );
    }

    proptest! {
        #[test]
        fn keeps_lines_and_leaves_no_controls(text in "[\\x00-\\x1f\\x1b\\x1b\\[\\]P;0m\u{9c}é日\n]{0,60}") {
            let left = plain(&text);
            prop_assert!(std::str::from_utf8(left.as_bytes()).is_ok());
            prop_assert_eq!(left.matches('\n').count(), text.matches('\n').count());
            prop_assert!(!left.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        }
    }
}
