//! What a plan can do to Dockhand, and what it can rest on.

use quaymaster_text::mask::Masker;
use quaymaster_text::{edit, fit, shell};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Dockhand, Request, concealed};
use crate::Result;

/// The fields of a body that its diff shows better.
const SHOWN_AS_DIFF: [&str; 3] = ["content", "compose", "variables"];
const LONGEST_BODY: usize = 4_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DockhandStep {
    /// Sends it once, and follows its job to the end. `text` is what it replaces, and with what.
    Send {
        request: Request,
        text: Option<[String; 2]>,
    },
    /// Runs a command in the terminal at that route.
    Type {
        terminal: Request,
        command: String,
        seconds: u64,
    },
    ReadBack(Fact),
}

impl DockhandStep {
    pub fn send(request: Request) -> Self {
        Self::Send { request, text: None }
    }

    pub fn diff(&self, masker: &Masker) -> Option<String> {
        let Self::Send { text: Some([before, after]), .. } = self else { return None };
        Some(edit::diff(before.as_bytes(), after.as_bytes(), masker))
    }

    pub fn describe(&self, masker: &Masker) -> String {
        match self {
            Self::Send { request, text } => {
                let mut body = request.body.clone().unwrap_or_default();
                if let Some(fields) = body.as_object_mut().filter(|_| text.is_some() || request.is_upload) {
                    fields.retain(|name, _| !SHOWN_AS_DIFF.contains(&name.as_str()));
                }
                let body = Some(body).filter(|body| !quaymaster_text::render::says_nothing(body));
                let body = body.map(|body| fit::shorten(&format!(" {}", concealed(body, masker)), LONGEST_BODY));
                format!("Dockhand: {} {}{}", request.verb, request.route, body.unwrap_or_default())
            }
            Self::Type { terminal, command, .. } => {
                format!("run at {}: {}", terminal.route, shell::masked(command, masker))
            }
            Self::ReadBack(_) => self.to_string(),
        }
    }
}

impl std::fmt::Display for DockhandStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Send { request, .. } => write!(f, "Dockhand: {} {}", request.verb, request.template),
            Self::Type { .. } => f.write_str("run a command through Dockhand"),
            Self::ReadBack(fact) => write!(f, "read {} back", fact.what),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    pub key: String,
    pub value: String,
    #[serde(default)]
    pub is_secret: bool,
}

impl Variable {
    pub const HIDDEN: &str = super::secrets::STARS;

    /// As Dockhand shows it once it is stored.
    pub fn shown(&self) -> Self {
        Self { value: if self.is_secret { Self::HIDDEN } else { &self.value }.to_owned(), ..self.clone() }
    }

    /// None if the reply has no such list, which must never pass for an empty one.
    pub fn all_in(reply: &Value) -> Option<Vec<Self>> {
        Vec::deserialize(&reply["variables"]).ok()
    }
}

/// Something that a read of Dockhand shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    /// In words, such as `the Compose file of shop`.
    pub what: String,
    request: Request,
    shows: Shows,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shows {
    /// The reply has these fields, or one of its rows has.
    Fields(Value),
    /// Exactly these, or exactly these secrets.
    Variables { list: Vec<Variable>, only_secrets: bool },
}

impl Fact {
    pub fn fields(what: String, request: Request, fields: Value) -> Self {
        Self { what, request, shows: Shows::Fields(fields) }
    }

    pub fn variables(what: String, request: Request, list: &[Variable], only_secrets: bool) -> Self {
        Self { what, request, shows: Shows::Variables { list: sorted(list.iter()), only_secrets } }
    }

    pub async fn holds(&self, dockhand: &dyn Dockhand) -> Result<bool> {
        let now = dockhand.read(&self.request).await?;
        Ok(match &self.shows {
            Shows::Fields(fields) => {
                now.as_array().map_or(std::slice::from_ref(&now), Vec::as_slice).iter().any(|row| has(row, fields))
            }
            Shows::Variables { list, only_secrets } => Variable::all_in(&now)
                .is_some_and(|all| sorted(all.iter().filter(|it| it.is_secret || !only_secrets)) == *list),
        })
    }
}

fn sorted<'a>(variables: impl Iterator<Item = &'a Variable>) -> Vec<Variable> {
    let mut all: Vec<Variable> = variables.map(Variable::shown).collect();
    all.sort();
    all
}

fn has(row: &Value, fields: &Value) -> bool {
    fields.as_object().into_iter().flatten().all(|(name, wanted)| match wanted.as_str() {
        // A file may gain a last line end when it is saved.
        Some(text) => row[name].as_str().unwrap_or_default().trim_end() == text.trim_end(),
        None => row[name] == *wanted || (row[name].is_null() && *wanted == false),
    })
}
