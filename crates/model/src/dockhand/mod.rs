//! Dockhand, a Docker management server, as tools see it. To plans and tokens it is a host called `dockhand`.

mod secrets;
mod step;
mod verdict;

use std::sync::Arc;

use async_trait::async_trait;
use quaymaster_text::mask::Secret;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use secrets::{concealed, secrets_in};
pub use step::{DockhandStep, Fact, Variable};
pub use verdict::{failure_in, words_of};

use crate::docker::ApiPath;
use crate::{HostName, Result};

pub fn host() -> HostName {
    HostName::new("dockhand")
}

/// Replies are JSON. Text comes as `text`, a stream as `events`, and a file as its `path` and `size_bytes`.
#[async_trait]
pub trait Dockhand: Send + Sync {
    fn address(&self) -> String;
    /// Refuses a request that acts.
    async fn read(&self, request: &Request) -> Result<Value>;
    /// The same, but a reply of the last minute will do.
    async fn recall(&self, request: &Request) -> Result<Arc<Value>>;
    /// Writes the reply to a new private file, whose name starts with `stem`.
    async fn download(&self, request: &Request, stem: &str) -> Result<Value>;
    fn learn(&self, secrets: Vec<Secret>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verb {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub verb: Verb,
    pub route: ApiPath,
    /// The route without its values, for the log.
    pub template: String,
    /// If not, it has no tool, and its template is its whole path.
    pub is_known: bool,
    pub body: Option<Value>,
    /// The body is `filename` and `content` in Base64, and goes as a form.
    pub is_upload: bool,
}

/// A GET with one of these in its route does something.
const ACTING: [&str; 5] = ["webhook", "logout", "callback", "connect", "exec"];
/// A POST to one of these only reads.
const READING: [&str; 7] = [
    "/api/stacks/{name}/env/validate",
    "/api/stacks/{name}/check-path-change",
    "/api/stacks/validate-path",
    "/api/stacks/scan",
    "/api/containers/check-updates",
    "/api/environments/{environmentId}/test",
    "/api/templates/compose",
];

impl Request {
    /// Each `{name}` in the template takes the next value.
    pub fn new(verb: Verb, template: &str, values: &[&str]) -> Self {
        let mut values = values.iter().copied();
        let fill = |part| if str::starts_with(part, '{') { values.next().unwrap_or_default() } else { part };
        let route = ApiPath::new(template.split('/').skip(1).map(fill));
        Self { verb, route, template: template.to_owned(), is_known: true, body: None, is_upload: false }
    }

    pub fn get(template: &str, values: &[&str]) -> Self {
        Self::new(Verb::Get, template, values)
    }

    pub fn within(self, environment: Option<u64>) -> Self {
        Self { route: self.route.query_if("env", environment), ..self }
    }

    pub fn with_body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    pub fn only_reads(&self) -> bool {
        match self.verb {
            Verb::Get => {
                !self.template.split('/').any(|part| ACTING.iter().any(|word| part.eq_ignore_ascii_case(word)))
            }
            Verb::Post => READING.contains(&self.template.as_str()),
            _ => false,
        }
    }

    /// Its reply is for a person's eyes only.
    pub fn makes_credential(&self) -> bool {
        self.verb == Verb::Post && (self.template.ends_with("/tokens") || self.template.ends_with("/mfa"))
    }
}
