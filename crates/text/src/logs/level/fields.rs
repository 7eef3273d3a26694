//! The level field of a JSON or logfmt line.

use super::{Level, lettered, lowercase, named, number, syslog_severity};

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
    let text = text.trim_prefix(b"\"");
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
pub fn json_level(line: &[u8]) -> Option<Level> {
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
pub fn logfmt_level(line: &[u8]) -> Option<Level> {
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
