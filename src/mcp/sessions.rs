//! Whose each session is, and when it goes. rmcp knows neither.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quaymaster_engine::Identity;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{SessionId, SessionManager};

use crate::lock;

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    open: Mutex<HashMap<SessionId, Session>>,
    ttl: Duration,
    /// Zero: no limit.
    most: usize,
}

struct Session {
    owner: Identity,
    /// Shared with each request that is being answered.
    last_used: Arc<Mutex<Instant>>,
}

/// Keeps a session from expiring.
pub struct InUse(Arc<Mutex<Instant>>);

impl Drop for InUse {
    fn drop(&mut self) {
        *lock(&self.0) = Instant::now();
    }
}

impl Session {
    fn idle_for(&self) -> Option<Duration> {
        (Arc::strong_count(&self.last_used) == 1).then(|| lock(&self.last_used).elapsed())
    }
}

impl Sessions {
    pub fn new(ttl: Duration, most: usize) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = None;
        // Clients before 2025-11-25 stumble over an event with no data.
        manager.session_config.sse_retry = None;
        Self { manager: manager.into(), open: Mutex::default(), ttl, most }
    }

    pub fn count(&self) -> usize {
        lock(&self.open).len()
    }

    /// At the limit, the session that has been idle longest goes. Returns whether there was room.
    pub async fn admit(&self, id: SessionId, owner: &Identity) -> bool {
        let leaving = {
            let mut open = lock(&self.open);
            let idle = open.iter().filter_map(|(id, session)| Some((session.idle_for()?, id.clone())));
            let leaving = (self.most > 0 && open.len() >= self.most).then(|| idle.max().map_or(id.clone(), |it| it.1));
            open.insert(id.clone(), Session { owner: owner.clone(), last_used: Mutex::new(Instant::now()).into() });
            leaving.inspect(|leaving| drop(open.remove(leaving)))
        };
        if let Some(leaving) = &leaving {
            self.close(leaving).await;
        }
        leaving != Some(id)
    }

    pub fn enter(&self, id: &str, identity: &Identity) -> Option<InUse> {
        let open = lock(&self.open);
        let session = open.get(id).filter(|session| session.owner == *identity && !self.has_expired(session))?;
        Some(InUse(session.last_used.clone()))
    }

    pub async fn close(&self, id: &SessionId) {
        lock(&self.open).remove(id);
        let _ = self.manager.close_session(id).await;
    }

    pub async fn close_expired(&self) {
        let expired: Vec<_> = lock(&self.open).extract_if(|_, session| self.has_expired(session)).collect();
        for (id, _) in expired {
            self.close(&id).await;
        }
    }

    fn has_expired(&self, session: &Session) -> bool {
        session.idle_for().is_some_and(|idle| idle > self.ttl)
    }
}
