//! Runs the steps on Dockhand.

use std::time::Duration;

use quaymaster_hosts::dockhand::Begun;
use quaymaster_model::dockhand::{DockhandStep, concealed};
use quaymaster_model::{Changed, Code, Error, Result};
use quaymaster_text::fit::shorten;
use quaymaster_text::render::says_nothing;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::runner::Runner;
use crate::journal::Durability;

const LONGEST_REPLY: usize = 8_000;
const LONGEST_OUTPUT: usize = 400;

impl Runner<'_> {
    pub(super) async fn dockhand_step(
        &mut self,
        step: &DockhandStep,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let work = cancel.run_until_cancelled(self.try_dockhand_step(step, resumed)).await;
        self.operation.dockhand_job = None;
        let next = "Dockhand cannot be told to stop, so it may go on.";
        work.unwrap_or_else(|| {
            Err(Error::new(Code::Cancelled, "Quaymaster no longer follows it.", next).changed(Changed::Unknown))
        })
    }

    async fn try_dockhand_step(&mut self, step: &DockhandStep, resumed: bool) -> Result<()> {
        let (dockhand, progress) = (self.engine.dockhand(&self.operation.access)?, self.progress());
        let reply = match (step, self.operation.dockhand_job.clone()) {
            (DockhandStep::ReadBack(fact), _) => {
                let message =
                    format!("Dockhand reported success, but {} does not read back as it was sent.", fact.what);
                return fact
                    .holds(dockhand)
                    .await?
                    .then_some(())
                    .ok_or_else(|| Error::new(Code::DockhandError, message, "Look at it in Dockhand."));
            }
            (_, Some(job)) => dockhand.follow(&job, &progress).await?,
            _ if resumed => {
                let message = format!("Quaymaster stopped during this step: {step}. It is not sent again.");
                return Err(Error::new(Code::Interrupted, message, "Repeat the call if it is still needed.")
                    .changed(Changed::Unknown));
            }
            (DockhandStep::Type { terminal, command, seconds }, _) => {
                self.operation.reply =
                    Some(dockhand.run_command(terminal, command, Duration::from_secs(*seconds)).await?);
                return Ok(());
            }
            (DockhandStep::Send { request, .. }, _) => match dockhand.begin(request, &progress).await? {
                Begun::Done(reply) => reply,
                Begun::Job(job) => {
                    self.operation.dockhand_job = Some(job.clone());
                    // Without the record, a crash only loses track of the job.
                    let _ = self.save(self.operation.clone(), Durability::Crash).await;
                    dockhand.follow(&job, &progress).await?
                }
            },
        };
        self.operation.reply = brief(concealed(reply, &self.engine.exit.masker())).or(self.operation.reply.take());
        Ok(())
    }
}

fn brief(mut reply: Value) -> Option<Value> {
    if let Some(fields) = reply.as_object_mut() {
        fields.retain(|name, value| {
            !says_nothing(value) && !matches!(name.as_str(), "success" | "createdAt" | "updatedAt")
        });
        if let Some(Value::String(output)) = fields.get_mut("output") {
            *output = shorten(output, LONGEST_OUTPUT);
        }
    }
    let whole = reply.to_string();
    Some(if whole.len() > LONGEST_REPLY { shorten(&whole, LONGEST_REPLY).into() } else { reply })
        .filter(|it| !says_nothing(it))
}
