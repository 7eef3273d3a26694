//! Timestamps at the start of a line: the Engine's, and a program's own.

use jiff::Timestamp;
use jiff::civil::Date;

/// Nanoseconds since 1970, which compare and copy faster than a `Timestamp`.
pub type Nanos = i64;

/// The time of lines that come before any timestamp.
pub const UNTIMED: Nanos = Nanos::MIN;
pub const SECOND: Nanos = 1_000_000_000;
pub const DAY: Nanos = 86_400 * SECOND;

/// Where a line stands in its source's log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Position {
    pub time: Nanos,
    pub line: u64,
}

#[derive(Clone, Copy)]
pub struct Stamp {
    /// `None` for a date out of range, such as Go's zero time.
    pub time: Option<Nanos>,
    /// Bytes, with the space that follows.
    pub len: usize,
}

pub fn to_nanos(timestamp: Timestamp) -> Nanos {
    timestamp.as_nanosecond().clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos
}

pub fn to_timestamp(time: Nanos) -> Timestamp {
    Timestamp::from_nanosecond(time.into()).unwrap_or_default()
}

/// Reads the Engine's RFC 3339 prefix. Some log drivers give an offset in place of `Z`.
pub fn engine_stamp(line: &[u8]) -> Option<Stamp> {
    if line.get(10) != Some(&b'T') {
        return None;
    }
    let (seconds, nanos, rest) = date_and_time(line)?;
    let (offset, rest) = zone(rest)?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix(b" ")? };
    let time = (seconds - offset).checked_mul(SECOND).and_then(|whole| whole.checked_add(nanos));
    Some(Stamp { time, len: line.len() - rest.len() })
}

/// Drops the time that a program put in front of its line, since the report prints one.
pub fn without_own_stamp(text: &str, logged: Nanos) -> &str {
    let rest_len = || {
        let bracketed = text.as_bytes().strip_prefix(b"[");
        let (seconds, _, rest) = date_and_time(bracketed.unwrap_or(text.as_bytes()))?;
        // Further off than any time zone explains, it is part of the message.
        if (seconds - logged / SECOND).abs() > 15 * 3600 {
            return None;
        }
        let rest = zone(rest)
            .or_else(|| zone(rest.strip_prefix(b" ")?))
            .map_or_else(|| rest.trim_prefix(b" UTC"), |(_, rest)| rest);
        let rest = if bracketed.is_some() { rest.strip_prefix(b"]")? } else { rest };
        matches!(rest, [b' ' | b'\t', _, ..]).then(|| rest.len() - 1)
    };
    rest_len().map_or(text, |len| &text[text.len() - len..])
}

/// Seconds since 1970 as if in UTC, the fraction in nanoseconds, and what follows.
fn date_and_time(text: &[u8]) -> Option<(i64, i64, &[u8])> {
    let (head, mut rest) = text.split_first_chunk::<19>()?;
    let separators = [head[4], head[7], head[10], head[13], head[16]];
    if !matches!(separators, [b'-' | b'/', b'-' | b'/', b'T' | b' ', b':', b':']) {
        return None;
    }
    let pair = |at: usize| two_digits(head[at], head[at + 1]);
    let year = pair(0)? * 100 + pair(2)?;
    let date = Date::new(year as i16, pair(5)? as i8, pair(8)? as i8).ok()?;
    let midnight = date.duration_since(Date::constant(1970, 1, 1)).as_secs();
    let seconds = midnight + pair(11)? * 3600 + pair(14)? * 60 + pair(17)?;

    let mut nanos = 0;
    if let [b'.' | b',', fraction @ ..] = rest {
        let mut digits = 0;
        for digit in fraction.iter().take(9).take_while(|byte| byte.is_ascii_digit()) {
            nanos = nanos * 10 + i64::from(digit - b'0');
            digits += 1;
        }
        nanos *= 10_i64.pow(9 - digits);
        rest = &fraction[digits as usize..];
    }
    Some((seconds, nanos, rest))
}

/// The offset from UTC in seconds, and what follows.
fn zone(text: &[u8]) -> Option<(i64, &[u8])> {
    match text {
        [b'Z', rest @ ..] => Some((0, rest)),
        [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2, rest @ ..] | [sign @ (b'+' | b'-'), h1, h2, m1, m2, rest @ ..] => {
            let offset = two_digits(*h1, *h2)? * 3600 + two_digits(*m1, *m2)? * 60;
            Some((if *sign == b'-' { -offset } else { offset }, rest))
        }
        _ => None,
    }
}

fn two_digits(tens: u8, ones: u8) -> Option<i64> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| i64::from(tens - b'0') * 10 + i64::from(ones - b'0'))
}
