//! Which containers a pull or a deploy would give another image.

use std::time::Duration;

use quaymaster_model::ContainerId;
use quaymaster_model::docker::Container;
use quaymaster_model::updates::Freshness;

use super::standing::{Verdict, standings};
use super::usage::Usage;
use crate::prelude::*;

/// Long enough for a preview and its confirmation to see the same result.
const FRESHNESS: Freshness =
    Freshness { result: Duration::from_secs(3 * 60), failure: Duration::ZERO, wait: Duration::from_secs(30) };

#[derive(Default)]
pub struct Due {
    /// Their own tag has another image for their platform, in the registry or pulled already.
    pub available: Vec<ContainerId>,
    /// With the reason.
    pub unknown: Vec<(ContainerId, String)>,
}

pub async fn due(cx: &Context<'_>, containers: &[Container]) -> Result<Due> {
    let usages: Vec<Usage> = containers.iter().map(Usage::of).collect();
    let standings = standings(cx, &usages, FRESHNESS).await?;
    let mut due = Due::default();
    for (Usage { container, .. }, standing) in usages.into_iter().zip(standings) {
        match standing.verdict {
            Verdict::Pulled => due.available.push(container),
            _ if standing.is_being_checked => {
                due.unknown.push((container, "Its registry has not answered yet. Try again in a moment.".to_owned()));
            }
            Verdict::NewDigest => due.available.push(container),
            Verdict::Unknown(error) => due.unknown.push((container, error.to_string())),
            Verdict::Current | Verdict::Local | Verdict::Pinned | Verdict::Unchecked => {}
        }
    }
    Ok(due)
}
