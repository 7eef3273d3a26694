//! What the engine alone can say of a container's image.

use std::collections::{BTreeSet, HashMap};

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use quaymaster_model::Digest;
use quaymaster_model::docker::ImageReference;
use quaymaster_model::registry::Platform;
use quaymaster_model::updates::PulledImage;

use super::usage::Usage;
use crate::prelude::*;

const MOST_AT_ONCE: usize = 8;

pub enum Origin {
    /// By digest or id.
    Pinned,
    /// Built, loaded or tagged on the host.
    Local,
    /// The engine has forgotten the image.
    Lost,
    Pulled(PulledImage),
    /// The tag points at this newer image, which is on the host already.
    Superseded(PulledImage),
}

impl Origin {
    pub fn image(&self) -> Option<&PulledImage> {
        if let Self::Pulled(image) | Self::Superseded(image) = self { Some(image) } else { None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Image {
    id: Digest,
    repo_digests: Option<Vec<String>>,
    created: Option<String>,
    #[serde(flatten)]
    platform: Platform,
}

/// By the name or id that was asked for.
type Images<'a> = HashMap<&'a str, Image>;

pub async fn origins(host: &dyn Host, usages: &[Usage]) -> Result<Vec<Origin>> {
    let tagged: Vec<&Usage> = usages.iter().filter(|usage| unpinned(usage).is_some()).collect();
    let mut images = inspect(host, tagged.iter().map(|usage| usage.image.as_str()).collect()).await?;
    let has_moved = |usage: &&&Usage| images.get(usage.image.as_str()).is_none_or(|image| image.id != usage.image_id);
    let left_behind = tagged.iter().filter(has_moved).map(|usage| usage.image_id.as_str()).collect();
    images.extend(inspect(host, left_behind).await?);
    Ok(usages.iter().map(|usage| origin(usage, &images)).collect())
}

fn unpinned(usage: &Usage) -> Option<ImageReference> {
    usage.reference().filter(|reference| reference.digest.is_none())
}

async fn inspect<'a>(host: &dyn Host, names: BTreeSet<&'a str>) -> Result<Images<'a>> {
    let mut inspections = Vec::new();
    for name in names {
        inspections.push(async move {
            let image = host.image(name).await?.and_then(|raw| Image::deserialize(raw).ok());
            Ok::<_, Error>(image.map(|image| (name, image)))
        });
    }
    let found: Vec<_> = stream::iter(inspections).buffer_unordered(MOST_AT_ONCE).try_collect().await?;
    Ok(found.into_iter().flatten().collect())
}

fn origin(usage: &Usage, images: &Images<'_>) -> Origin {
    let Some(reference) = unpinned(usage) else { return Origin::Pinned };
    let tagged = images.get(usage.image.as_str());
    let running = tagged.filter(|image| image.id == usage.image_id).or(images.get(usage.image_id.as_str()));
    let pulled = |image: &Image| image.as_pulled(&reference).filter(|image| !is_compose_build(usage, image));
    let successor = tagged.filter(|tagged| running.is_none_or(|running| tagged.succeeds(running)));
    match (successor.and_then(pulled), running) {
        (Some(newer), _) => Origin::Superseded(newer),
        (None, Some(running)) => pulled(running).map_or(Origin::Local, Origin::Pulled),
        (None, None) if tagged.is_some() => Origin::Local,
        (None, None) => Origin::Lost,
    }
}

/// containerd's store gives a digest to what it builds too, so the name that Compose chose has to tell.
fn is_compose_build(usage: &Usage, image: &PulledImage) -> bool {
    let (Some(stack), Some(service)) = (&usage.stack, &usage.service) else { return false };
    image.digests.contains(&image.id) && usage.image == format!("{stack}-{service}")
}

impl Image {
    /// None if the reference's repository never served it.
    fn as_pulled(&self, reference: &ImageReference) -> Option<PulledImage> {
        let sources = self.repo_digests.iter().flatten().filter_map(|source| source.parse::<ImageReference>().ok());
        let digests: Vec<Digest> = sources
            .filter(|source| source.repository == reference.repository)
            .filter_map(|source| source.digest)
            .collect();
        (!digests.is_empty()).then(|| PulledImage {
            repository: reference.repository.clone(),
            tag: reference.tag_or_latest().to_owned(),
            id: self.id.clone(),
            digests,
            platform: self.platform.clone(),
        })
    }

    /// Reproducible builds all have one date, so only an older one is ruled out.
    fn succeeds(&self, other: &Self) -> bool {
        let created = |image: &Self| image.created.as_ref()?.parse::<Timestamp>().ok();
        self.id != other.id
            && self.platform.architecture == other.platform.architecture
            && created(self) >= created(other)
    }
}
