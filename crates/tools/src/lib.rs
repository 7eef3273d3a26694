//! The tools, a folder per area. They see hosts only through the model's read-only trait.

mod catalog;
mod commands;
mod diagnose;
mod docker;
mod files;
mod images;
mod logs;
mod meta;
mod operations;
mod reach;
mod server;
mod stacks;
mod system;
mod time;

use quaymaster_model::Definition;

pub use catalog::search;

pub fn all() -> Vec<Definition> {
    let mut tools = vec![
        Definition::of::<system::ListHosts>(),
        Definition::of::<system::GetSystemInfo>(),
        Definition::of::<diagnose::Diagnose>(),
        Definition::of::<docker::ListContainers>(),
        Definition::of::<docker::InspectContainer>(),
        Definition::of::<logs::GetLogs>(),
        Definition::of::<docker::GetStats>(),
        Definition::of::<docker::ContainerAction>(),
        Definition::of::<images::ListImageUpdates>(),
        Definition::of::<images::CheckImageUpdates>(),
        Definition::of::<operations::ListOperations>(),
        Definition::of::<operations::GetOperation>(),
        Definition::of::<operations::CancelOperation>(),
        Definition::of::<operations::UndoOperation>(),
        Definition::of::<catalog::FindTools>(),
        Definition::of::<catalog::CallReadTool>(),
        Definition::of::<catalog::CallChangeTool>(),
    ];
    tools.extend(
        [stacks::tools(), reach::tools(), commands::tools(), files::tools(), server::tools(), meta::tools()]
            .into_iter()
            .flatten(),
    );
    tools
}

/// What nearly every tool needs.
mod prelude {
    pub use quaymaster_model::tool::{Effect, PlaceArguments, Reach, Toolset};
    pub use quaymaster_model::{Answer, Code, Context, Error, Host, Outcome, Result, Tool};
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{Value, json};

    /// For `#[serde(default = "...")]`, which takes a function.
    pub fn number<const N: u32>() -> u32 {
        N
    }

    /// An optional argument, unless the model filled it with nothing.
    pub fn given(text: &Option<String>) -> Option<&str> {
        text.as_deref().map(str::trim).filter(|text| !text.is_empty())
    }
}
