use super::*;

/// Lines that are too unlike each other to fold.
fn distinct(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("{0} {0}x {0}y {0}z", word(n)))
}

fn until_in(cut: &str) -> Timestamp {
    cut.rsplit_once("until=").unwrap().1.parse().unwrap()
}

#[test]
fn errors_and_warnings_come_first_and_then_the_newest() {
    let early = ["ERROR disk full", "WARN disk slow", "Permission denied"].map(String::from);
    let report = read_within(&log(early.clone().into_iter().chain(distinct(500))), &folded(), 1000);
    assert!(report.text.len() <= 1000);
    assert_eq!(body(&report)[..3], early.map(|line| format!("10:00:00 {line}")));
    assert!(report.text.ends_with(&format!("{}z\n", word(499))));
    assert!(report.cut.unwrap().contains("over the size limit"));
}

#[test]
fn rare_errors_come_before_common_ones() {
    let common = distinct(50).flat_map(|line| vec![format!("ERROR {line}"); 5]);
    let report = read_within(&log(["ERROR rare".into()].into_iter().chain(common)), &folded(), 400);
    assert_eq!(body(&report)[0], "10:00:00 ERROR rare");
    assert!(report.cut.unwrap().contains("errors) over the size limit"));
}

#[test]
fn paging_back_gives_every_line_once() {
    let bytes = log(distinct(300));
    for mut query in [raw(), folded(), Query { tail: Some(20), ..raw() }] {
        let mut seen = Vec::new();
        loop {
            let report = read_within(&bytes, &query, 1500);
            seen.splice(..0, body(&report).iter().map(|line| line[9..].to_owned()));
            let Some(cut) = report.cut else { break };
            query.until = Some(until_in(&cut));
        }
        assert_eq!(seen, distinct(300).collect::<Vec<_>>());
    }
}

#[test]
fn raw_gives_the_newest_lines_unfolded_and_counts_the_rest() {
    for tail in [None, Some(100_000)] {
        let report = read(&log(vec!["ping"; 30_000]), &Query { tail, ..raw() });
        let shown = body(&report);
        assert!(shown.len() > 700 && shown.iter().all(|line| *line == "10:00:29 ping"));
        let left_out = format!("Left out: {} events over", 30_000 - shown.len());
        assert!(report.cut.unwrap().starts_with(&left_out));
    }
}

#[test]
fn a_long_line_loses_its_middle_and_says_how_much() {
    for len in [20_000, 100_000, 3_000_000] {
        let bytes = partial_messages(&format!("start {} end\n", "q".repeat(len)), Framing::Raw);
        let text = read_tty(&bytes, &folded()).text;
        assert!(text.contains("start qq") && text.ends_with("qq end\n"));
        let count = text.split_once("[… ").unwrap().1.split_once(" bytes …]").unwrap().0;
        assert_eq!(count.parse::<usize>().unwrap() + text.matches('q').count(), len);
    }
}

#[test]
fn a_shortened_line_still_shows_what_was_searched_for() {
    let text = format!("{0} needle {0}", "hay ".repeat(20_000));
    assert!(read(&log([text]), &grep("needle")).text.contains("hay  needle hay"));
}

#[test]
fn an_endless_progress_bar_leaves_its_last_state() {
    let text = format!("{}done\r\n", "working\r".repeat(100_000));
    assert_eq!(body(&read_tty(&partial_messages(&text, Framing::Raw), &folded())), ["10:00:00 done"]);
}

#[test]
fn a_long_trace_keeps_its_ends_and_its_root_cause() {
    let frames = || (0..1000).map(|n| format!("\tat com.shop.Db.open(Db.java:{n})"));
    let lines = ["java.lang.RuntimeException: outer".into()].into_iter().chain(frames());
    let lines = lines.chain(["Caused by: java.io.IOException: root".into()]).chain(frames());
    let text = read_within(&log(lines), &folded(), 2000).text;
    assert!(text.contains("outer") && text.contains("root") && text.ends_with(":999)\n"), "{text}");
    let counted = |line: &str| line.strip_prefix("[… ")?.strip_suffix(" lines …]")?.parse().ok();
    assert_eq!(text.lines().skip(1).map(|line| counted(line).unwrap_or(1)).sum::<usize>(), 2002);
}

#[test]
fn common_lines_are_evicted_before_errors_and_the_report_says_so() {
    let bytes = log(["ERROR disk full".into()].into_iter().chain(distinct(20_000)));
    for tail in [None, Some(100_000)] {
        let report = read(&bytes, &Query { tail, ..folded() });
        assert_eq!(body(&report)[0], "10:00:00 ERROR disk full");
        assert!(report.cut.unwrap().contains("events of too many different kinds to keep"));
    }
}
