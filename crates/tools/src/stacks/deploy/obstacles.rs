//! What would make a deploy fail or go wrong, found before anything stops.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::docker::{Container, HostPort, Listed};

use super::Deploy;
use super::forecast::Fate;
use crate::docker::Named;
use crate::prelude::*;
use crate::stacks::config::{Config, Service};
use crate::stacks::edit::unset_note;

impl Deploy<'_> {
    /// Compose only warns of a variable that is not set, and deploys a blank. Returns a note on those that are old news.
    pub(super) fn check_variables(&self, before: Option<&Config>) -> Result<Option<String>> {
        let unset = &self.config.unset;
        // Where the files have been changed elsewhere, only the containers can tell whether a blank is new.
        let is_harmless = |config: &Config| {
            let mut services = self.scope.iter().filter_map(|service| config.service(service.name));
            services
                .all(|service| self.containers_of(service.name).first().is_some_and(|one| !loses_text(service, one)))
        };
        let earlier =
            self.baseline.config.as_ref().or(before.filter(|before| is_harmless(before) || is_harmless(self.config)));
        let newly: BTreeSet<&String> =
            unset.iter().filter(|name| earlier.is_none_or(|it| !it.unset.contains(*name))).collect();
        match newly.first() {
            None => Ok(unset_note(unset)),
            Some(first) => Err(Error::new(
                Code::EnvMissingVariable,
                format!("Not set, so Compose would deploy a blank: {}.", listed(&newly)),
                format!("Set it with update_stack_env or in `env`. If blank is meant, write ${{{first}:-}}."),
            )),
        }
    }

    pub(super) async fn check_obstacles(&self, fates: &BTreeMap<&str, Fate>) -> Result<()> {
        let all = &self.stack.scene.containers;
        let is_leaving = |one: &Listed| self.containers.iter().any(|own| own.id == one.id);
        let mut ports: Vec<(HostPort, &str)> = Vec::new();
        for service in self.scope.iter().filter(|service| service.replicas() > 0) {
            for port in service.ports() {
                if let Some((_, other)) = ports.iter().find(|(taken, by)| taken.overlaps(&port) && *by != service.name)
                {
                    return Err(port.taken_by(self.host, &format!("both {other} and {}", service.name)));
                }
                ports.push((port, service.name));
            }
            if let Some(other) =
                all.iter().find(|one| service.settings["container_name"] == one.name() && !is_leaving(one))
            {
                let message = format!("The container_name of {} is taken by {}.", service.name, other.in_words());
                return Err(Error::new(
                    Code::ContainerNameConflict,
                    message,
                    "Remove that container, or choose another name.",
                ));
            }
        }
        let wanted: Vec<HostPort> =
            ports.iter().filter(|(_, by)| !matches!(fates[by], Fate::Stays)).map(|(port, _)| *port).collect();
        if let Some((port, holder)) = self.host.taken_port(&wanted, all, &is_leaving).await {
            return Err(port.taken_by(self.host, &holder));
        }
        self.check_externals().await
    }

    async fn check_externals(&self) -> Result<()> {
        let mut externals = BTreeSet::new();
        for service in &self.scope {
            let mounts = service.list("volumes").iter().filter(|it| it["type"] == "volume");
            let volumes = mounts.filter_map(|it| Some((Named::Volume, self.config.volume(it["source"].as_str()?))));
            let keys = service.settings["networks"].as_object().into_iter().flat_map(|networks| networks.keys());
            let all = volumes.chain(keys.map(|key| (Named::Network, self.config.network(key))));
            externals.extend(
                all.filter(|(_, it)| it["external"] == true)
                    .filter_map(|(kind, it)| Some((kind, it["name"].as_str()?))),
            );
        }
        for (kind, name) in externals {
            if self.host.get(&kind.route(name)).await.is_err_and(|error| error.code == Code::NotFound) {
                let message = format!("The external {kind} {name} does not exist.");
                return Err(Error::new(kind.not_found(), message, "Create it, or mend its name."));
            }
        }
        Ok(())
    }
}

/// Whether a variable or the command would be new or shorter, as it is when a blank takes a value's place.
fn loses_text(service: Service<'_>, container: &Container) -> bool {
    let variables = service.settings["environment"].as_object().into_iter().flatten();
    let mut variables =
        variables.filter_map(|(name, value)| Some((container.variable(name), Service::text_of(value)?)));
    let command: usize = service.list("command").iter().filter_map(Service::text_of).map(|word| word.len()).sum();
    let had_command: usize = container.words("/Config/Cmd").map(str::len).sum();
    variables.any(|(had, value)| had.is_none_or(|had| value.len() < had.len())) || (1..had_command).contains(&command)
}
