//! What a deploy will do to each service, and why.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::docker::{Container, Phase};

use super::Deploy;
use crate::docker::words;
use crate::prelude::*;
use crate::stacks::config::Service;

const MOST_KEYS: usize = 8;
const VERSION_LABEL: &str = "com.docker.compose.version";

pub enum Fate {
    Stays,
    Create,
    Start,
    Scale(usize),
    Recreate(String),
    /// On this condition.
    MayRecreate(String),
}

impl Fate {
    pub fn in_words(&self, service: &str) -> Option<String> {
        let words = match self {
            Self::Stays => return None,
            Self::Create => "create".to_owned(),
            Self::Start => "start".to_owned(),
            Self::Scale(count) => format!("scale to {count}"),
            Self::Recreate(why) => format!("recreate ({why})"),
            Self::MayRecreate(condition) => format!("recreate if {condition}"),
        };
        Some(format!("{service}: {words}"))
    }

    pub fn may_recreate(&self) -> bool {
        matches!(self, Self::Recreate(_) | Self::MayRecreate(_))
    }

    pub fn may_restart(&self) -> bool {
        matches!(self, Self::Start) || self.may_recreate()
    }
}

impl<'a> Deploy<'a> {
    pub(super) fn forecast(&self) -> BTreeMap<&'a str, Fate> {
        let mut fates: BTreeMap<&str, Fate> = self.scope.iter().map(|&it| (it.name, self.own_fate(it))).collect();
        let is_unsettled = |fate: &Fate| matches!(fate, Fate::Stays | Fate::Start);
        while let Some((name, fate)) = (self.scope.iter().filter(|it| is_unsettled(&fates[it.name])))
            .find_map(|&service| Some((service.name, self.inherited_fate(service, &fates)?)))
        {
            fates.insert(name, fate);
        }
        fates
    }

    fn own_fate(&self, service: Service<'_>) -> Fate {
        let containers = self.containers_of(service.name);
        let Some(&container) = containers.first() else {
            return if service.replicas() == 0 { Fate::Stays } else { Fate::Create };
        };
        if self.baseline.comparison.outdated.contains(service.name) {
            Fate::Recreate("a config or a secret".to_owned())
        } else if !self.baseline.comparison.in_step.contains(service.name) {
            Fate::Recreate(self.differences(service, container))
        } else if self.images.id(&service.image()) != Some(container.image_id()) {
            Fate::Recreate(format!("{} is now another image", words::image(&service.image())))
        } else if self.options.force_recreate {
            Fate::Recreate("as asked".to_owned())
        } else if containers.len() != service.replicas() {
            Fate::Scale(service.replicas())
        } else if self.may_fetch_image(service) {
            Fate::MayRecreate(format!("the {} brings a new image", if service.is_built() { "build" } else { "pull" }))
        } else if containers.iter().any(|one| one.state().phase() == Phase::Stopped) {
            Fate::Start
        } else {
            Fate::Stays
        }
    }

    fn inherited_fate(&self, service: Service<'_>, fates: &BTreeMap<&str, Fate>) -> Option<Fate> {
        let fate_of = |name: &str| fates.get(name).filter(|fate| fate.may_recreate());
        if let Some((parent, fate)) = service.network_parent().and_then(|parent| Some((parent, fate_of(parent)?))) {
            return Some(match fate {
                Fate::Recreate(_) => Fate::Recreate(format!("it shares the network of {parent}")),
                _ => Fate::MayRecreate(format!("{parent} is, whose network it shares")),
            });
        }
        // Earlier versions of Compose recreate whatever depends on a service along with it.
        let version = self.containers_of(service.name).first()?.label(VERSION_LABEL)?;
        let dependency =
            service.dependencies().find(|name| fate_of(name).is_some()).filter(|_| version.starts_with("2."))?;
        Some(Fate::MayRecreate(format!("Compose {version} does so along with {dependency}")))
    }

    pub(super) fn may_fetch_image(&self, service: Service<'_>) -> bool {
        let is_always_fetched =
            !matches!(service.settings["pull_policy"].as_str(), None | Some("missing" | "if_not_present" | "never"));
        is_always_fetched
            || (self.options.build && service.is_built())
            || (self.options.pull && self.images.is_pulled(service.name))
    }

    pub(super) fn may_get_another_image(&self, service: Service<'_>, container: &Container) -> bool {
        self.may_fetch_image(service) || self.images.id(&service.image()) != Some(container.image_id())
    }

    /// Names settings and variables, but no value other than the image.
    fn differences(&self, service: Service<'_>, container: &Container) -> String {
        let (old_image, new_image) = (container.text("/Config/Image").unwrap_or_default(), service.image());
        let image = (old_image != new_image)
            .then(|| format!("image {} to {}", words::image(old_image), words::image(&new_image)));
        let earlier = self.baseline.config.as_ref().and_then(|config| config.service(service.name));
        let variables = match earlier {
            Some(earlier) => changed_keys(&earlier.settings["environment"], &service.settings["environment"]),
            None => changed_variables(service, container),
        };
        let more = if variables.len() > MOST_KEYS { " and more" } else { "" };
        let variables =
            (!variables.is_empty()).then(|| format!("environment {}{more}", listed(variables.iter().take(MOST_KEYS))));
        let others = earlier.map(|earlier| changed_keys(earlier.settings, service.settings)).unwrap_or_default();
        let others = others.into_iter().filter(|key| !matches!(key.as_str(), "image" | "environment"));
        let all: Vec<String> = image.into_iter().chain(variables).chain(others).collect();
        if all.is_empty() { "its settings have changed".to_owned() } else { all.join("; ") }
    }
}

fn changed_keys(old: &Value, new: &Value) -> BTreeSet<String> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    keys.filter(|key| old[key] != new[key]).cloned().collect()
}

/// The variables that the service sets to something else than its container has.
fn changed_variables(service: Service<'_>, container: &Container) -> BTreeSet<String> {
    let has = |name: &str, value: String| container.list("/Config/Env").contains(&format!("{name}={value}").into());
    let wanted = service.settings["environment"].as_object().into_iter().flatten();
    wanted
        .filter(|(name, value)| Service::text_of(value).is_some_and(|value| !has(name, value)))
        .map(|(name, _)| name.clone())
        .collect()
}
