//! Starts a shell on this machine, over SSH, or in a container.

use std::process::Stdio;
use std::time::{Duration, Instant};

use quaymaster_model::place::User;
use quaymaster_model::system::DOCKER_VARIABLES;
use quaymaster_model::{Code, Error, HostName, Result};

use super::framing::Shell;
use super::login::{self, LastWords};
use crate::ssh::Ssh;
use crate::{Address, HostSettings, Pipe};

const LOGIN_DEADLINE: Duration = Duration::from_secs(20);
/// A few wrong passwords in a row lock an account.
const AFTER_REJECTION: Duration = Duration::from_secs(600);

/// What a command on this machine inherits, beside Docker's variables. The rest may hold Quaymaster's own secrets.
const INHERITED: [&str; 9] = ["USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"];

/// Opens shells on the host itself.
pub struct Opener {
    settings: HostSettings,
    pub ssh: Option<Ssh>,
    rejected: tokio::sync::Mutex<Option<(Instant, Error)>>,
}

impl Opener {
    pub fn new(settings: &HostSettings) -> Self {
        let ssh = matches!(settings.address, Address::Ssh { .. }).then(|| Ssh::new(settings));
        Self { settings: settings.clone(), ssh, rejected: Default::default() }
    }

    pub fn host(&self) -> &HostName {
        &self.settings.name
    }

    /// The user that `User::Docker` is here.
    pub fn resolve(&self, user: &User) -> User {
        match user {
            User::Docker if self.settings.sudo => User::Root,
            User::Docker => User::Default,
            user => user.clone(),
        }
    }

    /// A fresh shell that has become this program.
    pub async fn pipe(&self, user: &User, command: &str) -> Result<Pipe> {
        self.open(user).await?.become_program(command).await.map_err(|cause| self.unready(LastWords(cause.to_string())))
    }

    pub(super) async fn open(&self, user: &User) -> Result<Shell> {
        let mut shell = Shell::new(self.raw_shell().await?);
        let login = async {
            login::greet(&mut shell).await.map_err(|words| self.unready(words))?;
            match self.resolve(user) {
                User::Root => self.sudo(&mut shell, "root").await,
                User::Named(name) => self.sudo(&mut shell, &name).await,
                User::Default | User::Docker => Ok(()),
            }
        };
        tokio::time::timeout(LOGIN_DEADLINE, login)
            .await
            .unwrap_or_else(|_| Err(self.unready(LastWords("it does not answer".to_owned()))))?;
        Ok(shell)
    }

    async fn sudo(&self, shell: &mut Shell, user: &str) -> Result<()> {
        // One at a time, so that parallel calls try a wrong password once between them.
        let mut rejected = self.rejected.lock().await;
        if let Some((_, error)) = rejected.as_ref().filter(|(at, _)| at.elapsed() < AFTER_REJECTION) {
            return Err(error.clone());
        }
        let password = self.settings.sudo_password.as_ref().map(|password| password.expose());
        login::switch_user(shell, user, password).await.inspect_err(|error| {
            if error.code == Code::AuthFailed {
                *rejected = Some((Instant::now(), error.clone()));
            }
        })
    }

    async fn raw_shell(&self) -> Result<Pipe> {
        match (&self.ssh, &self.settings.address) {
            (Some(ssh), _) => ssh.shell().await,
            (None, Address::Local) => local_shell().map_err(|cause| self.unready(LastWords(cause.to_string()))),
            (None, address) => Err(Error::new(
                Code::NoShell,
                format!("{} is only a Docker engine ({address}), so it has no shell or files of its own.", self.host()),
                "Name a container, or give the host as `local` or an ssh:// address.",
            )),
        }
    }

    fn unready(&self, LastWords(words): LastWords) -> Error {
        let message = format!("No shell starts on {}: {words}.", self.host());
        Error::new(Code::HostUnreachable, message, "Check that the user may log in and run /bin/sh.")
    }
}

/// It ends when its stdin is closed.
fn local_shell() -> std::io::Result<Pipe> {
    let mut command = tokio::process::Command::new("/bin/sh");
    command
        .env_clear()
        .envs(INHERITED.iter().chain(&DOCKER_VARIABLES).filter_map(|&name| Some((name, std::env::var_os(name)?))));
    command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()));
    crate::platform::spawn_joined(command.stderr(Stdio::null()))
}

/// Greets the shell that an exec has started.
pub(super) async fn in_container(pipe: Pipe, name: &str) -> Result<Shell> {
    let mut shell = Shell::new(pipe);
    let greeting = tokio::time::timeout(LOGIN_DEADLINE, login::greet(&mut shell)).await;
    let Err(LastWords(words)) = greeting.unwrap_or_else(|_| Err(LastWords("it does not answer".to_owned()))) else {
        return Ok(shell);
    };
    Err(exec_failure(name, &words))
}

pub(super) fn exec_failure(name: &str, words: &str) -> Error {
    let says = |part: &str| words.contains(part);
    if says("executable file") && says("not found") {
        Error::new(
            Code::NoShell,
            format!("Container {name} has no shell."),
            "The file tools and get_logs still work there.",
        )
    } else if says("is not running")
        || says("is paused")
        || says("is restarting")
        || says("stopped")
        || says("state improper")
    {
        let state = if says("is paused") { "paused" } else { "not running" };
        Error::new(
            Code::NotRunning,
            format!("Container {name} is {state}."),
            "container_action starts or unpauses it. The file tools work as it is.",
        )
    } else {
        Error::new(
            Code::DockerError,
            format!("No shell starts in container {name}: {words}."),
            "Check `user`, and the container's state.",
        )
    }
}
