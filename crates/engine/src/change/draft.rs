//! The record that a plan starts with.

use jiff::Timestamp;
use quaymaster_model::operation::{Approval, Digest, Operation, State};
use quaymaster_model::plan::{Subject, Undo};
use quaymaster_model::{Access, Caller, Changed, OperationId, Plan, Result};

use super::preview;
use crate::Engine;
use crate::journal::{Durability, Order, StoredOrder};
use crate::policy::{self, Circumstances, Ruling};
use crate::state::random_name;

impl Engine {
    pub(super) fn draft(
        &self,
        caller: &Caller,
        access: &Access,
        tool: &str,
        call: &Digest,
        plan: &Plan,
    ) -> Result<Operation> {
        let now = Timestamp::now();
        Ok(Operation {
            id: OperationId::new(format!("op_{}", random_name(10))),
            state: State::Pending,
            caller: caller.clone(),
            access: access.clone(),
            tool: tool.to_owned(),
            host: plan.host.clone(),
            address: self.exit.line(&self.address_of(&plan.host)?),
            subject: plan.subject.clone(),
            stack: plan.stack.clone(),
            summary: self.exit.line(&plan.summary),
            rationale: None,
            risk: plan.risk(),
            place: plan.steps.iter().find_map(|step| step.action.place()).cloned(),
            is_process: plan.lone_command().is_some(),
            quiet_seconds: plan.quiet_seconds,
            can_undo: !matches!(plan.undo, Undo::Impossible(_)),
            undoes: plan.undoes.clone(),
            undone_by: None,
            part_of: None,
            seed: None,
            call: call.clone(),
            fingerprint: preview::fingerprint(&self.keys, call, plan),
            need: None,
            approval: None,
            answers: 0,
            unheard: false,
            is_announced: false,
            owner: self.journal.owner().clone(),
            position: None,
            progress: None,
            cancel_requested: false,
            changed: Changed::No,
            results: Vec::new(),
            diff: None,
            error: None,
            members: None,
            made: None,
            called_on: None,
            dockhand_job: None,
            reply: None,
            archived_by: None,
            job: None,
            lines: 0,
            lines_heard: 0,
            is_forgotten: false,
            answer: None,
            created: now,
            expires: now,
            started: None,
            ended: None,
        })
    }

    pub(super) fn encode(&self, operation: &Operation, order: &Order) -> Result<StoredOrder> {
        self.journal.encode(order, &self.exit.data(preview::preview(operation, &order.plan, &self.exit.masker())))
    }

    /// Whether this plan for a stack needs nobody's leave.
    pub(crate) fn runs_unasked(&self, access: &Access, plan: &Plan) -> bool {
        let mode = self.mode(access, &plan.host);
        let needs_care = policy::needs_care(plan, &self.settings.allow_commands);
        matches!(plan.subject, Subject::Stack(_))
            && policy::permit(plan, mode, &self.settings.protected).is_ok()
            && policy::rule(mode, plan.risk(), Circumstances { needs_care, ..Circumstances::default() })
                == Ruling::Run(Approval::Policy)
    }

    pub(crate) async fn replace_plan(&self, earlier: Operation, order: &Order) -> Result<Operation> {
        let Operation { summary, risk, can_undo, fingerprint, .. } =
            self.draft(&earlier.caller, &earlier.access, &earlier.tool, &earlier.call, &order.plan)?;
        let operation = Operation { summary, risk, can_undo, fingerprint, ..earlier };
        let (id, stored) = (operation.id.clone(), self.encode(&operation, order)?);
        self.journal.write(Durability::Crash, move |tx| tx.replace_order(&id, &stored)).await?;
        Ok(operation)
    }
}
