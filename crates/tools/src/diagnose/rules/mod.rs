//! The rules. Each is a function of the facts, and reads nothing itself.

mod accounts;
mod fix;
mod machine;
mod peers;
mod process;
mod stacks;
mod storage;

use std::collections::HashSet;

use quaymaster_model::ContainerId;

use super::facts::Facts;
use super::finding::{Cause, Finding, Weight};
use super::patient::Patient;
pub use fix::call;
pub use storage::{IS_DENIED, IS_OUT_OF_SPACE, is_unlimited};

type Rule = fn(&Facts, &Patient) -> Option<Finding>;

/// The first fault that is found in a container explains it. So a cause stands before what it can bring about.
const RULES: [Rule; 17] = [
    peers::dead_network_parent,
    process::taken_port,
    storage::empty_bind_source,
    process::bad_entrypoint,
    process::out_of_memory,
    storage::out_of_space,
    storage::unwritable_volume,
    process::missing_check_program,
    peers::listens_on_loopback,
    peers::peer_on_other_network,
    peers::localhost_for_peer,
    peers::wrong_port_of_peer,
    peers::wrong_port_published,
    accounts::password_mismatch,
    process::missing_variable,
    process::bare_symptom,
    peers::nothing_behind_port,
];

pub fn apply(facts: &Facts) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        [machine::disks(facts), machine::units(facts), stacks::all(facts)].into_iter().flatten().collect();
    findings.extend(storage::unbounded_logs(facts));
    let mut explained: Vec<(&Patient, Finding)> = Vec::new();
    for patient in &facts.patients {
        let (faults, warnings): (Vec<_>, Vec<_>) =
            RULES.iter().filter_map(|rule| rule(facts, patient)).partition(|it| it.weight == Weight::Fault);
        let fault = faults.into_iter().next();
        if fault.as_ref().is_none_or(|fault| fault.cause >= Cause::StartFailed) {
            findings.extend(warnings);
        }
        explained.extend(fault.map(|fault| (patient, with_symptom(fault, patient))));
    }
    // A parent that is merely stopped is told of once, by the child that it has cut off.
    let orphans = explained.iter().filter(|(_, it)| it.cause == Cause::DeadNetworkParent);
    let parents: HashSet<ContainerId> =
        orphans.filter_map(|(child, _)| Some(facts.topology.parent(&child.container)?.id.clone())).collect();
    explained.retain(|(patient, it)| it.cause != Cause::NotRunning || !parents.contains(&patient.container.id));
    let broken: HashSet<&ContainerId> = explained.iter().map(|(patient, _)| &patient.container.id).collect();
    for (patient, mut finding) in explained {
        let mut behind: Vec<&ContainerId> = facts.links.behind(&patient.container.id).into_iter().collect();
        behind.retain(|id| broken.contains(id));
        finding.depth = behind.len();
        if finding.cause >= Cause::StartFailed
            && let Some(cause) = behind.first().and_then(|id| facts.topology.inspected.get(*id))
        {
            finding.problem += &format!(" It needs {}: mend that first.", cause.name());
        }
        findings.push(finding);
    }
    findings
}

fn with_symptom(mut fault: Finding, patient: &Patient) -> Finding {
    if let Some(symptom) = patient.symptom.filter(|_| fault.cause < Cause::StartFailed) {
        let last_error = patient.last_error().filter(|error| !fault.evidence.iter().any(|line| line == error));
        let last_error = last_error.filter(|_| patient.is_dying());
        fault.evidence.extend([symptom.to_string()].into_iter().chain(last_error.map(str::to_owned)));
    }
    fault
}
