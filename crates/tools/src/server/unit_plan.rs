//! The plan for a change to one unit, and its undo.

use quaymaster_model::Plan;
use quaymaster_model::plan::{Action, Condition, Hazard, Subject, Undo};
use quaymaster_model::system::{Unit, UnitState};
use quaymaster_text::quote;

use super::as_root;
use super::service::Verb;
use crate::prelude::*;

pub const STALE: &str = "Its file has changed since systemd read it: action=daemon-reload takes that up.";

/// Starting one of these, as a target or as `systemd-NAME.service`, takes the host down.
const TAKE_DOWN: &[&str] = &[
    "reboot",
    "soft-reboot",
    "poweroff",
    "halt",
    "kexec",
    "exit",
    "shutdown",
    "final",
    "umount",
    "rescue",
    "emergency",
    "suspend",
    "hibernate",
    "hybrid-sleep",
    "suspend-then-hibernate",
    "factory-reset",
];
/// Without one of these, there may be no way in to undo anything.
const WAYS_IN: &[&str] = &[
    "ssh",
    "sshd",
    "dropbear",
    "network",
    "networking",
    "NetworkManager",
    "systemd-networkd",
    "tailscaled",
    "wg-quick",
    "dbus",
    "basic",
    "sysinit",
];

pub fn outcome(host: &dyn Host, unit: &Unit, verb: Verb) -> Result<Outcome> {
    let (name, state) = (&unit.name, result_of(verb));
    if !matches!(verb, Verb::Restart | Verb::Reload) && unit.is(state) {
        return Ok(Answer::new(json!({ "result": format!("{name} is {} already", unit.standing(state)) })).into());
    }
    check_possible(unit, verb)?;
    let opposite = match verb {
        Verb::Start | Verb::Restart if unit.is_one_off => Err("it runs once, and what it does is not known"),
        Verb::Start | Verb::Restart if unit.is(UnitState::Stopped) => Ok(Verb::Stop),
        Verb::Stop => Ok(Verb::Start),
        Verb::Enable => Ok(Verb::Disable),
        Verb::Disable => Ok(Verb::Enable),
        _ => Err("it leaves nothing to put back"),
    };
    let mut change = plan(host, unit, verb);
    change.undo = match opposite {
        Ok(opposite) => {
            change.preconditions.extend(unit.is(result_of(opposite)).then(|| is(unit, result_of(opposite))));
            Undo::By(Box::new(Plan { preconditions: vec![is(unit, state)], ..plan(host, unit, opposite) }))
        }
        Err(reason) => Undo::impossible(reason),
    };
    change.notes.extend(unit.is_stale.then(|| STALE.to_owned()));
    Ok(change.into())
}

fn result_of(verb: Verb) -> UnitState {
    match verb {
        Verb::Stop => UnitState::Stopped,
        Verb::Enable => UnitState::Enabled,
        Verb::Disable => UnitState::Disabled,
        _ => UnitState::Active,
    }
}

fn is(unit: &Unit, state: UnitState) -> Condition {
    Condition::Unit { name: unit.name.clone(), state }
}

fn check_possible(unit: &Unit, verb: Verb) -> Result<()> {
    let (why, next) = match verb {
        Verb::Stop => return Ok(()),
        _ if unit.load == "masked" => ("is masked", "Find out why; `systemctl unmask` through server_run lifts it."),
        Verb::Reload if !unit.can_reload => ("has no way to reload", "Use action=restart."),
        Verb::Reload if !unit.is(UnitState::Active) => ("is not active", "Use action=start."),
        Verb::Enable | Verb::Disable if matches!(unit.file_state.as_str(), "static" | "transient" | "") => {
            ("has no [Install] section", "Enable or disable the timer, socket or unit that starts it.")
        }
        _ => return Ok(()),
    };
    Err(Error::new(Code::Conflict, format!("{} {why}.", unit.name), next))
}

fn plan(host: &dyn Host, unit: &Unit, verb: Verb) -> Plan {
    let (name, word, state) = (&unit.name, quote::word(unit.name.as_str()), result_of(verb));
    let mut summary = format!("{verb} {name}");
    summary[..1].make_ascii_uppercase();
    let mut plan = Plan::new(host.name(), Subject::Unit(name.clone()), summary, Undo::not_planned());
    let mut step = as_root(format!("systemctl --no-ask-password {verb} {word}"));

    let stem = name.as_str().split(['.', '@']).next().unwrap_or_default();
    let is_off = matches!(verb, Verb::Stop | Verb::Disable);
    if is_off && WAYS_IN.contains(&stem) {
        step.hazards.push(Hazard::Other("may cut off all access to the host".to_owned()));
    } else if !is_off && TAKE_DOWN.contains(&stem.trim_start_matches("systemd-")) {
        step.hazards.push(Hazard::Other("takes the host down".to_owned()));
    }
    plan.steps.push(step);
    plan.check.push(Action::AwaitUnit { name: name.clone(), state }.into());
    if state == UnitState::Active {
        // The last words of a program that has just ended may not be stored yet.
        plan.on_failure.push(as_root(format!("journalctl --sync; journalctl --no-pager -q -o cat -n 15 -u {word}")));
    }
    if matches!(verb, Verb::Stop | Verb::Restart) && matches!(stem, "docker" | "containerd") {
        plan.notes.push("Containers stop with it, unless the daemon has live-restore.".to_owned());
    }
    match verb {
        Verb::Stop if !unit.triggers.is_empty() => plan.notes.push(format!("{} can start it again.", unit.triggers)),
        Verb::Enable | Verb::Disable => plan.notes.push("This takes effect at the next boot, not now.".to_owned()),
        _ => {}
    }
    plan
}
