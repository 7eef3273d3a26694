//! What volumes and networks have in common.

use quaymaster_model::docker::ApiPath;
use quaymaster_model::plan::{Condition, EngineCall};
use quaymaster_text::nearest::nearest;

use super::settings::check_name;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Named {
    Network,
    Volume,
}

impl Named {
    pub fn route(self, name: &str) -> ApiPath {
        ApiPath::new([&format!("{self}s"), name])
    }

    pub fn not_found(self) -> Code {
        match self {
            Self::Volume => Code::VolumeNotFound,
            Self::Network => Code::NetworkNotFound,
        }
    }

    /// By its name, or by the start of its id. An anonymous volume's name is its id.
    pub async fn find(self, host: &dyn Host, name: &str) -> Result<Value> {
        let all: Vec<Value> = match self {
            Self::Volume => crate::volumes::all(host).await?.into_values().collect(),
            Self::Network => host.json(&ApiPath::new(["networks"])).await?,
        };
        let name = name.trim();
        let has_id = |it: &&Value| {
            let id = it["Id"].as_str().or(it["Name"].as_str().filter(|name| name.len() == 64));
            name.len() >= 12 && id.is_some_and(|id| id.starts_with(name))
        };
        all.iter().find(|it| it["Name"] == name).or_else(|| all.iter().find(has_id)).cloned().ok_or_else(|| {
            let next = nearest(name, all.iter().map(|it| text(&it["Name"]))).or(&format!("list_{self}s shows them."));
            Error::new(self.not_found(), format!("{} has no {self} `{name}`.", host.name()), next)
        })
    }

    pub async fn require_free(self, host: &dyn Host, name: &str) -> Result<()> {
        check_name(&self.to_string(), name)?;
        match self.find(host, name).await {
            Ok(_) => Err(Error::new(Code::Conflict, format!("A {self} called {name} exists."), "Choose another name.")),
            Err(error) if error.code == self.not_found() => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// That the name is still free, and the request, without the fields that say nothing.
    pub fn creation(self, mut body: Value) -> (Condition, EngineCall) {
        if let Value::Object(fields) = &mut body {
            fields.retain(|_, value| ![Value::Null, json!(false), json!({})].contains(value));
        }
        let name = text(&body["Name"]);
        let free = Condition::field(self.route(name), "/Name", Value::Null, format!("a {self} called {name} exists"));
        (free, EngineCall::post(self.route("create")).with_body(body))
    }
}
