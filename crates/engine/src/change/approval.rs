//! The only place that makes an `Approved`, without which nothing runs.

use std::sync::Arc;

use jiff::Timestamp;
use quaymaster_model::operation::{Approval, Operation, Owner, State};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Code, Error, OperationId, Plan, Result};
use serde_json::json;

use crate::Engine;
use crate::journal::{Durability, Order};

/// An operation that has its approval in the journal, and that this process alone has taken on.
pub struct Approved(Operation);

impl Approved {
    /// Takes on an approved operation. Must be called inside the transaction that then saves it.
    pub(super) fn claim(operation: &mut Operation, approval: Approval, owner: &Owner) -> Self {
        operation.approval = Some(approval);
        operation.owner = owner.clone();
        if operation.state == State::Pending {
            operation.state = State::Queued;
        }
        Self(operation.clone())
    }

    pub fn into_operation(self) -> Operation {
        self.0
    }
}

impl Engine {
    /// Whether this process reaches the very machine that the operation was planned for.
    pub(crate) fn own_host(&self, operation: &Operation) -> Result<()> {
        let address = self.address_of(&operation.host)?;
        if self.exit.line(&address) == operation.address {
            return Ok(());
        }
        let message =
            format!("{} ran on {}, but {} is now {address}.", operation.id, operation.address, operation.host);
        Err(Error::new(Code::UnknownHost, message, "Use the settings that it was made with."))
    }

    /// An operation belongs to the process that made it, for as long as that one lives.
    pub(crate) fn may_take_on(&self, operation: &Operation) -> bool {
        let is_mine = operation.owner == *self.journal.owner();
        // Following a process that runs already changes nothing.
        let may_act = self.mode(&operation.access, &operation.host) != Mode::ReadOnly
            || (operation.is_process && operation.position.is_some());
        let is_within_reach = || may_act && self.own_host(operation).is_ok() && self.can_see(operation);
        is_mine || (!self.journal.is_alive(&operation.owner) && is_within_reach())
    }

    /// Starts an operation that a person has approved, if it falls to this process. Merely looking
    /// at one must not start it, so this is for its server, its caller and its approver only.
    pub(crate) async fn start_if_approved(self: &Arc<Self>, seen: Operation) -> Result<Operation> {
        if seen.state != State::Pending || seen.approval.is_none() || !self.may_take_on(&seen) {
            return Ok(seen);
        }
        self.take_on(&seen).await?;
        self.current(&seen.id).await
    }

    /// Starts a part of a running operation on that one's approval, unless it has been started before.
    pub(crate) async fn start_part(self: &Arc<Self>, whole: &Operation, id: &OperationId, plan: &Plan) -> Result<()> {
        let approval = whole.approval.clone().ok_or_else(|| Error::internal("a part of an unapproved plan"))?;
        let draft = self.draft(&whole.caller, &whole.access, &whole.tool, &self.keys.digest(json!([id])), plan)?;
        let (rationale, part_of) = (whole.rationale.clone(), Some(whole.id.clone()));
        let mut part = Operation { id: id.clone(), rationale, part_of, ..draft };
        let order = Order { arguments: Default::default(), plan: plan.clone() };
        let (stored, owner) = (self.encode(&part, &order)?, self.journal.owner().clone());
        let entering = self.journal.write(Durability::Crash, move |tx| {
            if tx.find(&part.id)?.is_some() {
                return Ok(None);
            }
            let approved = Approved::claim(&mut part, approval, &owner);
            tx.insert(&part, &stored)?;
            Ok(Some(approved))
        });
        if let Some(approved) = entering.await? {
            self.run(approved, None);
        }
        Ok(())
    }

    /// Runs, or goes on with, an approved operation, unless it has moved on since it was `seen`.
    pub(crate) async fn take_on(self: &Arc<Self>, seen: &Operation) -> Result<()> {
        let seen = seen.clone();
        let owner = self.journal.owner().clone();
        let engine = self.clone();
        // Spawned, so that a dropped request cannot leave it claimed but not started.
        let claiming = tokio::spawn(async move {
            let claim = engine.journal.write(Durability::Crash, move |tx| {
                let mut operation = tx.get(&seen.id)?;
                let is_as_seen = operation.is_as(&seen);
                let has_lapsed = seen.state == State::Pending && operation.expires < Timestamp::now();
                let Some(approval) = operation.approval.clone().filter(|_| is_as_seen && !has_lapsed) else {
                    return Ok(None);
                };
                let approved = Approved::claim(&mut operation, approval, &owner);
                tx.save(&operation)?;
                Ok(Some(approved))
            });
            if let Some(approved) = claim.await? {
                engine.run(approved, None);
            }
            Ok(())
        });
        claiming.await.map_err(Error::internal)?
    }
}
