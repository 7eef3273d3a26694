//! Keeps shells for the calls that follow, and lets them go when none come.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use quaymaster_model::place::Place;
use quaymaster_model::{Code, Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::framing::Shell;
use super::open::{self, Opener};
use crate::docker::Client;
use crate::lock;

const IDLE_LIFE: Duration = Duration::from_secs(120);
/// While a call waits for one of sshd's sessions.
const CROWDED_IDLE_LIFE: Duration = Duration::from_millis(200);
const MOST_IDLE: usize = 24;
/// Of one place. Each is busy for milliseconds, as long commands become jobs.
const MOST_BUSY: usize = 6;
const TURN_DEADLINE: Duration = Duration::from_secs(60);

/// The shells of one host and its containers. Clones share them.
#[derive(Clone)]
pub struct Shells {
    pub opener: Arc<Opener>,
    kept: Arc<Mutex<Kept>>,
}

#[derive(Default)]
struct Kept {
    /// Oldest first.
    idle: Vec<(Place, Shell, Instant)>,
    turns: HashMap<Place, Weak<Semaphore>>,
    is_swept: bool,
}

/// A shell in use. Unless it is given back, dropping it ends the shell.
pub struct Lease {
    pub shell: Shell,
    /// Whether it has served before, and so may have died unnoticed.
    pub was_kept: bool,
    place: Place,
    shells: Shells,
    _turn: OwnedSemaphorePermit,
}

impl Shells {
    pub fn new(opener: Opener) -> Self {
        Self { opener: Arc::new(opener), kept: Arc::default() }
    }

    /// `docker` is needed for a place in a container.
    pub(super) async fn lease(&self, place: &Place, docker: Option<&Client>) -> Result<Lease> {
        let place = match place.container {
            Some(_) => place.clone(),
            None => Place::host(self.opener.resolve(&place.user)),
        };
        let turn = self.turn(&place).await?;
        let kept = self.take_idle(&place);
        let mut was_kept = kept.is_some();
        let shell = match (kept, &place.container, docker) {
            (Some(shell), ..) => shell,
            (None, Some(container), Some(docker)) => {
                let pipe = docker.exec_shell(&container.id, &place.user).await.map_err(|error| match error.code {
                    Code::Conflict | Code::DockerError => {
                        open::exec_failure(&container.name, error.message.trim_end_matches('.'))
                    }
                    _ => error,
                })?;
                open::in_container(pipe, &container.name).await?
            }
            (None, Some(_), None) => {
                return Err(Error::internal("a container's shell was asked for without its engine"));
            }
            (None, None, _) => tokio::select! {
                shell = self.opener.open(&place.user) => shell?,
                shell = self.freed(&place) => {
                    was_kept = true;
                    shell
                }
            },
        };
        Ok(Lease { shell, was_kept, place, shells: self.clone(), _turn: turn })
    }

    /// A shell of the place that has become this program.
    pub async fn pipe(&self, place: &Place, docker: Option<&Client>, command: &str) -> Result<crate::Pipe> {
        self.lease(place, docker).await?.shell.become_program(command).await.map_err(|cause| {
            Error::new(Code::HostUnreachable, format!("Contact was lost {place}: {cause}."), "Try again.")
        })
    }

    /// When one has died, those beside it most likely have too.
    pub fn forget(&self, dead: &Place) {
        self.kept().idle.retain(|(place, ..)| place.container != dead.container);
    }

    async fn turn(&self, place: &Place) -> Result<OwnedSemaphorePermit> {
        let turns = {
            let turns = &mut self.kept().turns;
            turns.retain(|_, shared| shared.strong_count() > 0);
            let shared =
                turns.get(place).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Semaphore::new(MOST_BUSY)));
            turns.insert(place.clone(), Arc::downgrade(&shared));
            shared
        };
        let turn = tokio::time::timeout(TURN_DEADLINE, turns.acquire_owned()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| {
            Error::new(Code::Timeout, format!("All shells {place} have been busy for a minute."), "Try again later.")
        })
    }

    fn take_idle(&self, place: &Place) -> Option<Shell> {
        let idle = &mut self.kept().idle;
        while let Some(at) = idle.iter().rposition(|(kept, ..)| kept == place) {
            let (_, mut shell, _) = idle.remove(at);
            if shell.seems_well() {
                return Some(shell);
            }
        }
        None
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        lock(&self.kept)
    }

    async fn crowded(&self) {
        match &self.opener.ssh {
            Some(ssh) => ssh.crowded().await,
            None => std::future::pending().await,
        }
    }

    /// While sshd has no session to give, a shell that another call gives back is as good as a new one.
    async fn freed(&self, place: &Place) -> Shell {
        loop {
            self.crowded().await;
            if let Some(shell) = self.take_idle(place) {
                return shell;
            }
        }
    }

    async fn sweep(self) {
        loop {
            let life =
                tokio::time::timeout(IDLE_LIFE / 4, self.crowded()).await.map_or(IDLE_LIFE, |()| CROWDED_IDLE_LIFE);
            let mut kept = self.kept();
            kept.idle.retain(|(.., since)| since.elapsed() < life);
            if kept.idle.is_empty() {
                kept.is_swept = false;
                return;
            }
        }
    }
}

impl Lease {
    /// Only for a shell whose script has ended.
    pub fn give_back(self) {
        let mut kept = self.shells.kept();
        if kept.idle.len() >= MOST_IDLE {
            kept.idle.remove(0);
        }
        kept.idle.push((self.place, self.shell, Instant::now()));
        if !std::mem::replace(&mut kept.is_swept, true) {
            tokio::spawn(self.shells.clone().sweep());
        }
    }
}
