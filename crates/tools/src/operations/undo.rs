use quaymaster_model::operation::State;
use quaymaster_model::plan::Undo;
use quaymaster_model::{Changed, OperationId, files};

use crate::prelude::*;

/// Undo a change: put back what an operation did, if its target is still as it left it.
#[derive(Deserialize, JsonSchema)]
pub struct UndoOperation {
    id: OperationId,
}

tool!(UndoOperation, "undo_operation", Destructive, Server, [Core, Stacks, Docker, Sandbox, Server]);

impl UndoOperation {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let operation = cx.server.operation(&self.id).await?;
        let id = &operation.id;
        let cannot = |reason: &str, next: &str| {
            Error::new(Code::CannotUndo, format!("{id} cannot be undone, because {reason}."), next)
        };
        match &operation.undone_by {
            Some(by) => {
                return Err(cannot(&format!("{by} has undone it"), &format!("To redo it, undo {by}.")));
            }
            None if !operation.state.is_final() => {
                return Err(cannot(&format!("it is still {}", operation.state), "Use cancel_operation."));
            }
            None if operation.state != State::Succeeded && operation.changed == Changed::No => {
                return Err(cannot("it changed nothing", "Nothing needs doing."));
            }
            None => {}
        }
        let mut original = cx.server.plan_of(id).await?;
        let mut undo = match std::mem::replace(&mut original.undo, Undo::not_planned()) {
            Undo::By(undo) => *undo,
            Undo::Reverse { leaves } => return Ok(files::reverse(cx.server, id, &original, &leaves).await?.into()),
            Undo::Return(release) => return Ok(crate::stacks::undo(cx.server, &operation, *release).await?.into()),
            Undo::Replace(earlier) => {
                return Ok(crate::docker::undo(cx, &operation, earlier.map(|it| *it)).await?.into());
            }
            Undo::Impossible(reason) => return Err(cannot(&reason, "Make a new change instead.")),
        };
        for condition in &undo.preconditions {
            if let Some(difference) = condition.difference(cx.server, &undo.host).await? {
                return Err(Error::changed_since(id, &difference));
            }
        }
        undo.undoes = Some(id.clone());
        undo.undo = Undo::By(Box::new(original));
        Ok(undo.into())
    }
}
