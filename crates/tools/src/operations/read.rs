use std::time::Duration;

use jiff::Timestamp;
use quaymaster_model::OperationId;
use quaymaster_model::operation::{OperationFilter, State};

use crate::prelude::*;
use crate::time::seconds_since;

/// Recent changes and plans, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct ListOperations {
    stack: Option<String>,
    state: Option<State>,
    #[serde(default = "number::<20>")]
    #[schemars(range(max = 1000))]
    limit: u32,
}

impl Tool for ListOperations {
    const NAME: &'static str = "list_operations";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::Server;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Stacks];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let filter =
            OperationFilter { stack: given(&self.stack).map(str::to_owned), state: self.state, limit: self.limit };
        let (now, several_hosts) = (Timestamp::now(), cx.server.hosts().len() > 1);
        let rows = cx.server.operations(filter).await?.into_iter().map(|operation| {
            json!({
                "id": operation.id,
                "state": operation.state,
                "action": operation.summary,
                "host": several_hosts.then_some(operation.host),
                "caller": operation.caller.to_string(),
                "age_seconds": seconds_since(operation.created, now),
                "error": operation.error.map(|error| error.code),
                "undone_by": operation.undone_by,
            })
        });
        Ok(Answer::table("operations", rows.collect::<Vec<_>>()).rest("Filter by stack or state.").into())
    }
}

/// An operation's state and result. Can wait for it to end.
#[derive(Deserialize, JsonSchema)]
pub struct GetOperation {
    id: OperationId,
    #[serde(default)]
    wait_seconds: u32,
}

impl Tool for GetOperation {
    const NAME: &'static str = "get_operation";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::Server;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Stacks, Toolset::Docker];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        Ok(cx.server.report(&self.id, Duration::from_secs(self.wait_seconds.into())).await?.into())
    }
}
