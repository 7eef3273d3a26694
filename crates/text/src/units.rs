//! Sizes and durations in few characters.

/// Binary units with at most one decimal: `512B`, `1.5MiB`, `120GiB`.
pub fn bytes(count: u64) -> String {
    let mut size = count as f64;
    for unit in ["B", "KiB", "MiB", "GiB", "TiB"] {
        if size < 1024.0 {
            let rounded = if size < 10.0 { (size * 10.0).round() / 10.0 } else { size.round() };
            return format!("{rounded}{unit}");
        }
        size /= 1024.0;
    }
    format!("{size:.1}PiB")
}

/// The largest unit that gives at least two of it: `90s`, `45m`, `30h`, `12d`.
pub(crate) fn duration(seconds: u64) -> String {
    let unit = [(86_400, 'd'), (3_600, 'h'), (60, 'm')].into_iter().find(|(length, _)| seconds >= 2 * length);
    let (length, letter) = unit.unwrap_or((1, 's'));
    format!("{}{letter}", seconds / length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_forms() {
        assert_eq!([0, 1023, 1536, 300 << 20].map(bytes), ["0B", "1023B", "1.5KiB", "300MiB"]);
        assert_eq!([0, 119, 120, 7_200, 200_000].map(duration), ["0s", "119s", "2m", "2h", "2d"]);
    }
}
