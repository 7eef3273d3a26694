use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

use super::*;

#[test]
fn a_variables_value_is_masked_wherever_it_turns_up() {
    let secrets = secrets_in_variables([("DB_PASSWORD", PLUM), ("HOST", "database-1")]);
    let cases = ["login «§» to database-1", "label=«§»", "unhealthy:«§»x", "invalid interpolation format: \"«§»\""];
    assert_masks(&Masker::new(&key(), &secrets), cases.map(|case| case.replace('§', PLUM)));
}

#[test]
fn base64_goes_at_every_alignment_with_its_edges() {
    let value = "plum>>>Otter???4471";
    for engine in [STANDARD, URL_SAFE] {
        for user in ["u:", "us:", "usr:"] {
            let encoded = engine.encode(format!("{user}{value}"));
            let kept = &encoded[..user.len() * 8 / 6];
            assert_eq!(masker(&[value]).mask(&encoded), format!("{kept}{}", mask_of(value)));
        }
    }
}

#[test]
fn every_spelling_has_the_same_tag() {
    let value = "pé a/r@\"9&";
    for spelling in
        [value, "p%C3%A9%20a%2Fr%40%229%26", "p%c3%a9+a%2fr%40%229%26", r#"p\u00e9 a\/r@\"9&"#, r#"pé a/r@\"9\u0026"#]
    {
        assert_eq!(masker(&[value]).mask(spelling), mask_of(value), "{spelling}");
    }
}

#[test]
fn the_tag_is_the_same_however_a_secret_is_found() {
    let header = format!("Authorization: Basic {}", STANDARD.encode("u:pear@tree99"));
    for text in
        ["redis://:pear%40tree99@cache", "--requirepass pear@tree99", r#"{"token":"pear\u0040tree99"}"#, &header]
    {
        for masker in [masker(&[]), masker(&["pear@tree99"])] {
            let tags: Vec<_> = find_masks(&masker.mask(text)).map(|(_, tag)| tag).collect();
            assert_eq!(tags, [key().tag("pear@tree99")], "{text}");
        }
    }
    assert_ne!(key().tag(PLUM), TagKey::new([8; 32]).tag(PLUM));
}

#[test]
fn an_encoded_password_is_also_masked_decoded() {
    for variable in [("REDIS_URL", "redis://:pear%40tree99@cache"), ("REDIS_PASS", "pear%40tree99")] {
        assert_masks(&Masker::new(&key(), &secrets_in_variables([variable])), ["«pear@tree99» «pear%40tree99»"]);
    }
}

#[test]
fn overlaps_leave_no_fragment() {
    let masker = masker(&[PLUM, "plum-Otter", "4471-quince", "plum-Otter-9"]);
    assert_masks(&masker, ["«plum-Otter-4471»", "«plum-Otter»-5", "«plum-Otter-4471-quince»"]);
    assert!(!masker.mask(PLUM).contains("plum-Ott"));
}

#[test]
fn long_and_multi_line_values() {
    let long: String = (0..300).map(|number| format!("{number}x")).collect();
    assert_eq!(masker(&[&long]).mask(&long), mask_of(&long));
    let masker = masker(&["first-line-1\nab\nthird-line-3"]);
    assert_masks(&masker, ["«first-line-1»\n«ab»\n«third-line-3»", "ab «third-line-3»"]);
}

#[test]
fn short_and_common_values_are_not_looked_for() {
    for value in ["", "abc12", "postgres", "admin", "ChangeMe", "123456", "********", &mask_of(PLUM)] {
        assert_eq!(Secret::new(value), None, "{value}");
    }
    assert_eq!(secrets_in_variables([("DB_USER", "cookbooks"), ("DB_PASS", "cookbooks")]), []);
    assert_eq!(format!("{:?}", Secret::new(PLUM).unwrap()), "Secret(..)");
}

#[test]
fn an_existing_mask_is_left_alone() {
    let text = "DB_PASS=<secret:1a2b3c4d> <secret:nothex00>";
    assert_eq!(masker(&["1a2b3c4d"]).mask(text), text);
    assert_eq!(
        find_masks(text).map(|(range, tag)| (range, tag.to_string())).collect::<Vec<_>>(),
        [(8..25, text[8..25].into())]
    );
}
