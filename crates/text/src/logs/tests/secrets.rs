use super::*;

fn assert_no_fragment(text: &str) {
    for fragment in ["plu", "Ott", "ter-", "4471"] {
        assert!(!text.contains(fragment), "{fragment} in {text}");
    }
}

#[test]
fn masks_a_secret_split_over_frames_or_messages() {
    for split in 1..SECRET.len() {
        let (start, end) = SECRET.split_at(split);
        let first = frame(STDOUT, stamped(0, &format!("got {start}")));
        for second in [frame(STDOUT, format!("{end}\n")), line(STDOUT, 1, end)] {
            let text = read(&[&first[..], &second].concat(), &folded()).text;
            assert!(text.contains("got <secret:") && text.ends_with(">\n"), "{text}");
        }
        let long = format!("{}{SECRET}\r\n", " ".repeat(16 * 1024 - split));
        let text = read_tty(&partial_messages(&long, Framing::Raw), &folded()).text;
        assert!(text.contains("<secret:"));
        assert_no_fragment(&text);
    }
}

#[test]
fn masks_a_secret_with_colour_codes_inside() {
    assert_no_fragment(&read(&log(["plum-\x1b[1mOtter\x1b[0m-4471"]), &folded()).text);
}

#[test]
fn masks_a_private_key_that_the_other_stream_interrupts() {
    let key_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let bytes = [
        line(STDOUT, 0, "-----BEGIN PRIVATE KEY-----"),
        line(STDERR, 1, "still visible"),
        line(STDOUT, 2, key_line),
        line(STDOUT, 3, "-----END PRIVATE KEY-----"),
    ];
    let text = read(&bytes.concat(), &raw()).text;
    assert!(text.contains("still visible") && !text.contains("MIIE"), "{text}");
}

#[test]
fn masks_the_daemons_errors() {
    let report = read(&frame(3, format!("cannot read {SECRET}")), &folded());
    assert!(report.engine_errors[0].starts_with("cannot read <secret:"));
}

#[test]
fn a_search_for_part_of_a_secret_finds_nothing() {
    let report = read(&log([format!("got {SECRET}")]), &grep("plum-Ott"));
    assert_eq!(report.text, "");
}

#[test]
fn the_line_cap_leaves_no_fragment_to_search_for() {
    for shift in [0, 5, 10] {
        let padding = " ".repeat(shift);
        let text = format!("{padding}{}{padding}\n", format!("{SECRET} ").repeat(20_000));
        let bytes = partial_messages(&text, Framing::Multiplexed);
        assert_eq!(read(&bytes, &grep("plu|Ott|ter-|-4471")).text, "");
    }
}

#[test]
fn no_budget_cuts_through_a_mask() {
    let bytes = log([format!("{SECRET} ").repeat(100)]);
    for budget in 0..500 {
        let text = read_within(&bytes, &folded(), budget).text;
        assert!(text.len() <= budget);
        assert_no_fragment(&text);
        let masks = text.matches("<secret:").count();
        assert_eq!((text.matches('<').count(), text.matches('>').count()), (masks, masks), "{text}");
    }
}

#[test]
fn a_stream_that_breaks_off_leaves_no_fragment() {
    let bytes = log(["one".to_owned(), format!("got {SECRET}")]);
    let report = read(&bytes[..bytes.len() - 3], &folded());
    assert_eq!(body(&report), ["10:00:00 one"]);
    assert!(report.cut.unwrap().contains("broke off"));
}
