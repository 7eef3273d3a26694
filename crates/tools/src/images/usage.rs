//! Which image a container runs, and by what name it asked for it.

use quaymaster_model::docker::{Container, ImageReference, Listed, SERVICE_LABEL, STACK_LABEL};
use quaymaster_model::{ContainerId, Digest};

use crate::prelude::*;

pub struct Usage {
    pub container: ContainerId,
    pub name: String,
    pub stack: Option<String>,
    pub service: Option<String>,
    /// As the container was given it.
    pub image: String,
    pub image_id: Digest,
}

impl Usage {
    pub fn of(container: &Container) -> Self {
        Self {
            container: container.id.clone(),
            name: container.name().to_owned(),
            stack: container.label(STACK_LABEL).map(str::to_owned),
            service: container.label(SERVICE_LABEL).map(str::to_owned),
            image: container.text("/Config/Image").unwrap_or_default().to_owned(),
            image_id: container.image_id(),
        }
    }

    fn listed(container: &Listed) -> Self {
        Self {
            container: container.id.clone(),
            name: container.name().to_owned(),
            stack: container.label(STACK_LABEL).map(str::to_owned),
            service: container.label(SERVICE_LABEL).map(str::to_owned),
            image: container.image.clone(),
            image_id: container.image_id.clone(),
        }
    }

    /// Of every container, running or not.
    pub async fn all(host: &dyn Host) -> Result<Vec<Self>> {
        let all = host.containers().await?;
        // Once a tag has moved on, the list shows the image's id in its place.
        let (nameless, named): (Vec<&Listed>, _) = all.iter().partition(|one| one.image_id.is_called(&one.image));
        let inspected = host.inspect_all(&nameless).await?;
        Ok(named.into_iter().map(Self::listed).chain(inspected.iter().map(Self::of)).collect())
    }

    /// None if the container was given an image's id.
    pub fn reference(&self) -> Option<ImageReference> {
        self.image.parse().ok().filter(|_| !self.image_id.is_called(&self.image))
    }

    /// By its container, its stack, or its image with or without the tag.
    pub fn is_named_by(&self, word: &str) -> bool {
        let is_image = |(named, own): (ImageReference, ImageReference)| {
            named.repository == own.repository && named.tag.is_none_or(|tag| tag == own.tag_or_latest())
        };
        self.name == word
            || self.stack.as_deref() == Some(word)
            || word.parse().ok().zip(self.reference()).is_some_and(is_image)
    }
}
