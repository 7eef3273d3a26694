//! Quaymaster itself. Nothing here shows a secret.

use jiff::Timestamp;
use quaymaster_model::Definition;
use quaymaster_model::answer::LARGE_BUDGET;

use crate::dockhand::standing as dockhand;
use crate::prelude::*;
use crate::system::standings;
use crate::time::seconds_since;

pub fn tools() -> Vec<Definition> {
    vec![
        Definition::of::<GetServerInfo>(),
        Definition::of::<CheckForUpdate>(),
        Definition::of::<GetToolManifest>(),
        Definition::of::<SelfCheck>(),
        Definition::of::<ValidateConfig>(),
        Definition::of::<GetRuntimeStats>(),
    ]
}

/// Quaymaster's own version, build, uptime and MCP versions.
#[derive(Deserialize, JsonSchema)]
struct GetServerInfo {}

tool!(GetServerInfo, "get_server_info", Read, Server, [Meta]);

impl GetServerInfo {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let hosts: Vec<&str> = cx.server.hosts().into_iter().map(|host| host.name().as_str()).collect();
        Ok(Answer::new(cx.server.build())
            .with("uptime_seconds", uptime(cx))
            .with("hosts", hosts)
            .with("dockhand", dockhand::version(cx).await))
    }
}

fn uptime(cx: &Context<'_>) -> Value {
    json!(seconds_since(cx.server.usage().started, Timestamp::now()))
}

/// Whether a newer Quaymaster has been released. Asks the release address in the settings.
#[derive(Deserialize, JsonSchema)]
struct CheckForUpdate {}

tool!(CheckForUpdate, "check_for_update", Read, Server, [Meta], OPEN_WORLD);

impl CheckForUpdate {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (current, latest) = (cx.server.build().version, cx.server.latest_release().await);
        let numbers =
            |version: &str| -> Vec<u64> { version.split(['.', '-', '+']).map_while(|it| it.parse().ok()).collect() };
        let is_newer = latest.as_ref().ok().map(|latest| numbers(latest) > numbers(current));
        Ok(Answer::new(json!({
            "status": is_newer.map_or("unknown", |is_newer| if is_newer { "update_available" } else { "current" }),
            "current": current,
            "latest": latest.as_ref().ok(),
            "reason": latest.as_ref().err().map(ToString::to_string),
        })))
    }
}

/// Every tool's name, effect and toolsets, and whether it is listed.
#[derive(Deserialize, JsonSchema)]
struct GetToolManifest {}

tool!(GetToolManifest, "get_tool_manifest", Read, Server, [Meta]);

impl GetToolManifest {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let rows = cx.server.catalog().iter().map(|tool| {
            json!({
                "name": tool.name,
                "effect": tool.effect.to_string(),
                "route": tool.route,
                "toolsets": tool.toolsets.iter().map(ToString::to_string).collect::<Vec<_>>(),
                "listed": cx.server.is_listed(tool).then_some(true),
            })
        });
        let recorded = cx.server.dockhand().is_ok().then_some(dockhand::RECORDED_VERSION);
        Ok(Answer::table("tools", rows.collect::<Vec<_>>())
            .with("dockhand_recorded", recorded)
            .budget(2 * LARGE_BUDGET)
            .rest("find_tools searches them."))
    }
}

/// Checks Quaymaster end to end: its state folder, and that every host answers and lets it in.
#[derive(Deserialize, JsonSchema)]
struct SelfCheck {}

tool!(SelfCheck, "self_check", Read, Server, [Meta]);

impl SelfCheck {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (state, hosts, dockhand) = tokio::join!(cx.server.check_journal(), standings(cx), dockhand::check(cx));
        let parts: Vec<bool> =
            hosts.iter().map(is_down).chain(dockhand.iter().map(|it| it["problem"].is_string())).collect();
        let has_lost_environment =
            dockhand.iter().flat_map(|it| each(&it["environments"])).any(|it| it["reachable"] == false);
        let overall = match parts.contains(&true) {
            false if state.is_ok() && !has_lost_environment => "ok",
            true if !parts.contains(&false) => "down",
            _ => "degraded",
        };
        let state = state.map_or_else(|error| error.to_string(), |()| "writable".to_owned());
        Ok(Answer::new(json!({ "overall": overall, "state": state, "hosts": hosts, "dockhand": dockhand })))
    }
}

/// A host needs no Docker.
fn is_down(standing: &Value) -> bool {
    standing["shell"] == "down" || (standing["shell"] == "none" && standing["docker"] == "down")
}

/// The settings in force, which credentials are given, and whether each host accepts them.
#[derive(Deserialize, JsonSchema)]
struct ValidateConfig {}

tool!(ValidateConfig, "validate_config", Read, Server, [Meta]);

impl ValidateConfig {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let (mut setup, standings) = (cx.server.setup(), standings(cx).await);
        for (host, standing) in setup["hosts"].as_array_mut().into_iter().flatten().zip(&standings) {
            host["works"] = json!(!is_down(standing));
            host["problem"] = standing["problem"].clone();
        }
        let refusal = dockhand::refusal(cx).await;
        if setup["dockhand"].is_object() {
            (setup["dockhand"]["works"], setup["dockhand"]["problem"]) = (json!(refusal.is_none()), json!(refusal));
        }
        Ok(Answer::new(setup).with("valid", refusal.is_none() && !standings.iter().any(is_down)))
    }
}

/// This process's calls and errors for each tool, and its last error.
#[derive(Deserialize, JsonSchema)]
struct GetRuntimeStats {}

tool!(GetRuntimeStats, "get_runtime_stats", Read, Server, [Meta]);

impl GetRuntimeStats {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let usage = cx.server.usage();
        let rows = usage.tools.iter().map(|(name, counts)| {
            let mean = (counts.seconds * 1e4 / counts.calls as f64).round() / 10.0;
            json!({ "name": name, "calls": counts.calls, "errors": counts.errors, "mean_ms": mean })
        });
        Ok(Answer::new(json!({
            "uptime_seconds": uptime(cx),
            "calls": usage.tools.values().map(|counts| counts.calls).sum::<u64>(),
            "errors": usage.tools.values().map(|counts| counts.errors).sum::<u64>(),
            "tools": rows.collect::<Vec<_>>(),
            "last_error": usage.last_error,
        })))
    }
}
