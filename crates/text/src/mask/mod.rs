//! Finds secrets and hides them.
//!
//! A secret is found by the name or position of its field and by its shape (`detect`), or by its
//! value (`known`). `span` merges the three, and [`Masker`] puts `<secret:TAG>` in their place.

mod bytes;
mod detect;
mod finding;
mod generated;
mod json;
mod known;
mod learn;
mod masker;
mod numbered;
mod secret;
mod span;
mod spellings;
mod tag;
#[cfg(test)]
mod tests;
mod word_set;

pub use generated::generate_secret;
pub use learn::{is_secret_variable, secrets_in_json, secrets_in_variables};
pub(crate) use learn::{secret_parts, secrets_in_text};
pub use masker::Masker;
pub(crate) use masker::{MaskStream, with_masks};
pub use secret::Secret;
pub use span::Span;
pub use tag::{Tag, TagKey, find_masks};
