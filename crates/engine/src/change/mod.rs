//! From a plan to leave to run it: previews, confirms and people's answers.

mod approval;
mod draft;
mod person;
mod preview;
mod request;
mod review;
mod watcher;

pub use approval::Approved;
pub use person::is_unanswered;
pub use preview::fingerprint;
pub use request::Request;
pub use review::{Answerer, Pending, Verdict};
pub use watcher::Watcher;
