use proptest::prelude::*;
use proptest::sample::select;

use super::*;

/// Pieces that steer random text into every reader.
const PIECES: &str = "password¦DB_PASS¦token¦key¦auth¦--secret¦Cookie¦Authorization¦Bearer ¦PASSWORD¦name¦value¦is ¦mysql ¦\
    curl ¦redis-cli¦htpasswd -b ¦-p¦-u ¦-a¦-c ¦=¦=¦: ¦:¦ = ¦=>¦ ¦ ¦\n¦\r\n¦\n  ¦- ¦\"¦'¦\\\"¦\\¦\\n¦,¦;¦&¦?¦#¦|¦<¦>¦</a>¦(¦)¦[¦]¦\
    {¦}¦${¦:-¦$¦@¦/¦://¦@tcp(¦%40¦é¦\x1b[0m¦abc¦hunter22¦q7Lm2Xv9Rb4Tz8Wc1Nd6Kf3Hs5Jp0GyA¦eyJ¦.¦sk-¦$2y$¦<![CDATA[¦\
    identified by ¦-----BEGIN PRIVATE KEY-----¦-----END PRIVATE KEY-----¦plum-Otter-4471¦<secret:1a2b3c4d>";

fn tangled_text() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES.split('¦').collect::<Vec<_>>()), 0..24).prop_map(|pieces| pieces.concat())
}

fn field_line() -> impl Strategy<Value = String> {
    const FORMS: &str = r#"DB_PASS=§¦  password: §¦{"token":"§","a":1}¦app --secret § -v¦mysql -p§ shop¦pg://u:§@db/x¦GET /?token=§&a=1¦Authorization: Bearer §¦<Password>§</Password>¦Cookie: a=§¦saw § here"#;
    (select(FORMS.split('¦').collect::<Vec<_>>()), "[a-zA-Z0-9_.+/!%*é-]{0,24}|plum-Otter-4471")
        .prop_map(|(form, value)| form.replace('§', &value))
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn spans_are_ordered_and_stay_on_their_line(text in tangled_text(), noise in any::<Vec<u8>>(), at in any::<prop::sample::Index>()) {
        let mut bytes = text.into_bytes();
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..at, noise.into_iter().take(3));
        let mut end = 0;
        for span in masker(&[PLUM]).spans(&bytes) {
            prop_assert!(end <= span.range.start && !span.range.is_empty());
            end = span.range.end;
            prop_assert!(!bytes[span.range].contains(&b'\n'));
        }
    }

    #[test]
    fn masks_and_lines_are_kept(text in tangled_text()) {
        let masked = masker(&[PLUM]).mask(&text).into_owned();
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        let mut kept = find_masks(&masked).map(|(_, tag)| tag);
        prop_assert!(find_masks(&text).all(|(_, tag)| kept.any(|other| other == tag)));
    }

    #[test]
    fn masking_twice_changes_nothing(lines in prop::collection::vec(field_line(), 0..6)) {
        let (masker, text) = (masker(&[PLUM]), lines.join("\n"));
        let masked = masker.mask(&text);
        prop_assert_eq!(masker.mask(&masked), masked.as_ref());
    }

    #[test]
    fn a_known_secret_never_survives(before in tangled_text(), value in "[!-~é ]{4,40}", after in tangled_text()) {
        let value = format!("Z{value}9");
        let (masker, text) = (masker(&[&value]), format!("{before}{value}{after}"));
        prop_assert!(!masker.mask(&text).contains(&value));

        let mut json = serde_json::json!({"Env": [&text], &before: [&after, &text]});
        secrets_in_json(&json);
        masker.mask_json(&mut json);
        prop_assert!(!json["Env"][0].as_str().unwrap().contains(&value));
    }
}
