//! The level that a line states, by position or field. Words in its message never count.

mod access;
mod fields;
mod header;

use self::access::access_status;
use self::fields::{json_level, logfmt_level};
use self::header::header_level;
use super::Level;
use super::failure::reads_as_failure;
use super::tokens::lowercase;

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

fn named(word: &[u8]) -> Option<Level> {
    Some(match lowercase(word, &mut [0; 16]) {
        b"trace" | b"trce" | b"trac" | b"trc" | b"verbose" | b"vrb" | b"finest" | b"finer" | b"debug" | b"debu"
        | b"dbug" | b"dbg" => Level::Debug,
        b"info" | b"inf" | b"information" | b"notice" | b"note" | b"log" => Level::Info,
        b"warn" | b"warning" | b"wrn" => Level::Warn,
        b"error" | b"erro" | b"eror" | b"err" | b"fail" | b"severe" | b"crit" | b"critical" | b"alert" | b"emerg"
        | b"emergency" | b"fatal" | b"fata" | b"ftl" | b"panic" | b"pnc" => Level::Error,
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
        [letter, b'0' | b'1', b'0'..=b'9', b'0'..=b'3', b'0'..=b'9', b' ', _, _, b':', ..] => lettered(*letter),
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
                b"#" if reads_as_failure(rest) => Some(Level::Error),
                b"#" => Some(Level::Warn),
                _ => None,
            }
        }
        _ => None,
    }
}
