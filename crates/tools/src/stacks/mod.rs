//! Compose stacks. `find` discovers them, `edit` validates new files, and `deploy` plans a deploy and its way back.

mod action;
mod checkup;
mod commands;
mod complaints;
mod config;
mod delete;
mod deploy;
mod edit;
mod env;
mod file;
mod find;
mod image;
mod lifecycle;
mod project;
mod read;
mod risks;
mod rollback;
mod shape;
mod status;
mod variables;
mod write;

use std::collections::BTreeSet;

use quaymaster_model::{Code, Definition, Error, Result};

pub use checkup::{Checkup, check_up};
pub use config::Config;
pub use deploy::{dependants, undo};
pub use edit::check_file_change;
pub use find::Stack;
pub use read::preflight;
pub use risks::{Risks, size};
pub use rollback::{ROLLED_BACK, Rollback, downgrade};
pub use shape::{Shape, Source, power_of};

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<read::ListStacks>(),
        Definition::of::<read::GetStack>(),
        Definition::of::<write::ValidateCompose>(),
        Definition::of::<write::CreateStack>(),
        Definition::of::<write::UpdateStackFiles>(),
        Definition::of::<env::UpdateStackEnv>(),
        Definition::of::<image::SetServiceImage>(),
        Definition::of::<action::StackAction>(),
        Definition::of::<action::ServiceAction>(),
        Definition::of::<delete::DeleteStack>(),
    ]
}

fn require_services(stack: &find::Stack, wanted: &[String], known: &[&str]) -> Result<()> {
    let Some(unknown) = wanted.iter().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let known: BTreeSet<&str> = known.iter().copied().collect();
    let message = format!("Stack {} has no service `{unknown}`.", stack.name);
    Err(Error::new(Code::NotFound, message, format!("It has: {}.", crate::prelude::listed(known))))
}
