//! Decides what a plan needs before it may run. The strictest rule wins.

use quaymaster_model::command::Origin;
use quaymaster_model::dockhand::DockhandStep;
use quaymaster_model::operation::{Approval, Need};
use quaymaster_model::plan::{Action, Hazard, Mode, Resource, ResourceKind, Risk};
use quaymaster_model::{Code, Error, Plan, Result};
use quaymaster_text::shell;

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
    /// It only reads, or stops a read.
    pub is_harmless: bool,
    /// `auto` treats it as `ask` does.
    pub needs_care: bool,
}

/// What is refused whoever approves it.
pub fn permit(plan: &Plan, mode: Mode, protected: &Protected) -> Result<()> {
    if mode == Mode::ReadOnly {
        let message = format!("{} is read-only, so this is refused: {}.", plan.host, plan.summary);
        return Err(Error::new(Code::ReadOnly, message, "Tell the user. Only they can change the approval mode."));
    }
    let volumes = plan.file_changes().flat_map(|change| &change.volumes).map(|volume| Hazard::Removes {
        resource: Resource::Volume(volume.name.clone()),
        stack: volume.stack.clone(),
        bytes: None,
    });
    match plan.hazards().cloned().chain(volumes).find_map(|hazard| protection(&hazard, protected)) {
        Some(what) => {
            let message = format!("The settings protect {what}, so this is refused: {}.", plan.summary);
            Err(Error::new(Code::Protected, message, "Tell the user. Only they can lift the protection."))
        }
        None => Ok(()),
    }
}

pub fn protection(hazard: &Hazard, protected: &Protected) -> Option<String> {
    let (resource, stack) = match hazard {
        Hazard::Removes { resource, stack, .. } => (resource, stack),
        Hazard::RemovesUnnamed(kind) => {
            let own_kind = match kind {
                ResourceKind::Container => protected.containers.first(),
                ResourceKind::Volume => protected.volumes.first(),
                ResourceKind::Stack => None,
            };
            return own_kind
                .or(protected.stacks.first())
                .map(|name| format!("{name}, and there is no telling what the command removes"));
        }
        Hazard::Deletes { .. } | Hazard::Other(_) => return None,
    };
    let lists = |names: &[String], name: &str| names.iter().any(|listed| listed.trim().eq_ignore_ascii_case(name));
    let is_named = match resource {
        Resource::Container(name) => lists(&protected.containers, name),
        Resource::Volume(name) => lists(&protected.volumes, name),
        Resource::Stack(name) => lists(&protected.stacks, name),
    };
    let by_stack = stack.as_ref().filter(|stack| lists(&protected.stacks, stack)).map(|stack| format!("stack {stack}"));
    is_named.then(|| resource.to_string()).or(by_stack)
}

/// Root, and the caller's own shell text, unless the settings allow that very command.
pub fn needs_care(plan: &Plan, allowed: &[String]) -> bool {
    plan.needs_root()
        || plan.all_steps().any(|step| match &step.action {
            Action::Run(command) => command.origin() == Origin::Caller && !shell::is_allowed(&command.text, allowed),
            Action::Input { .. } | Action::Dockhand(DockhandStep::Type { .. }) => true,
            _ => false,
        })
}

pub fn rule(mode: Mode, risk: Risk, circumstances: Circumstances) -> Ruling {
    let mode = if mode == Mode::Auto && circumstances.needs_care { Mode::Ask } else { mode };
    match (mode, risk) {
        _ if circumstances.is_harmless => Ruling::Run(Approval::Needless),
        (Mode::Off, _) | (Mode::Auto, Risk::Ordinary) => Ruling::Run(Approval::Policy),
        (_, Risk::Destructive) => Ruling::Wait(Need::Person),
        (Mode::Ask, _) if circumstances.stops_own_work => Ruling::Run(Approval::Policy),
        _ if circumstances.granted => Ruling::Run(Approval::Grant),
        (Mode::Ask, _) if !circumstances.client_can_ask => Ruling::Wait(Need::Confirm),
        _ => Ruling::Wait(Need::Person),
    }
}
