//! Files through a place's shell, with nothing but POSIX `sh` and programs that BusyBox has.

mod archive;
mod change;
mod failure;
mod fit;
mod locate;
mod search;
mod shell;
mod shell_less;
mod stat;
mod transfer;
mod tree;
mod write;

pub(crate) use shell_less::{AnyFiles, WithoutShell};
