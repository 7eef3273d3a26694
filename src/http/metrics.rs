//! `/metrics`, in Prometheus's text format. Every label is one of Quaymaster's own words.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::{Arc, Mutex};

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use quaymaster_engine::Identity;
use quaymaster_model::operation;

use super::Site;
use crate::lock;
use crate::logging::{STDERR, STDOUT};

#[derive(Default)]
pub struct Responses(Mutex<BTreeMap<u16, u64>>);

impl Responses {
    pub fn count(&self, status: u16) {
        *lock(&self.0).entry(status).or_default() += 1;
    }
}

struct Page(String);

impl Page {
    fn family<V: Display>(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, V)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP quaymaster_{name} {help}\n# TYPE quaymaster_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "quaymaster_{name}{labels} {value}");
        }
    }
}

fn label(name: &str, value: impl Display) -> String {
    format!("{{{name}=\"{value}\"}}")
}

pub async fn show(State(site): State<Arc<Site>>, Extension(identity): Extension<Identity>) -> impl IntoResponse {
    let (usage, open) = (site.engine.usage(), site.engine.unfinished().await.unwrap_or_default());
    let tools = || usage.tools.iter().map(|(name, counts)| (label("tool", name), counts));
    let states = [operation::State::Pending, operation::State::Queued, operation::State::Running].map(|state| {
        (label("state", state), open.iter().filter(|it| it.state == state && identity.access.reaches(&it.host)).count())
    });
    let responses = lock(&site.responses.0).clone().into_iter().map(|(status, count)| (label("status", status), count));
    let mut page = Page(String::new());
    page.family("build_info", "The version.", [(label("version", env!("CARGO_PKG_VERSION")), 1)]);
    page.family("start_time_seconds", "When it started.", [(String::new(), usage.started.as_second())]);
    page.family("tool_calls_total", "Calls.", tools().map(|(tool, counts)| (tool, counts.calls)));
    page.family("tool_errors_total", "Calls that failed.", tools().map(|(tool, counts)| (tool, counts.errors)));
    page.family("tool_seconds_total", "Time spent in calls.", tools().map(|(tool, counts)| (tool, counts.seconds)));
    page.family("http_responses_total", "Responses.", responses);
    page.family("operations", "Operations that have not ended.", states);
    page.family("mcp_sessions", "Open sessions.", [(String::new(), site.mcp.session_count())]);
    let dropped = STDOUT.dropped() + STDERR.dropped();
    page.family("log_lines_dropped_total", "Lines that no reader took in time.", [(String::new(), dropped)]);
    ([("content-type", "text/plain; version=0.0.4; charset=utf-8")], page.0)
}
