//! Shows a file's bytes as masked text, and turns changes to that text back into bytes.
//!
//! A [`View`] hides secrets, the encoding, carriage returns and bytes that are not UTF-8. `replace`
//! finds the regions to change, `splice` puts back what the view hid, and `placement` checks that
//! every secret is still where it belongs.

mod diff;
mod encoding;
mod excerpt;
mod lossy;
mod miss;
mod placement;
mod refusal;
mod replace;
mod splice;
#[cfg(test)]
mod tests;
mod view;

pub use diff::diff;
pub use encoding::{Binary, Encoding};
pub use excerpt::excerpt;
pub use miss::Nearest;
pub use refusal::Refusal;
pub use replace::{Edited, Matches, overwrite};
pub use view::{LineEnds, View};
