use proptest::prelude::*;

use super::{one_file, texts};
use crate::dotenv::CopyError;
use crate::edit::Refusal;
use crate::mask::{Masker, TagKey, find_masks, generate_secret, is_secret_variable};

const KEY: [u8; 32] = [7; 32];

fn masker() -> Masker {
    Masker::new(&TagKey::new(KEY), [])
}

#[test]
fn a_mask_is_restored_only_where_it_came_from() {
    let variables = one_file("DB_PASS=\"pl\\\"um\"\nDSN=pg://u:fig77@db/x\nMODE=a\n");
    let tag = |value| TagKey::new(KEY).tag(value);
    let (plum, fig, old) = (tag("pl\"um"), tag("fig77"), tag("old"));
    let unmask = |key, value: String| variables.unmask(key, &value, &masker());
    assert_eq!(unmask("DB_PASS", plum.to_string()), Ok(None));
    assert_eq!(unmask("DB_PASS", format!("\"{plum}\"")), Ok(None));
    assert_eq!(unmask("DSN", format!("pg://u:{fig}@other/y")), Ok(Some("pg://u:fig77@other/y".to_owned())));
    assert_eq!(unmask("DB_PASS", format!("{plum}!")), Err(Refusal::SplitsMask { line: 1 }));
    assert_eq!(unmask("DSN", format!("pg://u:{fig}@db/{fig}")), Err(Refusal::Exposes { line: 2 }));
    assert_eq!(unmask("DB_PASS", old.to_string()), Err(Refusal::Stale(old)));
    for key in ["DB_PASS", "MODE", "NEW_PASSWORD"] {
        assert_eq!(unmask(key, fig.to_string()), Err(Refusal::Misplaced(fig)));
    }
}

#[test]
fn a_copy_never_unmasks_a_secret() {
    let variables = one_file("DB_PASS=pg\nDSN=pg://u:${DB_PASS}@db/x\nMIX=a-$DB_PASS\nDIR=$HOME/x\nTZ=UTC\n");
    let copy = |key, new_key| variables.copy(key, new_key, &masker());
    assert_eq!(copy("DB_PASS", "ADMIN_PASSWORD").as_deref(), Ok("pg"));
    assert_eq!(copy("DSN", "URL").as_deref(), Ok("pg://u:pg@db/x"));
    assert_eq!(copy("TZ", "ZONE").as_deref(), Ok("UTC"));
    assert_eq!(copy("DB_PASS", "GREETING"), Err(CopyError::Exposes));
    assert_eq!(copy("MIX", "MIX"), Err(CopyError::Exposes));
    assert_eq!(copy("DIR", "DIR"), Err(CopyError::Needs("HOME".to_owned())));
    assert_eq!(copy("NONE", "NONE"), Err(CopyError::Unset));
}

proptest! {
    #[test]
    fn a_generated_secret_is_masked_under_any_name(entropy: [u8; 32]) {
        let secret = generate_secret(&entropy, "SEED");
        prop_assert!(secret.len() == 32 && secret != generate_secret(&entropy, "OTHER"));
        prop_assert_eq!(masker().mask(&format!("SEED={secret}")).into_owned(), format!("SEED={}", TagKey::new(KEY).tag(&secret)));
    }

    #[test]
    fn a_secret_is_masked_however_it_has_to_be_quoted(
        old in r#"|'x'|"x""#,
        value in r#"[ -~\n'"\\$]{0,6}Z[ -~\n'"\\$]{0,6}Z"#,
    ) {
        prop_assume!(is_secret_variable("DB_PASS", &value));
        let mut variables = one_file(format!("DB_PASS={old}\nB=1\n"));
        variables.set("DB_PASS", &value).unwrap();
        let masked = masker().mask(&texts(&variables)[0]).into_owned();
        prop_assert!(!masked.contains('Z') && find_masks(&masked).count() > 0 && masked.ends_with("\nB=1\n"), "{masked}");
    }
}
