use super::*;

fn miss(file: &str, old: &str) -> Nearest {
    match edit(file, old, "") {
        Err(Refusal::NoMatch(Some(nearest))) => nearest,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_match_must_be_unique() {
    assert_eq!(edit("x\ny\nx x\n", "x", "z"), Err(Refusal::Ambiguous { count: 3, lines: vec![1, 3] }));
    assert_eq!(edit("aaa", "aa", "b"), Err(Refusal::Ambiguous { count: 2, lines: vec![1] }));
    assert_eq!(edit_all("x\ny\nx x\n", "x", "$$1").unwrap(), b"$$1\ny\n$$1 $$1\n");
    assert_eq!(edit("x", "", "y"), Err(Refusal::NothingToFind));
}

#[test]
fn a_miss_names_the_difference() {
    for (file, old, difference) in [
        ("x: 1 \ny: 2\n", "x: 1\ny: 2", "Line 1 has a trailing space where old_string has the end of the line."),
        ("a\n\treturn 1\n", "    return 1", "Line 2 has a tab where old_string has a space."),
        (
            "a\nsay hello\u{a0}world now\n",
            "hello world",
            "Line 2 has a no-break space (U+00A0) where old_string has a space.",
        ),
        ("one\ntwo\n", "one\r\ntwo", "Line 1 has the end of the line where old_string has a carriage return."),
        ("a\nlisten 8080;\n", "listen 8081;", "Line 2 has `0` where old_string has `1`."),
        ("last", "last\n", "The file ends here, and old_string goes on."),
    ] {
        assert_eq!(miss(file, old).difference, difference);
    }
    assert_eq!(edit("alpha\n", "something else", ""), Err(Refusal::NoMatch(None)));
}

#[test]
fn many_matches_in_one_long_line_are_replaced_and_growth_is_bounded() {
    let file = "ab".repeat(100_000) + "\r\n";
    assert_eq!(edit_all(&file, "a", "\n").unwrap(), file.replace('a', "\r\n").as_bytes());
    assert_eq!(edit_all(&file, "a", &"x".repeat(1000)), Err(Refusal::TooLarge));
}
