use jiff::Timestamp;
use quaymaster_model::context::Watch;
use quaymaster_model::operation::{Operation, OperationFilter, State};
use quaymaster_model::plan::{Action, Step, Subject, Undo};
use quaymaster_model::{OperationId, Plan};
use quaymaster_text::shell::{self, Verdict};

use super::hazards::hazards;
use super::run::check;
use crate::operations::{CancelOperation, page};
use crate::prelude::*;
use crate::time::seconds_since;

/// Half of what a pipe holds, so that it is taken whole even before the process reads.
const LONGEST_INPUT: usize = 32_000;
const MOST_LISTED: u32 = 1000;

/// A process's state and new output, or a page of its output. Can wait for it to end.
#[derive(Deserialize, JsonSchema)]
pub struct CheckProcess {
    process_id: OperationId,
    #[serde(default)]
    wait_seconds: u32,
    /// The first line, from 0.
    offset: Option<u32>,
    limit: Option<u32>,
}

tool!(CheckProcess, "check_process", Read, Server, [Sandbox]);

impl CheckProcess {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let watch = Watch { page: page(self.offset, self.limit), ..Watch::seconds(self.wait_seconds) };
        cx.server.report(&self.process_id, watch).await
    }
}

/// Type into a running command, and get what it prints next.
#[derive(Deserialize, JsonSchema)]
pub struct SendInput {
    /// Its operation id.
    process_id: OperationId,
    input: String,
    #[serde(default = "yes")]
    auto_newline: bool,
    /// Then end its input.
    #[serde(default)]
    eof: bool,
}

fn yes() -> bool {
    true
}

tool!(SendInput, "send_input", Destructive, Server, [Core, Sandbox, Server], OPEN_WORLD);

impl SendInput {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        check(&self.input, "input", LONGEST_INPUT)?;
        let operation = cx.server.operation(&self.process_id).await?;
        let process = operation.id;
        let Some(job) = operation.job.filter(|_| operation.is_process && operation.state == State::Running) else {
            let message = format!("{process} is not a running command; its state is {}.", operation.state);
            return Err(Error::new(Code::Conflict, message, "get_operation gives its result."));
        };
        // This also proves that the host of that name is the one that it runs on.
        cx.server.plan_of(&process).await?;
        let mut text = self.input;
        if self.auto_newline && !text.ends_with('\n') && !(text.is_empty() && self.eof) {
            text.push('\n');
        }
        // The process may be a shell or a database prompt.
        let dangers = if let Verdict::Destructive(dangers) = shell::judge(&text, &[]) { dangers } else { Vec::new() };
        let hazards = hazards(dangers, cx.server.host(&operation.host)?).await;
        let summary = format!("Send input to {process} ({})", operation.summary);
        let undo = Undo::impossible("input cannot be taken back");
        let plan = Plan::new(&operation.host, Subject::Process(process.clone()), summary, undo);
        let action = Action::Input { process, place: job.place, job: job.name, text, then_close: self.eof };
        Ok(plan.with(Step { action, hazards }))
    }
}

/// List a host's background jobs, check one, read its output, cancel it, or clean up those that have ended.
#[derive(Deserialize, JsonSchema)]
pub struct ServerJob {
    action: JobAction,
    id: Option<OperationId>,
    /// For output: the first line, from 0.
    offset: Option<u32>,
    limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JobAction {
    List,
    Check,
    Output,
    Cancel,
    Clean,
}

impl Tool for ServerJob {
    const NAME: &'static str = "server_job";
    const EFFECT: Effect = Effect::Change;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let id = self.id.clone().filter(|id| !id.as_str().is_empty());
        let named = || id.clone().ok_or_else(|| Error::argument("`id` is missing.", "action=list shows the ids."));
        match self.action {
            JobAction::Check => Ok(cx.server.report(&named()?, Watch::default()).await?.into()),
            JobAction::Output => {
                let watch = Watch { page: page(self.offset.or(Some(0)), self.limit), ..Watch::default() };
                Ok(cx.server.report(&named()?, watch).await?.into())
            }
            JobAction::Cancel => CancelOperation { id: named()? }.call(cx).await,
            JobAction::List => Ok(Answer::table("jobs", jobs(cx).await?.iter().map(row).collect::<Vec<_>>())
                .rest("Clean up the ended ones.")
                .into()),
            JobAction::Clean => {
                let ended = jobs(cx)
                    .await?
                    .into_iter()
                    .filter(|job| job.state.is_final() && id.as_ref().is_none_or(|id| *id == job.id));
                let ended: Vec<OperationId> = ended.map(|job| job.id).collect();
                if ended.is_empty() {
                    return Ok(Answer::new(json!({ "note": "No job that has ended is left to clean." })).into());
                }
                let undo = Undo::impossible("the output is not kept");
                let plan = Plan::new(cx.host()?.name(), Subject::Host, "Clean up jobs that have ended", undo);
                Ok(plan.with(Action::Forget(ended)).into())
            }
        }
    }
}

async fn jobs(cx: &Context<'_>) -> Result<Vec<Operation>> {
    let host = cx.host()?.name();
    let mut jobs = cx.server.operations(OperationFilter { limit: MOST_LISTED, ..Default::default() }).await?;
    jobs.retain(|operation| {
        operation.is_process && operation.job.is_some() && !operation.is_forgotten && operation.host == *host
    });
    jobs.sort_by_key(|job| job.state.is_final());
    Ok(jobs)
}

fn row(job: &Operation) -> Value {
    json!({
        "id": job.id,
        "state": if job.state == State::Succeeded { "ended".to_owned() } else { job.state.to_string() },
        "exit_code": job.job.as_ref().and_then(|job| job.exit_code),
        "age_seconds": seconds_since(job.created, Timestamp::now()),
        "lines": job.lines,
        "action": job.summary,
    })
}
