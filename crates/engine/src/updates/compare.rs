//! Whether a tag still holds a host's image, in as few counted requests as can tell.

use quaymaster_model::registry::Registries;
use quaymaster_model::updates::{Comparison, PulledImage};
use quaymaster_model::{Code, Digest, Error, Result};

/// An image that names no variant may be any of its architecture's.
const MOST_VARIANTS: usize = 4;

pub async fn compare(
    registries: &dyn Registries,
    image: &PulledImage,
    before: Option<Comparison>,
) -> Result<Comparison> {
    let tag = registries.resolve(&image.repository, &image.tag).await?;
    let is_new = match before {
        _ if image.digests.contains(&tag.digest) => false,
        Some(before) if before.digest == tag.digest => before.is_new,
        _ if tag.may_be_index => !holds_image(registries, image, &tag.digest).await?,
        _ => true,
    };
    Ok(Comparison { digest: tag.digest, is_new })
}

/// An index changes whenever any of its platforms is rebuilt.
async fn holds_image(registries: &dyn Registries, image: &PulledImage, digest: &Digest) -> Result<bool> {
    let PulledImage { repository, tag, id, digests, platform } = image;
    let index = registries.manifest(repository, digest).await?;
    if let Some(config) = &index.config {
        return Ok(config.digest == *id);
    }
    let offered = index.images_for(platform);
    if offered.is_empty() {
        let message = format!("{repository}:{tag} now has no image for {platform}.");
        return Err(Error::new(Code::ImageNotFound, message, "It may be half published. Check again later."));
    }
    if offered.iter().any(|one| digests.contains(one)) {
        return Ok(true);
    }
    // In containerd's store, an image's id is the digest that was pulled. In the classic one, its config's.
    if digests.contains(id) {
        return match registries.manifest(repository, id).await {
            Ok(pulled) => Ok(pulled.images_for(platform) == offered),
            Err(error) if error.code == Code::ImageNotFound => Ok(false),
            Err(error) => Err(error),
        };
    }
    for one in offered.into_iter().take(MOST_VARIANTS) {
        if registries.manifest(repository, one).await?.config.is_some_and(|config| config.digest == *id) {
            return Ok(true);
        }
    }
    Ok(false)
}
