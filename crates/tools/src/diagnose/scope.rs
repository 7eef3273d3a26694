//! What a name asks to be looked at, and what depends on what.

use std::collections::{BTreeSet, HashMap};

use quaymaster_model::ContainerId;
use quaymaster_model::docker::{Container, SERVICE_LABEL, STACK_LABEL};
use quaymaster_model::stacks::{DEPENDS_LABEL, dependencies};

use super::mentions::{self, Mention};
use crate::prelude::*;
use crate::reach::service::containers_called;
use crate::reach::topology::Topology;
use crate::reach::vantage::{Standpoint, Vantage};
use crate::stacks::Stack;

pub enum Scope {
    Host,
    Stack(String),
    Containers(Vec<ContainerId>),
}

impl Scope {
    pub fn find(cx: &Context<'_>, name: Option<&str>, topology: &Topology, stacks: &[Stack]) -> Result<Self> {
        let host = cx.host()?;
        let Some(name) = name.filter(|&name| name != "*") else { return Ok(Self::Host) };
        let is_its_own = |one: &&Container| one.name() == name && one.label(STACK_LABEL) != Some(name);
        if let Some(container) = topology.inspected.values().find(is_its_own) {
            return Ok(Self::Containers(vec![container.id.clone()]));
        }
        if let Ok(stack) = Stack::among(stacks, host, name) {
            return Ok(Self::Stack(stack.name.clone()));
        }
        if host.name().as_str().eq_ignore_ascii_case(name) {
            return Ok(Self::Host);
        }
        topology.require_engine()?;
        match containers_called(topology, &Standpoint::Host, name) {
            Ok(ids) if !ids.is_empty() => Ok(Self::Containers(ids)),
            Err(ambiguity) => Err(Error::new(Code::Ambiguous, ambiguity.reason, "Name one, or its stack.")),
            Ok(_) => {
                let hosts = cx.server.hosts();
                let known =
                    topology.listed.iter().map(|one| one.name()).chain(stacks.iter().map(|stack| stack.name.as_str()));
                Err(host.no_such(
                    "container, stack or host",
                    name,
                    known.chain(hosts.iter().map(|it| it.name().as_str())),
                ))
            }
        }
    }

    pub fn names(&self, container: &Container) -> bool {
        match self {
            Self::Host => false,
            Self::Stack(stack) => container.label(STACK_LABEL) == Some(stack),
            Self::Containers(ids) => ids.contains(&container.id),
        }
    }
}

/// What a name means to each container, worked out once.
pub struct Links {
    pub mentions: HashMap<ContainerId, Vec<Mention>>,
    needs: HashMap<ContainerId, Vec<ContainerId>>,
}

/// The containers that `asker` may mean by a name, whether or not it can reach them.
pub fn meant_by<'a>(topology: &'a Topology, asker: &Container, name: &str) -> Vec<&'a Container> {
    if topology.going_by(name).is_empty() {
        return Vec::new();
    }
    let ids = containers_called(topology, &Vantage::of(asker).standpoint(topology), name).unwrap_or_default();
    ids.iter().filter(|id| **id != asker.id).filter_map(|id| topology.inspected.get(id)).collect()
}

impl Links {
    pub fn of(topology: &Topology) -> Self {
        let mentions: HashMap<_, _> =
            topology.inspected.values().map(|one| (one.id.clone(), mentions::in_settings(one))).collect();
        let mut services: HashMap<(Option<&str>, Option<&str>), Vec<&Container>> = HashMap::new();
        for one in topology.inspected.values() {
            services.entry((one.label(STACK_LABEL), one.label(SERVICE_LABEL))).or_default().push(one);
        }
        let needs = topology.inspected.values().map(|one| {
            let declared = dependencies(one.label(DEPENDS_LABEL))
                .filter_map(|needed| services.get(&(one.label(STACK_LABEL), Some(needed.service))))
                .flatten()
                .copied();
            let named = mentions[&one.id].iter().flat_map(|mention| meant_by(topology, one, &mention.host));
            (one.id.clone(), declared.chain(named).chain(topology.parent(one)).map(|it| it.id.clone()).collect())
        });
        Self { needs: needs.collect(), mentions }
    }

    /// All that it needs, at any remove.
    pub fn behind<'a>(&'a self, id: &ContainerId) -> BTreeSet<&'a ContainerId> {
        let (mut found, mut open) = (BTreeSet::new(), vec![id]);
        while let Some(next) = open.pop() {
            for need in self.needs.get(next).into_iter().flatten().filter(|need| *need != id) {
                if found.insert(need) {
                    open.push(need);
                }
            }
        }
        found
    }
}
