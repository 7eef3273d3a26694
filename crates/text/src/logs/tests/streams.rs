use super::*;

#[test]
fn reads_frames_fed_byte_by_byte() {
    let bytes = [line(STDOUT, 0, "café"), line(STDERR, 1000, "two"), line(0, 2000, "three")].concat();
    let mut reader = reader("app", Framing::Multiplexed, &folded(), &[]);
    bytes.chunks(1).for_each(|byte| reader.feed(byte));
    let report = report(vec![reader], &folded(), BUDGET);
    assert_eq!(report.text, "2026-03-09 (UTC)\n10:00:00 café\n10:00:01 two\n10:00:02 three\n");
    assert_eq!((report.lines_read, report.cut), (3, None));
}

#[test]
fn reads_several_lines_in_a_frame_and_a_last_one_with_no_newline() {
    let bytes = frame(STDOUT, stamped(0, "one\n") + "two\n" + &stamped(1000, "three"));
    assert_eq!(body(&read(&bytes, &folded())), ["10:00:00 one", "10:00:00 two", "10:00:01 three"]);
}

#[test]
fn reads_a_timestamp_and_its_message_in_separate_frames() {
    let own = stamped(5, "own time\n");
    let bytes = [format!("{:.9}", time(0)), " ".into(), own.clone()].map(|part| frame(STDOUT, part));
    assert_eq!(body(&read(&bytes.concat(), &raw())), [format!("10:00:00 {}", own.trim_end())]);
}

#[test]
fn reads_a_tty() {
    let text = stamped(0, "\x1b[32mready\x1b[0m\r\n") + &stamped(1000, "1%\r50%\r100%\r\n");
    let report = read_tty(text.as_bytes(), &folded());
    assert_eq!(body(&report), ["10:00:00 ready", "10:00:01 100%"]);
    assert_eq!(read(text.as_bytes(), &folded()), report, "text where frames were expected");
}

#[test]
fn keeps_the_daemons_errors_apart() {
    let error = "Error grabbing logs: invalid character";
    let framed = [line(STDOUT, 0, "one"), frame(3, format!("{error}\n"))].concat();
    let tty = stamped(0, "one\r\n") + error + "\n";
    for report in [read(&framed, &folded()), read_tty(tty.as_bytes(), &folded())] {
        assert_eq!(body(&report), ["10:00:00 one"]);
        assert_eq!(report.engine_errors, [error]);
    }
}

#[test]
fn rejoins_partial_messages() {
    // The first split falls inside a character.
    let text = format!("a{}\n", "é".repeat(30_000));
    for framing in [Framing::Multiplexed, Framing::Raw] {
        let query = grep("^aé+$");
        let reader = reader("app", framing, &query, &partial_messages(&text, framing));
        let report = report(vec![reader], &query, BUDGET);
        assert!(report.lines_read == 1 && report.text.contains("aéé"), "{framing:?}");
    }
}

#[test]
fn rejoins_a_tty_message_that_the_log_driver_widened() {
    let text = stamped(0, &"x".repeat(16 * 1024 + 2)) + &stamped(0, "y\r\n");
    assert!(read_tty(text.as_bytes(), &grep("^x+y$")).text.ends_with("xy\n"));
}

#[test]
fn rejoins_each_stream_by_itself() {
    let bytes = [frame(STDOUT, stamped(0, "hel")), line(STDERR, 1000, "other"), line(STDOUT, 0, "lo")];
    assert_eq!(body(&read(&bytes.concat(), &folded())), ["10:00:00 hello", "10:00:01 other"]);
}

#[test]
fn reads_lines_with_no_timestamps_and_bytes_that_are_not_utf8() {
    let query = Query { since: Some(time(0)), ..folded() };
    assert_eq!(read(&frame(STDOUT, b"one\nt\xffo\n"), &query).text, "one\nt\u{fffd}o\n");
}

#[test]
fn converts_offsets_to_utc_and_states_each_date() {
    let text = "2026-03-10T02:59:59.5+03:00 late\n2026-03-10T00:00:01Z early\n";
    assert_eq!(
        read(&frame(STDOUT, text), &folded()).text,
        "2026-03-09 (UTC)\n23:59:59 late\n2026-03-10 (UTC)\n00:00:01 early\n"
    );
}

#[test]
fn applies_the_window_when_the_log_driver_ignores_it() {
    let bytes = [line(STDOUT, 0, "early"), line(STDOUT, 600_000, "late")].concat();
    let middle = Some(time(300_000));
    assert_eq!(body(&read(&bytes, &Query { until: middle, ..folded() })), ["10:00:00 early"]);
    assert_eq!(body(&read(&bytes, &Query { since: middle, ..folded() })), ["10:10:00 late"]);
}

#[test]
fn merges_sources_and_takes_the_tail_over_all() {
    let web = [line(STDOUT, 0, "one"), line(STDOUT, 2000, "three"), line(STDOUT, 4000, "five")];
    let db = [line(STDOUT, 1000, "two"), line(STDERR, 3000, "four")];
    for query in [folded(), raw()] {
        let query = Query { tail: Some(3), ..query };
        let readers = [("web", web.concat()), ("db", db.concat())]
            .map(|(source, bytes)| reader(source, Framing::Multiplexed, &query, &bytes));
        let report = report(readers.into(), &query, BUDGET);
        let expected = ["10:00:02 web | three", "10:00:03 db | four", "10:00:04 web | five"];
        assert_eq!(body(&report), expected);
        assert!(report.cut.unwrap().contains("what came before the tail"));
    }
}

#[test]
fn an_empty_log_gives_an_empty_report() {
    assert_eq!(read(&[], &folded()), Report::default());
    assert_eq!(report(Vec::new(), &Query { tail: Some(5), ..raw() }, 0), Report::default());
    assert_eq!(read(&log(["one"]), &Query { tail: Some(0), ..folded() }).text, "");
}

#[test]
fn a_reader_can_move_between_threads() {
    fn assert_send<T: Send>() {}
    assert_send::<Reader>();
}
