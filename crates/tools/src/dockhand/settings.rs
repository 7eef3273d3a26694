//! Dockhand's settings that it drops or clears unless they are sent just so.

use quaymaster_model::dockhand::{DockhandStep, Fact, Request};

use super::call::{Call, unread};
use super::changes::Draft;
use crate::prelude::*;

const DAILY: &str = "0 3 * * *";

pub fn environment(call: &Call<'_>, draft: &mut Draft) -> Result<()> {
    let now = draft.now.clone();
    let body = draft.body();
    if call.row.name == "update_environment" {
        if !now.is_object() {
            return Err(unread("the environment"));
        }
        for field in ["tlsCa", "tlsCert", "tlsKey"].into_iter().filter(|field| now[field].is_string()) {
            body[field] = body.get(field).unwrap_or(&now[field]).clone();
        }
    }
    // Other kinds have no address.
    if !matches!(body["connectionType"].as_str().unwrap_or(text(&now["connectionType"])), "direct" | "hawser-standard")
    {
        return Ok(());
    }
    let (scheme, address) = call.text("url").split_once("://").unwrap_or(("", call.text("url")));
    let address = address.trim_end_matches('/');
    let (host, port) = address
        .rsplit_once(':')
        .and_then(|(host, port)| Some((host, Some(port.parse::<u16>().ok()?))))
        .unwrap_or((address, None));
    let from_url = [
        ("host", json!(host)),
        ("port", json!(port)),
        ("protocol", json!(Some(scheme).filter(|it| it.starts_with("http")))),
    ];
    for (field, value) in from_url {
        let value = call.arguments.get(field).unwrap_or(&value);
        if !value.is_null() && *value != "" {
            body[field] = value.clone();
        }
    }
    Ok(())
}

pub fn git_credential(call: &Call<'_>, draft: &mut Draft) {
    let has = |field| !call.text(field).is_empty();
    let kind = match call.text("type").to_lowercase().as_str() {
        "none" => Some("none"),
        kind if kind.contains("ssh") || (has("sshKey") && !has("password") && !has("token")) => Some("ssh"),
        kind if !kind.is_empty() || has("password") || has("token") => Some("password"),
        _ => None,
    };
    let name = call.arguments.get("name").unwrap_or(&draft.now["name"]).clone();
    if has("token") {
        draft.body()["password"] = call.text("token").into();
    }
    if let Some(kind) = kind {
        draft.body()["authType"] = kind.into();
        let stored = Fact::fields(
            "the credential".to_owned(),
            Request::get("/api/git/credentials", &[]),
            json!({ "name": name, "authType": kind }),
        );
        draft.plan.check.push(DockhandStep::ReadBack(stored).into());
    }
}

pub fn auto_update(call: &Call<'_>, draft: &mut Draft) {
    // To Dockhand `never` means that no finding blocks an update, but whoever says only that wants no updates.
    let is_on = call.arguments["enabled"].as_bool().unwrap_or(call.text("policy") != "never");
    let cron = [&call.arguments["cronExpression"], &draft.now["cronExpression"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(DAILY)
        .to_owned();
    let look = call.get(&call.row.template, &[call.text("containerName")]);
    *draft.body() = json!({ "enabled": is_on, "cronExpression": cron, "vulnerabilityCriteria": call.text("policy").replace('-', "_") });
    let stored = if is_on { draft.body().clone() } else { json!({ "enabled": false }) };
    draft.plan.check.push(DockhandStep::ReadBack(Fact::fields("the schedule".to_owned(), look, stored)).into());
}
