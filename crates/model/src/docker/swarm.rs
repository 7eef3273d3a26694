//! Services and their tasks, and the steps that a plan can take on them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ApiPath, differences};
use crate::command::Command;
use crate::{Code, Error, Host, Result};

pub const NAMESPACE_LABEL: &str = "com.docker.stack.namespace";
pub const IMAGE: &str = "/TaskTemplate/ContainerSpec/Image";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SwarmStep {
    /// Gives a service or a node this spec. `like` is the one that it is expected to have.
    Apply {
        kind: Kind,
        name: String,
        spec: Value,
        like: Option<Value>,
    },
    /// The variables are set for the command, and not shown.
    Deploy {
        command: Command,
        variables: BTreeMap<String, String>,
    },
    /// Waits until these services run all their tasks.
    Converge(Vec<String>),
    /// Waits until no task runs on the node with this id.
    Vacate(String),
    /// Ends the putting back if one of these services has run another image than this one.
    KeepIfMigrated(BTreeMap<String, String>),
    RemoveServices(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Service,
    Node,
}

impl Kind {
    pub fn route(self, name: &str) -> ApiPath {
        ApiPath::new([format!("{self}s").as_str(), name])
    }
}

impl SwarmStep {
    pub fn changes_host(&self) -> bool {
        matches!(self, Self::Apply { .. } | Self::Deploy { .. } | Self::RemoveServices(_))
    }
}

impl fmt::Display for SwarmStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Apply { kind, name, spec, like: Some(like) } => {
                write!(f, "change {kind} {name}: {}", differences(like, spec).join("; "))
            }
            Self::Apply { kind, name, .. } => write!(f, "give {kind} {name} its earlier settings"),
            Self::Deploy { command, .. } => write!(f, "run {}: {}", command.start, command.text),
            Self::Converge(services) => write!(f, "see all tasks of {} run", services.join(", ")),
            Self::Vacate(_) => f.write_str("see its tasks leave"),
            Self::KeepIfMigrated(_) => f.write_str("if a new image has run on stored data, keep all as it is"),
            Self::RemoveServices(names) => write!(f, "remove the services {}", names.join(", ")),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Task(pub Value);

impl Task {
    pub fn text(&self, pointer: &str) -> &str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn state(&self) -> &str {
        self.text("/Status/State")
    }

    pub fn is_wanted(&self) -> bool {
        matches!(self.text("/DesiredState"), "running" | "ready" | "accepted")
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state(), "failed" | "rejected")
    }

    /// Why it waits, or why it ended.
    pub fn problem(&self) -> Option<&str> {
        Some(self.text("/Status/Err")).filter(|problem| !problem.is_empty())
    }
}

pub struct Service {
    pub raw: Value,
    /// Newest first.
    pub tasks: Vec<Task>,
}

impl Service {
    pub fn name(&self) -> &str {
        self.spec()["Name"].as_str().unwrap_or_default()
    }

    pub fn spec(&self) -> &Value {
        &self.raw["Spec"]
    }

    pub fn stack(&self) -> Option<&str> {
        self.spec()["Labels"][NAMESPACE_LABEL].as_str()
    }

    pub fn image(&self) -> &str {
        image_of(self.spec())
    }

    pub fn is_job(&self) -> bool {
        self.spec()["Mode"].as_object().is_some_and(|mode| mode.keys().any(|name| name.ends_with("Job")))
    }

    pub fn running(&self) -> usize {
        self.tasks.iter().filter(|task| task.is_wanted() && task.state() == "running").count()
    }

    pub fn wanted(&self) -> usize {
        let replicas = self.spec()["Mode"]["Replicated"]["Replicas"].as_u64().map(|count| count as usize);
        replicas.unwrap_or_else(|| self.tasks.iter().filter(|task| task.is_wanted()).count())
    }

    pub fn update_state(&self) -> Option<&str> {
        self.raw["UpdateStatus"]["State"].as_str()
    }

    /// What keeps a task from running: why one waits, or else why the last one ended.
    pub fn obstacle(&self) -> Option<&str> {
        let waiting = self.tasks.iter().filter(|task| task.is_wanted());
        waiting.chain(self.tasks.iter().filter(|task| task.has_failed())).find_map(Task::problem)
    }
}

/// Without the digest that Swarm pins.
pub fn image_of(spec: &Value) -> &str {
    spec.pointer(IMAGE).and_then(Value::as_str).and_then(|image| image.split('@').next()).unwrap_or_default()
}

impl dyn Host + '_ {
    /// By name.
    pub async fn services(&self) -> Result<Vec<Service>> {
        let (services, tasks) = (ApiPath::new(["services"]), ApiPath::new(["tasks"]));
        let mut raw: Vec<Value> = self.of_swarm(&services).await?;
        let mut tasks: Vec<Task> = self.of_swarm(&tasks).await?;
        raw.sort_by(|a, b| a["Spec"]["Name"].as_str().cmp(&b["Spec"]["Name"].as_str()));
        tasks.sort_by(|a, b| b.text("/CreatedAt").cmp(a.text("/CreatedAt")));
        let mut by_service: BTreeMap<String, Vec<Task>> = BTreeMap::new();
        tasks.into_iter().for_each(|task| by_service.entry(task.text("/ServiceID").to_owned()).or_default().push(task));
        let service = |raw: Value| {
            self.compose().learn(quaymaster_text::mask::secrets_in_json(&json!([raw["Spec"], raw["PreviousSpec"]])));
            Service { tasks: by_service.remove(raw["ID"].as_str().unwrap_or_default()).unwrap_or_default(), raw }
        };
        Ok(raw.into_iter().map(service).collect())
    }

    pub async fn of_swarm<T: serde::de::DeserializeOwned>(&self, route: &ApiPath) -> Result<T> {
        self.json(route).await.map_err(|error| match error.message.contains("swarm manager") {
            true => Error::new(
                Code::Unsupported,
                format!("{} is no Swarm manager.", self.name()),
                "Name a manager as `host`. docker_cli runs `swarm init` and `swarm join`.",
            ),
            false => error,
        })
    }
}
