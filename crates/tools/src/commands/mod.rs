//! Shell commands, and the processes that they become.

mod execute;
mod hazards;
mod process;
mod run;

use quaymaster_model::Definition;

pub use hazards::unnamed;
pub use run::Run;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<execute::ExecuteCommand>(),
        Definition::of::<process::SendInput>(),
        Definition::of::<process::CheckProcess>(),
        Definition::of::<execute::ServerRun>(),
        Definition::of::<process::ServerJob>(),
    ]
}
