//! Checks and carries out file steps in a container that can run no shell.

use quaymaster_model::files::{Change, FileChange};
use quaymaster_model::host::ByteStream;
use quaymaster_model::place::{Place, User};
use quaymaster_model::plan::Undo;
use quaymaster_model::{Error, Plan, Result};

use super::members::Owner;
use super::read::ArchiveFiles;
use super::route::{Route, route};
use crate::Connection;
use crate::files::shell::ShellFiles;

impl Connection {
    /// Refuses a plan whose file steps cannot be done in their container, and withdraws an undo that could not be.
    pub(in crate::files) async fn fit_without_shell(&self, place: &Place, plan: &mut Plan) -> Result<()> {
        let container = ArchiveFiles::new(self, place, None).await?.container;
        let mut can_undo = true;
        for step in plan.file_changes() {
            let is_taken_back_by_upload =
                matches!(step.change, Change::Write { before: Some(_), .. } | Change::Chmod { .. });
            can_undo &= !matches!(route(&container, step)?, Route::Upload) || is_taken_back_by_upload;
        }
        if !can_undo {
            let reason = format!("nothing can be removed from container {} in its present state", container.name());
            plan.undo = Undo::Impossible(reason);
        }
        Ok(())
    }

    pub(in crate::files) async fn change_without_shell(
        &self,
        step: &FileChange,
        source: Option<ByteStream>,
        is_resumed: bool,
    ) -> Result<()> {
        let files = ArchiveFiles::new(self, &step.place, None).await?;
        let (route, owner) = (route(&files.container, step)?, files.account().await?.owner);
        let Route::Helper { spec, root } = route else { return files.upload(step, owner, source, is_resumed).await };
        let helper = self.helper(spec).await?;
        let mut change = step.change.clone();
        if let Change::Move { from, .. } = &mut change {
            from.insert_str(0, root);
        }
        let user = match owner {
            Owner { user: 0, group: 0 } => User::Default,
            Owner { user, group } => User::Named(format!("{user}:{group}")),
        };
        let shell = ShellFiles::new(self, &helper.place(user), None).with_literal_paths();
        let applied = shell.apply(&format!("{root}{}", step.path), &change, source, is_resumed).await;
        applied.map_err(|error| Error { message: error.message.replace(&format!(" {root}/"), " /"), ..error })
    }
}
