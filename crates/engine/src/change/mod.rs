//! From a plan to leave to run it: previews, confirms and people's answers.

mod approval;
mod draft;
mod person;
mod preview;
mod request;
mod watcher;

pub use approval::Approved;
pub use person::{Pending, Verdict};
pub use preview::fingerprint;
pub use request::Request;
pub use watcher::Watcher;
