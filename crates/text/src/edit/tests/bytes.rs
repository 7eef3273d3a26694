use super::*;

#[test]
fn line_ends_follow_the_file_line_by_line() {
    assert_eq!(edit("a=1\r\nb=2\r\n", "a=1\nb=2", "a=1\nb=3").unwrap(), b"a=1\r\nb=3\r\n");
    assert_eq!(edit("a\r\nb", "b", "b\nc").unwrap(), b"a\r\nb\r\nc");
    assert_eq!(edit("a\r\nb\nc\r\n", "a\nb\nc\n", "A\nB\nC\n").unwrap(), b"A\r\nB\nC\r\n");
    assert_eq!(write("a\r\nb\nc\r\n", "new\na\nb\nc\n").unwrap(), b"new\r\na\r\nb\nc\r\n");
}

#[test]
fn line_ends_that_are_spelled_out_are_meant() {
    assert_eq!(edit_all("a\r\nb\nc\r\n", "\r\n", "\n").unwrap(), b"a\nb\nc\n");
    assert_eq!(edit_all("a\nb\n", "\n", "\r\n").unwrap(), b"a\r\nb\r\n");
    assert_eq!(write("a\nb\n", "a\r\nb\n").unwrap(), b"a\r\nb\n");
}

#[test]
fn the_encoding_stays() {
    assert_eq!(edit("\u{feff}a=1", "1", "2").unwrap(), "\u{feff}a=2".as_bytes());
    assert_eq!(write("\u{feff}a", "\u{feff}b").unwrap(), "\u{feff}b".as_bytes());
    for pair in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(pair).collect::<Vec<u8>>();
        assert_eq!(edit(utf16("\u{feff}é=1\r\n"), "é=1", "é=🦀\nb").unwrap(), utf16("\u{feff}é=🦀\r\nb\r\n"));
    }
}

#[test]
fn bytes_that_are_not_utf8_are_restored_or_the_change_is_refused() {
    let file = b"caf\xe9 na\xefve=1\n\xe0 \xe8\n";
    assert_eq!(edit(file, "=1", "=2").unwrap(), b"caf\xe9 na\xefve=2\n\xe0 \xe8\n");
    assert_eq!(write(file, &shown(file).replace('\n', ";\n")).unwrap(), b"caf\xe9 na\xefve=1;\n\xe0 \xe8;\n");
    assert_eq!(edit(file, "caf� na�ve", "na�ve caf�").unwrap(), b"na\xefve caf\xe9=1\n\xe0 \xe8\n");
    assert_eq!(edit(file, "� �", "�"), Err(Refusal::Lossy { word: "�".into() }));
    assert_eq!(edit("a", "a", "�").unwrap(), "�".as_bytes());
}

#[test]
fn binary_content_is_named() {
    assert_eq!(Encoding::of(b"\x89PNG\r\n"), Err(Binary("PNG image")));
    assert_eq!(Encoding::of(b"a\0b"), Err(Binary("binary data")));
    assert!(View::of(b"\xff\xfe\x00\xd8", &MASKER).is_err());
    assert_eq!(write(b"a\0b", "").unwrap(), b"");
}
