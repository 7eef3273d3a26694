use proptest::prelude::*;

use crate::dotenv::*;

fn outer(name: &str) -> Option<String> {
    (name == "OUTER").then(|| "outside".to_owned())
}

fn last_value(text: &str) -> Option<String> {
    parse(text, &outer).unwrap().pop().unwrap().value
}

#[test]
fn values_follow_composes_rules() {
    for (text, value) in [
        ("A=1", "1"),
        ("export A = 1 ", "1"),
        ("export=1", "1"),
        ("A: b c", "b c"),
        ("A=", ""),
        ("A=b #note", "b"),
        ("A=b#c", "b#c"),
        ("A= # not a note", "# not a note"),
        ("A=b\\nc", "b\\nc"),
        ("\u{feff}A=1\r\n", "1"),
        ("# note\r\n\r\nA=\"1\" # note\r\n", "1"),
        ("A='ab$cd #e'", "ab$cd #e"),
        (r"A='it\'s \n'", r"it's \n"),
        (r#"A="a\tb\n\"c\" \\ \$d \q \0101""#, "a\tb\n\"c\" \\ $d \\q A"),
        ("A=\"one\ntwo\"", "one\ntwo"),
        ("B=1\nA=$B-${B}-$$B-$-$1", "1-1-$B-$-$1"),
        ("A=x${UNSET}y", "xy"),
        ("OUTER=inside\nA=$OUTER", "outside"),
        ("E=\nA=${E:-a}|${E-b}|${U:-c}|${U-d}", "a||c|d"),
        ("E=\nA=${E:+a}|${E+b}|${U+c}|${OUTER:+d}", "|b||d"),
        ("A=${U:-${V:-${OUTER}}}!", "outside!"),
        ("A=${U:-{\"a\":1}}", "{\"a\":1}"),
        ("A=${OUTER:?needed}", "outside"),
    ] {
        assert_eq!(last_value(text).as_deref(), Some(value), "{text}");
    }
}

#[test]
fn a_bare_key_inherits() {
    assert_eq!(last_value("A=1\nOUTER\r\n"), None);
    assert_eq!(last_value("OUTER"), None);
}

#[test]
fn entries_know_where_they_are() {
    let text = "\u{feff}# note\r\nexport A='1\n2' # note\r\nB= x \r\nC=\r\nD\n";
    let places: Vec<_> =
        Statements::new(text).flatten().map(|it| (it.line, &text[it.span], &text[it.value_span])).collect();
    assert_eq!(places, [(2, "export A='1\n2'", "'1\n2'"), (4, "B= x", "x"), (5, "C=", ""), (6, "D", "")]);
}

#[test]
fn errors_give_the_line_and_no_value() {
    for (line, problem) in [
        ("plum Otter=1", Problem::InvalidKey),
        ("=plum", Problem::InvalidKey),
        ("B=\"plum", Problem::UnclosedQuote),
        ("B=plum${", Problem::InvalidReference),
        ("B=${plum!}", Problem::InvalidReference),
        ("B=${U:?plum}", Problem::MissingVariable("U".into())),
    ] {
        let error = parse(&format!("A=1\n{line}\n"), &outer).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("plum"));
        assert_eq!(error, ParseError { line: 2, problem });
    }
}

#[test]
fn runaway_expansion_is_refused() {
    let doubling = format!("A=x\n{}", "A=$A$A\n".repeat(64));
    let nesting = format!("A={}{}", "${U:-".repeat(10_000), "}".repeat(10_000));
    for text in [doubling, nesting] {
        assert_eq!(parse(&text, &outer).unwrap_err().problem, Problem::TooLarge);
    }
}

#[test]
fn secrets_come_from_every_line_of_a_broken_file() {
    let text = "not a line\nPART=Otter\nDB_PASS=plum-${PART}-4471\nA=\"open\nAPI_KEY=fig$tree-77\n\
                # OLD_PASSWORD=quince-1234\nDSN=pg://u:pear%40tree99@db/x\nHOST=database-1\n";
    let found = secrets(text);
    for value in ["plum-Otter-4471", "fig$tree-77", "quince-1234", "pear@tree99"] {
        assert!(found.contains(&Secret::new(value).unwrap()), "{value}");
    }
    assert!(!found.contains(&Secret::new("database-1").unwrap()));
}

proptest! {
    #[test]
    fn no_text_panics(text in r#"(export |[AB0é=:#'"\\${}?+ \r\n-]|\PC){0,40}"#) {
        secrets(&text);
        for statement in Statements::new(&text).flatten() {
            prop_assert!(text[statement.span].ends_with(&text[statement.value_span]));
        }
    }

    #[test]
    fn single_quotes_keep_a_value(value in r"[^'\\]{0,30}") {
        prop_assert_eq!(last_value(&format!("A='{value}'\n")), Some(value));
    }
}
