//! Leaves a registry alone once it has said that it gets too many requests.

use std::collections::HashMap;
use std::sync::Mutex;

use jiff::{SignedDuration, Timestamp};
use quaymaster_model::registry::RETRY_AFTER;
use quaymaster_model::{Code, Error, HostName, Result};
use serde_json::Value;

use crate::lock;

const SHORTEST_SECONDS: i64 = 60;
/// Where the registry names no time.
const USUAL_SECONDS: i64 = 30 * 60;
/// Docker Hub's window.
const LONGEST_SECONDS: i64 = 6 * 3600;

/// By host and registry, since limits go by address or login.
#[derive(Default)]
pub struct Holds(Mutex<HashMap<(HostName, String), Timestamp>>);

impl Holds {
    pub fn extend(&self, host: &HostName, registry: &str, until: Timestamp) {
        let mut holds = lock(&self.0);
        let held = holds.entry((host.clone(), registry.to_owned())).or_default();
        *held = until.max(*held);
    }

    pub fn until(&self, host: &HostName, registry: &str) -> Option<Timestamp> {
        lock(&self.0).get(&(host.clone(), registry.to_owned())).copied().filter(|&until| until > Timestamp::now())
    }

    pub async fn unless_held<T>(
        &self,
        host: &HostName,
        registry: &str,
        requests: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let until = match self.until(host, registry) {
            Some(until) => until,
            None => match requests.await {
                Err(error) if error.code == Code::RegistryRateLimited => {
                    let asked = error.details.get(RETRY_AFTER).and_then(Value::as_i64).unwrap_or(USUAL_SECONDS);
                    let until =
                        Timestamp::now() + SignedDuration::from_secs(asked.clamp(SHORTEST_SECONDS, LONGEST_SECONDS));
                    self.extend(host, registry, until);
                    until
                }
                result => return result,
            },
        };
        let message = format!("{registry} limits requests, so it is left alone until {} UTC.", until.strftime("%H:%M"));
        Err(Error::new(Code::RegistryRateLimited, message, "Check again then. A `docker login` may raise the limit."))
    }
}
