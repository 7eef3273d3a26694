mod bytes;
mod diffs;
mod masks;
mod matching;
mod properties;

use std::sync::LazyLock;

use super::*;
use crate::mask::{Masker, Secret, TagKey};

const PLUM: &str = "plum-Otter-4471";
/// Known by value, and so masked wherever it stands.
const KNOWN: &str = "quince-Heron-9034";

static MASKER: LazyLock<Masker> = LazyLock::new(|| Masker::new(&TagKey::new([7; 32]), &[Secret::new(KNOWN).unwrap()]));

fn mask_of(value: &str) -> String {
    TagKey::new([7; 32]).tag(value).to_string()
}

fn shown(file: impl AsRef<[u8]>) -> String {
    View::of(file.as_ref(), &MASKER).unwrap().text().to_owned()
}

fn edit(file: impl AsRef<[u8]>, old: &str, new: &str) -> Result<Vec<u8>, Refusal> {
    Ok(View::of(file.as_ref(), &MASKER).unwrap().replace(old, new, Matches::One)?.bytes)
}

fn edit_all(file: impl AsRef<[u8]>, old: &str, new: &str) -> Result<Vec<u8>, Refusal> {
    Ok(View::of(file.as_ref(), &MASKER).unwrap().replace(old, new, Matches::All)?.bytes)
}

fn write(file: impl AsRef<[u8]>, content: &str) -> Result<Vec<u8>, Refusal> {
    overwrite(file.as_ref(), content, &MASKER)
}
