use quaymaster_model::tool::Arguments;

use crate::prelude::*;

/// Call any tool from find_tools. Refuses a call that would change something.
#[derive(Deserialize, JsonSchema)]
pub struct CallReadTool {
    tool: String,
    /// All of them, host too.
    #[serde(default)]
    arguments: Arguments,
}

impl Tool for CallReadTool {
    const NAME: &'static str = "call_read_tool";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::Server;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core];
    const OPEN_WORLD: bool = true;
    const FORWARDS: bool = true;

    async fn call(self, _: &Context<'_>) -> Result<Outcome> {
        Ok(Outcome::Forward { tool: self.tool, arguments: self.arguments })
    }
}

/// Call any tool from find_tools to change something, with the usual approval.
#[derive(Deserialize, JsonSchema)]
pub struct CallChangeTool {
    tool: String,
    /// All of them, host too.
    #[serde(default)]
    arguments: Arguments,
}

impl Tool for CallChangeTool {
    const NAME: &'static str = "call_change_tool";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::Server;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core];
    const OPEN_WORLD: bool = true;
    const FORWARDS: bool = true;

    async fn call(self, _: &Context<'_>) -> Result<Outcome> {
        Ok(Outcome::Forward { tool: self.tool, arguments: self.arguments })
    }
}
