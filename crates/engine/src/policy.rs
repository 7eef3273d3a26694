//! Decides what a plan needs before it may run. The strictest rule wins.

use quaymaster_model::operation::{Approval, Need};
use quaymaster_model::plan::{Hazard, Mode, Resource, Risk};
use quaymaster_model::{Code, Error, Plan, Result};

use crate::Protected;

#[derive(Debug, PartialEq, Eq)]
pub enum Ruling {
    Run(Approval),
    Wait(Need),
}

#[derive(Clone, Copy, Default)]
pub struct Circumstances {
    pub client_can_ask: bool,
    /// A person has extended a yes to this plan's subject.
    pub granted: bool,
    /// The plan only stops an operation that the same caller started.
    pub stops_own_work: bool,
}

/// What is refused whoever approves it.
pub fn permit(plan: &Plan, mode: Mode, protected: &Protected) -> Result<()> {
    if mode == Mode::ReadOnly {
        let message = format!("{} is read-only, so this is refused: {}.", plan.host, plan.summary);
        return Err(Error::new(Code::ReadOnly, message, "Tell the user. Only they can change the approval mode."));
    }
    match plan.hazards().find_map(|hazard| protection(hazard, protected)) {
        Some(what) => {
            let message = format!("The settings protect {what}, so this is refused: {}.", plan.summary);
            Err(Error::new(Code::Protected, message, "Tell the user. Only they can lift the protection."))
        }
        None => Ok(()),
    }
}

fn protection(hazard: &Hazard, protected: &Protected) -> Option<String> {
    let Hazard::Removes { resource, stack, .. } = hazard;
    let lists = |names: &[String], name: &str| names.iter().any(|listed| listed.trim().eq_ignore_ascii_case(name));
    let is_named = match resource {
        Resource::Container(name) => lists(&protected.containers, name),
        Resource::Volume(name) => lists(&protected.volumes, name),
    };
    let by_stack = stack.as_ref().filter(|stack| lists(&protected.stacks, stack)).map(|stack| format!("stack {stack}"));
    is_named.then(|| resource.to_string()).or(by_stack)
}

pub fn rule(mode: Mode, risk: Risk, circumstances: Circumstances) -> Ruling {
    match (mode, risk) {
        (Mode::Off, _) | (Mode::Auto, Risk::Ordinary) => Ruling::Run(Approval::Policy),
        (_, Risk::Destructive) => Ruling::Wait(Need::Person),
        (Mode::Ask, _) if circumstances.stops_own_work => Ruling::Run(Approval::Policy),
        _ if circumstances.granted => Ruling::Run(Approval::Grant),
        (Mode::Ask, _) if !circumstances.client_can_ask => Ruling::Wait(Need::Confirm),
        _ => Ruling::Wait(Need::Person),
    }
}
