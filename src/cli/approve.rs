//! `quaymaster approve` and `quaymaster deny`.

use std::process::ExitCode;
use std::sync::Arc;

use quaymaster_engine::{Answerer, Decision, Engine, Verdict};
use quaymaster_model::{Code, Error, OperationId};

use super::terminal::{self, Format, Shell};

pub async fn approve(engine: &Arc<Engine>, id: Option<OperationId>) -> ExitCode {
    let pending = if terminal::has_person() { engine.pending(id.as_ref()).await } else { Err(no_person()) };
    let pending = match pending {
        Ok(pending) if pending.is_empty() => return terminal::print("No plan is waiting."),
        Ok(pending) => pending,
        Err(error) => return Format::default().show(&engine.exit().reply(Err(error))),
    };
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
    code
}

pub async fn deny(engine: &Arc<Engine>, id: &OperationId) -> ExitCode {
    if !terminal::has_person() {
        return Format::default().show(&engine.exit().reply(Err(no_person())));
    }
    answer(engine, id, Verdict::Deny).await
}

async fn answer(engine: &Arc<Engine>, id: &OperationId, verdict: Verdict) -> ExitCode {
    let reply = engine.answer(id, &Answerer::Terminal(terminal::user()), verdict, &Shell::new(false)).await;
    Format::default().show(&reply)
}

fn no_person() -> Error {
    Error::new(
        Code::NotApproved,
        "Only a person at a terminal can answer a plan.",
        "Ask the user to run this in their own terminal.",
    )
}
