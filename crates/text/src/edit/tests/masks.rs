use super::*;

const KEY: &str = "-----BEGIN PRIVATE KEY-----\r\n\
    MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\r\n\
    MzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu\r\n\
    -----END PRIVATE KEY-----\r\n";

#[test]
fn a_mask_written_back_is_the_secret_again() {
    let file = format!("A=1\nDB_PASSWORD={PLUM}\nURL=redis://:pear%40tree99@cache\nTOKEN=pear@tree99\n{KEY}");
    assert!(!shown(&file).contains("MIIE"));
    for (old, new) in [("A=1", "A=2"), ("@cache", "@other"), ("DB_", "export DB_"), ("TOKEN", "# TOKEN")] {
        assert_eq!(write(&file, &shown(&file).replace(old, new)).unwrap(), file.replace(old, new).as_bytes());
    }
    let mask = mask_of(PLUM);
    assert_eq!(edit(&file, &mask, &format!("'{mask}'")).unwrap(), file.replace(PLUM, &format!("'{PLUM}'")).as_bytes());
}

#[test]
fn a_secret_of_several_lines_can_be_indented() {
    let indent = |text: &str| text.split_inclusive('\n').map(|line| format!("  {line}")).collect::<String>();
    for file in [KEY.to_owned(), format!("password: |\n  {PLUM}\n  second-Line-77\nb: 1\n")] {
        assert_eq!(write(&file, &indent(&shown(&file))).unwrap(), indent(&file).as_bytes());
    }
}

#[test]
fn a_mask_goes_nowhere_else() {
    let file = format!("a:\n  PASSWORD: {KNOWN}\nb:\n  x: 1\n");
    let mask = mask_of(KNOWN);
    for new in [format!("TOKEN: {mask}"), format!("PASSWORD: {mask}"), format!("echo {mask}")] {
        assert!(matches!(edit(&file, "x: 1", &new), Err(Refusal::Misplaced(_))), "{new}");
    }
    assert!(matches!(edit(&file, "PASSWORD", "GREETING"), Err(Refusal::Misplaced(_))));
    assert!(matches!(write("", &shown(&file)), Err(Refusal::Misplaced(_))));
    assert!(matches!(edit(&mask[..10], &mask[8..10], &mask[8..]), Err(Refusal::Misplaced(_))));
}

#[test]
fn a_mask_that_the_file_holds_as_text_stays() {
    assert_eq!(write("see <secret:1a2b3c4d>", "or <secret:1a2b3c4d>").unwrap(), b"or <secret:1a2b3c4d>");
}

#[test]
fn a_secret_that_changed_is_stale() {
    let earlier = shown(format!("PASSWORD={PLUM}\n"));
    assert!(matches!(write("PASSWORD=other-Value-1\n", &earlier), Err(Refusal::Stale(_))));
    assert!(matches!(edit("PASSWORD=other-Value-1\n", &earlier, ""), Err(Refusal::Stale(_))));
}

#[test]
fn no_edit_uncovers_a_secret() {
    assert_eq!(edit(format!("a\nPASSWORD={PLUM}\n"), "PASSWORD", "WORD"), Err(Refusal::Exposes { line: 2 }));
    assert_eq!(edit(format!("password: |\n  {PLUM}\n"), "password: |\n", ""), Err(Refusal::Exposes { line: 2 }));
}

#[test]
fn a_secret_cannot_be_searched_or_split() {
    let file = format!("PASSWORD={PLUM}\n# a secret\n");
    assert_eq!(edit(&file, "plum-Ott", ""), Err(Refusal::NoMatch(None)));
    assert_eq!(edit(&file, "PASSWORD=<sec", ""), Err(Refusal::SplitsMask { line: 1 }));
    assert_eq!(edit_all(&file, "secret", "note").unwrap(), file.replace("secret", "note").as_bytes());
}
