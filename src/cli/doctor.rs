//! `quaymaster doctor`.

use std::process::ExitCode;
use std::sync::Arc;

use futures_util::future::join_all;
use quaymaster_engine::{Engine, Kind};
use quaymaster_model::answer::LARGE_BUDGET;
use quaymaster_model::tool::Arguments;
use quaymaster_model::{Answer, HostName};
use serde_json::{Value, json};

use super::call::call;
use super::terminal::Format;

struct Check {
    subject: String,
    /// What is well, or what is wrong and how to mend it.
    finding: Result<String, String>,
}

pub async fn run(engine: &Arc<Engine>) -> ExitCode {
    let settings = engine.settings();
    let file = settings.file.as_ref().map_or("no file".to_owned(), |file| file.display().to_string());
    let summary = format!("{file}; approval {}; {} tools listed", settings.mode, engine.listed_tools().count());
    let state = engine.check_state().await.map(|()| settings.state_dir.display().to_string());
    let mut checks = vec![
        Check { subject: "settings".to_owned(), finding: Ok(summary) },
        Check { subject: "state".to_owned(), finding: state.map_err(|error| error.to_string()) },
    ];
    checks.extend(join_all(settings.hosts.iter().map(|host| check_host(engine, &host.name))).await);
    if settings.dockhand.is_some() {
        let said = Value::from(call(engine, "self_check", Arguments::new(), false).await.data().clone());
        let finding = match text(&said, "/dockhand/problem") {
            "" => Ok(format!("{} lets Quaymaster in", text(&said, "/dockhand/address"))),
            problem => Err(problem.to_owned()),
        };
        checks.push(Check { subject: "dockhand".to_owned(), finding });
    }

    let rows = checks.iter().map(|check| {
        let (Ok(detail) | Err(detail)) = &check.finding;
        json!({ "check": check.subject, "result": if check.finding.is_ok() { "ok" } else { "FAILED" }, "detail": detail })
    });
    let table = Answer::table("checks", rows.collect::<Vec<_>>()).budget(10 * LARGE_BUDGET);
    let shown = Format::default().show(&engine.exit().reply(Ok(table)));
    if checks.iter().all(|check| check.finding.is_ok()) { shown } else { ExitCode::FAILURE }
}

async fn check_host(engine: &Arc<Engine>, name: &HostName) -> Check {
    let arguments = Arguments::from_iter([("host".to_owned(), name.as_str().into())]);
    let reply = call(engine, "get_system_info", arguments, false).await;
    let data = Value::from(reply.data().clone());
    let finding = match reply.kind() {
        Kind::Failure => Err(format!("{} {}", text(&data, "/message"), text(&data, "/next"))),
        _ => judge_host(&data),
    };
    Check { subject: format!("host {name}"), finding }
}

/// A host needs no Docker, but a shell that should work must.
fn judge_host(info: &Value) -> Result<String, String> {
    let text = |pointer| text(info, pointer);
    let docker = match text("/docker/problem") {
        "" => {
            format!("Docker {} (API {}) at {}", text("/docker/version"), text("/docker/api"), text("/docker/address"))
        }
        problem => format!("Docker tools will not work: {problem}"),
    };
    match (text("/login"), text("/shell_problem")) {
        ("", "") => Ok(format!("{docker}; no shell on the host itself")),
        (login, "") if info.pointer("/docker/problem").is_some() => Ok(format!("Shell as {login}. {docker}")),
        (login, "") => Ok(format!("{docker}; shell as {login}")),
        (_, problem) => Err(format!("{docker}, but: {problem}")),
    }
}

fn text<'a>(data: &'a Value, pointer: &str) -> &'a str {
    data.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}
