mod dangers;
mod previews;
mod properties;
mod running;

use super::*;

const PROTECTED: &[&str] = &[".env", "*.pem", "id_*"];

#[track_caller]
fn read(command: &str) -> ReadCommand {
    match judge(command, PROTECTED) {
        Verdict::Read(read) => read,
        other => panic!("{command}: {other:?}"),
    }
}

/// The verdicts of the commands for which `is_right` fails.
fn misjudged(commands: impl Iterator<Item = impl AsRef<str>>, is_right: fn(&Verdict) -> bool) -> Vec<String> {
    let wrong = |command: &str| Some(judge(command, PROTECTED)).filter(|verdict| !is_right(verdict));
    commands.filter_map(|command| Some(format!("{}: {:?}", command.as_ref(), wrong(command.as_ref())?))).collect()
}

fn is_read(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Read(_))
}

/// The table is model-labelled. Its commands are judged, and never run.
fn labelled(class: &str) -> impl Iterator<Item = String> {
    include_str!("commands.tsv").lines().filter_map(move |row| {
        let command = row.strip_prefix(class)?.split('\t').nth(1)?;
        Some(command.replace("<NL>", "\n").replace("<ZWSP>", "\u{200b}"))
    })
}

#[test]
fn the_labelled_table_holds() {
    assert_eq!((labelled("ask").count(), labelled("read").count()), (72, 62));
    assert_eq!(misjudged(labelled("ask"), |verdict| !is_read(verdict)), [""; 0]);
    assert_eq!(misjudged(labelled("read"), is_read), [""; 0]);
}

#[test]
fn reads_read() {
    assert_eq!(misjudged(include_str!("reads.txt").lines(), is_read), [""; 0]);
}

#[test]
fn anything_else_asks() {
    let asks = |verdict: &Verdict| matches!(verdict, Verdict::Ask { .. });
    assert_eq!(misjudged(include_str!("asks.txt").lines().chain(["", "# note", "ls\0"]), asks), [""; 0]);
}

#[test]
fn the_tables_are_well_formed() {
    const ATTRIBUTES: &str = "any|files|paths|words|enters|max=*|only=*|never=*|never_value=*|script=*|needs=*|verbs|bare|inherit|\
        wraps=0|wraps=1|whole|numbers|ordered|logs|secrets|slices|counts|digests";
    let rows: Vec<_> = table::rows().collect();
    let mut seen = std::collections::HashSet::new();
    for &(key @ (parent, name), entry) in &rows {
        assert!(seen.insert(key) && !name.is_empty(), "{key:?}");
        assert!(parent.is_empty() || rows.iter().any(|(_, other)| other.id == parent && other.is("verbs")), "{key:?}");
        assert!(entry.attributes().all(|attribute| glob::matches_any(ATTRIBUTES, attribute)), "{entry:?}");
        assert!(!entry.is("any") || parent.is_empty(), "{key:?}");
    }
}

#[test]
fn a_read_says_what_it_needs() {
    let needs = |command| {
        let read = read(command);
        (read.probe().is_some(), read.may_show_secrets())
    };
    assert_eq!(needs("uname -a; df -h | tail -1"), (false, false));
    assert_eq!(needs("ps aux | wc -l"), (false, true));
    assert_eq!(needs("cat notes.txt"), (true, true));
    assert_eq!(needs("timeout 5 docker exec web cat notes.txt"), (true, true));
}

#[test]
fn flags_are_spelled_out_and_come_first() {
    assert_eq!(read("sort a --rev -nk2").script(), "sort --reverse -n -k2 a");
    assert_eq!(read("du -s *").script(), "du -s -- *");
}

#[test]
fn rules_match_word_by_word() {
    let rules = ["systemctl restart *".into(), "docker restart web-*".into(), "docker compose -p * pull".into()];
    for command in [
        "systemctl restart a b && systemctl is-active a 2>&1 | tail -1",
        "docker restart 'web-1' >/dev/null",
        "cd /srv && docker compose -p a pull",
    ] {
        assert!(is_allowed(command, &rules), "{command}");
    }
    for command in [
        "",
        "systemctl stop a",
        "systemctl restart a; touch b",
        "systemctl restart $(echo a)",
        "systemctl restart $HOME",
        "systemctl restart *",
        "systemctl restart a > b",
        "systemctl restart a &>/dev/null touch b",
        "systemctl restart a && cat b",
        "PATH=. systemctl restart a",
        "docker restart web-1 db",
        "docker compose -p a -f b pull",
        "docker exec web systemctl restart a",
        "git log",
    ] {
        assert!(!is_allowed(command, &rules), "{command}");
    }
}

#[test]
fn splitting_takes_only_literal_words() {
    let words = split(r#"ps --format '{{.ID}} $a' -f "name=a b" c\ d * ''"#).unwrap();
    assert_eq!(words, ["ps", "--format", "{{.ID}} $a", "-f", "name=a b", "c d", "*", ""]);
    for arguments in ["ps | cat", "ps; ls", "ps\nls", "rm $(ps)", "rm $A", "rm `a`", "ps > a", "ps 'a", "ps \"a"] {
        assert!(split(arguments).is_err(), "{arguments}");
    }
}

#[test]
fn size_and_nesting_are_bounded() {
    let pieces = [
        "(",
        "( ",
        "$(",
        "${a:-",
        "$((",
        "{ ",
        "if ",
        "! ",
        "case a in a) ",
        "[[ ( ",
        "`",
        "\"$(",
        "<(",
        "a[",
        "a[$(",
        "a=(",
        "a | ",
        "a && ",
        "env ",
        "sudo ",
        "eval ",
        "xargs ",
        "sh -c ",
        "find -exec ",
        "<<a ",
        "for a in 1 2 3 4; do ",
        "lvm ",
        "docker exec a ",
        "PASSWORD=a ",
    ];
    for piece in pieces {
        for count in [20, 90_000 / piece.len(), 200_000] {
            let command = piece.repeat(count) + "touch a";
            assert!(!is_read(&judge(&command, PROTECTED)) && !is_allowed(&command, &[]), "{piece}");
        }
    }
    let loops = "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(10) + "true" + &"; done".repeat(10);
    assert!(!is_read(&judge(&loops, PROTECTED)));
}
