//! Runs the parts of a plan that was approved as one, each as an operation that takes its own turn and has its own undo.

use quaymaster_model::operation::State;
use quaymaster_model::{Error, OperationId, Plan, Result};
use tokio_util::sync::CancellationToken;

use super::cancelled;
use super::runner::Runner;

impl Runner<'_> {
    pub(super) async fn run_parts(&mut self, parts: &[Plan], cancel: &CancellationToken) -> Result<()> {
        let (engine, mut failures) = (self.engine, Vec::new());
        self.operation.results.clear();
        for (number, plan) in (1..).zip(parts) {
            if cancel.is_cancelled() {
                return Err(cancelled());
            }
            let id = OperationId::new(format!("{}_{number}", self.operation.id));
            engine.start_part(&self.operation, &id, plan).await?;
            self.operation.progress = Some(engine.exit.line(&format!("{number} of {}: {}", parts.len(), plan.summary)));
            self.publish();
            let part = loop {
                match engine.current(&id).await? {
                    part if part.state.is_final() => break part,
                    _ if cancel.is_cancelled() => drop(engine.cancel(&id).await?),
                    _ => engine.runs.await_end_briefly(&id).await,
                }
            };
            let words =
                part.error.iter().map(|error| format!("{}: {}", error.code, error.message.trim_end_matches('.')));
            let last_line = part.error.iter().filter_map(|error| error.details.get("log")?.as_str()?.lines().last());
            let words = words.chain(last_line.map(|line| format!("its log ends: {line}"))).chain(part.results);
            let name = part.subject.to_string().split_once(' ').map_or(part.summary, |(_, name)| name.to_owned());
            self.note(&format!("{name} ({id}) {}: {}", part.state, words.collect::<Vec<_>>().join("; ")));
            self.operation.changed = self.operation.changed.max(part.changed);
            failures.extend(part.error.filter(|_| part.state != State::Succeeded).map(|error| (error.code, name)));
        }
        let Some(&(code, _)) = failures.first() else { return Ok(()) };
        let names: Vec<&str> = failures.iter().map(|(_, name)| name.as_str()).collect();
        let message = format!("{} of {} failed: {}.", names.len(), parts.len(), names.join(", "));
        Err(Error::new(code, message, "get_operation on its id says more."))
    }
}
