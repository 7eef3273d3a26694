//! `PARSER` names the one to feed. Beyond not panicking, each must keep one promise. Run with `scripts/fuzz`.

#![no_main]

#[path = "../crates/hosts/src/shell/pieces.rs"]
mod pieces;

use std::sync::{Arc, LazyLock};

use pieces::{Piece, take_piece};
use quaymaster_text::dotenv::{self, EnvFile, Variables};
use quaymaster_text::logs::{self, Framing, Query, Reader};
use quaymaster_text::mask::{Masker, Secret, TagKey};
use quaymaster_text::shell::{self, Verdict};
use quaymaster_text::{edit, quote};

const SECRET: &str = "plum-Otter-4471";

static MASKER: LazyLock<Arc<Masker>> =
    LazyLock::new(|| Masker::new(&TagKey::new([7; 32]), &Secret::new(SECRET)).into());
static PARSER: LazyLock<fn(&[u8], usize)> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("dotenv") => a_value_reads_back_as_it_was_set,
    Ok("framing") => output_is_the_same_however_it_is_cut,
    Ok("logs") => a_log_is_the_same_however_it_is_cut,
    Ok("masking") => a_known_secret_never_shows,
    Ok("judge") => a_write_after_a_command_is_no_read,
    other => panic!("PARSER cannot be {other:?}"),
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [cut, rest @ ..] = input {
        PARSER(rest, usize::from(*cut) + 1);
    }
});

fn halves(input: &[u8], cut: usize) -> [String; 2] {
    <[&[u8]; 2]>::from(input.split_at(cut.min(input.len()))).map(|half| String::from_utf8_lossy(half).into_owned())
}

fn a_value_reads_back_as_it_was_set(input: &[u8], cut: usize) {
    let [value, text] = halves(input, cut % 16);
    dotenv::secrets(&text);
    let Ok(file) = EnvFile::read(text.as_bytes()) else { return };
    assert_eq!(file.bytes(), text.as_bytes());
    let mut variables = Variables::new(Vec::new(), file);
    if variables.set("A", &value).is_ok() {
        assert_eq!(variables.values().get("A"), Some(&value));
    }
}

fn output_is_the_same_however_it_is_cut(input: &[u8], cut: usize) {
    const MARKER: &[u8] = b"\nqm0123 ";
    if memchr::memmem::find(input, b"qm0123").is_some() {
        return;
    }
    let (mut buffer, mut output, mut code) = (bytes::BytesMut::new(), Vec::new(), None);
    for chunk in [input, MARKER, b"17\n"].concat().chunks(cut) {
        buffer.extend_from_slice(chunk);
        while let Some(piece) = take_piece(&mut buffer, MARKER) {
            match piece {
                Piece::Bytes(bytes) => output.extend(bytes),
                Piece::End(end) => code = Some(end),
            }
        }
    }
    assert_eq!((&output[..], code), (input, Some(17)));
}

fn a_log_is_the_same_however_it_is_cut(input: &[u8], cut: usize) {
    let (query, framing) = (Query::default(), if cut.is_multiple_of(2) { Framing::Raw } else { Framing::Multiplexed });
    let [whole, in_pieces] = [usize::MAX, cut].map(|size| {
        let mut reader = Reader::new("app", framing, &query, MASKER.clone());
        input.chunks(size).for_each(|chunk| reader.feed(chunk));
        reader.end(false);
        logs::report(vec![reader], &query, 2_000).text
    });
    assert_eq!(whole, in_pieces);
}

fn a_known_secret_never_shows(input: &[u8], cut: usize) {
    let text = halves(input, cut).join(SECRET);
    assert!(!MASKER.mask(&text).contains(SECRET));
    assert!(!shell::masked(&text, &MASKER).contains(SECRET));
    assert!(!edit::diff(input, text.as_bytes(), &MASKER).contains(SECRET));
}

fn a_write_after_a_command_is_no_read(input: &[u8], _: usize) {
    let text = String::from_utf8_lossy(input);
    if let Verdict::Read(read) = shell::judge(&text, &["id_*"]) {
        assert!(
            !matches!(shell::judge(&format!("{text}\ntouch x"), &[]), Verdict::Read(_)) || text.ends_with('\\'),
            "{}",
            read.script()
        );
    }
    if !text.contains('\0') && !text.is_empty() {
        assert!(
            shell::split(&format!("echo {}", quote::word(&text))).is_ok_and(|words| words[1] == text)
                || text.contains(char::is_control)
        );
    }
}
