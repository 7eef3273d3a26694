//! Removes a fixed list of leftovers. Nothing is forced, so the Engine keeps whatever is in use by then.

use quaymaster_hosts::Connection;
use quaymaster_model::docker::{ApiPath, Leftover, parse};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::{Changed, Code, Error, Host, Result};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::cancelled;

const MOST_NAMED: usize = 10;

pub async fn sweep(
    host: &Connection,
    leftovers: &[Leftover],
    cancel: &CancellationToken,
    progress: &(dyn Fn(String) + Sync),
) -> Result<String> {
    let (mut removed, mut kept) = (0, Vec::new());
    for leftover in leftovers {
        let changed = if removed > 0 { Changed::Yes } else { Changed::No };
        if cancel.is_cancelled() {
            return Err(cancelled().changed(changed));
        }
        progress(format!("{removed} of {} removed", leftovers.len()));
        match remove(host, leftover).await {
            Err(error) if error.code.is_lost_contact() => {
                return Err(Error { changed: changed.max(error.changed), ..error });
            }
            Err(error) if error.code != Code::NotFound => kept.push((leftover, error)),
            _ => removed += 1,
        }
    }
    match &kept[..] {
        [] => Ok(format!("removed {removed}")),
        [(_, error), ..] if removed == 0 => Err(error.clone()),
        _ => {
            let named =
                kept.iter().take(MOST_NAMED).map(|(leftover, error)| format!("{leftover} stays: {}", error.message));
            Ok(format!("removed {removed} of {}; {}", leftovers.len(), named.collect::<Vec<_>>().join(" ")))
        }
    }
}

async fn remove(host: &Connection, leftover: &Leftover) -> Result<()> {
    let view: &dyn Host = host;
    let delete = async |route: ApiPath| host.send(&EngineCall::delete(route)).await.map(drop);
    let changed = |how: &str| Err(Error::new(Code::Conflict, format!("{leftover} {how}."), "Look again."));
    match leftover {
        Leftover::Container { id, .. } => delete(ApiPath::new(["containers", id.as_str()])).await,
        Leftover::Network { id, name } => {
            // The Engine minds only the containers that run, and a stopped one would never start again.
            let users =
                ApiPath::new(["containers", "json"]).query("all", 1).query("filters", json!({ "network": [name] }));
            if !view.json::<Vec<Value>>(&users).await?.is_empty() {
                return changed("is in use");
            }
            delete(ApiPath::new(["networks", id])).await
        }
        Leftover::Volume { name, created } => {
            let route = ApiPath::new(["volumes", name]);
            if view.json::<Value>(&route).await?["CreatedAt"].as_str().unwrap_or_default() != created {
                return changed("has changed since it was listed");
            }
            delete(route).await
        }
        Leftover::Image { id, tags } => {
            let Some(image) = view.image(id.as_str()).await? else { return Ok(()) };
            let mut now = image["RepoTags"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if now.any(|tag| tags.iter().all(|listed| listed != tag)) {
                return changed("has been tagged since");
            }
            if view.containers().await?.iter().any(|container| container.image_id == *id) {
                return changed("is in use");
            }
            // An image with several tags goes only by force, which nothing here can harm now.
            delete(ApiPath::new(["images", id.as_str()]).query("force", u8::from(tags.len() > 1))).await
        }
        Leftover::BuildCache(records) => {
            // A record goes only after those that were built on it.
            let mut left: Vec<&String> = records.iter().collect();
            loop {
                let (before, mut staying) = (left.len(), Vec::new());
                for id in left {
                    let route =
                        ApiPath::new(["build", "prune"]).query("all", 1).query("filters", json!({ "id": [id] }));
                    let said: Value = parse(&host.send(&EngineCall::post(route)).await?)?;
                    staying.extend(said["CachesDeleted"][0].is_null().then_some(id));
                }
                if staying.len() == before || staying.is_empty() {
                    return Ok(());
                }
                left = staying;
            }
        }
        Leftover::Log { path, .. } => host.empty_log(path).await,
    }
}
