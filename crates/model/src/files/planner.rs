//! Collects file changes in one place, and derives the rest of their plan.

use super::change::Inside;
use super::{Change, Expected, FileChange, FileCondition, Hash, path};
use crate::fence::Fence;
use crate::place::Place;
use crate::plan::{Action, Condition, Hazard, Step, Subject, Undo};
use crate::{Code, Error, Host, Plan, Result};

pub struct Planner<'a> {
    pub(super) host: &'a dyn Host,
    pub(super) place: &'a Place,
    pub(super) fence: &'a Fence,
    steps: Vec<(FileChange, Vec<Hazard>)>,
    /// For the next step.
    pub(super) hazards: Vec<Hazard>,
    pub(super) volumes: Vec<super::Volume>,
    leaves: Vec<FileCondition>,
    notes: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(host: &'a dyn Host, place: &'a Place, fence: &'a Fence) -> Self {
        let (steps, hazards, volumes, leaves, notes) = Default::default();
        Self { host, place, fence, steps, hazards, volumes, leaves, notes }
    }

    /// Refuses a path that no file tool may change.
    pub fn admit(&self, resolved: &str) -> Result<()> {
        self.fence.check(resolved)?;
        self.admit_tree(resolved)
    }

    /// Like `admit`, for a caller that sees to protected names itself.
    pub fn admit_tree(&self, resolved: &str) -> Result<()> {
        check_tree(self.fence, resolved)
    }

    pub fn make_parents(&mut self, missing: &[String]) {
        for folder in missing {
            self.steps.push((self.change(folder, Change::Mkdir { is_parent: true }), Vec::new()));
        }
    }

    pub fn push(&mut self, path: &str, change: Change) {
        let change = FileChange { volumes: std::mem::take(&mut self.volumes), ..self.change(path, change) };
        self.steps.push((change, std::mem::take(&mut self.hazards)));
    }

    /// Makes the next step need a person.
    pub fn warn(&mut self, hazard: String) {
        self.hazards.push(Hazard::Other(hazard));
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Says what a move or a copy leaves at a path, so that undo can tell whether it has changed since.
    pub fn leaves(&mut self, path: &str, digest: Hash) {
        let expected = Expected::Tree(digest);
        self.leaves.push(FileCondition { place: self.place.clone(), path: path.to_owned(), expected });
    }

    /// `folder` is what operations take turns on, and what a person's yes can be extended to.
    pub fn finish(self, summary: String, folder: &str) -> Plan {
        let container = self.place.container_name().map(str::to_owned);
        let subject = Subject::Folder { container, path: folder.to_owned() };
        let undo = if self.steps.iter().any(|(change, _)| change.is_final()) {
            Undo::Impossible("no copy of what it removes is kept".to_owned())
        } else {
            Undo::Reverse { leaves: self.leaves.clone() }
        };
        let mut plan = Plan::new(self.host.name(), subject, format!("{summary}{}", Inside(self.place)), undo);
        let mut conditions: Vec<FileCondition> = Vec::new();
        for condition in self.steps.iter().flat_map(|(change, _)| change.conditions()) {
            // A later step finds a path as an earlier one has left it.
            if conditions.iter().all(|earlier| earlier.path != condition.path) {
                conditions.push(condition);
            }
        }
        plan.preconditions = conditions.into_iter().map(Condition::File).collect();
        let parents =
            self.steps.iter().rev().filter(|(made, _)| matches!(made.change, Change::Mkdir { is_parent: true }));
        let removals = parents.map(|(made, _)| self.change(&made.path, Change::Rmdir { is_parent: true }));
        plan.on_failure = removals.map(|change| Action::File(change).into()).collect();
        plan.steps =
            self.steps.into_iter().map(|(change, hazards)| Step { action: Action::File(change), hazards }).collect();
        plan.notes = self.notes;
        plan
    }

    fn change(&self, path: &str, change: Change) -> FileChange {
        FileChange { place: self.place.clone(), path: path.to_owned(), change, volumes: Vec::new() }
    }
}

/// Refuses a path that is, or holds, something out of the file tools' reach.
pub fn check_tree(fence: &Fence, resolved: &str) -> Result<()> {
    fence.check_reach(resolved)?;
    if fence.holds_own(resolved) {
        let message = format!("{resolved} holds Quaymaster's own settings or state.");
        return Err(Error::new(Code::Protected, message, "Name something else inside it."));
    }
    refuse_kernel_files(resolved)
}

/// Writing there acts on the kernel or a device, which putting the old bytes back does not undo.
pub(super) fn refuse_kernel_files(resolved: &str) -> Result<()> {
    match ["/proc", "/sys", "/dev"].into_iter().find(|folder| path::is_within(resolved, folder)) {
        Some(folder) => Err(Error::new(
            Code::Protected,
            format!("{resolved} is in {folder}, which file tools leave alone."),
            "Use execute_command.",
        )),
        None => Ok(()),
    }
}
