//! The plan that takes a plan's file changes back. It is made when it is wanted, so contents are stored once.

use quaymaster_text::dotenv;
use quaymaster_text::edit::diff;

use super::original::needs_root_to_read;
use super::{Change, FileChange, FileCondition, Kind, Links, MOST_BYTES, Planner};
use crate::context::Server;
use crate::place::User;
use crate::plan::{Condition, Subject};
use crate::{Code, Error, Host, OperationId, Plan, Result};

/// Fails with `changed_since` unless the files are as operation `id` left them.
pub async fn reverse(server: &dyn Server, id: &OperationId, plan: &Plan, leaves: &[FileCondition]) -> Result<Plan> {
    let last = plan.file_changes().next_back().ok_or_else(|| Error::internal("a plan to reverse changes no files"))?;
    let (host, place) = (server.host(&plan.host)?, &last.place);
    let fence = server.fence(&plan.host, place).await?;
    let fence = if matches!(plan.subject, Subject::Stack(_)) { fence.for_stacks() } else { fence };
    // The settings may have changed since.
    for change in plan.file_changes().filter(|change| !change.is_for_parent()) {
        fence.check_reach(&change.path)?;
        if let Change::Move { from, .. } = &change.change {
            fence.check_reach(from)?;
        }
    }
    // An undo takes no container, so nothing has inspected it yet.
    match &place.container {
        Some(container) => drop(host.container_by_id(&container.id).await?),
        None => host.learn_secrets().await,
    }
    for condition in leaves {
        if let Some(difference) = condition.difference(host).await? {
            return Err(Error::changed_since(id, &difference));
        }
    }
    let mut planner = Planner::new(host, place, &fence);
    for change in plan.file_changes().rev() {
        take_back(&mut planner, change).await?;
    }
    let summary = match plan.summary.strip_prefix("Undo: ") {
        Some(first) => first.to_owned(),
        None => format!("Undo: {}", plan.summary),
    };
    let (subject, stack) = (plan.subject.clone(), plan.stack.clone());
    let reversed = Plan { summary, subject, stack, undoes: Some(id.clone()), ..planner.finish(String::new(), "") };
    let contents = reversed.file_changes().filter(|_| place.user == User::Docker).flat_map(FileChange::contents);
    host.compose().learn(contents.flat_map(|bytes| dotenv::secrets(&String::from_utf8_lossy(bytes))).collect());
    for condition in &reversed.preconditions {
        if let Some(difference) = condition.difference(server, host.name()).await? {
            let error = Error::changed_since(id, &difference);
            return Err(match since(server, host, &reversed, condition).await {
                Some(diff) => error.with("diff", diff),
                None => error,
            });
        }
    }
    Ok(reversed)
}

async fn take_back(planner: &mut Planner<'_>, done: &FileChange) -> Result<()> {
    let (at, files) = (done.path.as_str(), planner.host.files(planner.place, None));
    let replaced = match &done.change {
        Change::Write { before, after } => {
            // Whoever approved a protected file's copy must approve its loss too.
            if planner.fence.is_protected(at) {
                planner.warn(format!("changes the protected file {at}"));
            }
            planner.push(at, Change::Write { before: after.clone(), after: before.clone() });
            None
        }
        Change::Move { from, kind, replaces } => {
            planner.make_parents(&files.locate(from, Links::Keep).await?.missing_parents);
            planner.note_volumes(at).await;
            planner.leaves(from, files.tree(at, &|_| false).await?.digest);
            planner.push(from, Change::Move { from: at.to_owned(), kind: *kind, replaces: None });
            replaces.as_ref()
        }
        // The source may be gone by now, so a copy is deleted with the same care as anything else.
        Change::Copy { replaces, .. } => {
            let gone = || Error::new(Code::ChangedSince, format!("{at} no longer exists."), "Nothing needs doing.");
            let kind = files.locate(at, Links::Keep).await?.kind().ok_or_else(gone)?;
            let removal = planner.loss(at, kind).await?;
            planner.push(at, Change::Delete(removal));
            replaces.as_ref()
        }
        Change::Delete(removal) => Some(removal),
        Change::Restore(removal) => {
            planner.note_volumes(at).await;
            planner.push(at, Change::Delete(removal.clone()));
            None
        }
        &Change::Mkdir { is_parent } => {
            planner.push(at, Change::Rmdir { is_parent });
            None
        }
        &Change::Rmdir { is_parent } => {
            planner.push(at, Change::Mkdir { is_parent });
            None
        }
        &Change::Chmod { from, to } => {
            planner.push(at, Change::Chmod { from: to, to: from });
            None
        }
    };
    if let Some(removal) = replaced {
        planner.make_parents(&files.locate(at, Links::Keep).await?.missing_parents);
        planner.push(at, Change::Restore(removal.clone()));
    }
    Ok(())
}

/// What others have done to a file that was written, if it may be shown.
async fn since(server: &dyn Server, host: &dyn Host, reversed: &Plan, failed: &Condition) -> Option<String> {
    let Condition::File(FileCondition { place, path, .. }) = failed else { return None };
    let left = reversed.file_changes().find_map(|step| match &step.change {
        Change::Write { before: Some(left), .. } if step.path == *path && !left.is_hidden => Some(left),
        _ => None,
    })?;
    let now = host.files(place, None).read(path, MOST_BYTES).await.ok()?;
    let is_same_file = now.path == *path && now.kind == Some(Kind::File) && !now.is_cut;
    (is_same_file && !needs_root_to_read(host, place, path).await)
        .then(|| diff(&left.bytes, &now.bytes, &server.masker()))
}
