use quaymaster_model::docker::ApiPath;
use quaymaster_model::system::Facts;

use crate::prelude::*;

/// A host's system, load, memory, disks, Docker and Compose.
#[derive(Deserialize, JsonSchema)]
pub struct GetSystemInfo {}

tool!(GetSystemInfo, "get_system_info", Read, Fleet, [Core, Stacks, Docker, Server]);

impl GetSystemInfo {
    async fn run(self, cx: &Context<'_>) -> Result<Answer> {
        let host = cx.host()?;
        let engine = async {
            let info = Value::Object(host.json(&ApiPath::new(["info"])).await?);
            Ok::<_, Error>((docker(&info, host).await?, machine(&info)))
        };
        let is_fault = |error: &Error| error.code != Code::NoShell;
        let (facts, engine, stacks) = tokio::join!(host.system().facts(), engine, crate::stacks::preflight(host));
        let stacks = stacks.filter(|_| engine.is_ok());
        let (facts, docker, shell_problem) = match (facts, engine) {
            (Ok(facts), Ok((mut docker, machine))) => {
                // As with Docker Desktop, or a DOCKER_HOST that points elsewhere.
                if machine.hostname != facts.hostname {
                    docker["runs_on"] = json!(machine);
                }
                (facts, docker, None)
            }
            (Ok(facts), Err(error)) => (facts, json!({ "problem": error.to_string() }), None),
            (Err(error), Ok((docker, machine))) => (machine, docker, Some(error).filter(is_fault)),
            (Err(shell), Err(docker)) => return Err(if is_fault(&shell) { shell } else { docker }),
        };
        Ok(Answer::new(facts)
            .with("shell_problem", shell_problem.map(|error| error.to_string()))
            .with("docker", docker)
            .with("stacks", stacks)
            .with("quaymaster", env!("CARGO_PKG_VERSION")))
    }
}

/// The machine as the engine sees it.
fn machine(info: &Value) -> Facts {
    let text = |name: &str| info[name].as_str().map(str::to_owned);
    Facts {
        hostname: text("Name"),
        os: text("OperatingSystem"),
        kernel: text("KernelVersion"),
        architecture: text("Architecture"),
        cpus: info["NCPU"].as_u64(),
        memory_bytes: info["MemTotal"].as_u64(),
        ..Facts::default()
    }
}

async fn docker(info: &Value, host: &dyn Host) -> Result<Value> {
    let is_rootless = each(&info["SecurityOptions"]).any(|option| text(option).contains("rootless"));
    Ok(json!({
        "version": info["ServerVersion"],
        "api": host.engine().await?.api_version,
        "address": host.address(),
        "rootless": is_rootless.then_some(true),
        "running": info["ContainersRunning"],
        "paused": info["ContainersPaused"].as_u64().filter(|&count| count > 0),
        "stopped": info["ContainersStopped"],
        "images": info["Images"],
        "storage": info["Driver"],
        "data_root": info["DockerRootDir"],
        "log_driver": info["LoggingDriver"],
        "cgroups": info["CgroupVersion"],
        "swarm": info["Swarm"]["LocalNodeState"].as_str().filter(|&state| state != "inactive"),
        "warnings": info["Warnings"],
    }))
}
