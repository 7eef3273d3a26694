//! Kept shells. Starting a process through Docker or SSH takes tens of milliseconds, and handing a
//! script to a shell that is already there takes one.

mod framing;
mod login;
mod open;
mod pieces;
mod pool;
mod scripts;

pub use framing::Manner;
pub use open::Opener;
pub use pool::Shells;
pub use scripts::{Output, Running};
