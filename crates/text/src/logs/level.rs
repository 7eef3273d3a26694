//! The level that a line states, by position or field. Words in its message never count.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Level;

/// A level stands within this many words and bytes of the start.
const HEADER_WORDS: usize = 14;
const HEADER_BYTES: usize = 200;

pub fn stated_level(line: &str) -> Option<Level> {
    let line = line.as_bytes().trim_ascii_start();
    if line.starts_with(b"{\"") || line.starts_with(b"{ \"") {
        return json_level(line);
    }
    let stated = marker_level(line).or_else(|| header_level(line)).or_else(|| logfmt_level(line));
    // Servers log every request at one level, whatever came of it.
    match stated {
        Some(Level::Warn | Level::Error) => stated,
        _ => match access_status(line) {
            Some(b'5') => Some(Level::Error),
            Some(_) => stated.or(Some(Level::Info)),
            None => stated,
        },
    }
}

/// `word` in lower case, if it fits in `buffer`.
pub fn lowercase<'a>(word: &[u8], buffer: &'a mut [u8; 16]) -> &'a [u8] {
    let Some(lower) = buffer.get_mut(..word.len()) else { return &[] };
    lower.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    lower
}

fn named(word: &[u8]) -> Option<Level> {
    Some(match lowercase(word, &mut [0; 16]) {
        b"trace" | b"trce" | b"trac" | b"trc" | b"verbose" | b"vrb" | b"finest" | b"finer"
        | b"debug" | b"debu" | b"dbug" | b"dbg" => Level::Debug,
        b"info" | b"inf" | b"information" | b"notice" | b"note" | b"log" => Level::Info,
        b"warn" | b"warning" | b"wrn" => Level::Warn,
        b"error" | b"erro" | b"eror" | b"err" | b"fail" | b"severe" | b"crit" | b"critical"
        | b"alert" | b"emerg" | b"emergency" | b"fatal" | b"fata" | b"ftl" | b"panic" | b"pnc" => {
            Level::Error
        }
        _ => return None,
    })
}

fn lettered(letter: u8) -> Option<Level> {
    match letter {
        b'D' | b'T' => Some(Level::Debug),
        b'I' => Some(Level::Info),
        b'W' => Some(Level::Warn),
        b'E' | b'F' | b'C' => Some(Level::Error),
        _ => None,
    }
}

fn syslog_severity(severity: u32) -> Level {
    match severity {
        0..=3 => Level::Error,
        4 => Level::Warn,
        5 | 6 => Level::Info,
        _ => Level::Debug,
    }
}

fn number(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Formats that give the level as a letter, a number or a sign.
fn marker_level(line: &[u8]) -> Option<Level> {
    match line {
        // klog: `E0309 10:00:00.000000`
        [letter, b'0' | b'1', b'0'..=b'9', b'0'..=b'3', b'0'..=b'9', b' ', _, _, b':', ..] => {
            lettered(*letter)
        }
        // syslog: `<11>`
        [b'<', rest @ ..] => {
            let end = rest.iter().take(4).position(|&byte| byte == b'>')?;
            Some(syslog_severity(number(&rest[..end])? % 8))
        }
        // Redis: `1:M 09 Mar 2026 10:00:00.000 #`
        [b'0'..=b'9', ..] => {
            let pid_len = line.iter().position(|byte| !byte.is_ascii_digit())?;
            let [b':', b'M' | b'S' | b'C' | b'X', b' ', rest @ ..] = &line[pid_len..] else {
                return None;
            };
            match rest.split(|&byte| byte == b' ').nth(4)? {
                b"." | b"-" => Some(Level::Debug),
                b"*" => Some(Level::Info),
                // Redis has no level above warning.
                b"#" if super::failure::reads_as_failure(rest) => Some(Level::Error),
                b"#" => Some(Level::Warn),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Walks over times, process ids, threads and logger names until a level or the message starts.
fn header_level(line: &[u8]) -> Option<Level> {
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
        let facility =
            matches!(channel, b"daemon" | b"user" | b"kern" | b"auth" | b"cron" | b"mail")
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

fn is_level_key(key: &[u8]) -> bool {
    matches!(key.first(), Some(b'l' | b'L' | b's' | b'S' | b'@'))
        && matches!(
            lowercase(key, &mut [0; 16]),
            b"level"
                | b"lvl"
                | b"levelname"
                | b"level_name"
                | b"loglevel"
                | b"log_level"
                | b"log.level"
                | b"severity"
                | b"severity_text"
                | b"severitytext"
                | b"@l"
                | b"@level"
        )
}

fn leading_value(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix(b"\"").unwrap_or(text);
    &text[..text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()]
}

fn field_level(value: &[u8]) -> Option<Level> {
    named(value).or_else(|| {
        Some(match number(value)? {
            severity @ 0..=7 => syslog_severity(severity),
            // pino and bunyan count in tens, Monolog in hundreds.
            8..30 | 100..200 => Level::Debug,
            30..40 | 200..300 => Level::Info,
            40..50 | 300..400 => Level::Warn,
            _ => Level::Error,
        })
    })
}

/// The offset of the quote that ends a string whose content starts at `from`.
fn string_end(line: &[u8], mut from: usize) -> Option<usize> {
    loop {
        from += memchr::memchr2(b'"', b'\\', line.get(from..)?)?;
        if line[from] == b'"' {
            return Some(from);
        }
        from += 2;
    }
}

/// Reads only the outermost object's fields, and works on a line that is cut short.
fn json_level(line: &[u8]) -> Option<Level> {
    let (mut at, mut depth, mut by_status) = (0, 0_isize, None);
    while let Some(byte) = line.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => {
                let Some(end) = string_end(line, at) else { break };
                let key = &line[at..end];
                at = end + 1;
                let (1, [b':', value @ ..]) = (depth, line[at..].trim_ascii_start()) else {
                    continue;
                };
                match (key, leading_value(value)) {
                    // MongoDB
                    (b"s", [letter] | [letter @ b'D', _]) if letter.is_ascii_uppercase() => {
                        return lettered(*letter);
                    }
                    (b"status" | b"statusCode" | b"status_code", [b'5', _, _]) => {
                        by_status = Some(Level::Error);
                    }
                    (key, value) if is_level_key(key) => return field_level(value),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    by_status
}

/// A `level=` field outside quotes, with only fields and no prose before it.
fn logfmt_level(line: &[u8]) -> Option<Level> {
    let mut at = 0;
    loop {
        let key_end = at + memchr::memchr2(b'=', b' ', line.get(at..)?)?;
        let key = &line[at..key_end];
        at = key_end + 1;
        if line[key_end] == b' ' {
            if !key.is_empty() && key.iter().all(u8::is_ascii_alphabetic) {
                return None;
            }
        } else if is_level_key(key) {
            return named(leading_value(&line[at..]));
        } else if line.get(at) == Some(&b'"') {
            at = string_end(line, at + 1)? + 1;
        } else {
            at += memchr::memchr(b' ', &line[at..])?;
        }
    }
}

/// The first digit of the status in an access log line.
fn access_status(line: &[u8]) -> Option<u8> {
    static PROTOCOL: LazyLock<Finder> = LazyLock::new(|| Finder::new(" HTTP/"));
    let mut fields = match line {
        // morgan: `GET /path 500`
        [b'G', b'E', b'T', b' ', b'/', path @ ..]
        | [b'P', b'U', b'T', b' ', b'/', path @ ..]
        | [b'P', b'O', b'S', b'T', b' ', b'/', path @ ..]
        | [b'P', b'A', b'T', b'C', b'H', b' ', b'/', path @ ..]
        | [b'D', b'E', b'L', b'E', b'T', b'E', b' ', b'/', path @ ..]
            if PROTOCOL.find(path).is_none() =>
        {
            path
        }
        // Gin: `[GIN] time | 500 |`
        [b'[', b'G', b'I', b'N', b']', rest @ ..] => &rest[memchr::memchr(b'|', rest)?..],
        _ => &line[PROTOCOL.find(line)? + 1..],
    }
    .split(|&byte| byte == b' ');
    match fields.nth(1)? {
        [class @ b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] => Some(*class),
        _ => None,
    }
}
