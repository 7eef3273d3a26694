//! A container as it is inspected, and its states.

use jiff::Timestamp;
use quaymaster_text::logs::Framing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Port;
use crate::{ContainerId, Digest};

pub const STACK_LABEL: &str = "com.docker.compose.project";
pub const SERVICE_LABEL: &str = "com.docker.compose.service";
/// Marks the containers that Quaymaster starts for its own needs.
pub const HELPER_LABEL: &str = "io.quaymaster.helper";

/// What each layer of the runtime puts in front of the cause.
const WRAPPERS: [&str; 5] = [
    "failed to create task for container: ",
    "failed to create shim task: ",
    "OCI runtime create failed: ",
    "runc create failed: ",
    "unable to start container process: ",
];

/// An error of the Engine's, without what says nothing.
pub fn bare_cause(message: &str) -> &str {
    let message = message.trim().trim_end_matches(": unknown");
    WRAPPERS.iter().fold(message, |text, noise| text.trim_prefix(noise))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ContainerState {
    #[serde(alias = "configured", alias = "initialized")]
    Created,
    Running,
    Paused,
    Restarting,
    Stopping,
    Removing,
    #[serde(alias = "stopped")]
    Exited,
    Dead,
    #[default]
    #[serde(other)]
    Unknown,
}

/// The part of a state that a plan rests on. A crash loop stays in one phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Running,
    Paused,
    Stopped,
}

impl ContainerState {
    pub fn phase(self) -> Phase {
        match self {
            Self::Running | Self::Restarting | Self::Stopping => Phase::Running,
            Self::Paused => Phase::Paused,
            Self::Created | Self::Removing | Self::Exited | Self::Dead | Self::Unknown => Phase::Stopped,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Starting,
    Healthy,
    Unhealthy,
}

/// An inspected container. The raw JSON is kept, since typed models drop what they do not know.
#[derive(Clone, Debug)]
pub struct Container {
    pub id: ContainerId,
    pub raw: Value,
}

impl Container {
    #[inline(never)]
    pub fn parse(body: &[u8]) -> crate::Result<Self> {
        let raw = Value::Object(super::parse(body)?);
        Ok(Self { id: ContainerId::new(raw["Id"].as_str().unwrap_or_default()), raw })
    }

    pub fn at(&self, pointer: &str) -> &Value {
        self.raw.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// The text at a JSON pointer, unless it is empty.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.is_empty())
    }

    /// The number at a JSON pointer, unless it is zero, which the Engine uses for "not set".
    pub fn number(&self, pointer: &str) -> Option<i64> {
        self.at(pointer).as_i64().filter(|&number| number != 0)
    }

    pub fn flag(&self, pointer: &str) -> bool {
        self.at(pointer).as_bool().unwrap_or(false)
    }

    pub fn list(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The time at a JSON pointer, unless it is the year 1, which the Engine uses for "never".
    pub fn time(&self, pointer: &str) -> Option<Timestamp> {
        self.text(pointer)?.parse().ok().filter(|&time| time > Timestamp::UNIX_EPOCH)
    }

    /// From when its log is that of its last run. The engine notes a start only once the program runs, and may have printed.
    pub fn log_start(&self) -> Option<Timestamp> {
        let started = self.time("/State/StartedAt")?;
        let earlier_end = self.time("/State/FinishedAt").filter(|&ended| ended < started);
        earlier_end.max(started.checked_sub(jiff::SignedDuration::from_secs(2)).ok())
    }

    pub fn name(&self) -> &str {
        self.text("/Name").map_or(self.id.short(), |name| name.trim_start_matches('/'))
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.raw["Config"]["Labels"][name].as_str()
    }

    pub fn image_id(&self) -> Digest {
        Digest::new(self.text("/Image").unwrap_or_default())
    }

    pub fn framing(&self) -> Framing {
        if self.flag("/Config/Tty") { Framing::Raw } else { Framing::Multiplexed }
    }

    pub fn words(&self, pointer: &str) -> impl Iterator<Item = &str> {
        self.list(pointer).iter().filter_map(Value::as_str)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words("/Config/Env").filter_map(|entry| entry.split_once('='))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// Whether it has processes, and with them a network.
    pub fn is_alive(&self) -> bool {
        matches!(self.state(), ContainerState::Running | ContainerState::Paused)
    }

    pub fn has_host_network(&self) -> bool {
        self.text("/HostConfig/NetworkMode") == Some("host")
    }

    /// The id or name of the container whose network it shares.
    pub fn network_parent(&self) -> Option<&str> {
        self.text("/HostConfig/NetworkMode")?.strip_prefix("container:")
    }

    /// Whether it is meant to keep running, as far as its settings tell.
    pub fn is_server(&self) -> bool {
        matches!(self.text("/HostConfig/RestartPolicy/Name"), Some("always" | "unless-stopped"))
            || self.at("/HostConfig/PortBindings").as_object().is_some_and(|ports| !ports.is_empty())
    }

    /// Whether it is unhealthy, or has been crashing.
    pub fn is_ailing(&self) -> bool {
        self.health() == Some(Health::Unhealthy) || self.number("/RestartCount").is_some()
    }

    pub fn state(&self) -> ContainerState {
        ContainerState::deserialize(self.at("/State/Status")).unwrap_or_default()
    }

    /// A stopped container keeps the health that it last had, which says nothing.
    pub fn health(&self) -> Option<Health> {
        Health::deserialize(self.at("/State/Health/Status")).ok().filter(|_| self.state() == ContainerState::Running)
    }

    pub fn start_error(&self) -> Option<&str> {
        self.text("/State/Error").map(bare_cause)
    }

    /// What its health check printed last, if anything.
    pub fn last_health_output(&self) -> Option<&str> {
        self.list("/State/Health/Log").last()?["Output"].as_str().map(str::trim).filter(|output| !output.is_empty())
    }

    /// The Engine resets the code to 0 at each start, so a running container has none.
    pub fn exit_code(&self) -> Option<i64> {
        let ended = matches!(self.state(), ContainerState::Exited | ContainerState::Restarting | ContainerState::Dead);
        self.at("/State/ExitCode").as_i64().filter(|_| ended)
    }

    /// Published and exposed ports: the live ones, or for a stopped container those it asks for.
    pub fn ports(&self) -> Vec<Port> {
        let live = self.at("/NetworkSettings/Ports").as_object().filter(|ports| !ports.is_empty());
        let mut ports = Vec::new();
        for (exposed, bindings) in live.or(self.at("/HostConfig/PortBindings").as_object()).into_iter().flatten() {
            let (number, protocol) = exposed.split_once('/').unwrap_or((exposed, "tcp"));
            let bindings = bindings.as_array().filter(|list| !list.is_empty());
            ports.extend(bindings.map_or(&[Value::Null][..], Vec::as_slice).iter().map(|binding| Port {
                protocol: protocol.to_owned(),
                address: binding["HostIp"].as_str().unwrap_or_default().to_owned(),
                public_port: binding["HostPort"].as_str().and_then(|port| port.parse().ok()),
                private_port: number.parse().unwrap_or_default(),
            }));
        }
        ports
    }
}
