//! The answer to a read.

use futures_util::future::join_all;
use quaymaster_model::Digest;
use quaymaster_model::dockhand::{Request, failure_in};

use super::call::Call;
use super::table::Show;
use super::{containers, show, variables};
use crate::prelude::*;

/// For an environment that is offline, these are empty and no error.
const LISTS: [&str; 6] =
    ["/api/containers", "/api/stacks", "/api/images", "/api/volumes", "/api/networks", "/api/containers/stats"];

pub async fn answer(call: &Call<'_>, request: &Request) -> Result<Answer> {
    let (row, is_whole) = (call.row, call.arguments["full"] == true);
    let shown = |reply| show::answer(call.cx, row.name, row.show, reply, is_whole);
    match row.name {
        "check_stack_env_collisions" => return variables::collisions(call).await,
        "get_stack_env" if !is_whole => return variables::list(call).await,
        "get_stack_env_raw" => return variables::file(call).await.map(shown),
        _ => {}
    }
    let (reply, ()) = tokio::join!(call.dockhand.read(request), learn_secrets(call));
    let reply = reply?;
    if reply == json!([]) && LISTS.contains(&row.template.as_str()) {
        call.require_online().await?;
    }
    // For the others, such as a test or a check of its input, a no is an answer.
    if matches!(row.name, "check_container_updates" | "scan_stacks" | "create_template_compose")
        && let Some(cause) = failure_in(&reply)
    {
        return Err(Error::new(Code::DockhandError, format!("Dockhand: {cause}."), "Dockhand's own log may say more."));
    }
    if row.show == Show::Container {
        containers::learn_from(call.dockhand, call.environment_id(), &reply).await;
    }
    pick(call, reply).map(shown)
}

async fn learn_secrets(call: &Call<'_>) {
    if matches!(call.row.show, Show::Log | Show::Container | Show::File) || call.row.name == "get_container_top" {
        let named = call.text("containerId").split(',').chain(call.text("containers").split(','));
        let learn = |name| containers::learn(call.dockhand, call.environment_id(), name);
        join_all(named.map(str::trim).filter(|name| !name.is_empty()).map(learn)).await;
    }
}

/// Dockhand has no route for one of these, so it is taken from their list.
fn pick(call: &Call<'_>, reply: Value) -> Result<Value> {
    let (asked, all) = (&call.arguments, reply.get("schedules").unwrap_or(&reply));
    let found = match call.row.name {
        "get_stack" => each(all).find(|it| it["name"] == asked["name"]),
        "get_schedule" => each(all).find(|it| it["id"] == asked["scheduleId"] && it["type"] == asked["type"]),
        "get_image" => each(all).find(|it| is_called(it, call.text("imageId"))),
        _ => return Ok(reply),
    };
    let kind = call.row.name.trim_start_matches("get_");
    found.cloned().ok_or_else(|| {
        Error::new(Code::NotFound, format!("Dockhand has no such {kind}."), format!("The list of {kind}s shows them."))
    })
}

fn is_called(image: &Value, asked: &str) -> bool {
    let id = Digest::new(image["id"].as_str().unwrap_or(text(&image["Id"])));
    let mut tags = ["tags", "repoTags", "RepoTags"].iter().flat_map(|field| each(&image[field]));
    (asked.len() >= 6 && id.is_called(asked)) || tags.any(|tag| *tag == asked || *tag == format!("{asked}:latest"))
}
