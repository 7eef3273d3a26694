//! Makes the steps that run Compose.

use quaymaster_model::command::{Command, Start};
use quaymaster_model::docker::{Blueprint, HELPER_LABEL, Listed, Phase};
use quaymaster_model::plan::Step;
use quaymaster_model::stacks::{Project, Sidecar, StackStep};
use quaymaster_model::system::{DOCKER_VARIABLES, DockerCli};
use quaymaster_text::quote;

use super::shape::{Shape, Source};
use crate::prelude::*;

pub struct Commands {
    stack: String,
    docker: DockerCli,
    sidecar: Option<Sidecar>,
}

impl Commands {
    pub async fn new(host: &dyn Host, stack: &str, all: &[Listed]) -> Result<Self> {
        let own =
            host.own_container(all).filter(|own| own.stack() == Some(stack) && own.state.phase() == Phase::Running);
        let sidecar = match own {
            Some(own) => Some(sidecar(host, own).await?),
            None => None,
        };
        Ok(Self { stack: stack.to_owned(), docker: host.system().docker_cli().await?, sidecar })
    }

    pub fn warning(&self) -> Option<String> {
        self.sidecar.as_ref().map(|_| {
            "Quaymaster runs in this stack. If it is stopped, the connection drops; the operation goes on when it is back."
                .to_owned()
        })
    }

    /// `verb` is ours, and may have options.
    pub fn on_files(&self, project: &Project, verb: &str, services: &[String]) -> Step {
        self.step(self.command(Some(&project.folder), &format!("{} {verb}", project.command()), services))
    }

    /// Like `on_files`, but a failure does not end the plan.
    pub fn try_on_files(&self, project: &Project, verb: &str, services: &[String]) -> Step {
        let mut command = self.command(Some(&project.folder), &format!("{} {verb}", project.command()), services);
        command.must_succeed = false;
        self.step(command)
    }

    /// Goes by the containers alone, so it works whatever state the files are in.
    pub fn on_containers(&self, verb: &str, services: &[String]) -> Step {
        self.step(self.command(None, &format!("docker compose -p {} {verb}", quote::word(&self.stack)), services))
    }

    fn command(&self, folder: Option<&str>, start: &str, names: &[String]) -> Command {
        let end = if names.iter().any(|name| name.starts_with('-')) { " --" } else { "" };
        let names: String = names.iter().map(|name| format!(" {}", quote::word(name))).collect();
        Command::of_tool(Start::for_compose(self.docker.clone(), folder), format!("{start}{end}{names}"))
    }

    fn step(&self, command: Command) -> Step {
        StackStep::Compose { stack: self.stack.clone(), command, sidecar: self.sidecar.clone() }.into()
    }
}

/// Its mounts are spelled out, as the container may be gone by the time that a later step needs them.
async fn sidecar(host: &dyn Host, own: &Listed) -> Result<Sidecar> {
    let own = host.container(own.id.as_str()).await?;
    let mut options = vec![format!("--label={HELPER_LABEL}=true"), "--no-healthcheck".to_owned()];
    let mounts = Shape::of_container(&Blueprint::of(&own, &[])).mounts;
    for (target, mount) in mounts {
        if let Source::Bind(source) | Source::Volume(source) | Source::Anonymous(Some(source)) = mount.source {
            options.push(format!("--volume={source}:{target}{}", if mount.is_writable { "" } else { ":ro" }));
        }
    }
    options.extend(own.text("/Config/User").map(|user| format!("--user={user}")));
    options.extend(own.words("/HostConfig/GroupAdd").map(|it| format!("--group-add={it}")));
    options.extend(own.has_host_network().then(|| "--network=host".to_owned()));
    options.extend(DOCKER_VARIABLES.iter().filter(|name| **name != "PWD").map(|name| format!("--env={name}")));
    options.push(own.image_id().to_string());
    Ok(Sidecar { options })
}
