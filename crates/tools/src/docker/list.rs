use std::collections::HashMap;

use futures_util::future::{join, join_all};
use quaymaster_model::ContainerId;
use quaymaster_model::docker::{ContainerState, Exit, Health, Listed, Phase, STACK_LABEL};
use quaymaster_text::nearest::nearest;

use super::words;
use crate::prelude::*;

/// Each costs a request, and more than this many are not read one by one anyway.
const MOST_RESTARTS_COUNTED: usize = 32;
/// A container that its restart policy brought back this lately is taken to be in a crash loop.
const CRASH_LOOP_SECONDS: u64 = 60;

/// Containers, running or not, with state, health, restarts, image and ports.
#[derive(Deserialize, JsonSchema)]
pub struct ListContainers {
    /// Part of a name, or an id prefix.
    name: Option<String>,
    stack: Option<String>,
    state: Option<Wanted>,
    /// Part of the image's name.
    image: Option<String>,
    /// KEY or KEY=VALUE.
    label: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Wanted {
    Running,
    Stopped,
    Exited,
    Created,
    Paused,
    Restarting,
    Unhealthy,
    All,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    state: ContainerState,
    for_seconds: Option<u64>,
    health: Option<Health>,
    last_exit: Option<i64>,
    restarts: Option<i64>,
    image: String,
    ports: Vec<String>,
    stack: Option<&'a str>,
}

tool!(ListContainers, "list_containers", Read, Fleet, [Core, Stacks, Docker]);

impl ListContainers {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let (all, exits) = join(host.containers(), host.recent_exits()).await;
        // A socket proxy may withhold events. The list is still true without them.
        let (all, exits) = (all?, exits.unwrap_or_default());
        let mut shown: Vec<&Listed> = all.iter().filter(|container| self.wants(container)).collect();
        if let Some(label) = given(&self.label) {
            shown = with_label(shown, label, cx).await?;
        }
        let restarts = count_restarts(host, &shown, &exits).await;
        let mut rows: Vec<Row<'_>> = shown.iter().map(|container| row(container, &exits, &restarts)).collect();
        if self.state == Some(Wanted::Restarting) {
            rows.retain(Row::is_in_crash_loop);
        }
        rows.sort_by_key(|row| (!row.is_in_trouble(), row.name));
        let note = rows.is_empty().then(|| self.near_miss(&all)).filter(|note| !note.is_empty());
        Ok(Answer::table("containers", rows).with("note", note).rest("Filter by name, stack or state.").into())
    }

    fn wants(&self, container: &Listed) -> bool {
        let has_part = |whole: &str, part: &str| whole.to_lowercase().contains(&part.to_lowercase());
        let state = container.state;
        given(&self.name).is_none_or(|name| has_part(container.name(), name) || container.has_id_prefix(name))
            && given(&self.stack)
                .is_none_or(|stack| container.label(STACK_LABEL).is_some_and(|own| own.eq_ignore_ascii_case(stack)))
            && given(&self.image).is_none_or(|image| has_part(&container.image, image))
            && self.state.is_none_or(|wanted| match wanted {
                Wanted::Running => state == ContainerState::Running,
                Wanted::Stopped => state.phase() == Phase::Stopped,
                Wanted::Exited => state == ContainerState::Exited,
                Wanted::Created => state == ContainerState::Created,
                Wanted::Paused => state == ContainerState::Paused,
                // Narrowed once the restarts are counted.
                Wanted::Restarting => state.phase() == Phase::Running,
                Wanted::Unhealthy => container.health() == Some(Health::Unhealthy),
                Wanted::All => true,
            })
    }

    fn near_miss(&self, all: &[Listed]) -> String {
        let stacks = || all.iter().filter_map(|container| container.label(STACK_LABEL));
        match (given(&self.name), given(&self.stack)) {
            (_, Some(stack)) if stacks().all(|known| known != stack) => nearest(stack, stacks()).or(""),
            (Some(name), _) if all.iter().all(|known| !known.name().contains(name)) => {
                nearest(name, all.iter().map(Listed::name)).or("")
            }
            _ => String::new(),
        }
    }
}

/// Values are compared as the model would see them, so that the filter cannot test a guess at a secret.
async fn with_label<'a>(mut containers: Vec<&'a Listed>, label: &str, cx: &Context<'_>) -> Result<Vec<&'a Listed>> {
    let (key, value) = label.split_once('=').map_or((label, None), |(key, value)| (key, Some(value)));
    containers.retain(|container| container.label(key).is_some_and(|own| value.is_none_or(|value| value == own)));
    if let Some(value) = value {
        cx.host()?.inspect_all(&containers).await?;
        let mut seen = json!({ key: value });
        cx.server.masker().mask_json(&mut seen);
        containers.retain(|_| seen[key] == value);
    }
    Ok(containers)
}

/// The list says "running" of a container that keeps crashing, so those that died lately are looked at.
async fn count_restarts(
    host: &dyn Host,
    shown: &[&Listed],
    exits: &HashMap<ContainerId, Exit>,
) -> HashMap<ContainerId, i64> {
    let suspects = shown.iter().filter(|container| match container.state {
        ContainerState::Running => exits.contains_key(&container.id),
        state => state == ContainerState::Restarting,
    });
    let inspections: Vec<_> =
        suspects.take(MOST_RESTARTS_COUNTED).map(|container| host.container_by_id(&container.id)).collect();
    let inspected = join_all(inspections).await.into_iter().flatten().flatten();
    inspected.filter_map(|container| Some((container.id.clone(), container.number("/RestartCount")?))).collect()
}

fn row<'a>(container: &'a Listed, exits: &HashMap<ContainerId, Exit>, restarts: &HashMap<ContainerId, i64>) -> Row<'a> {
    let restarts = restarts.get(&container.id).copied();
    Row {
        name: container.name(),
        state: container.state,
        for_seconds: words::seconds_in_status(&container.status),
        health: container.health(),
        last_exit: container.exit_code().or(restarts.and(exits.get(&container.id)).map(|exit| exit.code)),
        restarts,
        image: words::image(&container.image),
        ports: words::ports(&container.ports),
        stack: container.label(STACK_LABEL),
    }
}

impl Row<'_> {
    fn is_in_crash_loop(&self) -> bool {
        let is_just_back = self.for_seconds.is_some_and(|up| up < CRASH_LOOP_SECONDS);
        self.state == ContainerState::Restarting || (self.restarts.is_some() && is_just_back)
    }

    /// These come first, so that a cut never hides them.
    fn is_in_trouble(&self) -> bool {
        self.restarts.is_some()
            || self.health == Some(Health::Unhealthy)
            || matches!(self.state, ContainerState::Restarting | ContainerState::Dead)
    }
}
