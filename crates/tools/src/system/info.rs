use quaymaster_model::docker::ApiPath;

use crate::prelude::*;

/// A host's system, size and Docker engine.
#[derive(Deserialize, JsonSchema)]
pub struct GetSystemInfo {}

impl Tool for GetSystemInfo {
    const NAME: &'static str = "get_system_info";
    const EFFECT: Effect = Effect::Read;
    const REACH: Reach = Reach::Fleet;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Stacks, Toolset::Docker, Toolset::Server];

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let info = Value::Object(host.json(&ApiPath::new(["info"])).await?);
        let security = info["SecurityOptions"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_rootless = security.into_iter().any(|option| option.contains("rootless"));
        Ok(Answer::new(json!({
            "hostname": info["Name"],
            "os": info["OperatingSystem"],
            "kernel": info["KernelVersion"],
            "architecture": info["Architecture"],
            "cpus": info["NCPU"],
            "memory_bytes": info["MemTotal"],
            "docker": {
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
            },
            "quaymaster": env!("CARGO_PKG_VERSION"),
        }))
        .into())
    }
}
