use jiff::Timestamp;
use quaymaster_model::OperationId;
use quaymaster_model::context::Watch;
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

#[derive(Serialize)]
struct Row {
    id: OperationId,
    state: State,
    action: String,
    host: Option<quaymaster_model::HostName>,
    caller: String,
    age_seconds: u64,
    error: Option<Code>,
    undone_by: Option<OperationId>,
}

tool!(ListOperations, "list_operations", Read, Server, [Core, Stacks]);

impl ListOperations {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let filter =
            OperationFilter { stack: given(&self.stack).map(str::to_owned), state: self.state, limit: self.limit };
        let (now, several_hosts) = (Timestamp::now(), cx.server.hosts().len() > 1);
        let rows = cx.server.operations(filter).await?.into_iter().map(|operation| Row {
            id: operation.id,
            state: operation.state,
            action: operation.summary,
            host: several_hosts.then_some(operation.host),
            caller: operation.caller.to_string(),
            age_seconds: seconds_since(operation.created, now),
            error: operation.error.map(|error| error.code),
            undone_by: operation.undone_by,
        });
        Ok(Answer::table("operations", rows.collect::<Vec<_>>()).rest("Filter by stack or state."))
    }
}

/// An operation's state, result and new output. Can wait for it to end.
#[derive(Deserialize, JsonSchema)]
pub struct GetOperation {
    id: OperationId,
    #[serde(default)]
    wait_seconds: u32,
    /// Output from this line, not just what is new.
    offset: Option<u32>,
}

tool!(GetOperation, "get_operation", Read, Server, [Core, Stacks, Docker]);

impl GetOperation {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        cx.server.report(&self.id, Watch { page: page(self.offset, None), ..Watch::seconds(self.wait_seconds) }).await
    }
}

pub fn page(offset: Option<u32>, limit: Option<u32>) -> Option<(u64, u64)> {
    offset.or(limit).map(|_| (offset.unwrap_or(0).into(), limit.unwrap_or(u32::MAX).into()))
}
