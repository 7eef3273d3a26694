//! The files tools.

mod chmod;
mod copy;
mod delete;
mod destination;
mod edit;
mod globs;
mod grep;
mod list;
mod mkdir;
mod pattern;
mod read;
pub mod refusals;
mod relocate;
mod write;

use quaymaster_model::Definition;

pub use list::FileLs;
pub use read::FileRead;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<read::FileRead>(),
        Definition::of::<write::FileWrite>(),
        Definition::of::<edit::FileEdit>(),
        Definition::of::<list::FileLs>(),
        Definition::of::<grep::FileGrep>(),
        Definition::of::<relocate::FileMove>(),
        Definition::of::<delete::FileDelete>(),
        Definition::of::<mkdir::FileMkdir>(),
        Definition::of::<chmod::FileChmod>(),
        Definition::of::<copy::FileCopy>(),
    ]
}
