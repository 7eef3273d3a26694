//! The changes to containers that need more than their one request.

use quaymaster_model::Plan;
use quaymaster_model::docker::{Blueprint, STACK_LABEL};
use quaymaster_model::dockhand::{Dockhand, DockhandStep, Request, Variable};
use quaymaster_model::plan::{Hazard, ResourceKind, Step};
use quaymaster_text::mask::Secret;
use quaymaster_text::shell::{self, Verdict};

use super::call::{Call, plain};
use super::changes::{Draft, removal};
use crate::prelude::*;
use crate::stacks::{Risks, Shape, power_of};

const INSPECT: &str = "/api/containers/{containerId}";
const LONGEST_COMMAND: usize = 20_000;

/// Teaches the masker a container's secrets, before its log or its files are shown.
pub async fn learn(dockhand: &dyn Dockhand, environment: Option<u64>, container: &str) {
    if let Ok(container) = dockhand.recall(&Request::get(INSPECT, &[container]).within(environment)).await {
        learn_from(dockhand, environment, &container).await;
    }
}

/// A variable that is marked as secret in Dockhand may have any name.
pub async fn learn_from(dockhand: &dyn Dockhand, environment: Option<u64>, container: &Value) {
    let Some(stack) = container["Config"]["Labels"][STACK_LABEL].as_str() else { return };
    let stored = dockhand.recall(&Request::get("/api/stacks/{name}/env", &[stack]).within(environment)).await;
    let stored = stored.ok().and_then(|reply| Variable::all_in(&reply)).unwrap_or_default();
    let own = each(&container["Config"]["Env"]).filter_map(|entry| text(entry).split_once('='));
    let secret = own.filter(|(key, _)| stored.iter().any(|it| it.is_secret && it.key == *key));
    dockhand.learn(secret.filter_map(|(_, value)| Secret::new(value)).collect());
}

/// The call's container, whose secrets the preview must not show.
async fn inspect(call: &Call<'_>) -> Result<Value> {
    let now = call.dockhand.read(&call.get(INSPECT, &[call.text("containerId")])).await?;
    learn_from(call.dockhand, call.environment_id(), &now).await;
    Ok(now)
}

/// What `new` has of the host that `old` has not. Each is a `HostConfig`.
pub fn powers(name: &str, old: Value, new: Value) -> Vec<Hazard> {
    let [old, new] = [old, new].map(|host| {
        Shape::of_container(&Blueprint { settings: json!({ "HostConfig": host }), ..Blueprint::default() })
    });
    let mut risks = Risks::default();
    risks.compare(name, &old, &new);
    risks.hazards
}

fn host_config(body: &Value) -> Value {
    let devices: Value = each(&body["devices"])
        .map(|it| json!({ "PathOnHost": it.get("hostPath").unwrap_or(&it["PathOnHost"]) }))
        .collect();
    json!({ "Binds": body["volumeBinds"], "Privileged": body["privileged"], "CapAdd": body["capAdd"], "PidMode": body["pidMode"], "Devices": devices })
}

pub fn create(draft: &mut Draft) {
    let body = draft.body();
    if let Some(Value::Object(ports)) = body.get_mut("ports") {
        let binding = |(inner, outer): (String, Value)| {
            let outer = outer.get(0).unwrap_or(&outer);
            let outer = if outer.is_object() { outer.clone() } else { json!({ "HostPort": plain(outer) }) };
            (if inner.parse::<u16>().is_ok() { format!("{inner}/tcp") } else { inner }, outer)
        };
        *ports = std::mem::take(ports).into_iter().map(binding).collect();
    }
    draft.hazards = powers(text(&body["name"]), Value::Null, host_config(body));
}

pub fn volume(draft: &mut Draft) {
    let mut options = ["driverOpts", "DriverOpts", "options"]
        .into_iter()
        .filter_map(|field| draft.request.body.as_ref()?[field]["device"].as_str());
    let power = options.find_map(|device| power_of(device, true));
    draft.hazards.extend(power.map(|power| Hazard::Other(format!("the volume gives {power}"))));
}

pub async fn update(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    let now = inspect(call).await?;
    let (name, config, body) = (text(&now["Name"]).trim_start_matches('/'), &now["Config"], draft.body());
    if body["startAfterUpdate"].is_null() {
        body["startAfterUpdate"] = json!(now["State"]["Running"] == true);
    }
    let key = |entry: &Value| text(entry).split('=').next().unwrap_or_default().to_owned();
    let gone = each(&config["Env"])
        .map(key)
        .filter(|old| body["env"].is_array() && old != "PATH" && each(&body["env"]).all(|new| key(new) != *old));
    let gone = Some(listed(gone)).filter(|keys| !keys.is_empty());
    draft.hazards = powers(name, now["HostConfig"].clone(), host_config(body));
    draft.hazards.extend(gone.map(|keys| {
        Hazard::Other(format!("`env` replaces the whole list, so these go, unless the image sets them: {keys}"))
    }));
    draft.note(format!(
        "{name} is {}, from {}. It is recreated, and loses the files outside its volumes.",
        text(&now["State"]["Status"]),
        text(&config["Image"])
    ));
    draft.plan.notes.extend(
        config["Labels"][STACK_LABEL].as_str().map(|stack| format!("The next deploy of stack {stack} resets this.")),
    );
    draft.now = json!({ "env": config["Env"], "labels": config["Labels"], "cmd": config["Cmd"], "entrypoint": config["Entrypoint"] });
    Ok(())
}

/// A container that was started with --rm goes when it stops.
pub async fn stop(call: &Call<'_>, container: &str, draft: &mut Draft) -> Result<()> {
    let now = call.dockhand.read(&call.get(INSPECT, &[container])).await?;
    if now["HostConfig"]["AutoRemove"] == true {
        draft.hazards.push(removal(ResourceKind::Container, container, &now));
    }
    Ok(())
}

pub async fn batch(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    let (operation, kind) = (call.text("operation").to_lowercase(), call.text("entityType"));
    let names = listed(each(&call.arguments["items"]).map(|item| text(&item["id"])));
    draft.plan.summary += &format!(": {operation} {kind}");
    if !["start", "stop", "restart", "pause", "unpause"].contains(&operation.as_str()) {
        draft.hazards.push(Hazard::Other(format!("{operation} on {kind} {names}")));
        // An item's name is only a label: its id is what counts, and may be anything's.
        draft
            .hazards
            .extend(ResourceKind::deserialize(json!(kind.trim_end_matches('s'))).ok().map(Hazard::RemovesUnnamed));
    }
    if call.environment.is_none() {
        draft
            .hazards
            .push(Hazard::Other("no environmentId is given, so it may act on Dockhand's own engine".to_owned()));
    }
    if call.arguments["options"]["removeVolumes"] == true {
        draft.hazards.push(Hazard::RemovesUnnamed(ResourceKind::Volume));
    }
    for item in each(&call.arguments["items"]).filter(|_| operation == "stop" && kind == "containers") {
        stop(call, text(&item["id"]), draft).await?;
    }
    Ok(())
}

pub async fn exec(call: &Call<'_>, draft: Draft) -> Result<Plan> {
    let command = call.text("command");
    if command.trim().is_empty() || command.len() > LONGEST_COMMAND || command.contains('\0') {
        return Err(Error::argument(
            "`command` is empty, has a NUL, or is over 20,000 bytes.",
            "Upload a long script, and run that.",
        ));
    }
    if super::masks::has_mask(command) {
        return Err(super::masks::misplaced());
    }
    inspect(call).await?;
    let dangers = match shell::judge(command, &[]) {
        Verdict::Destructive(dangers) => dangers,
        _ => Vec::new(),
    };
    let step = DockhandStep::Type {
        terminal: draft.request,
        command: command.to_owned(),
        seconds: call.arguments["timeout"].as_u64().unwrap_or_default(),
    };
    // Which engine the container reaches is not known, so what is removed there may be anything that is protected.
    let removals = dangers.iter().flat_map(|danger| &danger.removes).filter_map(crate::commands::unnamed);
    let hazards = dangers.iter().map(|danger| Hazard::Other(danger.what.clone())).chain(removals);
    Ok(draft.plan.with(Step::from(step).risking(hazards)))
}
