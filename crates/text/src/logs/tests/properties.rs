use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\r", " ", "  ", "\t", "\x1b[31m", "\x1b]", "\x08", "é", "日", "\"", "\\", "=", ":",
    "2026-03-09T10:00:00.000000000Z ", "2026-03-10T10:00:01+03:00 ", "9999-12-31T99:99:99Z ",
    "1677-09-21T00:12:44Z ", "2262-04-11T23:47:16Z ", "ERROR ", "INFO ", "[warn]", "level=", "{\"level\":",
    "Traceback (most recent call last):", "  File \"a\"", "\tat a(b)", "Caused by: ", "KeyError: ",
    "goroutine 1 [a]:", "\ta.go:1", "a.js:1", "GET /", " HTTP/1.1\" ", "500", "code ", "-", ".", "1:M ",
    "<", "user ", "<secret:", "[… 18446744073709551615 bytes …]", "[… 7 lines …]", SECRET,
];

fn payload() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        60 => select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()),
        4 => vec(any::<u8>(), 0..6),
        1 => (select(PIECES), 0..600_usize).prop_map(|(piece, n)| piece.repeat(n).into_bytes()),
    ];
    vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

fn stream() -> impl Strategy<Value = Vec<u8>> {
    let part = prop_oneof![
        20 => (0..4_u8, payload()).prop_map(|(stream, payload)| frame(stream, payload)),
        1 => payload(),
    ];
    vec(part, 0..12).prop_map(|parts| parts.concat())
}

fn query() -> impl Strategy<Value = Query> {
    let base = select(vec![folded(), errors(), grep("é+|500"), grep("$")]);
    (base, any::<bool>(), proptest::option::of(0..20_usize)).prop_map(|(base, raw, tail)| Query { raw, tail, ..base })
}

proptest! {
    #[test]
    fn any_stream_gives_one_report_within_budget_wherever_it_is_cut(
        bytes in stream(),
        cuts in vec(any::<Index>(), 0..20),
        framing in select(vec![Framing::Multiplexed, Framing::Raw]),
        query in query(),
        budget in 0..3000_usize,
    ) {
        let whole = report(vec![reader("app", framing, &query, &bytes)], &query, budget);
        prop_assert!(whole.text.len() <= budget);
        prop_assert!(!whole.text.contains(SECRET));

        let mut pieces = reader("app", framing, &query, &[]);
        let mut rest = &bytes[..];
        for cut in cuts {
            pieces.feed(rest.split_off(..cut.index(rest.len() + 1) / 3).unwrap());
        }
        pieces.feed(rest);
        prop_assert_eq!(report(vec![pieces], &query, budget), whole);
    }
}

#[test]
fn a_very_long_line_reads_the_same_wherever_it_is_cut() {
    let text: String = (0..70_000).map(|n| format!("{n} ")).collect();
    for framing in [Framing::Multiplexed, Framing::Raw] {
        let bytes = partial_messages(&text, framing);
        let whole = report(vec![reader("app", framing, &raw(), &bytes)], &raw(), 50_000);
        for size in [7, 1000, 16 * 1024 + 30] {
            let mut pieces = reader("app", framing, &raw(), &[]);
            bytes.chunks(size).for_each(|piece| pieces.feed(piece));
            assert_eq!(report(vec![pieces], &raw(), 50_000), whole);
        }
    }
}
