//! Finds a host's docker binary and its daemon. The login user's shell is asked, never root's, so
//! that adding sudo does not switch daemons.

use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use quaymaster_model::place::{Place, User};
use quaymaster_model::system::DockerCli;
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote;

use super::{Endpoint, discover};
use crate::shell::{Manner, Output, Shells};
use crate::{Address, HostSettings};

/// Starts with `given` (the binary) and `host` set from the settings, or empty. Prints the binary,
/// the daemon's address, and what is wrong with that.
const SCRIPT: &str = r#"
docker=$(command -v "${given:-docker}") || docker=
[ "$docker$given" ] || for one in "$HOME/bin" "$HOME/.local/bin" /opt/bin /run/current-system/sw/bin \
    /var/packages/ContainerManager/target/usr/bin /share/*/.qpkg/container-station/bin; do
  [ -x "$one/docker" ] && docker=$one/docker && break
done
case $docker in /*|'') ;; *) docker=$PWD/$docker ;; esac
[ -x "$docker" ] || docker=
host=${host:-$DOCKER_HOST} problem=
if [ -z "$host" ] && [ "$docker" ] &&
    { [ "$DOCKER_CONTEXT" ] || grep -qs currentContext "${DOCKER_CONFIG:-$HOME/.docker}/config.json"; }; then
  host=$("$docker" context inspect --format '{{.Endpoints.docker.Host}}' 2>/dev/null) || host= problem=context
fi
run=${XDG_RUNTIME_DIR:-/run/user/$(id -u)}
for check in -w -S; do
  for one in /var/run/docker.sock "$run/docker.sock" "$HOME/.docker/run/docker.sock" \
      "$run/podman/podman.sock" /run/podman/podman.sock; do
    [ -z "$host" ] && [ $check "$one" ] && host=unix://$one
  done
done
case ${host:=unix:///var/run/docker.sock} in unix://*)
  socket=${host#unix://}
  if [ -S "$socket" ]; then [ -w "$socket" ] || problem=${problem:-denied}
  elif [ -d "${socket%/*}" ] && [ ! -x "${socket%/*}" ]; then problem=${problem:-denied}
  else problem=${problem:-missing}; fi
esac
printf '%s\n' "$docker" "$host" "$problem"
"#;

#[derive(Clone)]
pub struct Located {
    path: Option<String>,
    pub host: String,
    problem: Option<Problem>,
}

#[derive(Clone, Copy)]
enum Problem {
    Missing,
    Denied,
    Context,
}

pub struct Locator {
    pub settings: HostSettings,
    pub shells: Shells,
    /// Only a full find is kept, so that a Docker that is installed later is noticed.
    located: OnceLock<Located>,
    turn: tokio::sync::Mutex<()>,
}

impl Locator {
    pub fn new(settings: HostSettings, shells: Shells) -> Self {
        Self { settings, shells, located: OnceLock::new(), turn: Default::default() }
    }

    pub fn known(&self) -> Option<&Located> {
        self.located.get()
    }

    pub async fn cli(&self) -> Result<DockerCli> {
        let Located { path, host, problem } = self.locate().await?;
        let name = &self.settings.name;
        let path = path.ok_or_else(|| match &self.settings.docker_path {
            Some(path) => unavailable(format!("{name} has no program `{path}`."), "Mend the host's `docker_path`."),
            None => {
                unavailable(format!("{name} has no docker command."), "Install it, or set the host's `docker_path`.")
            }
        })?;
        if let Some(problem @ Problem::Context) = problem {
            return Err(self.explain(problem, &host));
        }
        // `-H` would leave a context's TLS files behind, so it is given only where it is needed.
        Ok(DockerCli {
            path,
            host: (self.settings.sudo || host.starts_with("unix://")).then_some(host),
            needs_sudo: self.settings.sudo,
        })
    }

    /// The daemon's address, if it can be used.
    pub async fn daemon(&self) -> Result<String> {
        let Located { host, problem, .. } = self.locate().await?;
        match problem {
            Some(problem) => Err(self.explain(problem, &host)),
            None => Ok(host),
        }
    }

    async fn locate(&self) -> Result<Located> {
        // The first of several callers does the work. If it fails, the rest must not queue up to fail in turn.
        let turn = self.turn.try_lock();
        if turn.is_err() {
            drop(self.turn.lock().await);
        }
        if let Some(located) = self.known() {
            return Ok(located.clone());
        }
        let given = quote::word(self.settings.docker_path.as_deref().unwrap_or_default());
        let script = format!("given={given} host={}{SCRIPT}", quote::word(&self.chosen_daemon()?));
        let output = self.ask(&script).await?;
        let text = output.text();
        let [.., path, host, problem] = text.lines().collect::<Vec<_>>()[..] else {
            let message = format!("The search for Docker on {} gave no answer.", self.settings.name);
            return Err(unavailable(message, "Check that its /bin/sh is a POSIX shell."));
        };
        let problem = match problem {
            "missing" => Some(Problem::Missing),
            "denied" if !self.settings.sudo => Some(Problem::Denied),
            "context" => Some(Problem::Context),
            _ => None,
        };
        let located = Located { path: (!path.is_empty()).then(|| path.to_owned()), host: host.to_owned(), problem };
        let is_whole = located.path.is_some() && problem.is_none();
        Ok(if is_whole { self.located.get_or_init(|| located).clone() } else { located })
    }

    /// Boxed, since shells in containers need the engine, which makes the types recursive.
    fn ask<'a>(&'a self, script: &'a str) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move { self.shells.query(&Place::host(User::Default), None, script, Manner::Abortable).await })
    }

    /// Empty if the host's shell is to choose.
    fn chosen_daemon(&self) -> Result<String> {
        Ok(match (&self.settings.docker_socket, &self.settings.address) {
            (Some(socket), _) => Address::Unix(socket.clone()).to_string(),
            (None, Address::Local) => match discover::local_endpoint(&self.settings)? {
                socket @ Endpoint::Unix(_) => socket.to_string(),
                _ => String::new(),
            },
            (None, _) => String::new(),
        })
    }

    fn explain(&self, problem: Problem, host: &str) -> Error {
        let name = &self.settings.name;
        match problem {
            Problem::Missing => unavailable(
                format!("Docker is not running on {name}: there is no {host}."),
                "Install or start Docker, or set the host's `docker_socket`. Command and file tools work without it.",
            ),
            Problem::Denied => unavailable(
                format!("The login user on {name} may not use Docker ({host})."),
                "Add the user to the `docker` group and restart Quaymaster, or set the host's `sudo = true`.",
            ),
            Problem::Context => unavailable(
                format!("The login user's Docker context on {name} cannot be read."),
                "Choose another there with `docker context use`, or set the host's `docker_socket`.",
            ),
        }
    }
}

fn unavailable(message: String, next: &str) -> Error {
    Error::new(Code::DockerUnavailable, message, next)
}
