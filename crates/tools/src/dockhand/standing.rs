//! What the `meta` tools say about Dockhand. Each gives nothing if there is none.

use std::time::Duration;

use futures_util::future::join_all;
use quaymaster_model::dockhand::{Dockhand, Request, Verb, failure_in};

use crate::prelude::*;

/// The version whose replies the tests are built from.
pub const RECORDED_VERSION: &str = "1.0.36";
const PATIENCE: Duration = Duration::from_secs(5);

async fn briefly(dockhand: &dyn Dockhand, request: Request) -> Result<Value> {
    let late = |_| Error::new(Code::Timeout, "Dockhand did not answer in 5s.", "Check that it runs.");
    tokio::time::timeout(PATIENCE, dockhand.read(&request)).await.map_err(late)?
}

/// Why Dockhand cannot reach an environment, if it cannot.
pub async fn problem_of(dockhand: &dyn Dockhand, environment: u64) -> Result<Option<String>> {
    let test = Request::new(Verb::Post, "/api/environments/{environmentId}/test", &[&environment.to_string()]);
    match briefly(dockhand, test).await {
        Err(error) if error.code == Code::Timeout => Ok(Some("no answer in 5s".to_owned())),
        // A user who may only look cannot test.
        Err(error) if error.code == Code::PermissionDenied => Ok(None),
        result => result.map(|result| failure_in(&result)),
    }
}

pub async fn version(cx: &Context<'_>) -> Option<Value> {
    let dockhand = cx.server.dockhand().ok()?;
    let changes = briefly(dockhand, Request::get("/api/changelog", &[])).await;
    let version = changes.as_ref().ok().map(|changes| &changes[0]["version"]);
    Some(
        json!({ "address": dockhand.address(), "version": version, "problem": changes.as_ref().err().map(ToString::to_string) }),
    )
}

pub async fn refusal(cx: &Context<'_>) -> Option<String> {
    briefly(cx.server.dockhand().ok()?, Request::get("/api/environments", &[]))
        .await
        .err()
        .map(|error| error.to_string())
}

pub async fn check(cx: &Context<'_>) -> Option<Value> {
    let dockhand = cx.server.dockhand().ok()?;
    let all = match briefly(dockhand, Request::get("/api/environments", &[])).await {
        Ok(all) => all,
        Err(error) => {
            return Some(
                json!({ "address": dockhand.address(), "reachable": !error.code.is_lost_contact(), "problem": error.to_string() }),
            );
        }
    };
    let rows = join_all(each(&all).map(|it| async move {
        let problem = problem_of(dockhand, it["id"].as_u64().unwrap_or_default()).await.unwrap_or_else(|error| Some(error.message));
        let agent = text(&it["connectionType"]).starts_with("hawser").then(|| if problem.is_none() { "connected" } else { "away" });
        json!({ "id": it["id"], "name": it["name"], "reachable": problem.is_none(), "hawser": agent, "problem": problem })
    }));
    Some(json!({ "address": dockhand.address(), "reachable": true, "authenticated": true, "environments": rows.await }))
}
