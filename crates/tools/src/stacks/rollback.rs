//! Whether a failed change is put back, when a new image may have migrated stored data.

use quaymaster_model::Plan;
use quaymaster_model::plan::{Hazard, Step};

use crate::prelude::*;

pub const ROLLED_BACK: &str = "If it fails it is rolled back.";

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rollback {
    #[default]
    Auto,
    Always,
    Never,
}

impl Rollback {
    /// Has a failure lead to `back`. `migrating` names the services, with the step that ends a rollback if they have run.
    /// `usual` is the note for when there are none.
    pub fn arrange(self, plan: &mut Plan, mut back: Vec<Step>, migrating: Option<(String, Step)>, usual: &str) {
        plan.notes.push(match (self, migrating) {
            (Self::Never, _) => {
                back.clear();
                "If it fails, nothing is put back.".to_owned()
            }
            (_, None) => usual.to_owned(),
            (Self::Auto, Some((names, guard))) => {
                back.insert(0, guard);
                format!(
                    "If it fails it is rolled back, unless a new image of {names} has run, which may migrate its data."
                )
            }
            (Self::Always, Some((names, _))) => {
                if let Some(first) = back.first_mut() {
                    first.hazards.push(downgrade(&names));
                }
                "If it fails it is rolled back, even after a migration.".to_owned()
            }
        });
        plan.on_failure = back;
    }
}

pub fn downgrade(services: &str) -> Hazard {
    Hazard::Other(format!("{services} goes back to another image, on data that the later one may have migrated"))
}
