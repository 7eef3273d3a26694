//! The tools, a folder per area. They see hosts only through the model's read-only trait.

/// Makes a tool of an argument struct that has `async fn run(self, cx: &Context<'_>) -> Result<impl Into<Outcome>>`.
macro_rules! tool {
    ($tool:ident, $name:literal, $effect:ident, $reach:ident, [$($toolset:ident),+] $(, $open:ident)?) => {
        impl Tool for $tool {
            const NAME: &'static str = $name;
            const EFFECT: Effect = Effect::$effect;
            const REACH: Reach = Reach::$reach;
            const TOOLSETS: &'static [Toolset] = &[$(Toolset::$toolset),+];
            $(const $open: bool = true;)?

            async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
                self.run(cx).await.map(Into::into)
            }
        }
    };
}

mod catalog;
mod commands;
mod diagnose;
mod disk;
mod docker;
mod dockhand;
mod files;
mod images;
mod logs;
mod meta;
mod networks;
mod operations;
mod reach;
mod server;
mod stacks;
mod swarm;
mod system;
mod time;
mod volumes;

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
    let areas =
        [stacks::tools, reach::tools, commands::tools, files::tools, server::tools, docker::tools, images::tools];
    let more = [volumes::tools, networks::tools, disk::tools, swarm::tools, meta::tools];
    tools.extend(areas.into_iter().chain(more).flat_map(|area| area()));
    tools
}

/// `stands_in`: there is no host, so Dockhand's tools go by their bare names, beside those that need none.
pub fn with_dockhand(stands_in: bool) -> Vec<Definition> {
    let mut tools = all();
    let is_general = |tool: &Definition| ["_operation", "_tool"].iter().any(|part| tool.name.contains(part));
    tools.retain(|tool| !stands_in || is_general(tool) || tool.toolsets == [prelude::Toolset::Meta]);
    tools.extend(dockhand::tools(stands_in));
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

    /// The elements of a JSON list, or none.
    pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }

    /// A JSON string, or nothing.
    pub fn text(value: &Value) -> &str {
        value.as_str().unwrap_or_default()
    }

    pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
        items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
    }

    /// For a pattern in the source.
    pub fn regex(pattern: &str) -> ::regex::Regex {
        ::regex::Regex::new(pattern).expect("the pattern is valid")
    }

    /// An optional argument, unless the model filled it with nothing.
    pub fn given(text: &Option<String>) -> Option<&str> {
        text.as_deref().map(str::trim).filter(|text| !text.is_empty())
    }
}
