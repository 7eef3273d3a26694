//! How a container's image stands, from what its engine and its registry say.

use std::collections::HashMap;

use jiff::Timestamp;
use quaymaster_model::updates::{Check, Freshness, PulledImage};
use quaymaster_text::tags::Newer;

use super::origin::{Origin, origins};
use super::usage::Usage;
use crate::prelude::*;

/// About the container's own tag.
pub enum Verdict {
    /// The registry has another image under it.
    NewDigest,
    /// A newer image is on the host already.
    Pulled,
    Current,
    Local,
    Pinned,
    Unknown(Error),
    /// There is no result yet.
    Unchecked,
}

pub struct Standing {
    pub verdict: Verdict,
    pub newer: Result<Vec<Newer>>,
    pub checked: Option<Timestamp>,
    pub is_being_checked: bool,
}

/// One for each usage.
pub async fn standings(cx: &Context<'_>, usages: &[Usage], freshness: Freshness) -> Result<Vec<Standing>> {
    let host = cx.host()?;
    let origins = origins(host, usages).await?;
    let images: Vec<PulledImage> = origins.iter().filter_map(Origin::image).cloned().collect();
    let checks = cx.server.check_images(host.name(), &images, freshness).await?;
    let checks: HashMap<&PulledImage, Check> = images.iter().zip(checks).collect();
    Ok(origins.iter().map(|origin| standing(origin, origin.image().and_then(|image| checks.get(image)))).collect())
}

fn standing(origin: &Origin, check: Option<&Check>) -> Standing {
    let finding = check.and_then(|check| check.finding.as_ref());
    let verdict = match (origin, finding.map(|finding| &finding.tag)) {
        (Origin::Pinned, _) => Verdict::Pinned,
        (Origin::Local, _) => Verdict::Local,
        (Origin::Lost, _) => Verdict::Unknown(Error::new(
            Code::NotFound,
            "The engine no longer knows the container's image.",
            "Pull it, and recreate the container.",
        )),
        (Origin::Superseded(_), _) => Verdict::Pulled,
        (Origin::Pulled(_), None) => Verdict::Unchecked,
        (Origin::Pulled(_), Some(Err(error))) => Verdict::Unknown(error.clone()),
        // A pull since the check may have shown that the digest is this same image.
        (Origin::Pulled(image), Some(Ok(tag))) if tag.is_new && !image.digests.contains(&tag.digest) => {
            Verdict::NewDigest
        }
        (Origin::Pulled(_), Some(Ok(_))) => Verdict::Current,
    };
    Standing {
        verdict,
        newer: finding.map_or(Ok(Vec::new()), |finding| finding.newer.clone()),
        checked: finding.map(|finding| finding.checked),
        is_being_checked: check.is_some_and(|check| check.is_running),
    }
}
