use super::*;

#[test]
fn repeats_fold_with_a_count_and_times() {
    let bytes: Vec<_> = (0..50)
        .flat_map(|n| {
            let request = format!("served 10.0.0.{n}:5{n} in {}ms, {} bytes", n * 7, 180 + n);
            [line(STDOUT, n * 1000, "ping"), line(STDOUT, n * 1000, &request)].concat()
        })
        .collect();
    assert_eq!(
        body(&read(&bytes, &folded())),
        [
            "10:00:00 (50x, last 10:00:49) ping",
            "10:00:00 (50x, last 10:00:49, one of several) served 10.0.0.49:549 in 343ms, 229 bytes",
        ]
    );
}

#[test]
fn a_small_log_reads_like_the_log() {
    let lines = ["start", "step 1", "wait", "step 2", "wait", "step 3", "step 4", "step 5", "done"];
    assert_eq!(body(&read(&log(lines), &folded())), lines.map(|line| format!("10:00:00 {line}")));
}

#[test]
fn only_the_folded_view_drops_a_lines_own_time() {
    let bytes = log(["[2026-03-09 11:00:00,123] up", "1999-01-01 00:00:00 is the cutoff"]);
    assert_eq!(body(&read(&bytes, &folded())), ["10:00:00 up", "10:00:00 1999-01-01 00:00:00 is the cutoff"]);
    assert!(read(&bytes, &raw()).text.contains("[2026-03-09 11:00:00,123] up"));
}

#[test]
fn what_distinguishes_errors_is_not_folded_away() {
    let mut kinds = Vec::new();
    for code in 1..=8 {
        kinds.push(format!("ERROR worker exited with code {code}"));
        kinds.push(format!("ERROR [Errno {code}] while reading"));
        kinds.push(format!("ERROR ORA-0094{code} in query"));
        kinds.push(format!("ERROR cannot reach the {} service", word(code)));
        kinds.push(format!("WARN cannot open /etc/{}.conf", word(code)));
        kinds.push(format!("fetch failed for /p?a=1 40{code}"));
        kinds.push(format!("10.0.0.1 - - \"GET /a HTTP/1.1\" 50{code} 12"));
        kinds.push(format!("{{\"level\":\"error\",\"msg\":\"{}\"}}", word(code)));
    }
    let report = read(&log(kinds.iter().cycle().take(kinds.len() * 5)), &folded());
    let expected = kinds.iter().map(|kind| format!("10:00:00 (5x, last 10:00:00) {kind}"));
    assert_eq!(body(&report), expected.collect::<Vec<_>>());
}

#[test]
fn ten_thousand_lines_of_a_few_kinds_take_under_three_kilobytes() {
    let rare = ["ERROR disk full", "ERROR disk gone", "WARN slow query", "connection refused"];
    let lines = (0..10_000_usize).map(|n| {
        let (name, other) = (word(n), word(n * 31 % 977));
        let id = (n as u128).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        let uuid = format!("{:08x}-{:04x}-4000-8000-{:012x}", id as u32, id >> 112, id >> 80);
        match n % 7 {
            _ if n % 2500 == 17 => rare[n / 2500].to_owned(),
            0 => format!("INFO user {name} logged in from 10.0.{}.{}", n % 250, n % 199),
            1 => format!("INFO user {name} logged out from 10.0.{}.{}", n % 250, n % 199),
            2 => format!("INFO {name} opened /files/{other}/{name}.txt in {}ms", n % 900),
            3 => {
                format!("{{\"level\":\"info\",\"job\":\"{uuid}\",\"owner\":\"{name}\",\"ms\":{n}}}")
            }
            4 => format!("::1 - - \"GET /u/{name}?p={n} HTTP/1.1\" 200 {n} \"{}\"", "a ".repeat(n % 9)),
            5 => format!("ERROR no avatar for user {name} at /avatars/{other}.png ({uuid})"),
            _ => format!("WARN login rejected for {name} after {} tries", n % 600),
        }
    });
    let report = read(&log(lines), &folded());
    assert!(report.text.len() < 3000 && report.cut.is_none(), "{report:#?}");
    assert_eq!(body(&report).len(), 7 + rare.len(), "{}", report.text);
    assert!(rare.iter().all(|line| report.text.contains(line)));
}

#[test]
fn a_tail_counts_only_its_own_events() {
    let early = ["ERROR long ago".to_owned()];
    let bytes = log(early.into_iter().chain((1..5000).map(|n| format!("tick {}", n.min(4000)))));
    let report = read(&bytes, &Query { tail: Some(1000), ..folded() });
    assert_eq!(body(&report), ["10:00:04 (1000x, last 10:00:04) tick 4000"]);
    assert!(report.cut.unwrap().contains("what came before the tail"));
}

#[test]
fn a_fold_that_spans_days_dates_its_last_time() {
    let bytes: Vec<_> = (0..5).flat_map(|n| line(STDOUT, n * 21_600_000, "ping")).collect();
    assert_eq!(body(&read(&bytes, &folded())), ["10:00:00 (5x, last 2026-03-10 10:00:00) ping"]);
}
