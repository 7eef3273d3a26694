use proptest::prelude::*;

use super::{one_file, texts};
use crate::dotenv::{EditError, EnvFile, Variables};

#[test]
fn setting_changes_only_the_value() {
    for (before, value, after) in [
        ("", "1", "A=1\n"),
        ("\u{feff}", "1", "\u{feff}A=1\n"),
        ("B=2", "1", "B=2\nA=1\n"),
        ("B=2\r\n# A=0", "1", "B=2\r\n# A=0\r\nA=1\r\n"),
        ("\u{feff}export A = 0 # note\r\nB=2", "1", "\u{feff}export A = 1 # note\r\nB=2"),
        ("A: 0", "1", "A: 1"),
        ("A=0\nA=2\nA\n", "1", "A=0\nA=1\nA\n"),
        ("A\r\n", "1", "A=1\r\n"),
        ("A=\r\n", "1", "A=1\r\n"),
        ("A=\"x\ny\"#note\nB=2\n", "1", "A=\"1\"#note\nB=2\n"),
        ("A='0'\n", "1", "A='1'\n"),
        ("A=0 # note\n", "", "A='' # note\n"),
        ("A=a b\n", "a b", "A=a b\n"),
        ("A=0\n", "ab$cd #e", "A='ab$cd #e'\n"),
        ("A=0\n", "it's \"$x\"\\\n\x1b", "A=\"it's \\\"\\$x\\\"\\\\\\n\\0033\"\n"),
        ("B=$$A\n  C=x${A:-y}\n", "1", "B=$$A\nA=1\n  C=x${A:-y}\n"),
    ] {
        let mut variables = one_file(before);
        variables.set("A", value).unwrap();
        assert_eq!(texts(&variables), [after]);
    }
}

#[test]
fn removing_takes_every_line_of_the_key_and_no_other() {
    for (before, after) in [
        ("# note\n export A=1 # why\r\nB=2\nA='x\ny'\nA", "# note\nB=2\n"),
        ("\u{feff}A=1\nAA=2", "\u{feff}AA=2"),
        ("A='1' B='2' A=3\n", " B='2' \n"),
        ("B='\nA=1\n'\n", "B='\nA=1\n'\n"),
    ] {
        let mut variables = one_file(before);
        variables.remove("A").unwrap();
        assert_eq!(texts(&variables), [after]);
    }
}

#[test]
fn bytes_that_are_not_utf8_stay() {
    let mut variables = one_file(b"# caf\xe9\nB=\xe9\xe8\nA=\xff # \xe9\n");
    variables.set("A", "é").unwrap();
    assert_eq!(variables.files()[0].bytes(), b"# caf\xe9\nB=\xe9\xe8\nA='\xc3\xa9' # \xe9\n");
}

#[test]
fn a_key_is_set_in_the_file_where_it_counts() {
    let file = |text: &str| EnvFile::read(text.as_bytes()).unwrap();
    let mut variables = Variables::new(vec![file("A=0\nB=0\nD=0\n")], file("B=0\nD=0\n"));
    ["A", "B", "C"].iter().for_each(|key| variables.set(key, "1").unwrap());
    variables.remove("D").unwrap();
    assert_eq!(texts(&variables), ["A=1\nB=0\n", "B=1\nC=1\n"]);
}

#[test]
fn what_compose_could_not_read_is_refused() {
    assert_eq!(EnvFile::read(b"\xff\xfeA\0=\x001\0").err(), Some(EditError::NotUtf8));
    assert_eq!(EnvFile::read(b"A=1\rB=2\r").err(), Some(EditError::LoneCarriageReturns));
    assert!(matches!(EnvFile::read(b"A=1\nB='open"), Err(EditError::Syntax(error)) if error.line == 2));
    for key in ["", "A B", "A=1\nB", "#A"] {
        assert_eq!(one_file("").set(key, "1"), Err(EditError::InvalidKey));
    }
    assert_eq!(one_file("").set("A", "\0"), Err(EditError::Nul));
}

proptest! {
    #[test]
    fn any_value_reads_back(old in r#"(|x|'x'|"x")( #c)?"#, value in r#"([\x01-\x7f]|['"\\$]|\PC){0,20}"#) {
        let mut variables = one_file(format!("B=1\r\nA={old}\r\nC=2"));
        variables.set("A", &value).unwrap();
        prop_assert_eq!(&variables.values()["A"], &value);
        let text = &texts(&variables)[0];
        prop_assert!(text.starts_with("B=1\r\nA=") && text.ends_with("\r\nC=2"));
    }
}
