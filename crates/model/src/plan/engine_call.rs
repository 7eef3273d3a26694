//! One request that changes something on an engine.

use std::fmt;

use quaymaster_text::tags;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Digest;
use crate::docker::{ApiPath, Container};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineCall {
    pub method: Method,
    pub path: ApiPath,
    pub deadline_seconds: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Method {
    Post,
    Delete,
}

impl EngineCall {
    /// What the Engine gets on top of the time that a container has to stop.
    const SECONDS: u64 = 60;

    pub fn post(path: ApiPath) -> Self {
        Self { method: Method::Post, path, deadline_seconds: Self::SECONDS, body: None }
    }

    pub fn delete(path: ApiPath) -> Self {
        Self { method: Method::Delete, ..Self::post(path) }
    }

    pub fn with_body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// For a call that may have to wait for the container to stop, for its own time unless another is given.
    pub fn waiting_for(self, container: &Container, seconds: Option<u32>) -> Self {
        // A negative timeout waits for ever.
        let own = container.at("/Config/StopTimeout").as_i64().map_or(10, |own| own.try_into().unwrap_or(3600));
        Self { deadline_seconds: seconds.map_or(own, u64::from).saturating_add(Self::SECONDS), ..self }
    }

    pub fn stop(container: &Container) -> Self {
        Self::post(ApiPath::new(["containers", container.id.as_str(), "stop"])).waiting_for(container, None)
    }

    pub fn tag(image: &Digest, reference: &str) -> Self {
        let (repository, tag) = tags::split(reference);
        let tag = tag.unwrap_or("latest");
        Self::post(ApiPath::new(["images", image.as_str(), "tag"]).query("repo", repository).query("tag", tag))
    }
}

impl fmt::Display for EngineCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.to_string();
        let is_id = |part: &str| part.len() == 64 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        let parts = path.split_inclusive(['/', '?']).map(|part| match part.trim_end_matches(['/', '?']) {
            id if is_id(id) && !path.starts_with("/volumes/") => format!("{}{}", &id[..12], &part[64..]),
            _ => part.to_owned(),
        });
        write!(f, "Docker API: {} {}", self.method, parts.collect::<String>())?;
        self.body.iter().try_for_each(|body| write!(f, " {body}"))
    }
}
