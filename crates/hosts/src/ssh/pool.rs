//! A host's connections: the main one, and a few more while sshd's `MaxSessions` is used up.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use quaymaster_model::{Error, HostName, Result};

use super::link::{Failure, Link};
use crate::HostSettings;
use crate::lock;

const MOST_OVERFLOW: usize = 4;
/// An overflow connection lasts this long, and then until its last channel closes.
const OVERFLOW_LINGER: Duration = Duration::from_secs(20);
/// Repeating a wrong password would lock the account, or have this machine banned.
const PASSWORD_PAUSE: Duration = Duration::from_mins(15);

type Attempt = Shared<BoxFuture<'static, Result<Arc<Link>>>>;

pub struct Pool {
    settings: HostSettings,
    main: Mutex<Option<Attempt>>,
    overflow: Mutex<Vec<Weak<Link>>>,
    growing: tokio::sync::Mutex<()>,
    rejected: Mutex<Option<(Instant, Error)>>,
    pub crowded: tokio::sync::Notify,
}

impl Pool {
    pub fn new(settings: HostSettings) -> Self {
        let (main, overflow, growing, rejected, crowded) = Default::default();
        Self { settings, main, overflow, growing, rejected, crowded }
    }

    pub fn name(&self) -> &HostName {
        &self.settings.name
    }

    /// Callers that arrive during an attempt share its outcome.
    pub async fn main(self: &Arc<Self>) -> Result<Arc<Link>> {
        let is_usable =
            |attempt: &Attempt| attempt.peek().is_none_or(|ended| ended.as_ref().is_ok_and(|link| link.is_alive()));
        let attempt = {
            let mut main = lock(&self.main);
            let attempt = main.take().filter(is_usable).unwrap_or_else(|| {
                let attempt = self.clone().connect().boxed().shared();
                // It goes on when its caller gives up, so that the next one need not start over.
                tokio::spawn(attempt.clone());
                attempt
            });
            main.insert(attempt).clone()
        };
        attempt.await
    }

    pub fn overflow(&self) -> Vec<Arc<Link>> {
        lock(&self.overflow).iter().filter_map(Weak::upgrade).filter(|link| link.is_alive()).collect()
    }

    /// Whether there are now more overflow connections than the `known` ones, which are full.
    pub async fn grow(self: &Arc<Self>, known: usize) -> bool {
        let _turn = self.growing.lock().await;
        let count = self.overflow().len();
        if count > known || count >= MOST_OVERFLOW {
            return count > known;
        }
        let Ok(link) = self.clone().connect().await else { return false };
        let mut overflow = lock(&self.overflow);
        overflow.retain(|link| link.strong_count() > 0);
        overflow.push(Arc::downgrade(&link));
        tokio::spawn(async move {
            tokio::time::sleep(OVERFLOW_LINGER).await;
            drop(link);
        });
        true
    }

    async fn connect(self: Arc<Self>) -> Result<Arc<Link>> {
        if let Some((_, error)) = lock(&self.rejected).as_ref().filter(|(at, _)| at.elapsed() < PASSWORD_PAUSE) {
            return Err(error.clone());
        }
        Link::connect(&self.settings).await.map_err(|Failure { mut error, is_wrong_password }| {
            if is_wrong_password {
                let minutes = PASSWORD_PAUSE.as_secs() / 60;
                error.next += &format!(" It is not sent again for {minutes} minutes, or until Quaymaster restarts.");
                *lock(&self.rejected) = Some((Instant::now(), error.clone()));
            }
            error
        })
    }
}
