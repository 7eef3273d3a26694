//! What the `meta` tools and the metrics say of this process.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use quaymaster_hosts::web::Web;
use quaymaster_model::usage::{LastError, Usage};
use quaymaster_model::{Caller, Code, Error, Result};
use quaymaster_text::fit::shorten;
use serde::Deserialize;
use serde_json::Value;

use crate::{Engine, Kind, Response, Settings, lock};

const LONGEST_MESSAGE: usize = 500;
const RELEASE_LIFE: Duration = Duration::from_secs(3600);

pub struct Meter {
    usage: Mutex<Usage>,
    calls: AtomicU64,
    releases: Option<Web>,
    latest: Mutex<Option<(Instant, String)>>,
}

impl Meter {
    pub fn new(settings: &Settings) -> Self {
        let started = Timestamp::now();
        Self {
            usage: Mutex::new(Usage { started, tools: Default::default(), last_error: None }),
            // So that ids do not repeat from one run to the next.
            calls: AtomicU64::new(started.as_microsecond().unsigned_abs()),
            releases: settings.release_url.clone().map(|address| Web::new("The release address", address)),
            latest: Mutex::default(),
        }
    }

    pub fn next_call_id(&self) -> String {
        format!("{:x}", self.calls.fetch_add(1, Ordering::Relaxed))
    }

    pub fn count(&self, tool: &'static str, caller: Caller, response: &Response, took: Duration) {
        let failure = match response {
            Response::Reply(reply) if reply.kind() == Kind::Failure => Some(reply.data()),
            _ => None,
        };
        let code = failure.and_then(|data| Code::deserialize(data.get("error")?).ok());
        tracing::info!(tool, %caller, ms = took.as_millis() as u64, error = code.map(tracing::field::display), "tool call");
        let mut usage = lock(&self.usage);
        let counts = usage.tools.entry(tool).or_default();
        counts.calls += 1;
        counts.seconds += took.as_secs_f64();
        if let (Some(error), Some(data)) = (code, failure) {
            counts.errors += 1;
            let message = shorten(data.get("message").and_then(Value::as_str).unwrap_or_default(), LONGEST_MESSAGE);
            usage.last_error = Some(LastError { caller, tool, error, message, time: Timestamp::now() });
        }
    }

    /// The address answers as GitHub's and Gitea's `releases/latest` do, or with a bare version.
    pub async fn latest_release(&self) -> Result<String> {
        if let Some((_, version)) = lock(&self.latest).clone().filter(|(asked, _)| asked.elapsed() < RELEASE_LIFE) {
            return Ok(version);
        }
        let unknown = |message| Error::new(Code::InvalidSettings, message, "Set `release_url`.");
        let web = self.releases.as_ref().ok_or_else(|| unknown("No release address is set."))?;
        let body = web.ask(None, &[("accept", "application/json")]).await?;
        let (release, text) = (serde_json::from_slice(&body).unwrap_or(Value::Null), String::from_utf8_lossy(&body));
        let version = release["tag_name"].as_str().or(release["version"].as_str()).unwrap_or(&text);
        let version = version.trim().trim_start_matches('v').to_owned();
        if version.len() > 40 || !version.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(unknown("The release address names no version."));
        }
        *lock(&self.latest) = Some((Instant::now(), version.clone()));
        Ok(version)
    }
}

impl Engine {
    pub fn usage(&self) -> Usage {
        lock(&self.meter.usage).clone()
    }
}
