//! Checks images against their registries in the background, and keeps what was found.

mod batch;
mod compare;
mod holds;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use jiff::Timestamp;
use quaymaster_model::updates::{Check, Finding, Freshness, PulledImage};
use quaymaster_model::{Host, HostName, Result};
use tokio::sync::watch;

use crate::{Engine, lock};
use batch::Job;
use holds::Holds;

type Awaited = watch::Receiver<Option<Finding>>;

#[derive(Default)]
pub struct Updates {
    running: Mutex<HashMap<(HostName, PulledImage), Awaited>>,
    holds: Holds,
}

impl Engine {
    pub(crate) async fn check_images(
        self: &Arc<Self>,
        host: &HostName,
        images: &[PulledImage],
        freshness: Freshness,
    ) -> Result<Vec<Check>> {
        if images.is_empty() {
            return Ok(Vec::new());
        }
        let stored = self.stored_findings(self.connection(host)?, images).await;
        let mut awaited = self.start_checks(host, images, &stored, freshness);
        let ends = awaited.iter_mut().flatten().map(|end| async { drop(end.wait_for(Option::is_some).await) });
        let _ = tokio::time::timeout(freshness.wait, join_all(ends.collect::<Vec<_>>())).await;
        let checks = stored.into_iter().zip(awaited).map(|(stored, awaited)| {
            let fresh = awaited.as_ref().and_then(|end| end.borrow().clone());
            Check { is_running: awaited.is_some() && fresh.is_none(), finding: fresh.or(stored) }
        });
        Ok(checks.collect())
    }

    /// Checks work without the database. They only have to be made again.
    async fn stored_findings(&self, host: &dyn Host, images: &[PulledImage]) -> Vec<Option<Finding>> {
        let (address, wanted) = (host.address(), images.to_vec());
        let stored = self.journal.read(move |tx| {
            let findings = wanted.iter().map(|image| tx.finding(&address, image)).collect::<Result<_, _>>()?;
            Ok((findings, tx.holds(&address)?))
        });
        let (findings, holds) = stored.await.unwrap_or_else(|_| (vec![None; images.len()], Vec::new()));
        for (registry, until) in holds {
            self.updates.holds.extend(host.name(), &registry, until);
        }
        findings
    }

    /// Joins the checks that are under way, and starts those that are due.
    fn start_checks(
        self: &Arc<Self>,
        host: &HostName,
        images: &[PulledImage],
        stored: &[Option<Finding>],
        freshness: Freshness,
    ) -> Vec<Option<Awaited>> {
        let (now, mut jobs) = (Timestamp::now(), Vec::new());
        let mut running = lock(&self.updates.running);
        running.retain(|_, end| end.has_changed().is_ok());
        let start = |(image, stored): (&PulledImage, &Option<Finding>)| {
            let key = (host.clone(), image.clone());
            if !running.contains_key(&key) && !stored.as_ref().is_some_and(|stored| freshness.accepts(stored, now)) {
                let (done, end) = watch::channel(None);
                jobs.push(Job { image: image.clone(), before: stored.clone().and_then(|old| old.tag.ok()), done });
                running.insert(key.clone(), end);
            }
            running.get(&key).cloned()
        };
        let awaited = images.iter().zip(stored).map(start).collect();
        if !jobs.is_empty() {
            tokio::spawn(batch::run(self.clone(), host.clone(), jobs));
        }
        awaited
    }
}
