//! Dockhand takes any stack's name, and reports success. So each is looked up first.

use quaymaster_model::plan::{Hazard, Resource, ResourceKind};
use quaymaster_text::nearest::nearest;

use super::call::Call;
use super::changes::Draft;
use super::containers::powers;
use crate::prelude::*;

/// Those that run, and those of which Dockhand only has files. Each has `name`, and `sourceType` if Dockhand manages it.
async fn all(call: &Call<'_>) -> Result<Vec<Value>> {
    let requests = ["/api/stacks", "/api/stacks/sources"].map(|template| call.get(template, &[]));
    let (running, sources) = tokio::try_join!(call.dockhand.read(&requests[0]), call.dockhand.read(&requests[1]))?;
    let mut stacks = running
        .as_array()
        .cloned()
        .ok_or_else(|| Error::new(Code::DockhandError, "Dockhand gave no list of stacks.", "Try again."))?;
    let by_name = sources.as_object().into_iter().flatten().map(|(name, source)| (name.as_str(), source));
    for (name, source) in by_name
        .chain(each(&sources).map(|source| (source["stackName"].as_str().unwrap_or(text(&source["name"])), source)))
    {
        match stacks.iter_mut().find(|stack| stack["name"] == name) {
            Some(stack) => stack["sourceType"] = source["sourceType"].clone(),
            None => stacks.push(json!({ "name": name, "sourceType": source["sourceType"] })),
        }
    }
    Ok(stacks)
}

pub async fn find(call: &Call<'_>) -> Result<Value> {
    let (all, name) = (all(call).await?, call.text("name"));
    if let Some(stack) = all.iter().find(|stack| stack["name"] == name) {
        return Ok(stack.clone());
    }
    call.require_online().await?;
    let near = nearest(name, all.iter().map(|stack| text(&stack["name"])));
    Err(Error::new(
        Code::NotFound,
        format!("Dockhand has no stack `{name}` there."),
        near.or("The list of stacks shows them."),
    ))
}

pub async fn create(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    let (name, compose) = (call.text("name").trim(), call.text("compose"));
    // While it is offline, a name could be in use unseen.
    let (all, ()) = tokio::try_join!(all(call), call.require_online())?;
    if all.iter().any(|stack| text(&stack["name"]).eq_ignore_ascii_case(name)) {
        let message = format!("A stack called {name} exists, and Dockhand would erase its folder, data included.");
        return Err(Error::new(Code::Conflict, message, "Update its Compose file, or choose another name."));
    }
    draft.hazards = handed_over("", compose)?;
    let paths =
        listed(["composePath", "envPath"].map(|field| call.text(field)).into_iter().filter(|path| !path.is_empty()));
    draft.hazards.extend((!paths.is_empty()).then(|| Hazard::Other(format!("whatever is at {paths} is overwritten"))));
    draft.text = Some([String::new(), compose.to_owned()]);
    Ok(())
}

pub fn adopt(draft: &mut Draft) {
    let mut stack = draft.body().take();
    let environment = stack.as_object_mut().and_then(|fields| fields.remove("environmentId"));
    *draft.body() = json!({ "environmentId": environment, "stacks": [stack] });
}

pub fn remove(call: &Call<'_>, stack: &Value, draft: &mut Draft) -> Result<()> {
    for name in each(&stack["containerDetails"]).map(|container| text(&container["name"])) {
        let loss = Hazard::Removes {
            resource: Resource::Container(name.to_owned()),
            stack: Some(call.text("name").to_owned()),
            bytes: None,
        };
        if call.cx.server.protects(&loss) {
            return Err(Error::new(
                Code::Protected,
                format!("The settings protect {name}, or its stack."),
                "Tell the user. Only they can lift the protection.",
            ));
        }
    }
    let members = listed(each(&stack["containerDetails"]).map(|container| text(&container["name"])));
    draft.plan.notes.extend((!members.is_empty()).then(|| format!("Its containers go: {members}.")));
    if call.row.name == "delete_stack" {
        let mut files = "its folder in Dockhand, with the Compose file, the variables and any data in it".to_owned();
        if call.arguments["files"] == false {
            draft.request.route = draft.request.route.clone().query("files", false);
            files += " (Dockhand 1.0.36 ignores files=false)";
        }
        draft.hazards.push(Hazard::Other(files));
    } else if call.arguments["removeVolumes"] == true {
        let whole =
            Hazard::Removes { resource: Resource::Stack(call.text("name").to_owned()), stack: None, bytes: None };
        draft.hazards.extend([whole, Hazard::RemovesUnnamed(ResourceKind::Volume)]);
    }
    draft.request.body.take_if(|body| *body == json!({}));
    Ok(())
}

/// The settings that newly hand over the host, as far as the text alone shows them.
pub fn handed_over(old: &str, new: &str) -> Result<Vec<Hazard>> {
    let (old, new) = (parse(old).unwrap_or_default(), parse(new)?);
    let services = new["services"].as_object().into_iter().flatten();
    Ok(services
        .flat_map(|(name, service)| powers(name, host_config(&old["services"][name]), host_config(service)))
        .collect())
}

fn parse(compose: &str) -> Result<Value> {
    let broken = |cause| {
        Error::new(Code::ComposeYaml, format!("The Compose file is no valid YAML: {cause}."), "Mend the YAML there.")
    };
    let mut whole: serde_yaml_ng::Value =
        serde_yaml_ng::from_str(compose.trim_start_matches('\u{feff}')).map_err(broken)?;
    whole.apply_merge().map_err(broken)?;
    Ok(serde_json::to_value(whole).unwrap_or_default())
}

fn host_config(service: &Value) -> Value {
    let long = each(&service["volumes"])
        .map(|it| json!({ "Source": it["source"], "Target": it["target"], "ReadOnly": it["read_only"] }));
    let devices = each(&service["devices"])
        .map(|it| json!({ "PathOnHost": it["source"].as_str().or(text(it).split(':').next()) }));
    let is_privileged = service["privileged"] == true || service["privileged"] == "true";
    json!({ "Binds": service["volumes"], "Mounts": long.collect::<Value>(), "Devices": devices.collect::<Value>(), "Privileged": is_privileged, "CapAdd": service["cap_add"], "PidMode": service["pid"] })
}
