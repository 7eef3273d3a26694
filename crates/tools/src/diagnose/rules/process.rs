//! Why a container's process does not start, or does not last.

use std::sync::LazyLock;

use quaymaster_model::docker::{ContainerState, STACK_LABEL};
use quaymaster_model::files::path;
use quaymaster_model::stacks::{DEPENDS_LABEL, dependencies};
use quaymaster_model::system::Protocol;
use quaymaster_text::{quote, terminal, units};
use regex::Regex;

use crate::diagnose::facts::Facts;
use crate::diagnose::finding::{Cause, Finding};
use crate::diagnose::patient::{Patient, Symptom};
use crate::diagnose::program::{Flaw, Program, Use};
use crate::diagnose::scope::Scope;
use crate::prelude::*;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\b[A-Z]{3,}\b"));
static IS_WANTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)\b(un)?set\b|requir|missing|undefined|not defined|empty|KeyError|specif|provide|environ|\benv\b|variable|unbound|\bneed|mandatory|not present|not found",
    )
});
static LEADS_TO_OTHER_THING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(relation|table|column|index|class|module|file|function|symbol|constant)\W+$"));
const NOT_VARIABLES: [&str; 10] =
    ["ERROR", "FATAL", "WARN", "WARNING", "INFO", "CRITICAL", "PANIC", "DEBUG", "ENV", "UTC"];

pub fn taken_port(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let (port, holder) = patient.taken_port.as_ref()?;
    let problem = format!(
        "Port {}{} is taken by {holder}.",
        port.number,
        if port.protocol == Protocol::Udp { "/udp" } else { "" }
    );
    let fix = format!(
        "Stop that, then {}; or {}",
        facts.act(&patient.container, "start"),
        facts.reconfigure(&patient.container, "use another port")
    );
    Some(Finding::new(Cause::PortTaken, patient.name(), problem, fix))
}

/// A program further on in a script may never be run, so it counts only if the output names it.
fn flawed<'a>(
    facts: &Facts,
    programs: &'a [Program],
    is_named: impl Fn(&str) -> bool,
) -> Option<(&'a Program, Flaw<'a>)> {
    let counted = programs.iter().enumerate().filter(|(_, it)| it.is_first || is_named(&it.name));
    // A shell runs a script that has no first line by itself, and the kernel does not.
    counted
        .filter_map(|(at, it)| Some((at, it, it.flaw(&facts.architecture)?)))
        .find_map(|(at, it, flaw)| (at == 0 || !matches!(flaw, Flaw::NoFirstLine)).then_some((it, flaw)))
}

fn in_words(facts: &Facts, program: &Program, flaw: &Flaw<'_>) -> String {
    let name = &program.name;
    match flaw {
        Flaw::Absent => format!("{name} does not exist in the container."),
        Flaw::Folder => format!("{name} is a folder."),
        Flaw::NotExecutable(mode) => format!("{name} is not executable (mode {mode:04o})."),
        Flaw::WindowsLineEnds => format!("{name} has Windows (CRLF) line ends."),
        Flaw::Foreign(own) => {
            format!("{name} has the wrong architecture: it is built for {own}, and the host is {}.", facts.architecture)
        }
        Flaw::InterpreterAbsent(interpreter) => {
            format!("{name} needs {interpreter}, which does not exist in the container.")
        }
        Flaw::NoFirstLine => format!("{name} is no program: it has no #! line."),
    }
}

pub fn bad_entrypoint(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = &patient.container;
    let (program, flaw) =
        flawed(facts, &patient.programs, |name| patient.failure_with(|line| line.contains(name)).is_some())?;
    // An emulator may be running it, and then it fails for reasons of its own.
    let has_spoken = patient.log.last().is_some_and(|line| !line.contains("exec") && !line.contains(&program.name));
    if matches!(flaw, Flaw::Foreign(_)) && has_spoken {
        return None;
    }
    let inside = path::normal(container.text("/Config/WorkingDir").unwrap_or("/"), &program.name);
    let binds = patient.mounts.iter().filter(|mount| mount.is_bind);
    let on_host = binds
        .filter_map(|it| Some(path::normal(&it.host_path, path::below(&inside, &it.target)?)))
        .max_by_key(String::len);
    let mend = |call: String| format!("{call}, then {}", facts.act(container, "restart"));
    let fix = match (&flaw, on_host) {
        (Flaw::NotExecutable(_), Some(file)) if program.usage == Use::Executed => {
            mend(facts.call("file_chmod", json!({ "path": file, "mode": "0755" })))
        }
        (Flaw::WindowsLineEnds, Some(file)) => mend(
            facts.call("execute_command", json!({ "command": format!(r"sed -i 's/\r$//' {}", quote::path(&file)) })),
        ),
        (Flaw::Foreign(_), _) => {
            facts.reconfigure(container, &format!("use an image built for {}", facts.architecture))
        }
        _ => facts.reconfigure(container, "mend the command, or use an image in which it is mended"),
    };
    Some(Finding::new(Cause::BadEntrypoint, patient.name(), in_words(facts, program, &flaw), fix))
}

pub fn out_of_memory(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = patient.is_out_of_memory.then_some(&patient.container)?;
    let (problem, fix) = match container.number("/HostConfig/Memory").map(i64::unsigned_abs) {
        Some(limit) => {
            let raised = format!("{}m", (limit >> 20).max(3) * 2);
            let fix = match facts.service_of(container) {
                Some(_) => facts.reconfigure(container, &format!("raise the memory limit, say to {raised}")),
                None => facts.call("set_container_limits", json!({ "name": container.name(), "memory": raised })),
            };
            (format!("Killed for going over its memory limit of {}.", units::bytes(limit)), fix)
        }
        None => (
            "Killed as the host ran out of memory. It has no limit of its own.".to_owned(),
            format!("{} shows what uses the memory", facts.call("get_stats", json!({}))),
        ),
    };
    Some(
        Finding::new(Cause::OutOfMemory, patient.name(), problem, fix)
            .shown_by(["the engine records an out-of-memory kill"]),
    )
}

/// The log only points at a name. That it is blank or absent is read from the container.
pub fn missing_variable(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let container = patient.is_ailing().then_some(&patient.container)?;
    let closing = patient.closing_lines();
    let lacking = |line: &str| {
        let names: Vec<&str> = VARIABLE.find_iter(line).map(|name| name.as_str()).collect();
        let is_last_word = closing.first().is_some_and(|it| it == line) || closing.last().is_some_and(|it| it == line);
        let blank = names.iter().find(|name| container.variable(name) == Some(""));
        let is_plausible = |name: &str| {
            name.contains('_') || ["parameter", "variable", "KeyError"].iter().any(|word| line.contains(word))
        };
        let is_other = |name: &str| {
            let is_code = NOT_VARIABLES.contains(&name) || name.starts_with("ERR_") || name.ends_with("NOT_FOUND");
            is_code || line.split_once(name).is_some_and(|(before, _)| LEADS_TO_OTHER_THING.is_match(before))
        };
        let absent =
            names.iter().find(|name| container.variable(name).is_none() && is_plausible(name) && !is_other(name));
        match (blank, absent, IS_WANTED.is_match(line)) {
            (Some(name), _, is_wanted) if is_wanted || is_last_word => Some(((*name).to_owned(), "empty")),
            (_, Some(name), true) => Some(((*name).to_owned(), "not set")),
            _ => None,
        }
    };
    let mut lines = closing.iter().map(String::as_str).chain(patient.failures().take(8));
    let ((name, how), line) = lines.find_map(|line| Some((lacking(line)?, line)))?;
    let mut own_stack = facts.stacks.iter().filter(|it| container.label(STACK_LABEL) == Some(&it.name));
    if how == "empty" && own_stack.any(|stack| !stack.unset.is_empty()) {
        return None;
    }
    let fix = facts.reconfigure(container, &format!("set {name}"));
    Some(
        Finding::new(Cause::MissingVariable, patient.name(), format!("The variable {name} is {how}."), fix)
            .shown_by([line]),
    )
}

pub fn missing_check_program(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let output = patient.container.last_health_output().unwrap_or_default();
    let is_not_found = patient.container.list("/State/Health/Log").last().is_some_and(|it| it["ExitCode"] == 127);
    let (program, flaw) = flawed(facts, &patient.check_programs, |name| is_not_found || output.contains(name))?;
    let problem = format!("Its health check can never pass: {}", in_words(facts, program, &flaw));
    let fix = facts.reconfigure(&patient.container, "give the health check a program that the image has");
    Some(Finding::new(Cause::HealthCheckProgramMissing, patient.name(), problem, fix).shown_by(check_output(patient)))
}

fn check_output(patient: &Patient) -> Option<String> {
    let last = patient.container.list("/State/Health/Log").last()?;
    let output = patient
        .container
        .last_health_output()
        .map(|output| format!(": {}", terminal::plain(output)))
        .unwrap_or_default();
    Some(format!("the check exits with {}{output}", last["ExitCode"]))
}

/// For a container in which no cause was found.
pub fn bare_symptom(facts: &Facts, patient: &Patient) -> Option<Finding> {
    let (container, symptom) = (&patient.container, patient.symptom?);
    let logs = facts.call("get_logs", json!({ "name": patient.name() }));
    let (cause, fix) = match symptom {
        Symptom::StartFailed => (Cause::StartFailed, facts.reconfigure(container, "mend what the engine names")),
        Symptom::Looping { .. } => {
            (Cause::CrashLoop, format!("{logs} tells more; then {}", facts.reconfigure(container, "mend it")))
        }
        Symptom::Failed(_) => (Cause::Exited, format!("{logs} tells more; then {}", facts.act(container, "start"))),
        Symptom::Unhealthy => {
            (Cause::Unhealthy, format!("{logs} tells more; if it only hangs, {}", facts.act(container, "restart")))
        }
        Symptom::Stopped if has_done_its_job(facts, patient) => return None,
        Symptom::Stopped if container.state() == ContainerState::Paused => {
            (Cause::NotRunning, facts.act(container, "unpause"))
        }
        Symptom::Stopped => (Cause::NotRunning, facts.act(container, "start")),
    };
    let (problem, evidence) = match symptom {
        Symptom::Unhealthy => ("Its health check fails.".to_owned(), check_output(patient)),
        Symptom::Stopped => (
            format!("It is {}.", container.state()),
            container.exit_code().map(|code| format!("its last exit code was {code}")),
        ),
        _ => (format!("I{}.", &symptom.to_string()[1..]), patient.last_error().map(str::to_owned)),
    };
    Some(Finding::new(cause, patient.name(), problem, fix).shown_by(evidence))
}

fn has_done_its_job(facts: &Facts, patient: &Patient) -> bool {
    let container = &patient.container;
    let awaited = facts.service_of(container).map(|(_, service)| service);
    let is_awaited = |service: &&str| {
        let mut needed = facts.patients.iter().flat_map(|it| dependencies(it.container.label(DEPENDS_LABEL)));
        needed.any(|needed| needed.is_job && needed.service == *service)
    };
    let is_needed = facts.patients.iter().any(|it| facts.links.behind(&it.container.id).contains(&container.id));
    let is_one_off = !container.is_server()
        && !is_needed
        && !matches!(facts.scope, Scope::Containers(_))
        && facts.patients.iter().any(|it| it.container.is_alive());
    container.exit_code() == Some(0) && (awaited.as_ref().is_some_and(is_awaited) || is_one_off)
}
