use super::*;

fn changes(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) -> String {
    diff(before.as_ref(), after.as_ref(), &MASKER)
}

#[test]
fn hunks_have_little_context() {
    assert_eq!(changes("1\n2\n3\n4\n5\n", "1\n2\n3\n4\nx\n"), "@@ -3,3 +3,3 @@\n 3\n 4\n-5\n+x\n");
    assert_eq!(changes("", "a\n"), "@@ -0,0 +1,1 @@\n+a\n");
    assert_eq!(changes("a", "a"), "");
}

#[test]
fn what_the_view_hides_is_said() {
    assert_eq!(changes("a\r\n", "a\n"), "\\ Line ends change from CRLF to LF.\n");
    assert_eq!(changes("a\n", "a"), "@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file\n");
    assert_eq!(changes("\u{feff}a", "a"), "\\ The encoding changes from UTF-8 with a BOM to UTF-8.\n");
    assert_eq!(changes("a\0", "abc"), "\\ Before: binary data, 2B. After: text, 3B.\n");
}

#[test]
fn secrets_are_named_and_not_shown() {
    let text = changes(
        format!("A_PASSWORD={PLUM}\nB_TOKEN={PLUM}\nC_TOKEN={PLUM}\n"),
        format!("A_PASSWORD=x9\nC_TOKEN={PLUM}\n"),
    );
    assert!(text.ends_with("\\ Changes the secret in `A_PASSWORD`.\n\\ Removes the secret in `B_TOKEN`.\n"), "{text}");
    assert!(!text.contains(PLUM) && MASKER.mask(&text) == text);
}

#[test]
fn a_long_line_is_shown_where_it_changes() {
    let line = |middle: &str| format!("{0}{middle}{0}\n", "é".repeat(5000));
    let text = changes(line("old"), line("new"));
    assert!(text.len() < 2500 && text.contains("éoldé") && text.contains("énewé"));
}
