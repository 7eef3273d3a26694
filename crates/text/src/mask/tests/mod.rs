mod by_name;
mod by_shape;
mod by_value;
mod json;
mod left_alone;
mod properties;

use super::*;

const PLUM: &str = "plum-Otter-4471";

fn key() -> TagKey {
    TagKey::new([7; 32])
}

fn masker(values: &[&str]) -> Masker {
    let secrets: Vec<_> = values.iter().map(|value| Secret::new(value).unwrap()).collect();
    Masker::new(&key(), &secrets)
}

fn mask_of(value: &str) -> String {
    key().tag(value).to_string()
}

/// Checks that exactly the parts between `«` and `»` are masked, and that masking again changes nothing.
#[track_caller]
fn assert_masks(masker: &Masker, cases: impl IntoIterator<Item = impl AsRef<str>>) {
    let mut failures = Vec::new();
    for case in cases {
        let text = case.as_ref().replace(['«', '»'], "");
        let mut marked = text.clone();
        for span in masker.spans(text.as_bytes()).iter().rev() {
            marked.insert(span.range.end, '»');
            marked.insert(span.range.start, '«');
        }
        let masked = masker.mask(&text);
        if marked != case.as_ref() || masker.mask(&masked) != masked {
            failures.push(format!("wanted {}\n   got {marked}", case.as_ref()));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// One case a line, with `⏎` for a line break.
#[track_caller]
fn assert_table(table: &str) {
    assert_masks(&masker(&[]), table.lines().map(|line| line.trim_start().replace('⏎', "\n")));
}
