//! A level that stands as a word in front of the message.

use super::{Level, lettered, named};

/// A level stands within this many words and bytes of the start.
const HEADER_WORDS: usize = 14;
const HEADER_BYTES: usize = 200;

/// Walks over times, process ids, threads and logger names until a level or the message starts.
pub fn header_level(line: &[u8]) -> Option<Level> {
    let header = &line[..line.len().min(HEADER_BYTES)];
    let (mut at, mut depth, mut prose_words) = (0, 0_usize, 0);
    for _ in 0..HEADER_WORDS {
        while !header.get(at)?.is_ascii_alphanumeric() {
            match header[at] {
                b'[' | b'(' | b'<' => depth += 1,
                b']' | b')' | b'>' => depth = depth.saturating_sub(1),
                b'"' | b'\'' | b'{' | b'=' => return None,
                _ => {}
            }
            at += 1;
        }
        let start = at;
        let numeric = header[start].is_ascii_digit();
        at += header[at..].iter().take_while(|&&byte| is_in_word(byte, numeric)).count();
        if numeric {
            continue;
        }
        let (before, word, after) = (&line[..start], &line[start..at], &line[at..]);
        if let Some(level) = level_in_place(before, word, after, prose_words) {
            return Some(level);
        }
        if after.starts_with(b"[") && prose_words == 1 {
            // syslog's `host program[12]:`
            prose_words = 0;
        } else if depth == 0 && after.starts_with(b" ") && is_prose(word, after) {
            prose_words += 1;
            if prose_words > 2 {
                return None;
            }
        }
    }
    None
}

fn is_in_word(byte: u8, numeric: bool) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'_' | b'.' | b'@' | b'-')
        || (numeric && matches!(byte, b':' | b'/'))
}

fn is_prose(word: &[u8], after: &[u8]) -> bool {
    // Months, days, time zones and the like are short, and a number or separator is next.
    let abbreviation = word.len() <= 4
        && word[0].is_ascii_uppercase()
        && (word.iter().all(u8::is_ascii_uppercase) || is_calendar_name(word));
    word.iter().all(u8::is_ascii_alphabetic)
        && !abbreviation
        && word != b"npm"
        && !matches!(after.trim_ascii_start(), [b'|', ..] | [b'-', b' ', ..])
}

fn is_calendar_name(word: &[u8]) -> bool {
    b"JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun".chunks(3).any(|name| name == word)
}

fn level_in_place(before: &[u8], word: &[u8], after: &[u8], prose_words: usize) -> Option<Level> {
    // Most words of a message are like this one, and need not be looked up.
    let plain_word = word[0].is_ascii_lowercase() && matches!(after, [b' ', next, ..] if next.is_ascii_alphanumeric());
    if plain_word && before != b"npm " && !word.contains(&b'.') {
        return None;
    }
    let next = after.trim_ascii_start().first();
    let enclosed = matches!(next, Some(b']' | b'|' | b'>'));
    let shouted = |word: &[u8]| word.iter().all(u8::is_ascii_uppercase);
    match word {
        // Telegraf's `E!`, and `[E]`
        [letter] if after.starts_with(b"! ") || (enclosed && before.ends_with(b"[")) => {
            return lettered(*letter).filter(|_| prose_words == 0);
        }
        b"System" if enclosed => return Some(Level::Info),
        _ => {}
    }
    if let Some(dot) = word.iter().rposition(|&byte| byte == b'.') {
        // Monolog's `app.ERROR:` and syslog's `daemon.err`
        let (channel, name) = (&word[..dot], &word[dot + 1..]);
        let facility = matches!(channel, b"daemon" | b"user" | b"kern" | b"auth" | b"cron" | b"mail")
            || matches!(channel, b"authpriv" | b"syslog" | [b'l', b'o', b'c', b'a', b'l', _]);
        let monolog = shouted(name) && next == Some(&b':');
        return named(name).filter(|_| prose_words <= 1 && name != b"log" && (facility || monolog));
    }
    let level = named(word)?;
    let labelled = matches!(after, [b':' | b'\t' | b'!', ..]);
    let in_path = before.ends_with(b"/") && !enclosed;
    let stands_as_level = if prose_words > 0 {
        shouted(word) && (labelled || next == Some(&b'|'))
    } else {
        enclosed || labelled || shouted(word) || before == b"npm "
    };
    (stands_as_level && !in_path && !after.starts_with(b"=")).then_some(level)
}
