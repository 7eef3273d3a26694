use quaymaster_model::plan::{Action, Subject, Undo};
use quaymaster_model::{OperationId, Plan};

use crate::prelude::*;

/// Stop a pending, queued or running operation.
#[derive(Deserialize, JsonSchema)]
pub struct CancelOperation {
    pub id: OperationId,
}

tool!(CancelOperation, "cancel_operation", Change, Server, [Core, Stacks, Docker, Sandbox, Server]);

impl CancelOperation {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let operation = cx.server.operation(&self.id).await?;
        let id = operation.id;
        if operation.state.is_final() {
            return Ok(Answer::new(
                json!({ "operation": id, "state": operation.state, "note": "It had ended already." }),
            )
            .into());
        }
        let summary = format!("Cancel {id} ({})", operation.summary);
        let undo = Undo::impossible("a cancelled operation cannot go on");
        let mut plan = Plan::new(&operation.host, Subject::Operation(id.clone()), summary, undo);
        plan.stack = operation.stack;
        Ok(plan.with(Action::Cancel(id)).into())
    }
}
