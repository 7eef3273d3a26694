use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

fn made_of(pieces: &[&'static [u8]]) -> impl Strategy<Value = Vec<u8>> + use<> {
    prop::collection::vec(select(pieces.to_vec()), 0..24).prop_map(|pieces| pieces.concat())
}

fn any_file() -> impl Strategy<Value = Vec<u8>> {
    let secret = b"PASSWORD=plum-Otter-4471\n";
    made_of(&[
        b"a",
        b"b ",
        b"\n",
        b"\r\n",
        b"\r",
        b"\xe9",
        b"\xef\xbb\xbf",
        b"\xef\xbf\xbd",
        b"\xe2\x82",
        secret,
        KNOWN.as_bytes(),
    ])
}

fn plain_text() -> impl Strategy<Value = String> {
    made_of(&[b"a", b"b", b"$1", b"\n", "é".as_bytes()]).prop_map(|bytes| String::from_utf8(bytes).unwrap())
}

fn part(text: &str, ends: [Index; 2]) -> &str {
    let [one, other] = ends.map(|end| text.floor_char_boundary(end.index(text.len() + 1)));
    &text[one.min(other)..one.max(other)]
}

proptest! {
    #[test]
    fn the_view_written_back_changes_nothing(file in any_file()) {
        prop_assume!(!shown(&file).starts_with('\u{feff}'));
        prop_assert_eq!(write(&file, &shown(&file)).unwrap(), file);
    }

    #[test]
    fn replacing_text_with_itself_changes_nothing(file in any_file(), ends: [Index; 2]) {
        let text = shown(&file);
        if let Ok(bytes) = edit_all(&file, part(&text, ends), part(&text, ends)) {
            prop_assert_eq!(bytes, file);
        }
    }

    #[test]
    fn an_edit_is_a_plain_replacement_in_either_line_end(file in plain_text(), ends: [Index; 2], new in plain_text()) {
        let file = file + "\n";
        let old = part(&file, ends);
        for end in ["\n", "\r\n"].into_iter().filter(|_| !old.is_empty()) {
            let expected = file.replace(old, &new).replace('\n', end);
            prop_assert_eq!(edit_all(file.replace('\n', end), old, &new).unwrap(), expected.into_bytes());
            prop_assert_eq!(write(file.replace('\n', end), &new).unwrap(), new.replace('\n', end).into_bytes());
        }
    }

    #[test]
    fn no_change_shows_a_secret_or_stores_a_mask(file in any_file(), old: [Index; 2], new: [Index; 2], other in plain_text()) {
        let text = shown(&file);
        let (old, new) = (part(&text, old), part(&text, new));
        let results = [edit_all(&file, old, new), edit(&file, &format!("{old}{other}"), new), write(&file, &text.replacen(old, new, 1))];
        for bytes in results.into_iter().flatten() {
            prop_assert_eq!(crate::mask::find_masks(&String::from_utf8_lossy(&bytes)).count(), 0);
            let visible = shown(&bytes) + &diff(&file, &bytes, &MASKER);
            prop_assert!(text.contains(PLUM) || !visible.contains(PLUM) && !visible.contains(KNOWN));
        }
    }
}
