//! `quaymaster approve` and `quaymaster deny`.

use std::process::ExitCode;
use std::sync::Arc;

use quaymaster_engine::{Answerer, Decision, Engine, Verdict};
use quaymaster_model::{Code, Error, OperationId, Result};

use super::terminal::{self, Format, Shell};

pub async fn approve(engine: &Arc<Engine>, id: Option<OperationId>) -> Result<ExitCode> {
    require_person()?;
    let pending = engine.pending(id.as_ref()).await?;
    if pending.is_empty() {
        return Ok(terminal::print("No plan is waiting."));
    }
    let mut code = ExitCode::SUCCESS;
    for plan in pending {
        let said = terminal::prompt(&plan.question, "[n] deny, [Enter] leave it waiting").await;
        let verdict = match terminal::decision(&said) {
            Decision::Yes => Verdict::Approve,
            Decision::YesForAnHour => Verdict::ApproveForAnHour,
            Decision::No if matches!(said.as_str(), "n" | "no") => Verdict::Deny,
            Decision::No => continue,
        };
        if answer(engine, &plan.id, verdict).await != ExitCode::SUCCESS {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

pub async fn deny(engine: &Arc<Engine>, id: &OperationId) -> Result<ExitCode> {
    require_person()?;
    Ok(answer(engine, id, Verdict::Deny).await)
}

async fn answer(engine: &Arc<Engine>, id: &OperationId, verdict: Verdict) -> ExitCode {
    let reply = engine.answer(id, &Answerer::Terminal(terminal::user()), verdict, &Shell::new(false)).await;
    Format::default().show(&reply)
}

fn require_person() -> Result<()> {
    if terminal::has_person() {
        return Ok(());
    }
    let message = "Only a person at a terminal can answer a plan.";
    Err(Error::new(Code::NotApproved, message, "Ask the user to run this in their own terminal."))
}
