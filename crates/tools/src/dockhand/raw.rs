//! Any other route of Dockhand.

use percent_encoding::percent_decode_str;
use quaymaster_model::Plan;
use quaymaster_model::dockhand::{self, DockhandStep, Request, Verb, secrets_in};
use quaymaster_model::plan::{Hazard, ResourceKind, Step, Subject, Undo};
use quaymaster_model::tool::Arguments;

use super::table::Show;
use super::{containers, contents, masks, show};
use crate::prelude::*;

/// A route that ends in one of these may act even on a GET, in a version that is not known.
const VERBS: [&str; 12] = [
    "deploy",
    "deploy-stream",
    "run",
    "trigger",
    "restore",
    "start",
    "stop",
    "restart",
    "down",
    "toggle",
    "initiate",
    "login",
];

/// Read any route of Dockhand's API that has no tool, such as /api/backups.
#[derive(Deserialize, JsonSchema)]
pub struct DockhandGet {
    /// Starts with /api/, and may have a query.
    path: String,
    #[serde(default)]
    full: bool,
}

tool!(DockhandGet, "dockhand_get", Read, Server, [Dockhand], OPEN_WORLD);

impl DockhandGet {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let request = request(Verb::Get, &self.path)?;
        if VERBS.iter().any(|verb| request.template.to_lowercase().ends_with(&format!("/{verb}"))) {
            return Err(Error::new(Code::NotARead, format!("{} may act.", request.template), "Use dockhand_request."));
        }
        let (dockhand, sent) = (cx.server.dockhand()?, request.route.to_string());
        let (path, query) = sent.split_once('?').unwrap_or((&sent, ""));
        if let Some(container) = path.strip_prefix("/api/containers/").and_then(|rest| rest.split('/').next()) {
            let environment = query.split('&').find_map(|pair| pair.strip_prefix("env=")?.parse().ok());
            containers::learn(dockhand, environment, container).await;
        }
        Ok(show::answer(cx, "get_rows", Show::Trimmed, dockhand.read(&request).await?, self.full))
    }
}

/// Send any request to Dockhand's API that has no tool. A person approves each.
#[derive(Deserialize, JsonSchema)]
pub struct DockhandRequest {
    method: Method,
    /// Starts with /api/, and may have a query.
    path: String,
    /// Sent as JSON.
    body: Option<Arguments>,
}

#[derive(Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

tool!(DockhandRequest, "dockhand_request", Destructive, Server, [Dockhand], OPEN_WORLD);

impl DockhandRequest {
    async fn run(self, cx: &Context<'_>) -> Result<Plan> {
        let request = request(self.method.to_string().parse().map_err(Error::internal)?, &self.path)?;
        let request = Request { body: self.body.map(Value::from), ..request };
        let body = request.body.clone().unwrap_or_default();
        if masks::has_mask(&body.to_string()) {
            return Err(masks::misplaced());
        }
        cx.server.dockhand()?.learn(secrets_in(&body));
        let mut hazards = vec![Hazard::Other("Quaymaster does not know what this request does".to_owned())];
        let has = |words: &[&str]| request.template.split('/').any(|part| words.contains(&part));
        let may_remove = has(&["prune", "batch", "down"]) || request.template == "/api/stacks";
        if may_remove || (request.verb == Verb::Delete && has(&["containers", "volumes", "stacks", "environments"])) {
            hazards.extend([ResourceKind::Container, ResourceKind::Volume].map(Hazard::RemovesUnnamed));
        }
        let summary = format!("Send {} {} to Dockhand", request.verb, request.template);
        let plan = Plan::new(
            &dockhand::host(),
            Subject::Request(summary.clone()),
            summary,
            Undo::impossible("its effect is not known"),
        );
        Ok(plan.with(Step::from(DockhandStep::send(request)).risking(hazards)))
    }
}

/// Decoded and encoded again, so that what is judged is what is sent.
fn request(verb: Verb, given: &str) -> Result<Request> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (path, query) = given.trim().split_once('?').unwrap_or((given.trim(), ""));
    let parts: Vec<String> = path.trim_matches('/').split('/').map(decode).collect();
    if parts.len() < 2 || parts[0] != "api" || parts.iter().any(|part| matches!(part.as_str(), "" | "." | "..")) {
        return Err(Error::argument("`path` is no plain route below /api/.", "Write it as /api/backups?env=1."));
    }
    let route = quaymaster_model::docker::ApiPath::new(parts.iter().map(String::as_str));
    let mut request = Request { template: route.to_string(), route, is_known: false, ..Request::new(verb, "", &[]) };
    for (name, value) in
        query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
    {
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
            return Err(Error::argument(format!("`{name}` cannot be a name in a query."), "Use letters and digits."));
        }
        if name == "path" {
            contents::guard_path(&decode(value))?;
        }
        request.route = request.route.query(name, decode(value));
    }
    Ok(request)
}
