use quaymaster_model::place::User;
use quaymaster_text::shell;

use super::Run;
use crate::prelude::*;

/// Run a shell command on a host or in a container. Plain reads run at once. One that goes on returns an operation id.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteCommand {
    command: String,
    /// Return after this many seconds without output.
    #[serde(default = "number::<20>")]
    max_wait_time: u32,
    /// Return at once.
    #[serde(default)]
    background: bool,
    workdir: Option<String>,
    user: Option<String>,
    /// Give it a terminal.
    #[serde(default)]
    tty: bool,
}

impl Tool for ExecuteCommand {
    const NAME: &'static str = "execute_command";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::HostOrContainer;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Core, Toolset::Sandbox];
    const OPEN_WORLD: bool = true;

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        if self.command.trim().is_empty() {
            return Err(Error::argument("`command` is empty.", "Give the shell command to run."));
        }
        let mut run = Run::new(cx, &self.command);
        run.start.folder = self.workdir.filter(|folder| !folder.is_empty());
        run.start.place.user = match (given(&self.user), &cx.place.user) {
            (None, user) => user.clone(),
            (Some("root" | "0"), _) => User::Root,
            (Some(_), User::Root) => {
                return Err(Error::argument("`user` and `as_root` name different users.", "Give one of them."));
            }
            (Some(name), _) => User::Named(name.to_owned()),
        };
        (run.quiet_seconds, run.terminal) = (if self.background { 0 } else { self.max_wait_time }, self.tty);
        if cx.container.is_none() && self.command.contains("docker") {
            run.start.docker = cx.host()?.system().docker_cli().await.ok();
            // The host's `sudo` setting is for Docker, and not for whatever else is in a pipeline.
            let is_only_docker =
                shell::split(&self.command).is_ok_and(|words| words.first().is_some_and(|word| word == "docker"));
            if is_only_docker && run.start.place.user == User::Default {
                run.start.place.user = User::Docker;
            }
        }
        run.outcome(cx).await
    }
}

/// Run a shell command on a host. Plain reads run at once. One that goes on becomes a job.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ServerRun(ExecuteCommand);

impl Tool for ServerRun {
    const NAME: &'static str = "server_run";
    const EFFECT: Effect = Effect::Destructive;
    const REACH: Reach = Reach::OneHost;
    const PLACE: PlaceArguments = PlaceArguments::Host;
    const TOOLSETS: &'static [Toolset] = &[Toolset::Server];
    const OPEN_WORLD: bool = true;

    async fn call(self, cx: &Context<'_>) -> Result<Outcome> {
        self.0.call(cx).await
    }
}
