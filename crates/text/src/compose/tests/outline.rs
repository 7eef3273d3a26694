use proptest::prelude::*;

use crate::compose::{line_of, outline};

/// A `?` marks a service with profiles.
fn services(text: &str) -> String {
    let services = outline(text).unwrap().services.into_iter();
    services.map(|service| service.name + if service.has_profiles { "?" } else { "" }).collect::<Vec<_>>().join(" ")
}

#[test]
fn services_are_found_however_they_are_written() {
    for (text, expected) in [
        ("", ""),
        ("# nothing\n---\n", ""),
        ("services:\n", ""),
        ("services:\n  web:\n  db: {profiles: [a]}\n  c: {profiles: []}", "web db? c"),
        ("\u{feff}services:\r\n  web:\r\n    profiles:\r\n      - a\r\n", "web?"),
        ("x: &x {profiles: [a]}\nservices:\n  a: *x\n  b: {<<: [*x]}\n  c: {<<: *x, profiles: []}", "a? b? c"),
        ("x: &x {a: {}}\nservices:\n  <<: *x\n  b: {}", "b a"),
        ("services: {a: {profiles: [x]}, b: {}}\n---\nservices: {a: {}, c: {}}", "a? b c"),
        ("services: {a: {profiles: [x]}, b: {}}\n---\nservices: {a: {profiles: !reset []}, b: !reset null}", "a"),
        ("services: {a: {profiles: [x]}}\n---\nservices: {a: !override {}}", "a"),
        ("services:\n  a:\n    command: [\n      x,\n    ]\n    image: \"b\n    c\"\n", "a"),
        ("services:\n  a:\n    image:\tb\t# note\n", "a"),
    ] {
        assert_eq!(services(text), expected, "{text}");
    }
}

#[test]
fn the_name_is_left_uninterpolated() {
    let found = outline("name: ${APP:-shop}\ninclude: [../shared.yaml]\n").unwrap();
    assert_eq!((found.name.as_deref(), found.has_include), (Some("${APP:-shop}"), true));
    assert_eq!(outline("name:\n").unwrap().name, None);
}

#[test]
fn errors_give_the_line_and_no_value() {
    for text in
        ["a: 1\nb: [plum", "a: 1\na: plum", "a: 1\nb: *plum", "a: 1\nb: @plum", "a: 1\nservices: plum", "\nplum"]
    {
        let error = outline(text).unwrap_err();
        assert_eq!(error.line, 2, "{text}");
        assert!(!error.problem.is_empty() && !error.problem.contains("plum") && !error.problem.contains('@'));
    }
}

#[test]
fn runaway_aliases_and_nesting_are_refused() {
    let chain = |item: fn(usize) -> String, length| (0..length).fold("a0: &a0 x\n".to_owned(), |all, n| all + &item(n));
    let doubling = chain(|n| format!("a{0}: &a{0} [*a{n}, *a{n}]\n", n + 1), 64);
    let deepening = chain(|n| format!("a{0}: &a{0} [*a{n}]\n", n + 1), 500);
    for text in [doubling, deepening, "[".repeat(100_000), "a: &a [*a]".to_owned()] {
        assert!(outline(&text).is_err());
    }
}

#[test]
fn a_path_leads_to_its_deepest_line() {
    let text = "x: &x\n  restart: no\nservices:\n  web:\n    <<: *x\n    ports:\n      - 80\n      - 81\n";
    assert_eq!(line_of(text, &["services", "web", "ports"]), Some(6));
    assert_eq!(line_of(text, &["services", "web", "ports", "1", "target"]), Some(8));
    assert_eq!(line_of(text, &["services", "web", "restart"]), Some(2));
    assert_eq!(line_of(text, &["services", "web", "image"]), Some(4));
    assert_eq!(line_of(text, &["volumes"]), None);
}

proptest! {
    #[test]
    fn an_error_is_on_a_line_of_the_text(text in r#"(services|<<|: |- |&a |\*a|!reset |---|[\[\]{}'",|é \r\n]){0,30}"#) {
        if let Err(error) = outline(&text) {
            prop_assert!((1..=text.matches(['\r', '\n']).count() + 2).contains(&error.line));
        }
    }
}
