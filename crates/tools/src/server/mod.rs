//! The server tools.

use quaymaster_model::Definition;

pub fn tools() -> Vec<Definition> {
    vec![]
}
