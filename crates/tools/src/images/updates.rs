//! The tools that check for updates and list them.

use std::time::Duration;

use quaymaster_model::updates::Freshness;
use quaymaster_text::nearest::nearest;

use super::report::report;
use super::standing::standings;
use super::usage::Usage;
use crate::prelude::*;

/// The wait outlasts a connection that is never answered, so that a lone call still gets to store that.
const LISTED: Freshness = Freshness {
    result: Duration::from_secs(6 * 3600),
    failure: Duration::from_secs(5 * 60),
    wait: Duration::from_secs(8),
};
const AFRESH: Freshness = Freshness { result: Duration::ZERO, failure: Duration::ZERO, wait: Duration::from_secs(30) };

/// Containers whose image has a new digest or a newer tag. Checks again if results are old.
#[derive(Deserialize, JsonSchema)]
pub struct ListImageUpdates {
    #[serde(default = "yes")]
    only_available: bool,
}

fn yes() -> bool {
    true
}

tool!(ListImageUpdates, "list_image_updates", Read, Fleet, [Core, Stacks], OPEN_WORLD);

impl ListImageUpdates {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let usages = Usage::all(cx.host()?).await?;
        Ok(report(&usages, &standings(cx, &usages, LISTED).await?, self.only_available).into())
    }
}

/// Asks registries now for new digests and newer tags. Pulls nothing.
#[derive(Deserialize, JsonSchema)]
pub struct CheckImageUpdates {
    /// Images, stacks or containers. Default: all.
    refs: Option<Vec<String>>,
}

tool!(CheckImageUpdates, "check_image_updates", Read, Fleet, [Stacks], OPEN_WORLD);

impl CheckImageUpdates {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let mut usages = Usage::all(host).await?;
        let words: Vec<&str> =
            self.refs.iter().flatten().map(|word| word.trim()).filter(|word| !word.is_empty()).collect();
        let unused: Vec<&str> =
            words.iter().copied().filter(|word| !usages.iter().any(|one| one.is_named_by(word))).collect();
        // Across hosts, each has only some of them.
        if let Some(first) = unused.first().filter(|_| unused.len() == words.len()) {
            let known = usages.iter().flat_map(|one| [Some(&one.image), Some(&one.name), one.stack.as_ref()]).flatten();
            let message = format!("No container on {} has the image, stack or name `{first}`.", host.name());
            let next = nearest(first, known.map(String::as_str)).or("list_containers shows them.");
            return Err(Error::new(Code::NotFound, message, next));
        }
        usages.retain(|usage| words.is_empty() || words.iter().any(|word| usage.is_named_by(word)));
        let standings = standings(cx, &usages, AFRESH).await?;
        Ok(report(&usages, &standings, words.is_empty()).with("no_container_for", unused).into())
    }
}
