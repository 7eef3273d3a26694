//! Checks several images of one host at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use quaymaster_model::docker::Repository;
use quaymaster_model::registry::{Listing, Registries};
use quaymaster_model::updates::{Comparison, Finding, PulledImage};
use quaymaster_model::{Code, Error, Host, HostName, Result};
use quaymaster_text::tags::{self, Newer};
use tokio::sync::{OnceCell, watch};

use super::compare::compare;
use super::holds::Holds;
use crate::Engine;
use crate::journal::Durability;

const MOST_AT_ONCE: usize = 16;
/// For an image's own tag, and again for its list of tags.
const DEADLINE: Duration = Duration::from_secs(90);

pub struct Job {
    pub image: PulledImage,
    pub before: Option<Comparison>,
    pub done: watch::Sender<Option<Finding>>,
}

struct Batch<'a> {
    host: &'a HostName,
    holds: &'a Holds,
    registries: Result<Box<dyn Registries>>,
    /// Images of one repository share its list.
    listings: HashMap<Repository, OnceCell<Result<Listing>>>,
}

pub async fn run(engine: Arc<Engine>, name: HostName, jobs: Vec<Job>) {
    let Ok(host) = engine.connection(&name) else { return };
    let listings = jobs.iter().map(|job| (job.image.repository.clone(), OnceCell::new())).collect();
    let batch = &Batch { host: &name, holds: &engine.updates.holds, registries: host.registries().await, listings };
    let journal = &engine.journal;
    let finish = |Job { image, before, done }| async move {
        let finding = batch.check(&image, before).await;
        let (address, kept) = (host.address(), finding.clone());
        if let Err(error) = journal.write(Durability::Crash, move |tx| tx.store_finding(&address, &image, &kept)).await
        {
            tracing::debug!(%error, "an image check was not stored");
        }
        done.send_replace(Some(finding));
    };
    stream::iter(jobs).for_each_concurrent(MOST_AT_ONCE, finish).await;
}

impl Batch<'_> {
    async fn check(&self, image: &PulledImage, before: Option<Comparison>) -> Finding {
        let (checked, registry) = (Timestamp::now(), &image.repository.registry);
        let tag = self.ask(registry, async { compare(self.registries()?, image, before).await }).await;
        let newer = match &tag {
            _ if !tags::is_versioned(&image.tag) => Ok(Vec::new()),
            // A tag that was withdrawn may well have a successor.
            Err(error) if error.code != Code::ImageNotFound => Err(error.clone()),
            _ => self.newer(image).await,
        };
        Finding { checked, tag, newer, held_until: self.holds.until(self.host, registry) }
    }

    async fn newer(&self, PulledImage { repository, tag, .. }: &PulledImage) -> Result<Vec<Newer>> {
        let cell = self.listings.get(repository).ok_or_else(|| Error::internal("an image is not in its batch"))?;
        let list = || self.ask(&repository.registry, async { self.registries()?.tags(repository).await });
        let listing = cell.get_or_init(list).await.as_ref().map_err(Clone::clone)?;
        let newer = tags::newer(tag, listing.names.iter().map(String::as_str));
        if newer.is_empty() && listing.is_cut {
            let message = format!("{repository} has more tags than the {} that were read.", listing.names.len());
            return Err(Error::new(Code::TooLarge, message, "Look at its releases for a newer one."));
        }
        Ok(newer)
    }

    fn registries(&self) -> Result<&dyn Registries> {
        self.registries.as_deref().map_err(Clone::clone)
    }

    async fn ask<T>(&self, registry: &str, requests: impl Future<Output = Result<T>>) -> Result<T> {
        let bounded = async {
            tokio::time::timeout(DEADLINE, requests).await.unwrap_or_else(|_| {
                let message = format!("{registry} took more than {}s over one image.", DEADLINE.as_secs());
                Err(Error::new(Code::Timeout, message, "Try again later."))
            })
        };
        self.holds.unless_held(self.host, registry, bounded).await
    }
}
