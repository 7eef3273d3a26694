//! The files tools.

mod chmod;
mod copy;
mod delete;
mod destination;
mod mkdir;
mod relocate;

use quaymaster_model::Definition;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<relocate::FileMove>(),
        Definition::of::<delete::FileDelete>(),
        Definition::of::<mkdir::FileMkdir>(),
        Definition::of::<chmod::FileChmod>(),
        Definition::of::<copy::FileCopy>(),
    ]
}
