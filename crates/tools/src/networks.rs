//! Docker's networks. `list_networks` is in `reach`.

use quaymaster_model::docker::{ApiPath, Blueprint, Container, STACK_LABEL};
use quaymaster_model::plan::{Condition, EngineCall, Subject, Undo};
use quaymaster_model::{Definition, Plan};

use crate::docker::Named;
use crate::docker::settings::object;
use crate::prelude::*;
use crate::volumes::{Users, name_of};

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<InspectNetwork>(),
        Definition::of::<CreateNetwork>(),
        Definition::of::<RemoveNetwork>(),
        Definition::of::<ConnectNetwork>(),
        Definition::of::<DisconnectNetwork>(),
    ]
}

pub fn is_built_in(network: &Value) -> bool {
    matches!(text(&network["Name"]), "bridge" | "host" | "none" | "podman" | "docker_gwbridge")
        || network["Ingress"] == true
}

/// Running or not.
fn members<'a>(users: &'a Users, network: &'a Value) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    users.0.iter().filter_map(|container| {
        Some((container, container["NetworkSettings"]["Networks"].get(text(&network["Name"]))?))
    })
}

/// A network's driver, subnets, options and members.
#[derive(Deserialize, JsonSchema)]
struct InspectNetwork {
    name: String,
}

tool!(InspectNetwork, "inspect_network", Read, OneHost, [Docker]);

impl InspectNetwork {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let (network, users) = tokio::try_join!(Named::Network.find(host, &self.name), Users::read(host))?;
        host.learn_secrets().await;
        let rows = members(&users, &network).map(|(it, end)| {
            json!({ "name": name_of(it), "state": it["State"], "ip": end["IPAddress"], "ipv6": end["GlobalIPv6Address"] })
        });
        let ranges = |field: &'static str| {
            each(&network["IPAM"]["Config"]).filter_map(|range| range[field].as_str()).collect::<Vec<_>>()
        };
        Ok(Answer::new(json!({
            "name": network["Name"],
            "driver": network["Driver"],
            "scope": network["Scope"],
            "subnet": ranges("Subnet"),
            "gateway": ranges("Gateway"),
            "internal": network["Internal"],
            "options": network["Options"],
            "labels": network["Labels"],
            "members": rows.collect::<Vec<_>>(),
        })))
    }
}

/// The plans that make and remove a network, which is given as the Engine describes one.
fn both_ways(host: &dyn Host, network: &Value) -> [Plan; 2] {
    let name = text(&network["Name"]);
    let fields = ["Name", "Driver", "Internal", "Attachable", "EnableIPv6", "IPAM", "Options", "Labels"];
    let mut body: Value = fields.into_iter().map(|field| (field, network[field].clone())).collect();
    body["CheckDuplicate"] = true.into();
    let (free, create) = Named::Network.creation(body);
    let plan = |verb| {
        Plan::new(host.name(), Subject::Network(name.to_owned()), format!("{verb} network {name}"), Undo::not_planned())
    };
    let users = ApiPath::new(["containers", "json"]).query("all", 1).query("filters", json!({ "network": [name] }));
    [
        plan("Create").requiring(free).with(create),
        plan("Remove")
            .requiring(Condition::field(users, "/0/Id", Value::Null, format!("a container uses {name}")))
            .with(EngineCall::delete(Named::Network.route(name))),
    ]
}

/// Create a network.
#[derive(Deserialize, JsonSchema)]
struct CreateNetwork {
    name: String,
    /// bridge, overlay, macvlan...
    driver: Option<String>,
    /// Such as 10.9.0.0/24.
    subnet: Option<String>,
    gateway: Option<String>,
    /// With no way out.
    #[serde(default)]
    internal: bool,
    #[serde(default)]
    ipv6: bool,
    /// The driver's, KEY=VALUE each.
    #[serde(default)]
    options: Vec<String>,
    /// KEY=VALUE each.
    #[serde(default)]
    labels: Vec<String>,
}

tool!(CreateNetwork, "create_network", Change, OneHost, [Docker, Swarm]);

impl CreateNetwork {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, name) = (cx.host()?, self.name.trim());
        Named::Network.require_free(host, name).await?;
        if given(&self.gateway).is_some() && given(&self.subnet).is_none() {
            return Err(Error::argument("`gateway` needs `subnet`.", "Give both."));
        }
        let ranges = given(&self.subnet).map(
            |subnet| json!({ "Config": [{ "Subnet": subnet, "Gateway": given(&self.gateway).unwrap_or_default() }] }),
        );
        let [create, remove] = both_ways(
            host,
            &json!({
                "Name": name,
                "Driver": given(&self.driver),
                "Internal": self.internal,
                "Attachable": given(&self.driver) == Some("overlay"),
                "EnableIPv6": self.ipv6,
                "IPAM": ranges,
                "Options": object("options", &self.options)?,
                "Labels": object("labels", &self.labels)?,
            }),
        );
        Ok(create.undone_by(remove))
    }
}

/// Remove a network that no container uses, running or not.
#[derive(Deserialize, JsonSchema)]
struct RemoveNetwork {
    name: String,
}

tool!(RemoveNetwork, "remove_network", Change, OneHost, [Docker, Swarm]);

impl RemoveNetwork {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let host = cx.host()?;
        let (network, users) = tokio::try_join!(Named::Network.find(host, &self.name), Users::read(host))?;
        let (name, used_by) =
            (text(&network["Name"]), listed(members(&users, &network).map(|(member, _)| name_of(member))));
        if is_built_in(&network) {
            return Err(Error::new(Code::Conflict, format!("{name} is Docker's own."), "Leave it."));
        }
        if !used_by.is_empty() {
            return Err(Error::new(
                Code::Conflict,
                format!("Network {name} is used by {used_by}."),
                "Use disconnect_network first.",
            ));
        }
        host.learn_secrets().await;
        let [create, remove] = both_ways(host, &network);
        Ok(remove.undone_by(create))
    }
}

/// The plans that connect and disconnect a container.
fn membership(host: &dyn Host, container: &Container, network: &str, endpoint: &Value) -> [Plan; 2] {
    let (id, name) = (container.id.as_str(), container.name());
    let plan = |summary, verb, body| {
        let mut plan = Plan::new(host.name(), Subject::Container(name.to_owned()), summary, Undo::not_planned());
        plan.stack = container.label(STACK_LABEL).map(str::to_owned);
        plan.notes.extend(
            plan.stack.as_ref().map(|stack| format!("Stack {stack} resets this when it recreates the container.")),
        );
        let same =
            Condition::field(ApiPath::new(["containers", id, "json"]), "/Id", id, format!("{name} has been replaced"));
        plan.requiring(same).with(EngineCall::post(ApiPath::new(["networks", network, verb])).with_body(body))
    };
    [
        plan(
            format!("Connect {name} to network {network}"),
            "connect",
            json!({ "Container": id, "EndpointConfig": endpoint }),
        ),
        plan(format!("Disconnect {name} from network {network}"), "disconnect", json!({ "Container": id })),
    ]
}

/// Connect a container to a network.
#[derive(Deserialize, JsonSchema)]
struct ConnectNetwork {
    /// The container.
    name: String,
    network: String,
    #[serde(default)]
    aliases: Vec<String>,
    /// A fixed address.
    ip: Option<String>,
}

tool!(ConnectNetwork, "connect_network", Change, OneHost, [Docker]);

impl ConnectNetwork {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let (container, network) =
            tokio::try_join!(host.container(&self.name), Named::Network.find(host, &self.network))?;
        let network = text(&network["Name"]);
        if container.at("/NetworkSettings/Networks").get(network).is_some() {
            return Ok(
                Answer::new(json!({ "note": "It is connected already. To change how, disconnect it first." })).into()
            );
        }
        let mut endpoint = json!({ "Aliases": self.aliases });
        if let Some(ip) = given(&self.ip) {
            endpoint["IPAMConfig"] = json!({ if ip.contains(':') { "IPv6Address" } else { "IPv4Address" }: ip });
        }
        let [connect, disconnect] = membership(host, &container, network, &endpoint);
        Ok(connect.undone_by(disconnect).into())
    }
}

/// Disconnect a container from a network.
#[derive(Deserialize, JsonSchema)]
struct DisconnectNetwork {
    /// The container.
    name: String,
    network: String,
}

tool!(DisconnectNetwork, "disconnect_network", Change, OneHost, [Docker]);

impl DisconnectNetwork {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let (host, network) = (cx.host()?, self.network.trim());
        let container = host.container(&self.name).await?;
        let attached = Blueprint::of(&container, &[]).networks;
        let endpoint = attached.get(network).ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("{} is not on `{network}`.", container.name()),
                format!("It is on: {}.", listed(attached.keys())),
            )
        })?;
        let [connect, mut disconnect] = membership(host, &container, network, endpoint);
        disconnect.notes.extend((attached.len() == 1).then(|| "That is its only network.".to_owned()));
        if crate::docker::is_own(host, &container).await {
            disconnect.notes.push("Quaymaster runs in it, and may be cut off.".to_owned());
        }
        Ok(disconnect.undone_by(connect))
    }
}
