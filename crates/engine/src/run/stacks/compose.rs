//! Runs a Compose command as a job, and says in the stack's terms why it failed.

use quaymaster_hosts::Connection;
use quaymaster_model::command::Command;
use quaymaster_model::stacks::Sidecar;
use quaymaster_model::{Changed, Code, Result};
use quaymaster_text::quote;
use tokio_util::sync::CancellationToken;

use super::explain;
use crate::run::recreate;
use crate::run::runner::Runner;

const READ_BACK: usize = 64 << 10;

impl Runner<'_> {
    pub(super) async fn run_compose(
        &mut self,
        host: &Connection,
        stack: &str,
        command: &Command,
        sidecar: Option<&Sidecar>,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<Option<String>> {
        let first_line = if resumed { 0 } else { self.operation.lines };
        let mut strict = command.clone();
        strict.must_succeed = true;
        let ran = match sidecar {
            Some(sidecar) => self.run_apart(host, strict, sidecar, resumed, cancel).await,
            None => self.run_job(host, &strict, resumed, cancel).await,
        };
        let has_exited = self.operation.job.as_ref().is_some_and(|job| job.exit_code.is_some());
        match ran {
            Err(error) if error.code == Code::CommandFailed && error.changed != Changed::No && has_exited => {
                let (id, lines) = (self.operation.id.clone(), first_line..self.operation.lines);
                let pieces = self.engine.journal.read(move |tx| tx.output(&id, lines, true, READ_BACK)).await?;
                let output: String = pieces.into_iter().map(|piece| piece.text).collect();
                let error = explain::failure(host, stack, &output, &self.engine.exit).await.changed(Changed::Yes);
                if command.must_succeed { Err(error) } else { Ok(Some(format!("Compose failed: {}", error.message))) }
            }
            other => other.map(|()| None),
        }
    }

    /// The job only watches a container in which the command runs. If the job dies with Quaymaster's own
    /// container, another takes up the watch.
    async fn run_apart(
        &mut self,
        host: &Connection,
        command: Command,
        sidecar: &Sidecar,
        resumed: bool,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let name = format!("quaymaster-{}-{}", self.operation.id, self.operation.position.map_or(0, |at| at.ordinal()));
        let options = quote::words(sidecar.options.iter().map(String::as_str));
        let script = quote::word(&(command.start.script() + &command.text)).into_owned();
        let start =
            format!("docker run --detach --name {name} --entrypoint sh {options} -c {script} >/dev/null || exit\n");
        let watch = format!("docker logs --follow {name}; exit \"$(docker wait {name} || echo 1)\"");
        let job = |text: String| Command::of_tool(command.start.clone(), text);
        let mut ran = self.run_job(host, &job(start + &watch), resumed, cancel).await;
        let was_killed = ran.as_ref().is_err_and(|error| matches!(error.code, Code::Interrupted | Code::CommandFailed));
        if resumed && was_killed {
            self.operation.job = None;
            ran = self.run_job(host, &job(watch), false, cancel).await;
        }
        let _ = recreate::remove(host, &name).await;
        ran
    }
}
