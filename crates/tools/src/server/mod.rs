//! A server's services, journal, packages, processes and power, and its Docker CLI.

mod docker_cli;
mod journal;
mod packages;
mod power;
mod processes;
mod service;
mod unit_plan;

use quaymaster_model::command::{Command, Start};
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::{Action, Step};
use quaymaster_model::{Definition, Plan};

use crate::prelude::*;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<service::ServerService>(),
        Definition::of::<journal::ServerJournal>(),
        Definition::of::<packages::ServerPackages>(),
        Definition::of::<processes::ServerProcesses>(),
        Definition::of::<power::ServerPower>(),
        Definition::of::<docker_cli::DockerCli>(),
    ]
}

fn as_root(command: String) -> Step {
    Action::Run(Command::of_tool(Start::at(Place::host(User::Root)), command)).into()
}

/// Who looks at the host while a change is planned, which is before anyone has said yes to root.
fn planner<'a>(cx: &'a Context<'_>) -> &'a User {
    if cx.may_read_unasked { &cx.place.user } else { &User::Default }
}

/// For a read that needs approval, of a tool that can also change things.
fn ask_to_read(cx: &Context<'_>, call: String) -> Result<Outcome> {
    Ok(Plan::read_as_root(cx.host()?.name(), call, cx.place.clone()).into())
}
