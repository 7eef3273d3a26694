//! Where a question is asked from.

use std::fmt;

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{Container, Listed};
use quaymaster_model::network::Seat;
use quaymaster_text::nearest::nearest;

use super::route::{Route, Status};
use super::topology::Topology;
use crate::prelude::*;

#[derive(Clone, PartialEq, Eq)]
pub enum Vantage {
    Host,
    /// Another machine, such as the one that Quaymaster is on.
    Outside,
    Network(String),
    Container {
        id: ContainerId,
        name: String,
    },
}

/// A vantage as Docker's rules see it.
pub enum Standpoint<'a> {
    Host,
    Outside,
    /// In a network namespace of its own, which is `owner`'s if it is a real container.
    Inside {
        networks: Vec<String>,
        owner: Option<&'a Container>,
    },
}

impl Vantage {
    /// Inspects what is needed to resolve names from there. A vantage that does not exist is an answer, not a failure.
    pub async fn find(host: &dyn Host, topology: &mut Topology, text: &str) -> Result<Result<Self, Route>> {
        let text = text.trim();
        let (kind, name) = text.split_once(':').map_or(("", text), |(kind, name)| (kind.trim(), name.trim()));
        let vantage = match (kind.to_lowercase().as_str(), name.to_lowercase().as_str()) {
            (_, "") => return Err(bad_form("`from_vantage` is empty, and is never guessed.")),
            ("" | "network", "host") => Ok(Self::Host),
            ("", "self") => match host.network().seat().await? {
                Seat::Host => Ok(Self::Host),
                Seat::Elsewhere => Ok(Self::Outside),
                Seat::Container(own) => Self::container(topology, &own),
            },
            ("container", _) => Self::container(topology, name),
            ("" | "network", _) => Self::network(topology, name),
            _ => return Err(bad_form(&format!("`{kind}:` is no kind of vantage."))),
        };
        if vantage.is_err() {
            topology.require_engine()?;
        }
        if let Ok(Self::Container { id, .. }) = &vantage {
            topology.inspect(host, &|one| one.id == *id).await?;
        }
        if let Ok(Standpoint::Inside { networks, .. }) = vantage.as_ref().map(|it| it.standpoint(topology)) {
            topology.inspect_members(host, &networks).await?;
        }
        Ok(vantage)
    }

    pub fn of(container: &Container) -> Self {
        Self::Container { id: container.id.clone(), name: container.name().to_owned() }
    }

    fn container(topology: &Topology, name: &str) -> Result<Self, Route> {
        let only = |wanted: &dyn Fn(&Listed) -> bool| {
            let mut found = topology.listed.iter().filter(|one| wanted(one));
            found.next().filter(|_| found.next().is_none())
        };
        let found = only(&|one| one.name() == name.trim_start_matches('/'))
            .or_else(|| only(&|one| one.has_id_prefix(name)))
            .or_else(|| only(&|one| one.label(quaymaster_model::docker::SERVICE_LABEL) == Some(name)));
        found.map(|one| Self::Container { id: one.id.clone(), name: one.name().to_owned() }).ok_or_else(|| {
            let near = nearest(name, topology.listed.iter().map(Listed::name)).or("list_containers shows the names.");
            Route::miss(Status::UnknownContainer, format!("No container is called `{name}`. {near}"))
        })
    }

    fn network(topology: &Topology, name: &str) -> Result<Self, Route> {
        let by_id = || topology.networks.values().find(|network| name.len() >= 12 && network.id().starts_with(name));
        topology.networks.get(name).or_else(by_id).map(|it| Self::Network(it.name().to_owned())).ok_or_else(|| {
            let next = match topology.listed.iter().any(|one| one.name() == name) {
                true => format!("For the container, write container:{name}."),
                false => {
                    nearest(name, topology.networks.keys().map(String::as_str)).or("list_networks shows the names.")
                }
            };
            Route::miss(Status::UnknownNetwork, format!("No network is called `{name}`. {next}"))
        })
    }

    pub fn standpoint<'a>(&self, topology: &'a Topology) -> Standpoint<'a> {
        match self {
            Self::Host => Standpoint::Host,
            Self::Outside => Standpoint::Outside,
            Self::Network(name) => Standpoint::Inside { networks: vec![name.clone()], owner: None },
            Self::Container { id, .. } => match topology.inspected.get(id) {
                Some(one) if topology.is_stranded(one) => Standpoint::Inside { networks: Vec::new(), owner: Some(one) },
                Some(one) if topology.owner(one).has_host_network() => Standpoint::Host,
                found => {
                    let owner = found.map(|one| topology.owner(one));
                    Standpoint::Inside {
                        networks: owner.map(|it| topology.network_names(it)).unwrap_or_default(),
                        owner,
                    }
                }
            },
        }
    }
}

fn bad_form(message: &str) -> Error {
    Error::argument(message, "Use host, network:NAME, container:NAME or self.")
}

impl fmt::Display for Vantage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host"),
            Self::Outside => f.write_str("another machine"),
            Self::Network(name) => write!(f, "network:{name}"),
            Self::Container { name, .. } => write!(f, "container:{name}"),
        }
    }
}
