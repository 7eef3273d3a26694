use futures_util::future::join_all;
use quaymaster_model::docker::{ApiPath, Listed};

use crate::prelude::*;

/// The hosts, whether each one's Docker and shell answer now, and its approval mode.
#[derive(Deserialize, JsonSchema)]
pub struct ListHosts {}

tool!(ListHosts, "list_hosts", Read, Server, [Core, Docker, Server]);

impl ListHosts {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        Ok(Answer::table("hosts", standings(cx).await).rest("get_system_info takes any host's name."))
    }
}

pub async fn standings(cx: &Context<'_>) -> Vec<Value> {
    join_all(cx.server.hosts().into_iter().map(|host| row(host, cx))).await
}

async fn row(host: &dyn Host, cx: &Context<'_>) -> Value {
    let reached = async {
        // Unlike a ping, this also shows that the engine lets us in.
        host.json::<Vec<Listed>>(&ApiPath::new(["containers", "json"]).query("limit", 1)).await?;
        host.engine().await
    };
    let (reached, login) = futures_util::join!(reached, host.system().login());
    let shell = match &login {
        Ok(user) => format!("up ({user})"),
        Err(error) if error.code == Code::NoShell => "none".to_owned(),
        Err(_) => "down".to_owned(),
    };
    // When both are down, the shell's trouble is the cause.
    let problem = login.as_ref().err().filter(|error| error.code != Code::NoShell).or(reached.as_ref().err());
    json!({
        "name": host.name(),
        "address": host.address(),
        "docker": if reached.is_ok() { "up" } else { "down" },
        "daemon": reached.as_ref().ok().and_then(|link| link.daemon.as_ref()),
        "api": reached.as_ref().ok().map(|link| &link.api_version),
        "shell": shell,
        "approval": cx.server.mode(host.name()),
        "problem": problem.map(ToString::to_string),
    })
}
