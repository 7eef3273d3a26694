use proptest::prelude::*;

use super::running::{SHELLS, run};
use super::*;

const PIECES: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "\t",
    "'",
    "\"",
    "\\",
    "`",
    "$",
    "$(",
    "${",
    "$((",
    "$[",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ";",
    ";;",
    "&",
    "|",
    "<",
    ">",
    "<<",
    "<<-",
    "#",
    "=",
    "*",
    "~",
    "-",
    "--",
    ",",
    "!",
    "/",
    "%",
    "é",
    "2",
    "a",
    "E",
    "echo ",
    "cat ",
    "sed ",
    "s/",
    "awk ",
    "print",
    "jq ",
    ".",
    "sh -c ",
    "rm ",
    "xargs ",
    "find ",
    "grep -r",
    "git show ",
    "docker run ",
    "docker inspect -f ",
    "{{",
    "}}",
    "if ",
    "then ",
    "fi",
    "for a in ",
    "do ",
    "done",
    "case ",
    "PASSWORD=",
    "x9Kq2",
];

/// `text` as one word, with each character quoted in the way that `ways` picks.
fn spelled(text: &str, ways: &[u8]) -> String {
    let spell = |(c, way): (char, &u8)| match (c, way) {
        ('\'', _) => "\"'\"".into(),
        ('\n', _) | (_, 0) => format!("'{c}'"),
        ('$' | '`' | '"' | '\\', 1) => format!("\"\\{c}\""),
        (_, 1) => format!("\"{c}\""),
        _ => format!("\\{c}"),
    };
    text.chars().zip(ways.iter().cycle()).map(spell).chain(["\"\"".to_owned()]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4_000))]

    #[test]
    fn nothing_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let command = pieces.concat();
        judge(&command, PROTECTED);
        is_allowed(&command, &["a *".into()]);
        masked(&command, &previews::masker());
        let _ = split(&command);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn words_reach_the_program_unchanged(
        words in prop::collection::vec("[ -~\n\té]{0,12}", 1..5),
        ways in prop::collection::vec(0..3_u8, 1..5),
    ) {
        let written = words.iter().map(|word| spelled(word, &ways)).collect::<Vec<_>>().join(" ");
        prop_assert_eq!(&split(&written).unwrap(), &words);
        let wanted: String = words.iter().map(|word| format!("{word}\0")).collect();
        // A few spellings are refused, such as `<<` next to `$(`.
        if let Verdict::Read(read) = judge(&format!(r"printf '%s\0' {written}"), PROTECTED) {
            for shell in SHELLS {
                prop_assert_eq!(run(shell, read.script(), "/".as_ref()), Some(wanted.clone()));
            }
        }
    }
}
