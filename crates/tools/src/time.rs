//! Times as people and models write them.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};
use quaymaster_model::{Error, Result};

/// Reads a time ago (`90m`, `2 days ago`), a date or a clock time (UTC unless it has an offset),
/// or Unix seconds.
pub fn moment(argument: &str, text: &str, now: Timestamp) -> Result<Timestamp> {
    let in_utc = |time: DateTime| TimeZone::UTC.to_timestamp(time).ok();
    let ago = || {
        let span: Span = text.parse().ok()?;
        now.checked_sub(span.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok()?).ok()
    };
    // A small number could be seconds ago or minutes ago, and is no likely date.
    let unix = || Timestamp::from_second(text.parse().ok().filter(|&seconds| seconds >= 100_000_000)?).ok();
    let last_at_clock_time = || {
        let time: Time = text.parse().ok().filter(|_| text.contains(':'))?;
        let today = TimeZone::UTC.to_datetime(now).date();
        in_utc(today.to_datetime(time)).filter(|&at| at <= now).or(in_utc(today.yesterday().ok()?.to_datetime(time)))
    };
    let read = (text == "now").then_some(now).or_else(|| text.parse().ok()).or_else(unix);
    read.or_else(|| in_utc(text.parse().ok()?)).or_else(last_at_clock_time).or_else(ago).ok_or_else(|| {
        Error::argument(
            format!("`{argument}` is not a time: `{text}`."),
            "Use a form such as 30m, 2d, 14:05 or 2026-03-09T14:05:00Z.",
        )
    })
}

pub fn seconds_since(time: Timestamp, now: Timestamp) -> u64 {
    now.duration_since(time).as_secs().try_into().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form() {
        let now = "2026-03-09T12:00:00Z".parse().unwrap();
        for (text, meant) in [
            ("90m", "2026-03-09T10:30:00Z"),
            ("1h30m", "2026-03-09T10:30:00Z"),
            ("2 days ago", "2026-03-07T12:00:00Z"),
            ("2026-03-01", "2026-03-01T00:00:00Z"),
            ("2026-03-01 08:15", "2026-03-01T08:15:00Z"),
            ("2026-03-01T08:15:00+02:00", "2026-03-01T06:15:00Z"),
            ("11:59:30", "2026-03-09T11:59:30Z"),
            ("23:00", "2026-03-08T23:00:00Z"),
            ("1773057600", "2026-03-09T12:00:00Z"),
        ] {
            assert_eq!(moment("since", text, now).unwrap().to_string(), meant, "{text}");
        }
        for text in ["10", "soon", "99999999999999999d", "01/02/2026"] {
            assert!(moment("since", text, now).is_err(), "{text}");
        }
    }
}
