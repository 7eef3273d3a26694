//! Finding engines, reaching them, and living with what they send.

mod discovery;
mod failures;
mod fleet;
mod replies;
mod tls;
