//! Where Docker's space went, and freeing it.

mod prune;
mod survey;

use quaymaster_model::Definition;

use crate::prelude::*;
use survey::{Kind, Survey};

const MOST_NAMED: usize = 12;

pub fn tools() -> Vec<Definition> {
    vec![Definition::of::<DiskUsage>(), Definition::of::<prune::Prune>()]
}

/// Where Docker's disk space went: images, containers, volumes, logs and build cache, and the largest of them.
#[derive(Deserialize, JsonSchema)]
struct DiskUsage {}

tool!(DiskUsage, "disk_usage", Read, Fleet, [Docker]);

impl DiskUsage {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let Survey { mut items, gaps } = Survey::of(cx, true).await?;
        let kinds = [Kind::Images, Kind::Containers, Kind::Volumes, Kind::Logs, Kind::BuildCache].map(|kind| {
            let own = || items.iter().filter(move |item| item.kind == kind);
            let unused = own().filter(|item| item.is_unused).filter_map(|item| item.bytes).sum::<u64>();
            json!({ "kind": kind, "count": own().count(), "size_bytes": own().filter_map(|item| item.bytes).sum::<u64>(), "prunable_bytes": unused })
        });
        items.retain(|item| item.bytes > Some(0));
        items.sort_by_key(|item| std::cmp::Reverse(item.bytes));
        let largest = items.iter().take(MOST_NAMED).map(|item| {
            json!({ "what": item.leftover.to_string(), "size_bytes": item.bytes, "owner": item.owner, "prunable": item.is_unused.then_some(true) })
        });
        Ok(Answer::table("kinds", kinds).with("largest", largest.collect::<Vec<_>>()).with("not_measured", gaps))
    }
}
